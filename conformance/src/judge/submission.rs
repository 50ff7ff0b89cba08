//! Groups prompts into errands: one thing that the user or a wake asked for, and each attempt to send it.

use std::time::Duration;

use acp_fake_agent::{
    dialect::is_busy_error,
    scenario::Action,
    trace::Event,
    wire::{self, Kind},
};
use serde_json::Value;

use crate::{
    client::profile::{Policy, Trigger},
    conversation::{Conversation, Frame, Side, TimedEvent},
};

/// In a trace without the user's actions, whatever follows its cause more slowly may be the user's doing.
pub(crate) const FASTER_THAN_A_PERSON: Duration = Duration::from_millis(500);
/// There, a prompt is no retry if it comes this long after it was due.
const LATEST_RETRY: Duration = Duration::from_secs(10);

/// One `session/prompt`, and what came of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attempt<'a> {
    pub request: &'a Frame,
    /// What ended its turn: its response, or in v2 the idle snapshot after its work.
    pub response: Option<&'a Frame>,
}

#[derive(Debug)]
pub(super) struct Submission<'a> {
    /// The user's action. An errand without one is the client's own, or from a trace that has no actions.
    pub asked: Option<&'a TimedEvent>,
    /// When the client told the user that it was over.
    pub ended: Option<&'a TimedEvent>,
    pub attempts: Vec<Attempt<'a>>,
    /// It is not the user's, and began after a wake.
    pub is_woken: bool,
}

impl<'a> Attempt<'a> {
    pub fn error(&self) -> Option<&'a Value> {
        self.response?.failure()
    }

    /// The response, if it is a busy error.
    pub fn busy(&self) -> Option<&'a Frame> {
        self.response.filter(|response| response.error().is_some_and(is_busy_error))
    }

    pub fn succeeded(&self) -> bool {
        self.response.is_some() && self.error().is_none()
    }

    pub fn content(&self) -> &'a Value {
        wire::field(self.request.params(), "prompt")
    }

    /// The first frame that shows the agent at work on this prompt. What a busy agent streams is other work.
    pub fn work(&self, conversation: &'a Conversation) -> Option<&'a Frame> {
        // Until v2 has accepted a prompt, the work is another's.
        let from = self.request.version.pick(Some(self.request), conversation.acceptance(self.request))?;
        let turn = conversation.between(from.pos, self.response.map_or(usize::MAX, |response| response.pos));
        let mut own = turn
            .iter()
            .filter(|frame| frame.process == self.request.process && frame.session() == self.request.session());
        let works = |frame: &&Frame| {
            (frame.side == Side::Agent && frame.kind == Kind::Request)
                || frame.is_update("agent_message_chunk")
                || frame.is_update(frame.version.pick("tool_call", "tool_call_update"))
                || frame.is_update("agent_message")
        };
        own.find(works).filter(|_| self.busy().is_none())
    }

    /// The idle signals for this prompt's session between two places.
    pub fn idles(
        &self,
        conversation: &'a Conversation,
        from: usize,
        to: usize,
    ) -> impl Iterator<Item = &'a Frame> + use<'a> {
        let request = self.request;
        conversation
            .between(from, to)
            .iter()
            .filter(move |frame| frame.is_idle_signal() && frame.session() == request.session())
    }
}

impl<'a> Submission<'a> {
    /// Each attempt, and the one after it.
    pub fn steps(&self) -> impl Iterator<Item = (Attempt<'a>, Option<Attempt<'a>>)> {
        self.attempts.iter().enumerate().map(|(index, attempt)| (*attempt, self.attempts.get(index + 1).copied()))
    }

    /// Each attempt that was followed by another.
    pub fn resends(&self) -> impl Iterator<Item = (Attempt<'a>, Attempt<'a>)> {
        self.steps().filter_map(|(attempt, next)| Some((attempt, next?)))
    }

    /// Whether the client told its user that it failed.
    pub fn failed(&self) -> bool {
        self.ended.is_some_and(|ended| matches!(ended.event, Event::TurnEnded { error: Some(_), .. }))
    }

    /// Whether the agent gave no cause to call it a failure. A client may report another stop reason as one.
    pub fn ends_normally(&self) -> bool {
        let result = self.attempts.last().and_then(|last| last.response);
        result.is_none_or(|result| result.stop_reason() == Some("end_turn"))
    }

    fn text(&self) -> Option<&'a str> {
        match &self.asked?.event {
            Event::User(Action::Prompt(prompt)) => Some(&prompt.text),
            _ => None,
        }
    }

    /// The user's number for its session.
    pub fn user_session(&self) -> Option<u32> {
        match &self.asked?.event {
            Event::User(Action::Prompt(prompt)) => Some(prompt.session.unwrap_or(1)),
            _ => None,
        }
    }
}

/// How long a client sat on a signal, if that was over a minute: only a timeout of its own ended the hang.
///
/// The time runs from the session's last frame before the client's `reaction`. A run of a process does not wait that
/// long, but one in process does.
pub(super) fn reacted_late(
    conversation: &Conversation,
    signal: &Frame,
    session: &str,
    reaction: (usize, Duration),
) -> Option<String> {
    let last =
        conversation.between(signal.pos, reaction.0).iter().rfind(|frame| frame.session() == session).unwrap_or(signal);
    let quiet = reaction.1.saturating_sub(last.at);
    (quiet > Duration::from_secs(60)).then(|| format!("nothing for {}s", quiet.as_secs()))
}

/// The time from one frame to a later one.
pub(super) fn gap(from: &Frame, to: &Frame) -> Duration {
    to.at.saturating_sub(from.at)
}

