//! How rules report, and how their reports become one verdict.

use acp_fake_agent::wire::Version;

use super::{Finding, Level, Rule, Verdict, rules};
use crate::conversation::Frame;

/// A finding before it has a rule.
#[derive(Clone, Debug, Default)]
pub(super) struct Violation {
    expected: String,
    got: String,
    pos: Option<usize>,
    line: Option<u32>,
    timed: bool,
    ending: Option<StallCause>,
}

/// A run that stalls or is cut short upsets several rules, and has one cause. Of the rulings that give one of these,
/// only the most telling is kept, which is the first here.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
pub(super) enum StallCause {
    /// The agent is stuck, and a rule or the scenario knows why.
    Diagnosed,
    /// The agent is stuck because the client does not answer or read.
    AgentBlocked,
    /// The client departs from its declared policy.
    Policy,
    /// The client waits, or fails to, for a signal of the agent's.
    Signal,
    /// The scenario names the rule that is at stake.
    Named,
    /// The turn does not end, and nothing says why.
    Hang,
    /// The script is left waiting.
    Script,
}

/// What was expected, and what came instead.
pub(super) fn violation(expected: impl Into<String>, got: impl Into<String>) -> Violation {
    Violation { expected: expected.into(), got: got.into(), ..Violation::default() }
}

impl Violation {
    pub fn at(self, frame: &Frame) -> Self {
        Self { pos: Some(frame.pos), line: self.line.or(Some(frame.line).filter(|&line| line > 0)), ..self }
    }

    pub fn at_pos(self, pos: usize) -> Self {
        Self { pos: Some(pos), ..self }
    }

    pub fn line(self, line: u32) -> Self {
        Self { line: Some(line).filter(|&line| line > 0).or(self.line), ..self }
    }

    /// It rests on a deadline or a measured time.
    pub fn timed(self, timed: bool) -> Self {
        Self { timed, ..self }
    }

    pub fn explains(self, ending: StallCause) -> Self {
        Self { ending: Some(ending), ..self }
    }
}

#[derive(Debug)]
enum RuleResult {
    Broken(Violation),
    Undecided(String),
}

/// Collects what the rules say.
#[derive(Debug)]
pub(super) struct RuleResults {
    /// The rule that is being checked.
    pub rule: &'static Rule,
    version: Version,
    held: Vec<&'static str>,
    said: Vec<(&'static Rule, Option<StallCause>, RuleResult)>,
}

impl RuleResults {
    pub fn new(version: Version) -> Self {
        Self { rule: rules().next().expect("there are rules"), version, held: Vec::with_capacity(64), said: Vec::new() }
    }

    /// The rule was exercised, and the client kept it.
    pub fn held(&mut self) {
        if !self.held.last().is_some_and(|last| std::ptr::eq(*last, self.rule.id)) {
            self.held.push(self.rule.id);
        }
    }

    /// Only a rule's first breach is reported.
    pub fn broken(&mut self, violation: Violation) {
        if !self.said.iter().any(|(rule, _, said)| rule.id == self.rule.id && matches!(said, RuleResult::Broken(_))) {
            self.said.push((self.rule, violation.ending, RuleResult::Broken(violation)));
        }
    }

    /// The rule was exercised. `violation` is called if the client did not keep it.
    pub fn require(&mut self, kept: bool, violation: impl FnOnce() -> Violation) {
        if kept { self.held() } else { self.broken(violation()) }
    }

    /// The trace cannot tell, so the scenario is a skip. With an `ending`, this also excuses how the run ended.
    pub fn undecided(&mut self, ending: Option<StallCause>, reason: impl Into<String>) {
        self.said.push((self.rule, ending, RuleResult::Undecided(reason.into())));
    }

    /// Rules on behalf of the rule that a scenario names, if it names one.
    pub fn report_as(&mut self, id: Option<&str>, rule: impl FnOnce(&mut Self)) {
        let own = self.rule;
        let Some(named) = id.and_then(super::rule) else { return rule(self) };
        if let Some(binding) = named.in_version(self.version) {
            self.rule = binding;
            rule(self);
        } else {
            // What would break it still explains how the run ended.
            let mut aside = Self::new(self.version);
            rule(&mut aside);
            for (_, ending, _) in aside.said {
                self.undecided(ending, format!("`{}` does not bind clients of ACP v{}", named.id, self.version));
            }
        }
        self.rule = own;
    }

    pub fn into_verdict(self) -> Verdict {
        let (mut verdict, said) = (Verdict { held: self.held.into_iter().collect(), ..Verdict::default() }, self.said);
        let endings = said.iter().enumerate().filter_map(|(index, (_, ending, _))| Some(((*ending)?, index)));
        let cause = endings.min().map(|(_, index)| index);
        for (index, (rule, ending, said)) in said.into_iter().enumerate() {
            verdict.held.remove(rule.id);
            match said {
                _ if ending.is_some() && cause != Some(index) => {}
                RuleResult::Undecided(reason) => drop(verdict.undecided.get_or_insert(reason)),
                RuleResult::Broken(Violation { expected, got, pos, line, timed, .. }) => {
                    verdict.findings.push(Finding {
                        rule: rule.id.into(),
                        level: rule.level_in(self.version),
                        message: format!("expected {expected}; got {got}"),
                        expected,
                        got,
                        line,
                        pos,
                        timed,
                    })
                }
            }
        }
        verdict.findings.sort_by_key(|finding| (finding.level == Level::Should, finding.pos));
        verdict
    }
}
