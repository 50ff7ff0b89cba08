//! What the judge says.

use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};

/// How much a rule weighs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// The spec requires it, in so many words or by necessity.
    Must,
    /// The spec is silent, real agents do this, and the user is harmed.
    Resilience,
    /// The spec recommends it.
    Should,
}

impl Level {
    /// The levels that fail a run unless `--fail-on` says otherwise.
    pub const FAILING: [Self; 2] = [Self::Must, Self::Resilience];

    /// What the level says of a rule. Many rules follow from a description or the schema, so it quotes no keyword.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Must => "the spec requires it, in so many words or by necessity; it fails the run",
            Self::Resilience => "the spec is silent, real agents do this, and the user is harmed; it fails the run",
            Self::Should => "the spec recommends it, or describes it as the way to do things; it is a warning",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// How a scenario went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It was exercised, and nothing that fails the run was found.
    Pass,
    /// Something that fails the run was found.
    Fail,
    /// It does not apply to this client, or could not be decided.
    Skip,
    /// The kit or the set-up failed. This says nothing about the client.
    Error,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// A rule that a client broke.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Finding {
    /// The rule's id.
    pub rule: String,
    /// The rule's level.
    pub level: Level,
    /// `expected` and `got` in one sentence.
    pub message: String,
    /// What should have happened.
    pub expected: String,
    /// What did.
    pub got: String,
    /// The scenario line that it happened at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The place in the conversation that it is about.
    #[serde(skip)]
    pub pos: Option<usize>,
    /// It rests on a deadline or a measured time, so the runner confirms it before reporting it.
    #[serde(skip)]
    pub timed: bool,
}

/// The judge's view of one trace.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// At most one for each rule.
    pub findings: Vec<Finding>,
    /// The rules that were exercised and held.
    pub held: BTreeSet<&'static str>,
    /// Why the trace does not decide what it was meant to.
    pub undecided: Option<String>,
    /// That may be the machine's load: a deadline passed, or a second run did not confirm a finding.
    pub timing_dependent: bool,
    /// What went wrong on the kit's side.
    pub trouble: Option<String>,
}

impl Verdict {
    /// The status when findings of these levels fail the run.
    pub fn status(&self, failing: &[Level]) -> Status {
        if self.trouble.is_some() {
            Status::Error
        } else if self.findings.iter().any(|finding| failing.contains(&finding.level)) {
            Status::Fail
        } else if self.undecided.is_some() {
            Status::Skip
        } else {
            Status::Pass
        }
    }

    /// Whether this rule was broken.
    pub fn broke(&self, rule: &str) -> bool {
        self.findings.iter().any(|finding| finding.rule == rule)
    }
}
