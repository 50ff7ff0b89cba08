//! The evidence as rules see it: the conversation, and what several rules would otherwise each work out.

use std::{rc::Rc, time::Duration};

use acp_fake_agent::{
    scenario::Action,
    trace::Event,
    wire::{self, Kind},
};

use super::{
    errand::{Errand, errands, has_user},
    output,
};
use crate::{
    control::Control,
    conversation::{Conversation, Frame, Moment, Side},
    profile::Policy,
    schema::{Schemas, Version},
};

/// The calls that a user may be behind, in a trace that lacks the user's actions.
const STOPS: [&str; 3] = [wire::CANCEL, "session/close", "session/delete"];

#[derive(Debug)]
pub(super) struct Case<'a> {
    pub talk: &'a Conversation,
    pub version: Version,
    pub policy: &'a Policy,
    pub control: &'a Control,
    pub errands: Vec<Errand<'a>>,
    /// The trace has the user's actions, so a prompt that none of them explains is the client's own.
    pub attended: bool,
    /// The runner gave up waiting here.
    pub deadline: Option<&'a Moment>,
    /// From here on, the user or the runner is ending the run.
    pub over: usize,
    calls: Rc<[&'a Frame]>,
}

impl<'a> Case<'a> {
    pub fn new(talk: &'a Conversation, policy: &'a Policy, control: &'a Control) -> Self {
        // A client that sends prompts of its own in a plain turn cannot be told from one that resends.
        let attended =
            control.prompts <= 1 && talk.first(|event| matches!(event, Event::User(Action::Prompt(_)))).is_some();
        let over = talk.first(|event| {
            matches!(event, Event::User(Action::Quit) | Event::Deadline(_) | Event::Abandoned(_) | Event::Stop)
        });
        let calls = talk.sent_by(Side::Client).filter(|frame| matches!(frame.kind, Kind::Request | Kind::Notification));
        Self {
            calls: calls.filter(|call| Version::of(talk, call).is_some()).collect(),
            talk,
            version: talk.version(),
            policy,
            control,
            errands: errands(talk, policy, attended),
            attended,
            deadline: talk.first(|event| matches!(event, Event::Deadline(_))),
            over: over.map_or(usize::MAX, |moment| moment.pos),
        }
    }

    /// The deadline, if the user's turn is known to have been still open then.
    pub fn stalled(&self, errand: &Errand) -> Option<&'a Moment> {
        let is_open = errand.asked.is_some() && errand.ended.is_none_or(|ended| ended.pos > self.over);
        self.deadline.filter(|_| is_open && self.control.tells_turn_end)
    }

    /// How late a timer of the client's may seem to fire after a frame, on a loaded machine and by the runner's own delays.
    pub fn slack(&self, since: &Frame) -> Duration {
        let moments = self.talk.moments.iter().filter(|moment| (since.pos..self.over).contains(&moment.pos));
        let delays = moments.map(|moment| if let Event::HeldUp(millis) = moment.event { millis } else { 0 });
        Duration::from_millis(delays.fold(self.control.slack_ms.max(1000), u64::saturating_add))
    }

    /// Says for how long nothing happened before the deadline.
    pub fn silence(&self) -> String {
        match self.deadline.map(|moment| &moment.event) {
            Some(Event::Deadline(millis)) => format!("nothing for {:.1}s", *millis as f64 / 1000.0),
            _ => "nothing".into(),
        }
    }

    /// The moment after `frame` at which the client, unasked, let go of the agent process that it belongs to.
    pub fn client_left(&self, frame: &Frame) -> Option<&'a Moment> {
        let ends = |moment: &Moment| {
            moment.process == Some(frame.process)
                && matches!(
                    moment.event,
                    Event::Eof | Event::Signal(_) | Event::Gone | Event::Exit(_) | Event::ClosedStdout
                )
        };
        let first = self.talk.moments.iter().find(|moment| ends(moment));
        first.filter(|moment| moment.pos < self.over && !matches!(moment.event, Event::Exit(_) | Event::ClosedStdout))
    }

    /// The moments at which an agent left the conversation although the client had not told it to, one for each.
    pub fn crashes(&self) -> impl Iterator<Item = &'a Moment> + use<'a> {
        let (talk, over) = (self.talk, self.over);
        let ends = (0..talk.processes.len()).filter_map(move |process| {
            talk.moments.iter().find(|moment| {
                moment.process == Some(process)
                    && matches!(moment.event, Event::Eof | Event::Signal(_) | Event::Exit(_) | Event::ClosedStdout)
            })
        });
        ends.filter(move |end| end.pos < over && matches!(end.event, Event::Exit(_) | Event::ClosedStdout))
    }

    /// Whether the agent process that a frame belongs to is among the [`crashes`](Self::crashes).
    pub fn agent_crashed(&self, frame: &Frame) -> bool {
        self.crashes().any(|crash| crash.process == Some(frame.process))
    }

    /// Whether the user stopped anything between two places.
    pub fn user_stopped(&self, from: usize, to: usize) -> bool {
        let stops = |moment: &Moment| matches!(moment.event, Event::User(Action::Cancel(_) | Action::Quit));
        match has_user(self.talk) {
            true => self.talk.moment_after(from, stops).is_some_and(|moment| moment.pos < to),
            false => self.talk.between(from, to).iter().any(|frame| STOPS.iter().any(|method| frame.calls(method))),
        }
    }

    /// The user's first `allow` or `deny` between a request and its answer.
    pub fn decision(&self, request: &Frame, answer: &Frame) -> Option<&'a Action> {
        let mut moments = self.talk.moments.iter().filter(|moment| (request.pos..answer.pos).contains(&moment.pos));
        moments.find_map(|moment| match &moment.event {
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
            reply.side == Side::Client && reply.kind == Kind::Response && self.talk.peer(reply).is_some_and(is_later)
        };
        let ends_on_later = |errand: &Errand| {
            let result = errand.attempts.last().and_then(|last| last.response).filter(|result| is_later(result));
            !errand.failed()
                && result.zip(errand.ended).is_some_and(|(result, ended)| (result.pos..before).contains(&ended.pos))
        };
        self.talk.between(frame.pos, before).iter().any(answers_later) || self.errands.iter().any(ends_on_later)
    }

    /// The agent's errors for requests that open the connection or a session.
    pub fn setup_failures(&self) -> impl DoubleEndedIterator<Item = &'a Frame> + use<'a> {
        self.talk.sent_by(Side::Agent).filter(|frame| frame.is_setup() && frame.error().is_some())
    }

    /// The error that kept a user's prompt from being sent at all.
    pub fn setup_failure(&self, errand: &Errand) -> Option<&'a Frame> {
        let (asked, ended) = errand.asked.zip(errand.ended).filter(|_| errand.attempts.is_empty())?;
        self.setup_failures().rfind(|failure| (asked.pos..ended.pos).contains(&failure.pos))
    }

    /// Whether a turn's end looked to the user unlike a normal one. `None` if that cannot be seen, or was the user's wish.
    pub fn shows_failure(&self, errand: &Errand) -> Option<bool> {
        let (asked, ended) = errand.asked.zip(errand.ended)?;
        (self.control.succeeds && !self.user_stopped(asked.pos, ended.pos)).then(|| match &ended.event {
            Event::TurnEnded { error: Some(_), .. } => true,
            Event::TurnEnded { stop_reason: Some(reason), .. } => reason != "end_turn",
            _ => output::line_shapes(self.talk).any(|shape| !self.control.usual_lines.contains(&shape)),
        })
    }
}
