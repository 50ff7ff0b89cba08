//! The evidence as rules see it: the conversation, and what several rules would otherwise each work out.

use acp_fake_agent::{scenario::Action, trace::Event, wire};

use super::errand::{Errand, errands, has_user};
use crate::{
    control::Control,
    conversation::{Conversation, Frame, Moment},
    profile::Policy,
};

/// The calls that a user may be behind, in a trace that lacks the user's actions.
const STOPS: [&str; 3] = [wire::CANCEL, "session/close", "session/delete"];

#[derive(Debug)]
pub(super) struct Case<'a> {
    pub talk: &'a Conversation,
    pub policy: &'a Policy,
    pub control: Control,
    pub errands: Vec<Errand<'a>>,
    /// The trace has the user's actions, so a prompt that none of them explains is the client's own.
    pub attended: bool,
    /// The runner gave up waiting here.
    pub deadline: Option<&'a Moment>,
    /// From here on, the user or the runner is ending the run.
    pub over: usize,
}

impl<'a> Case<'a> {
    pub fn new(talk: &'a Conversation, policy: &'a Policy) -> Self {
        let control = talk.moments.iter().find_map(|moment| match &moment.event {
            Event::Run { control, .. } => serde::Deserialize::deserialize(control).ok(),
            _ => None,
        });
        let control: Control = control.unwrap_or_default();
        // A client that sends prompts of its own in a plain turn cannot be told from one that resends.
        let attended =
            control.prompts <= 1 && talk.first(|event| matches!(event, Event::User(Action::Prompt(_)))).is_some();
        let over = talk.first(|event| {
            matches!(event, Event::User(Action::Quit) | Event::Deadline(_) | Event::Abandoned(_) | Event::Stop)
        });
        Self {
            talk,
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

    /// Whether the user stopped anything between two places.
    pub fn user_stopped(&self, from: usize, to: usize) -> bool {
        let stops = |moment: &Moment| matches!(moment.event, Event::User(Action::Cancel(_) | Action::Quit));
        match has_user(self.talk) {
            true => self.talk.moment_after(from, stops).is_some_and(|moment| moment.pos < to),
            false => self.talk.between(from, to).iter().any(|frame| STOPS.iter().any(|method| frame.calls(method))),
        }
    }
}
