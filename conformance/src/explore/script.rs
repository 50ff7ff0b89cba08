//! The steps and choices that schedules are made of.

use std::fmt::Debug;

use acp_fake_agent::scenario::{Action, EndTurn, Expect, ForSession, Prompt, Say, Span, Step, Target, Work, steps};
use proptest::sample::{Select, select};

use super::Scope;

/// What the user types. No text contains another, since that is how a resend is told from a new prompt.
pub(super) const PROMPTS: [&str; 4] = ["first-prompt", "second-prompt", "third-prompt", "fourth-prompt"];

/// One of `values`. A value that is listed twice is twice as likely, and a case shrinks towards the first.
pub(super) fn one_of<T: Clone + Debug>(values: &'static [T]) -> Select<T> {
    select(values)
}

/// True in one case of four, if it is `possible` at all.
pub(super) fn sometimes(possible: bool) -> Select<bool> {
    one_of(if possible { &[false, false, false, true] } else { &[false] })
}

/// Delays in milliseconds, the shortest first, which is where a case shrinks to.
///
/// The short ones lie on both sides of a short backoff, and the shortest gives a process time to act on what it has read.
pub(super) fn pauses(scope: Scope) -> Select<u64> {
    let mut pauses = vec![100, 100, 200, 400, 700];
    if scope.long_waits {
        pauses.extend([100, 200, 400, 700, 1500, 4000, 20_000, 90_000, 420_000, 1_500_000, 7_200_000]);
        if let Some(timeout) = scope.timeout.map(|timeout| timeout.as_millis() as u64) {
            let margins = [timeout / 4, (timeout / 4).min(3000)];
            pauses.extend(margins.into_iter().flat_map(|margin| [timeout - margin, timeout + margin]));
        }
        pauses.sort_unstable();
    }
    select(pauses)
}

pub(super) fn wait(millis: u64) -> Step {
    Step::Wait(Span::millis(millis))
}

pub(super) fn say(text: &str) -> Step {
    Step::Say(Say { text: text.into(), message_id: None })
}

pub(super) fn end_turn() -> Step {
    Step::EndTurn(EndTurn::default())
}

pub(super) fn together(inner: impl IntoIterator<Item = Step>) -> Step {
    Step::Together(steps(inner))
}

/// A step for a session that the client does not have.
pub(super) fn foreign(step: Step) -> Step {
    Step::ForSession(ForSession { id: "another-session".into(), steps: steps([step]) })
}

pub(super) fn work(count: u64) -> Work {
    Work { count: (count > 1).then_some(acp_fake_agent::scenario::Count(count)), settle_after: None }
}

pub(super) fn any_prompt() -> Step {
    Step::Expect(Expect { method: Some(acp_fake_agent::wire::PROMPT.into()), ..Expect::default() })
}

/// The user's prompt with this index.
pub(super) fn prompt_number(index: usize) -> Expect {
    Expect { keyword: Some(PROMPTS[index].into()), ..Expect::default() }
}

pub(super) fn user_prompt(index: usize, session: Option<u32>) -> Step {
    Step::User(Action::Prompt(Prompt { text: PROMPTS[index].into(), session }))
}

/// The user sends a later prompt, and the agent takes it. A client is free to take it to another agent process.
pub(super) fn next_prompt(index: usize, session: Option<u32>) -> [Step; 2] {
    let or_skip = Some("the client did not send this prompt on the same connection".into());
    [user_prompt(index, session), Step::Expect(Expect { or_skip, ..prompt_number(index) })]
}

/// The user stops the turn, once the client has read all that came before.
pub(super) fn cancel(session: Option<u32>) -> [Step; 2] {
    [Step::Probe(Box::default()), Step::User(Action::Cancel(Target { session }))]
}
