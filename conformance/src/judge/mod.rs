//! The judge: a pure function of a trace and the client's declared policy.
//!
//! The trace holds the scenario's expectations as notes, and what the control turn showed. Live runs, recordings and
//! in-process tests therefore get the same verdict from the same code.

mod context;
pub(crate) mod output;
mod results;
mod rules;
mod shown;
mod submission;
mod verdict;

use acp_fake_agent::trace::{Event, Note};
use serde::Deserialize;

pub(crate) use self::rules::{MOST_RESTARTS, capabilities_used, reused_key};
pub(crate) use self::submission::FASTER_THAN_A_PERSON;
use self::{context::Context, results::RuleResults};
pub use self::{
    rules::{Gap, Rule, gaps, rule, rules},
    verdict::{Finding, Level, Status, Verdict},
};
use crate::{
    client::{profile::Policy, traits::ClientTraits},
    conversation::Conversation,
};

/// Whether the client has yet to show a text that it will be judged by.
pub(crate) fn lacks_text(conversation: &Conversation, policy: &Policy, traits: &ClientTraits) -> bool {
    rules::lacks_text(&Context::new(conversation, policy, traits))
}

/// Judges a conversation by every rule.
pub fn judge(conversation: &Conversation, policy: &Policy) -> Verdict {
    let traits = conversation.events.iter().find_map(|timed| match &timed.event {
        Event::Run { control: traits, .. } => ClientTraits::deserialize(&**traits).ok(),
        _ => None,
    });
    judge_with(conversation, policy, &traits.unwrap_or_default())
}

/// For a caller that has at hand what the trace says of the control turn.
pub(crate) fn judge_with(conversation: &Conversation, policy: &Policy, traits: &ClientTraits) -> Verdict {
    let context = Context::new(conversation, policy, traits);
    let mut results = RuleResults::new(context.version);
    for (check, rule) in rules::checks(context.version) {
        results.rule = rule;
        check(&context, &mut results);
    }
    let mut verdict = results.into_verdict();
    for timed in &conversation.events {
        match &timed.event {
            Event::Trouble(trouble) => drop(verdict.trouble.get_or_insert_with(|| trouble.clone())),
            Event::Abandoned(reason) => verdict.undecided = Some(reason.clone()),
            Event::Note(Note::Checked { rule: Some(id), .. }) if rule(id).is_none() => {
                verdict.trouble = Some(format!("the scenario names `{id}`, which is not a rule"));
            }
            _ => {}
        }
    }
    if context.deadline.is_some() && verdict.findings.is_empty() {
        verdict
            .undecided
            .get_or_insert_with(|| format!("the run stalled for a reason that no rule tells: {}", context.silence()));
    }
    if conversation.frames.is_empty() && context.crashes().next().is_none() {
        verdict.trouble.get_or_insert_with(|| "the client never spoke to the agent".into());
    }
    verdict.timing_dependent = context.deadline.is_some() && verdict.status(&Level::FAILING) == Status::Skip;
    verdict
}
