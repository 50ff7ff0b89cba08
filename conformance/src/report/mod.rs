//! What a run found, as data. `--json` writes it as it is, and each other report is a view of it.

pub(crate) mod progress;
pub(crate) mod terminal;

use std::{collections::BTreeSet, path::PathBuf};

use acp_fake_agent::{
    scenario::Source,
    trace::{Event, Stream},
    wire,
};
use serde::{Deserialize, Serialize};

use crate::{
    control::Control,
    conversation::Conversation,
    judge::{self, Finding, Level, Status, Verdict, output},
    notation::{self, Row},
    snapshot::Comparison,
};

/// The version of the JSON report.
pub const FORMAT: u32 = 1;

/// One client's run of some scenarios.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Report {
    /// See [`FORMAT`].
    pub format: u32,
    /// The client's name.
    pub client: String,
    /// What the control turn showed of it.
    pub control: Control,
    /// The totals.
    pub summary: Summary,
    /// Each scenario, in the order selected.
    pub results: Vec<Outcome>,
}

/// How one scenario went.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Outcome {
    /// Its name.
    pub scenario: String,
    /// Its status.
    pub status: Status,
    /// Why it is a skip or an error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The rules that were broken.
    pub findings: Vec<Exhibit>,
    /// The rules that were exercised and held.
    pub held: BTreeSet<String>,
    /// Wall time, with the run that confirmed a finding.
    pub duration_ms: u64,
    /// The end of the client's stderr, if anything went wrong.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stderr: String,
    /// The command that runs this scenario alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
    /// With `--snapshots`, how it compares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<Comparison>,
    /// With `--traces`, its trace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<PathBuf>,
}

/// A finding with its evidence.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Exhibit {
    /// The finding.
    #[serde(flatten)]
    pub finding: Finding,
    /// The scenario's file and the text of the finding's line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<(String, String)>,
    /// The frames around it.
    #[serde(default)]
    pub frames: Vec<Row>,
}

/// The totals of a run.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[expect(missing_docs, reason = "the fields are the statuses and levels that they count")]
pub struct Summary {
    pub pass: usize,
    pub fail: usize,
    pub skip: usize,
    pub error: usize,
    /// Snapshots that changed, are missing or are stale.
    pub drift: usize,
    pub must: Tally,
    pub resilience: Tally,
    pub should: Tally,
}

/// The rules of one level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Tally {
    /// Exercised, and never broken.
    pub held: usize,
    /// Broken in some scenario.
    pub broken: usize,
    /// Never put to the test, which is not a pass.
    pub unexercised: usize,
}

impl Outcome {
    pub(crate) fn new(
        name: &str,
        source: Option<&Source>,
        verdict: Verdict,
        talk: Option<&Conversation>,
        failing: &[Level],
    ) -> Self {
        let status = verdict.status(failing);
        let exhibit = |finding: Finding| {
            let line = finding.line.or_else(|| last_line(talk?, finding.pos?));
            let step = source
                .zip(line)
                .and_then(|(source, line)| Some((source.origin.clone(), source.line(line)?.trim().to_owned())));
            let frames = talk.zip(finding.pos).map(|(talk, pos)| notation::excerpt(talk, pos)).unwrap_or_default();
            Exhibit { finding: Finding { line, ..finding }, step, frames }
        };
        let went_wrong = status == Status::Error || !verdict.findings.is_empty();
        Self {
            scenario: name.to_owned(),
            status,
            reason: verdict.trouble.or(verdict.undecided).filter(|_| matches!(status, Status::Skip | Status::Error)),
            findings: verdict.findings.into_iter().map(exhibit).collect(),
            held: verdict.held.into_iter().map(str::to_owned).collect(),
            duration_ms: 0,
            stderr: talk.filter(|_| went_wrong).map(stderr_tail).unwrap_or_default(),
            reproduce: None,
            snapshot: None,
            trace: None,
        }
    }

    /// Whether its snapshot fails the run.
    pub fn has_drift(&self) -> bool {
        self.snapshot.as_ref().is_some_and(|snapshot| snapshot.state.is_drift())
    }
}

/// The scenario line that the script had got to by a place.
fn last_line(talk: &Conversation, pos: usize) -> Option<u32> {
    talk.between(0, pos.saturating_add(1)).iter().rev().map(|frame| frame.line).find(|&line| line > 0)
}

/// A client on a terminal has no stderr of its own, and one that failed to start may have said why on stdout.
fn stderr_tail(talk: &Conversation) -> String {
    let stop = talk.first(|event| *event == Event::Stop).map_or(usize::MAX, |stop| stop.pos);
    let mut text = output::printed(talk, Stream::Stderr, &..stop);
    if text.is_empty() && talk.frames.is_empty() {
        text = output::printed(talk, Stream::Stdout, &..stop);
    }
    let lines: Vec<_> = text.lines().rev().filter(|line| !line.trim().is_empty()).take(12).collect();
    let plain = |line: &&str| wire::shorten(&anstream::adapter::strip_str(line).to_string(), 240);
    lines.iter().rev().map(plain).collect::<Vec<_>>().join("\n")
}

impl Report {
    pub(crate) fn new(client: String, control: Control, results: Vec<Outcome>) -> Self {
        let count = |status| results.iter().filter(|outcome| outcome.status == status).count();
        let broken: BTreeSet<_> =
            results.iter().flat_map(|outcome| &outcome.findings).map(|found| found.finding.rule.as_str()).collect();
        let held: BTreeSet<_> = results.iter().flat_map(|outcome| &outcome.held).map(String::as_str).collect();
        let tally = |level| {
            let mut tally = Tally::default();
            for rule in judge::rules().filter(|rule| rule.level == level) {
                *match (broken.contains(rule.id), held.contains(rule.id)) {
                    (true, _) => &mut tally.broken,
                    (_, true) => &mut tally.held,
                    _ => &mut tally.unexercised,
                } += 1;
            }
            tally
        };
        let summary = Summary {
            pass: count(Status::Pass),
            fail: count(Status::Fail),
            skip: count(Status::Skip),
            error: count(Status::Error),
            drift: results.iter().filter(|outcome| outcome.has_drift()).count(),
            must: tally(Level::Must),
            resilience: tally(Level::Resilience),
            should: tally(Level::Should),
        };
        Self { format: FORMAT, client, control, summary, results }
    }

    /// 0 if it passed, 1 for findings or drift, and 3 if something or everything could not be judged.
    pub fn exit_code(&self) -> u8 {
        match &self.summary {
            Summary { fail: 1.., .. } | Summary { drift: 1.., .. } => 1,
            Summary { error: 1.., .. } | Summary { pass: 0, .. } => 3,
            _ => 0,
        }
    }
}
