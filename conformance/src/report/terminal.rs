//! The report for a person. Whatever came from a client or an agent goes through [`printable`].

use std::{fmt::Write as _, io::Write as _};

use acp_fake_agent::wire;
use anstyle::{AnsiColor, Style};

use super::{Exhibit, Outcome, Report, Tally};
use crate::{
    control::Control,
    judge::{self, Level, Status},
    notation::printable,
    snapshot::{Comparison, State},
};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

/// Writes to stdout, with colours if it is a terminal. A reader that has left, such as `head`, is no error.
pub(crate) fn print(text: &str) {
    let _ = anstream::stdout().lock().write_all(text.as_bytes());
}

/// What the control turn showed, since skips follow from it.
pub(crate) fn introduction(client: &str, control: &Control) -> String {
    let traits: [&str; _] = [
        &format!("prompts after {} ms", control.startup_ms),
        if control.stays_connected { "stays connected" } else { "leaves after its turn" },
        if control.shows_text > 0 {
            "shows the agent's text"
        } else {
            "does not show the agent's text, so no output is judged"
        },
    ];
    format!("{BOLD}{}{BOLD:#}: {}\n\n", printable(client), traits.join(", "))
}

/// One scenario's line.
pub(crate) fn line(outcome: &Outcome) -> String {
    let (style, word) = match outcome.status {
        Status::Fail => (RED, "FAIL"),
        Status::Error => (RED, "ERROR"),
        _ if outcome.has_drift() => (RED, "DRIFT"),
        Status::Skip => (DIM, "skip"),
        Status::Pass if outcome.findings.is_empty() => (GREEN, "pass"),
        Status::Pass => (YELLOW, "warn"),
    };
    let rules: Vec<_> = outcome.findings.iter().map(|exhibit| exhibit.finding.rule.as_str()).collect();
    let note = outcome.reason.clone().unwrap_or_else(|| rules.join(", "));
    let note = if note.is_empty() { note } else { format!("  {DIM}{}{DIM:#}", printable(&note)) };
    format!("{style}{word:<5}{style:#} {}{note}\n", printable(&outcome.scenario))
}

/// The details of all that went wrong, and the totals.
pub(crate) fn conclusion(report: &Report) -> String {
    let mut text = String::new();
    // One cause is reported once, with the scenarios that it showed in.
    let mut causes: Vec<(&Outcome, &Exhibit, Vec<&str>)> = Vec::new();
    for (outcome, exhibit) in
        report.results.iter().flat_map(|outcome| outcome.findings.iter().map(move |exhibit| (outcome, exhibit)))
    {
        match causes.iter_mut().find(|(_, first, _)| first.finding.rule == exhibit.finding.rule) {
            Some((.., others)) => others.push(&outcome.scenario),
            None => causes.push((outcome, exhibit, Vec::new())),
        }
    }
    causes.sort_by_key(|(_, exhibit, _)| std::cmp::Reverse(exhibit.finding.level == Level::Should));
    for (outcome, exhibit, others) in &causes {
        finding(&mut text, outcome, exhibit, others);
    }
    let blocked = |outcome: &&Outcome| outcome.reason.as_ref().is_some_and(|reason| reason.starts_with("blocked by"));
    for outcome in report.results.iter().filter(|outcome| outcome.status == Status::Error && !blocked(outcome)) {
        let reason = printable(outcome.reason.as_deref().unwrap_or_default());
        let _ = writeln!(text, "\n{RED}error{RED:#} in {BOLD}{}{BOLD:#}: {reason}", printable(&outcome.scenario));
        trailer(&mut text, outcome);
    }
    drift(&mut text, report);
    totals(&mut text, report, report.results.iter().filter(blocked).count());
    text
}

fn field(text: &mut String, name: &str, value: &str) {
    for (index, line) in value.lines().enumerate() {
        let _ = writeln!(text, "  {DIM}{:<10}{DIM:#}{}", if index == 0 { name } else { "" }, printable(line));
    }
}