pub(super) fn submissions<'a>(
    conversation: &'a Conversation,
    policy: &Policy,
    has_user_actions: bool,
) -> Vec<Submission<'a>> {
    let has_user = has_user(conversation);
    let mut submissions = if has_user_actions { users_submissions(conversation) } else { Vec::new() };
    let users = submissions.len();
    let first_wake =
        conversation.frames.iter().find(|frame| conversation.is_wanted_wake(frame)).map_or(usize::MAX, |wake| wake.pos);
    // The errand of the last prompt, by session.
    let mut latest = std::collections::HashMap::<&str, usize>::new();
    for request in conversation.calls(Side::Client, wire::PROMPT).filter(|frame| frame.kind == Kind::Request) {
        let attempt = Attempt { request, response: conversation.turn_end(request) };
        let text = wire::prompt_text(request.params());
        let asked = || {
            submissions[..users]
                .iter()
                .enumerate()
                .filter(|(_, submission)| submission.asked.is_some_and(|m| m.pos < request.pos))
        };
        let by_text = asked().rev().find(|(_, submission)| submission.text().is_some_and(|typed| text.contains(typed)));
        let previous =
            latest.get(request.session()).and_then(|&index| Some((index, *submissions[index].attempts.last()?)));
        let woken = first_wake < request.pos;
        let index = by_text.map(|(index, _)| index).or_else(|| {
            // The client rewrites what the user types, or has a prompt of its own.
            let unsent = asked().find(|(_, submission)| submission.attempts.is_empty()).filter(|_| !woken);
            let resent = previous.filter(|(index, last)| match last.content() == attempt.content() {
                true if !has_user => is_retry(conversation, policy, &submissions[*index], request),
                true => last.error().is_some() || (*index < users && !woken),
                // Once work has begun, other words ask the agent to carry on.
                false => has_user_actions && !woken && last.error().is_some() && last.work(conversation).is_none(),
            });
            unsent.map(|(index, _)| index).or(resent.map(|(index, _)| index))
        });
        let index = index.unwrap_or_else(|| {
            submissions.push(Submission { asked: None, ended: None, attempts: Vec::new(), is_woken: woken });
            submissions.len() - 1
        });
        submissions[index].attempts.push(attempt);
        latest.insert(request.session(), index);
    }
    assign_ends(conversation, &mut submissions);
    submissions
}

/// Whether the trace has the user's actions, as the runner's does and a recording does not.
pub(super) fn has_user(conversation: &Conversation) -> bool {
    conversation.first(|event| matches!(event, Event::User(_))).is_some()
}

/// Whether a prompt that repeats a failed one is the client's, and not a person's who typed it again. It is if it came
/// faster than a person could send it, or at a time when the client's policy allows a retry.
fn is_retry(conversation: &Conversation, policy: &Policy, submission: &Submission, request: &Frame) -> bool {
    let Some((last, failure)) = submission.attempts.last().and_then(|last| Some((last, last.response?))) else {
        return false;
    };
    let Some(error) = failure.error() else { return false };
    let since = conversation.between(failure.pos, request.pos).iter();
    let noise = since.rev().find(|frame| frame.update().is_some() && frame.session() == request.session());
    let idle = last.idles(conversation, last.request.pos, request.pos).last();
    let (waited, quiet) = (gap(failure, request), gap(noise.unwrap_or(failure), request));
    let signalled = idle.map_or(waited, |idle| waited.min(gap(idle, request)));
    let is_due = |time: Duration, wait: Duration| (wait.mul_f64(0.98)..wait + LATEST_RETRY).contains(&time);
    signalled < FASTER_THAN_A_PERSON
        || policy.retry.as_ref().map_or(quiet < LATEST_RETRY, |retry| {
            let in_time = retry.timeout.is_none_or(|timeout| waited < timeout.0);
            let is_allowed = retry.covers(error) && submission.attempts.len() <= retry.times && in_time;
            is_allowed
                && match retry.after {
                    Trigger::Idle => idle.is_some() && signalled < LATEST_RETRY,
                    Trigger::Silence(silence) => is_due(quiet, silence.0),
                    Trigger::Delay(delay) => is_due(waited, delay.0),
                }
        })
}

fn before_stop(conversation: &Conversation) -> impl Iterator<Item = &TimedEvent> {
    conversation.events.iter().take_while(|timed| timed.event != Event::Stop)
}

fn users_submissions(conversation: &Conversation) -> Vec<Submission<'_>> {
    let prompts = before_stop(conversation).filter(|timed| matches!(timed.event, Event::User(Action::Prompt(_))));
    prompts.map(|timed| Submission { asked: Some(timed), ended: None, attempts: Vec::new(), is_woken: false }).collect()
}

/// Gives each end of a turn to its errand. Of two that overlap in one session, the one that was answered ends first.
fn assign_ends<'a>(conversation: &'a Conversation, submissions: &mut [Submission<'a>]) {
    for timed in before_stop(conversation) {
        let Event::TurnEnded { session, .. } = timed.event else { continue };
        let open = submissions.iter_mut().filter(|submission| {
            let has_begun = submission.asked.is_some_and(|asked| asked.pos < timed.pos);
            has_begun && submission.ended.is_none() && submission.user_session() == Some(session)
        });
        let is_answered = |submission: &Submission| {
            submission.attempts.last().and_then(|last| last.response).is_some_and(|answer| answer.pos < timed.pos)
        };
        if let Some(submission) = open.min_by_key(|submission| !is_answered(submission)) {
            submission.ended = Some(timed);
        }
    }
}
