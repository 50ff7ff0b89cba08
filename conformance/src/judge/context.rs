//! The evidence as rules see it: the conversation, and what several rules would otherwise each work out.

use std::{rc::Rc, time::Duration};

use acp_fake_agent::{
    scenario::Action,
    trace::Event,
    wire::{self, Kind},
};

use super::{
    output,
    submission::{Submission, has_user, submissions},
};
use crate::{
    client::{profile::Policy, traits::ClientTraits},
    conversation::{
        Conversation, Frame, Side, TimedEvent,
        schema::{Schemas, Version},
    },
};

/// The calls that a user may be behind, in a trace that lacks the user's actions.
const STOPS: [&str; 3] = [wire::CANCEL, "session/close", "session/delete"];

#[derive(Debug)]
pub(super) struct Context<'a> {
    pub conversation: &'a Conversation,
    pub version: Version,
    pub policy: &'a Policy,
    pub traits: &'a ClientTraits,
    pub submissions: Vec<Submission<'a>>,
    /// The trace has the user's actions, so a prompt that none of them explains is the client's own.
    pub has_user_actions: bool,
    /// The runner gave up waiting here.
    pub deadline: Option<&'a TimedEvent>,
    /// From here on, the user or the runner is ending the run.
    pub teardown_pos: usize,
    calls: Rc<[&'a Frame]>,
}

impl<'a> Context<'a> {
    pub fn new(conversation: &'a Conversation, policy: &'a Policy, traits: &'a ClientTraits) -> Self {
        // A client that sends prompts of its own in a plain turn cannot be told from one that resends.
        let has_user_actions = traits.prompts <= 1
            && conversation.first(|event| matches!(event, Event::User(Action::Prompt(_)))).is_some();
        let teardown_pos = conversation.first(|event| {
            matches!(event, Event::User(Action::Quit) | Event::Deadline(_) | Event::Abandoned(_) | Event::Stop)
        });
        let calls =
            conversation.sent_by(Side::Client).filter(|frame| matches!(frame.kind, Kind::Request | Kind::Notification));
        Self {
            calls: calls.filter(|call| Version::of(conversation, call).is_some()).collect(),
            conversation,
            version: conversation.version(),
            policy,
            traits,
            submissions: submissions(conversation, policy, has_user_actions),
            has_user_actions,
            deadline: conversation.first(|event| matches!(event, Event::Deadline(_))),
            teardown_pos: teardown_pos.map_or(usize::MAX, |timed| timed.pos),
        }
    }