fn finding(text: &mut String, outcome: &Outcome, exhibit: &Exhibit, others: &[&str]) {
    let found = &exhibit.finding;
    let style = if found.level == Level::Should { YELLOW } else { RED };
    let _ = writeln!(
        text,
        "\n{style}{}{style:#} ({}) in {BOLD}{}{BOLD:#}",
        found.rule,
        found.level,
        printable(&outcome.scenario)
    );
    let rule = judge::rule(&found.rule);
    field(text, "rule", rule.map_or("", |rule| rule.summary));
    field(text, "expected", &printable(&found.expected));
    field(text, "got", &printable(&found.got));
    if let (Some((file, step)), Some(line)) = (&exhibit.step, found.line) {
        field(text, "scenario", &format!("{file}:{line}: {}", wire::shorten(step, 120)));
    }
    if !exhibit.frames.is_empty() {
        text.push('\n');
        for row in &exhibit.frames {
            let style = if row.marked { BOLD } else { Style::new() };
            let _ = writeln!(text, "  {style}{}{style:#}", printable(&row.to_string()));
        }
        text.push('\n');
    }
    field(text, "fix", rule.map_or("", |rule| rule.fix));
    field(text, "also in", &others.chunks(4).map(|names| names.join(", ")).collect::<Vec<_>>().join(",\n"));
    trailer(text, outcome);
}

fn trailer(text: &mut String, outcome: &Outcome) {
    field(text, "stderr", &outcome.stderr);
    field(text, "trace", &outcome.trace.as_ref().map(|path| path.display().to_string()).unwrap_or_default());
    field(text, "reproduce", outcome.reproduce.as_deref().unwrap_or_default());
}

fn drift(text: &mut String, report: &Report) {
    let in_state =
        |state| report.results.iter().filter_map(|outcome| outcome.snapshot.as_ref()).filter(move |s| s.state == state);
    let path = |snapshot: &Comparison| printable(&snapshot.path.display().to_string()).into_owned();
    for snapshot in in_state(State::Changed) {
        let _ = writeln!(text, "\n{RED}snapshot changed{RED:#}: {BOLD}{}{BOLD:#}", path(snapshot));
        for line in snapshot.diff.lines() {
            let style = [('-', AnsiColor::Red.on_default()), ('+', GREEN)]
                .into_iter()
                .find(|(sign, _)| line.starts_with(*sign));
            let style = style.map_or(DIM, |(_, style)| style);
            let _ = writeln!(text, "  {style}{}{style:#}", printable(line));
        }
    }
    for (state, what) in
        [(State::Missing, "snapshot missing"), (State::Stale, "snapshot of a scenario that is now skipped")]
    {
        for (index, snapshot) in in_state(state).enumerate() {
            let _ = writeln!(text, "{}{RED}{what}{RED:#}: {}", if index == 0 { "\n" } else { "" }, path(snapshot));
        }
    }
    if report.summary.drift > 0 {
        text.push_str("\nThis run's traces are in .snap.new files. Run again with --update to accept them.\n");
    }
    if let updated @ 1.. = in_state(State::Updated).count() {
        let _ = writeln!(text, "\nsnapshots updated: {updated}");
    }
}

fn totals(text: &mut String, report: &Report, blocked: usize) {
    let summary = &report.summary;
    let rules =
        |tally: Tally| format!("{} held, {} broken, {} not exercised", tally.held, tally.broken, tally.unexercised);
    let _ = writeln!(text, "\nspec (must)     {}", rules(summary.must));
    let _ = writeln!(text, "spec (should)   {}", rules(summary.should));
    let _ = writeln!(text, "resilience      {}", rules(summary.resilience));
    let _ = write!(text, "scenarios       {} passed, {} failed, {} skipped", summary.pass, summary.fail, summary.skip);
    for (count, what) in [(summary.error, "with errors"), (summary.drift, "with snapshot drift")] {
        text.extend((count > 0).then(|| format!(", {count} {what}")));
    }
    text.extend((blocked > 0).then(|| format!(" ({blocked} blocked by {})", crate::control::SCENARIO)));
    let (style, verdict) = match report.exit_code() {
        0 => (GREEN, "PASSED"),
        1 => (RED, "FAILED"),
        _ if summary.pass == 0 => (RED, "NOTHING WAS JUDGED"),
        _ => (RED, "NOT EVERYTHING COULD BE JUDGED"),
    };
    let _ = writeln!(text, "\n{style}{verdict}{style:#}");
}
