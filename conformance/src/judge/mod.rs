//! The judge: a pure function of a trace and the client's declared policy.
//!
//! The trace holds the scenario's expectations as notes, and what the control turn showed. Live runs, recordings and
//! in-process tests therefore get the same verdict from the same code.

mod case;
mod errand;
pub(crate) mod output;
mod rules;
mod ruling;
mod shown;
mod verdict;

use acp_fake_agent::trace::{Event, Note};
use serde::Deserialize;

pub(crate) use self::errand::FASTER_THAN_A_PERSON;
pub(crate) use self::rules::{MOST_RESTARTS, capabilities_used, reused_key};
use self::{case::Case, ruling::Rulings};
pub use self::{
    rules::{Gap, Rule, gaps, rule, rules},
    verdict::{Finding, Level, Status, Verdict},
};
use crate::{control::Control, conversation::Conversation, profile::Policy};

/// Whether the client has yet to show a text that it will be judged by.
pub(crate) fn lacks_text(talk: &Conversation, policy: &Policy, control: &Control) -> bool {
    rules::lacks_text(&Case::new(talk, policy, control))
}

/// Judges a conversation by every rule.
pub fn judge(talk: &Conversation, policy: &Policy) -> Verdict {
    let control = talk.moments.iter().find_map(|moment| match &moment.event {
        Event::Run { control, .. } => Control::deserialize(&**control).ok(),
        _ => None,
    });
    judge_with(talk, policy, &control.unwrap_or_default())
}

/// For a caller that has at hand what the trace says of the control turn.
pub(crate) fn judge_with(talk: &Conversation, policy: &Policy, control: &Control) -> Verdict {
    let case = Case::new(talk, policy, control);
    let mut rulings = Rulings::new(case.version);
    for (check, rule) in rules::checks(case.version) {
        rulings.rule = rule;
        check(&case, &mut rulings);
    }
    let mut verdict = rulings.into_verdict();
    for moment in &talk.moments {
        match &moment.event {
            Event::Trouble(trouble) => drop(verdict.trouble.get_or_insert_with(|| trouble.clone())),
            Event::Abandoned(reason) => verdict.undecided = Some(reason.clone()),
            Event::Note(Note::Checked { rule: Some(id), .. }) if rule(id).is_none() => {
                verdict.trouble = Some(format!("the scenario names `{id}`, which is not a rule"));
            }
            _ => {}
        }
    }
    if case.deadline.is_some() && verdict.findings.is_empty() {
        verdict
            .undecided
            .get_or_insert_with(|| format!("the run stalled for a reason that no rule tells: {}", case.silence()));
    }
    if talk.frames.is_empty() && case.crashes().next().is_none() {
        verdict.trouble.get_or_insert_with(|| "the client never spoke to the agent".into());
    }
    verdict.doubtful = case.deadline.is_some() && verdict.status(&Level::FAILING) == Status::Skip;
    verdict
}
