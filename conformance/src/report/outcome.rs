//! How one scenario went.

use std::{collections::BTreeSet, fmt, path::PathBuf};

use acp_fake_agent::{
    scenario::Source,
    trace::{Event, Stream},
    wire,
};
use serde::{Deserialize, Serialize};

use crate::{
    conversation::{
        Conversation,
        notation::{self, Row},
    },
    judge::{Finding, Level, Status, Verdict, output},
    report::{baseline::Stale, snapshot::Comparison},
};

/// How one scenario went.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Outcome {
    /// Its name.
    pub scenario: String,
    /// What happens in it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub about: String,
    /// Its status.
    pub status: Status,
    /// Why it is a skip or an error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// From `check`, what the trace cannot show or leaves open.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    /// The rules that were broken.
    pub findings: Vec<ReportedFinding>,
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
    /// With `--baseline`, where that is out of date.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<Stale>,
    /// How often it was run.
    pub runs: usize,
    /// How many of those runs decided nothing.
    pub skipped_runs: usize,
    /// It is undecided by a deadline or by a finding that a second run did not confirm, which may be the machine's load.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[serde(rename = "doubtful")]
    pub timing_dependent: bool,
    /// It is the control turn, which was not selected and is listed for what it found.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unselected: bool,
    /// The conversation. Of a long one, only the two ends and the rows around each finding.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timeline: Vec<Row>,
}

/// A finding with its evidence.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct ReportedFinding {
    /// The finding.
    #[serde(flatten)]
    pub finding: Finding,
    /// The scenario's file and the text of the finding's line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<(String, String)>,
    /// The frames around it.
    #[serde(default)]
    pub frames: Vec<Row>,
    /// Its level is one that fails the run, unless the baseline lists it.
    pub gates: bool,
    /// In how many of the scenario's runs it was found.
    pub seen: usize,
    /// The baseline's reason, if it is listed there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<String>,
    /// This run's `--update` put it there, so it is news to the reader.
    #[serde(skip)]
    pub(crate) just_accepted: bool,
}