    /// The deadline, if the user's turn is known to have been still open then.
    pub fn stalled(&self, submission: &Submission) -> Option<&'a TimedEvent> {
        let is_open = submission.asked.is_some() && submission.ended.is_none_or(|ended| ended.pos > self.teardown_pos);
        self.deadline.filter(|_| is_open && self.traits.tells_turn_end)
    }

    /// How late a timer of the client's may seem to fire after a frame, on a loaded machine and by the runner's own delays.
    pub fn slack(&self, since: &Frame) -> Duration {
        let events =
            self.conversation.events.iter().filter(|timed| (since.pos..self.teardown_pos).contains(&timed.pos));
        let delays = events.map(|timed| if let Event::HeldUp(millis) = timed.event { millis } else { 0 });
        Duration::from_millis(delays.fold(self.traits.slack_ms.max(1000), u64::saturating_add))
    }

    /// Says for how long nothing happened before the deadline.
    pub fn silence(&self) -> String {
        match self.deadline.map(|timed| &timed.event) {
            Some(Event::Deadline(millis)) => format!("nothing for {:.1}s", *millis as f64 / 1000.0),
            _ => "nothing".into(),
        }
    }

    /// The moment after `frame` at which the client, unasked, let go of the agent process that it belongs to.
    pub fn client_left(&self, frame: &Frame) -> Option<&'a TimedEvent> {
        let ends = |timed: &TimedEvent| {
            timed.process == Some(frame.process)
                && matches!(
                    timed.event,
                    Event::Eof | Event::Signal(_) | Event::Gone | Event::Exit(_) | Event::ClosedStdout
                )
        };
        let first = self.conversation.events.iter().find(|timed| ends(timed));
        first.filter(|timed| {
            timed.pos < self.teardown_pos && !matches!(timed.event, Event::Exit(_) | Event::ClosedStdout)
        })
    }

    /// The moments at which an agent left the conversation although the client had not told it to, one for each.
    pub fn crashes(&self) -> impl Iterator<Item = &'a TimedEvent> + use<'a> {
        let (conversation, teardown_pos) = (self.conversation, self.teardown_pos);
        let ends = (0..conversation.processes.len()).filter_map(move |process| {
            conversation.events.iter().find(|timed| {
                timed.process == Some(process)
                    && matches!(timed.event, Event::Eof | Event::Signal(_) | Event::Exit(_) | Event::ClosedStdout)
            })
        });
        ends.filter(move |end| end.pos < teardown_pos && matches!(end.event, Event::Exit(_) | Event::ClosedStdout))
    }

    /// Whether the agent process that a frame belongs to is among the [`crashes`](Self::crashes).
    pub fn agent_crashed(&self, frame: &Frame) -> bool {
        self.crashes().any(|crash| crash.process == Some(frame.process))
    }

    /// Whether the user stopped anything between two places.
    pub fn user_stopped(&self, from: usize, to: usize) -> bool {
        let stops = |timed: &TimedEvent| matches!(timed.event, Event::User(Action::Cancel(_) | Action::Quit));
        match has_user(self.conversation) {
            true => self.conversation.event_after(from, stops).is_some_and(|timed| timed.pos < to),
            false => {
                self.conversation.between(from, to).iter().any(|frame| STOPS.iter().any(|method| frame.calls(method)))
            }
        }
    }

    /// The user's first `allow` or `deny` between a request and its answer.
    pub fn decision(&self, request: &Frame, answer: &Frame) -> Option<&'a Action> {
        let mut events = self.conversation.events.iter().filter(|timed| (request.pos..answer.pos).contains(&timed.pos));
        events.find_map(|timed| match &timed.event {
            Event::User(action @ (Action::Allow | Action::Deny)) => Some(action),
            _ => None,
        })
    }

    /// The client's requests and notifications in the versions that have a schema.
    pub fn calls(&self) -> impl Iterator<Item = &'a Frame> + use<'a> {
        let calls = self.calls.clone();
        (0..calls.len()).map(move |index| calls[index])
    }

    /// Whether the client had shown, before a place, that it has read a frame: by reacting to a later one.
    pub fn has_read(&self, frame: &Frame, before: usize) -> bool {
        let is_later = |other: &Frame| other.process == frame.process && other.pos >= frame.pos;
        let answers_later = |reply: &Frame| {
            reply.side == Side::Client
                && reply.kind == Kind::Response
                && self.conversation.peer(reply).is_some_and(is_later)
        };
        let ends_on_later = |submission: &Submission| {
            let result = submission.attempts.last().and_then(|last| last.response).filter(|result| is_later(result));
            !submission.failed()
                && result.zip(submission.ended).is_some_and(|(result, ended)| (result.pos..before).contains(&ended.pos))
        };
        self.conversation.between(frame.pos, before).iter().any(answers_later)
            || self.submissions.iter().any(ends_on_later)
    }

    /// The agent's errors for requests that open the connection or a session.
    pub fn setup_failures(&self) -> impl DoubleEndedIterator<Item = &'a Frame> + use<'a> {
        self.conversation.sent_by(Side::Agent).filter(|frame| frame.is_setup() && frame.error().is_some())
    }

    /// The error that kept a user's prompt from being sent at all.
    pub fn setup_failure(&self, submission: &Submission) -> Option<&'a Frame> {
        let (asked, ended) = submission.asked.zip(submission.ended).filter(|_| submission.attempts.is_empty())?;
        self.setup_failures().rfind(|failure| (asked.pos..ended.pos).contains(&failure.pos))
    }

    /// Whether a turn's end looked to the user unlike a normal one. `None` if that cannot be seen, or was the user's wish.
    pub fn shows_failure(&self, submission: &Submission) -> Option<bool> {
        let (asked, ended) = submission.asked.zip(submission.ended)?;
        (self.traits.succeeds && !self.user_stopped(asked.pos, ended.pos)).then(|| match &ended.event {
            Event::TurnEnded { error: Some(_), .. } => true,
            Event::TurnEnded { stop_reason: Some(reason), .. } => reason != "end_turn",
            _ => output::line_shapes(self.conversation).any(|shape| !self.traits.usual_lines.contains(&shape)),
        })
    }
}
