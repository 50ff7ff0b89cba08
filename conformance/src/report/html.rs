//! The report as one HTML file that needs nothing else. The template escapes every value.

use std::collections::BTreeMap;

use minijinja::{Environment, UndefinedBehavior, value::Serde};
use serde_json::{Value, json};

use super::{Label, Outcome, Report, ReportedFinding};
use crate::{
    conversation::notation::{Row, printable},
    judge,
};

const TEMPLATES: [(&str, &str); 3] = [
    ("report.html", include_str!("../../templates/report.html")),
    ("report.css", include_str!("../../templates/report.css")),
    ("report.js", include_str!("../../templates/report.js")),
];

pub(crate) fn render(report: &Report) -> String {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source).expect("a test renders the templates");
    }
    let mut page = page(report);
    make_printable(&mut page);
    let template = environment.get_template(TEMPLATES[0].0);
    template.and_then(|template| template.render(Serde(page))).expect("a test renders the templates")
}

/// Makes every string printable, because HTML escaping leaves control and direction characters as they are.
fn make_printable(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.lines().map(printable).collect::<Vec<_>>().join("\n"),
        Value::Array(items) => items.iter_mut().for_each(make_printable),
        Value::Object(fields) => fields.values_mut().for_each(make_printable),
        _ => {}
    }
}

fn page(report: &Report) -> Value {
    let mut outcomes: Vec<_> = report.results.iter().enumerate().collect();
    outcomes.sort_by_key(|(_, outcome)| outcome.label());
    let mut counts: BTreeMap<Label, usize> = BTreeMap::new();
    let mut areas: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for (id, outcome) in report.results.iter().enumerate() {
        *counts.entry(outcome.label()).or_default() += 1;
        let name = outcome.scenario.split_once('/').map_or(&*outcome.scenario, |(_, name)| name);
        let cell = json!({"id": id, "name": name, "label": outcome.label(), "note": outcome.note()});
        areas.entry(outcome.area()).or_default().push(cell);
    }
    json!({
        "client": report.client,
        "protocol": report.protocol.title(),
        "version": env!("CARGO_PKG_VERSION"),
        "verdict": report.verdict(),
        "passed": report.exit_code() == 0,
        "shard": report.shard.as_ref().map(|shard| shard.part),
        "totals": report.totals(),
        "counts": Vec::from_iter(counts),
        "areas": Vec::from_iter(areas),
        "rules": rules(report),
        "scenarios": outcomes.into_iter().map(|(id, outcome)| scenario(id, outcome)).collect::<Vec<_>>(),
    })
}

/// Every rule with the number of scenarios in which it held and was broken, the broken ones first.
fn rules(report: &Report) -> Vec<Value> {
    let count = |fits: &dyn Fn(&Outcome) -> bool| report.results.iter().filter(|outcome| fits(outcome)).count();
    let row = |rule: &judge::Rule| {
        let broken = count(&|outcome| outcome.findings.iter().any(|reported| reported.finding.rule == rule.id));
        let held = count(&|outcome| outcome.held.contains(rule.id));
        json!({"id": rule.id, "level": rule.level_in(report.protocol), "summary": rule.summary, "broken": broken, "held": held})
    };
    let mut rows: Vec<_> = judge::rules().filter(|rule| rule.binds(report.protocol)).map(row).collect();
    rows.sort_by_key(|row| (row["broken"] == 0, row["held"] == 0));
    rows
}

fn scenario(id: usize, outcome: &Outcome) -> Value {
    let rules = outcome.findings.iter().map(|reported| &reported.finding.rule).chain(&outcome.held);
    let drift = outcome.snapshot.as_ref().filter(|snapshot| snapshot.state.is_drift());
    // `check` keeps only the frames around each finding.
    let excerpts =
        outcome.findings.iter().flat_map(|reported| &reported.frames).filter(|_| outcome.timeline.is_empty());
    json!({
        "id": id,
        "name": outcome.scenario,
        "about": outcome.about,
        "label": outcome.label(),
        "note": outcome.note(),
        "rules": rules.collect::<Vec<_>>(),
        "findings": outcome.findings.iter().map(|reported| finding(outcome, reported)).collect::<Vec<_>>(),
        "drift": drift.map(|drift| json!({"state": drift.state, "path": drift.path, "diff": drift.diff})),
        "rows": outcome.timeline.iter().chain(excerpts).map(row).collect::<Vec<_>>(),
        "stderr": outcome.stderr,
        "reproduce": outcome.reproduce,
    })
}

fn finding(outcome: &Outcome, reported: &ReportedFinding) -> Value {
    let (found, rule) = (&reported.finding, judge::rule(&reported.finding.rule));
    let step = reported.step.as_ref().zip(found.line).map(|((file, step), line)| format!("{file}:{line}: {step}"));
    json!({
        "rule": found.rule,
        "level": found.level,
        "rate": outcome.rate(reported),
        "link": rule.and_then(judge::Rule::link),
        "fields": [
            ("known", reported.known.as_deref()),
            ("rule", rule.map(|rule| rule.summary)),
            ("expected", Some(&*found.expected)),
            ("got", Some(&*found.got)),
            ("scenario", step.as_deref()),
            ("fix", rule.map(|rule| rule.fix)),
        ],
    })
}

/// Takes a row of the [notation](crate::conversation::notation) apart: who sent it, its place in a write, its heading and the rest.
fn row(row: &Row) -> Value {
    let frame = [("--> ", "client"), ("<-- ", "agent")]
        .into_iter()
        .find_map(|(arrow, from)| Some((from, row.text.strip_prefix(arrow)?)));
    let (from, rest) = frame.unwrap_or(("nobody", &row.text));
    let write = [('┌', "first"), ('│', "inner"), ('└', "last")].into_iter().find(|(sign, _)| rest.starts_with(*sign));
    let rest = rest.trim_start_matches(['┌', '│', '└', ' ']);
    let (rest, cut) = match rest.rsplit_once("  (in ") {
        Some((rest, cut)) if cut.ends_with(" writes)") => (rest, cut.trim_end_matches(')')),
        _ => (rest, ""),
    };
    let body_starts = [rest.find(['{', '[']), rest.find(": \"").map(|at| at + 2)].into_iter().flatten().min();
    let (heading, body) = rest.split_at(frame.and(body_starts).unwrap_or(rest.len()));
    let kind = body.split_once(r#""sessionUpdate":""#).and_then(|(_, kind)| kind.split('"').next());
    json!({
        "ms": format!("{:.1}", row.ms),
        "from": from,
        "write": write.map(|(_, place)| place),
        "heading": heading.trim(),
        "kind": kind,
        "cut": cut,
        "body": body,
        "marked": row.marked,
    })
}
