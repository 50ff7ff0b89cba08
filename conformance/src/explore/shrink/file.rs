//! A shrunk scenario as a file, with comments that say what it shows.

use std::{fmt::Write, path::Path};

use acp_fake_agent::{
    scenario::{Scenario, Source},
    wire,
};

use super::{Oracle, Shrunk};
use crate::{
    atomic,
    conversation::notation::printable,
    judge::Level,
    report::Outcome,
    run::select::{self, Entry},
};

/// Trials leave this many lines for the comment, so that a finding's line is the same in the file that is written.
const HEADER: usize = 5;

/// A scenario that is ready to run. An edit can make one that is not valid.
pub(crate) fn entry(name: &str, scenario: &Scenario) -> Result<Entry, select::Error> {
    Entry::new(name.into(), Source::new(name, "#\n".repeat(HEADER) + &scenario.to_yaml()), &[])
}

impl Shrunk {
    /// How small the scenario got, and how reliably it fails.
    pub fn summary(&self) -> String {
        let (steps, (failed, runs)) = (self.scenario.all_steps().len(), self.rate);
        let early = if self.cut_short { ", when the time for shrinking ran out" } else { "" };
        let sometimes = if failed < runs { "only sometimes: " } else { "" };
        format!("from {} steps to {steps}{early}. It fails {sometimes}in {failed} of {runs} reruns", self.steps_before)
    }

    /// The file's text, and its outcome under `name`. `origin` says where the scenario is from.
    fn render(&self, name: &str, path: &Path, origin: &str, failing: &[Level]) -> (String, Outcome) {
        let model = self.result.trace.as_ref().map(|trace| &trace.model);
        let outcome = |text: &str| {
            let source = Source::new(path.display().to_string(), text.to_owned());
            Outcome::new(name, Some(&source), self.result.verdict.clone(), model, failing)
        };
        let findings = outcome("").findings;
        let finding = &findings.iter().find(|found| found.finding.rule == self.rule).expect("it failed").finding;
        let header: [_; HEADER] = [
            format!("{origin}, shrunk {}.", self.summary()),
            format!("The client breaks {} ({}).", finding.rule, finding.level),
            format!("  expected: {}", finding.expected),
            format!("  got:      {}", finding.got),
            match self.oracle {
                Oracle::Reference => "The reference client passes.".into(),
                Oracle::Uncut => "The same client passes when each frame has a write of its own.".into(),
                Oracle::None => "The reference client does not pass the original, so check that this is fair.".into(),
            },
        ];
        let plain = header.iter().fold(String::new(), |mut text, line| {
            let _ = writeln!(text, "# {}", printable(&wire::shorten(line, 240)));
            text
        }) + &self.scenario.to_yaml();
        let mark = |(number, line)| {
            if Some(number) == finding.line { format!("{line} # found here\n") } else { format!("{line}\n") }
        };
        let marked: String = (1..).zip(plain.lines()).map(mark).collect();
        // The line may be part of a text that goes on below.
        let means_the_same = Source::new(name, marked.clone()).parse(&[]).is_ok_and(|read| read == self.scenario);
        let mut outcome = outcome(&plain);
        (outcome.runs, outcome.duration_ms) = (self.rate.1, self.result.duration.as_millis() as u64);
        outcome.findings.iter_mut().for_each(|reported| reported.seen = self.rate.0);
        (if means_the_same { marked } else { plain }, outcome)
    }

    /// Writes the file, and returns its outcome.
    pub fn save(&self, name: &str, path: &Path, origin: &str, failing: &[Level]) -> Result<Outcome, String> {
        let (text, outcome) = self.render(name, path, origin, failing);
        atomic::write(path, &text)
            .map_err(|cause| format!("--out {}: {cause}. The scenario is:\n{text}", path.display()))?;
        Ok(outcome)
    }
}