/// An outcome in one word, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Label {
    Fail,
    Error,
    /// The snapshot differs.
    Drift,
    /// The baseline is out of date.
    Stale,
    Warn,
    /// All that was found is in the baseline.
    Known,
    Pass,
    Skip,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl Outcome {
    pub(crate) fn new(
        name: &str,
        source: Option<&Source>,
        verdict: Verdict,
        conversation: Option<&Conversation>,
        failing: &[Level],
    ) -> Self {
        let status = verdict.status(failing);
        let reported = |finding: Finding| {
            let line = finding.line.or_else(|| last_line(conversation?, finding.pos?));
            let step = source
                .zip(line)
                .and_then(|(source, line)| Some((source.origin.clone(), source.line(line)?.trim().to_owned())));
            let frames = conversation
                .zip(finding.pos)
                .map(|(conversation, pos)| notation::excerpt(conversation, pos))
                .unwrap_or_default();
            let gates = failing.contains(&finding.level);
            ReportedFinding {
                finding: Finding { line, ..finding },
                step,
                frames,
                gates,
                seen: 1,
                known: None,
                just_accepted: false,
            }
        };
        let went_wrong = status == Status::Error || !verdict.findings.is_empty();
        let places: Vec<_> = verdict.findings.iter().filter_map(|finding| finding.pos).collect();
        Self {
            scenario: name.to_owned(),
            about: String::new(),
            timeline: conversation.map(|conversation| notation::overview(conversation, &places)).unwrap_or_default(),
            status,
            timing_dependent: verdict.timing_dependent,
            reason: verdict.trouble.or(verdict.undecided).filter(|_| matches!(status, Status::Skip | Status::Error)),
            findings: verdict.findings.into_iter().map(reported).collect(),
            held: verdict.held.into_iter().map(str::to_owned).collect(),
            remarks: Vec::new(),
            duration_ms: 0,
            stderr: conversation.filter(|_| went_wrong).map(stderr_tail).unwrap_or_default(),
            reproduce: None,
            snapshot: None,
            trace: None,
            stale: Vec::new(),
            runs: 1,
            skipped_runs: usize::from(status == Status::Skip),
            unselected: false,
        }
    }

    /// Whether its snapshot fails the run.
    pub fn has_drift(&self) -> bool {
        self.snapshot.as_ref().is_some_and(|snapshot| snapshot.state.is_drift())
    }

    /// Whether it fails the run, by a finding, its snapshot or its baseline.
    pub fn fails(&self) -> bool {
        self.status == Status::Fail || self.has_drift() || !self.stale.is_empty()
    }

    /// Whether it was not run because the control turn failed.
    pub(crate) fn is_blocked(&self) -> bool {
        self.reason.as_ref().is_some_and(|reason| reason.starts_with("blocked by"))
    }

    pub(crate) fn area(&self) -> &str {
        self.scenario.split_once('/').map_or("other", |(area, _)| area)
    }

    pub(crate) fn label(&self) -> Label {
        match self.status {
            Status::Fail => Label::Fail,
            Status::Error => Label::Error,
            _ if self.has_drift() => Label::Drift,
            _ if !self.stale.is_empty() => Label::Stale,
            Status::Skip => Label::Skip,
            _ if self.findings.is_empty() => Label::Pass,
            _ if self.findings.iter().all(|reported| reported.known.is_some()) => Label::Known,
            _ => Label::Warn,
        }
    }

    /// A finding's rate, such as ` (3/10 runs)`, if there was more than one run.
    pub(crate) fn rate(&self, reported: &ReportedFinding) -> String {
        if self.runs > 1 { format!(" ({}/{} runs)", reported.seen, self.runs) } else { String::new() }
    }

    /// What there is to say of it, in one line.
    pub(crate) fn note(&self) -> String {
        let rules = self.findings.iter().map(|reported| format!("{}{}", reported.finding.rule, self.rate(reported)));
        let drift = self.has_drift().then(|| "the snapshot does not match".to_owned());
        let unsteady = (1..self.runs).contains(&self.skipped_runs);
        let skips = unsteady.then(|| format!("undecided in {}/{} runs", self.skipped_runs, self.runs));
        let notes = rules.chain(self.stale.iter().map(Stale::to_string)).chain(drift).chain(skips);
        notes.chain(self.reason.clone()).collect::<Vec<_>>().join(", ")
    }

    /// Whether this run is a better one to show than `other`: it is graver, or has found more.
    pub(crate) fn outweighs(&self, other: &Self) -> bool {
        (self.label(), other.findings.len()) < (other.label(), self.findings.len())
    }

    /// Adds another run of the same scenario. The gravest run's status and evidence stand for all.
    pub(crate) fn add(&mut self, mut other: Self) {
        if other.outweighs(self) {
            std::mem::swap(self, &mut other);
        }
        for reported in other.findings {
            match self.findings.iter_mut().find(|own| own.finding.rule == reported.finding.rule) {
                Some(own) => own.seen += reported.seen,
                None => self.findings.push(reported),
            }
        }
        self.held.extend(other.held);
        self.held.retain(|rule| self.findings.iter().all(|reported| reported.finding.rule != *rule));
        self.timing_dependent |= other.timing_dependent;
        self.duration_ms += other.duration_ms;
        self.runs += other.runs;
        self.skipped_runs += other.skipped_runs;
    }
}

/// The scenario line that the script had got to by a place.
fn last_line(conversation: &Conversation, pos: usize) -> Option<u32> {
    conversation.between(0, pos.saturating_add(1)).iter().rev().map(|frame| frame.line).find(|&line| line > 0)
}

/// A client on a terminal has no stderr of its own, and one that failed to start may have said why on stdout.
fn stderr_tail(conversation: &Conversation) -> String {
    let stop = conversation.first(|event| *event == Event::Stop).map_or(usize::MAX, |stop| stop.pos);
    let mut text = output::printed(conversation, Stream::Stderr, &..stop);
    if text.is_empty() && conversation.frames.is_empty() {
        text = output::printed(conversation, Stream::Stdout, &..stop);
    }
    let lines: Vec<_> = text.lines().rev().filter(|line| !line.trim().is_empty()).take(12).collect();
    let plain = |line: &&str| wire::shorten(&anstream::adapter::strip_str(line).to_string(), 240);
    lines.iter().rev().map(plain).collect::<Vec<_>>().join("\n")
}
