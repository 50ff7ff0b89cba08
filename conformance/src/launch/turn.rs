//! A prompt of the user's that the client has not called over, and how it stands on the wire.

use acp_fake_agent::{scenario::Action, trace::Event, wire};

use crate::conversation::{Conversation, Frame, Side};

#[derive(Debug)]
pub(super) struct Turn {
    pub session: u32,
    /// The command whose exit ends it.
    pub command: Option<usize>,
    /// The place in the conversation where it began.
    pub pos: usize,
}

impl Turn {
    /// The answer to the last prompt since the turn began.
    pub fn answer<'a>(&self, talk: &'a Conversation) -> Option<&'a Frame> {
        talk.peer(talk.between(self.pos, usize::MAX).iter().rfind(|frame| frame.calls(wire::PROMPT))?)
    }

    /// Whether the user has stopped it, or the agent has left it.
    pub fn is_cut_short(&self, talk: &Conversation) -> bool {
        let ends =
            |event: &Event| matches!(event, Event::User(Action::Cancel(_)) | Event::Exit(_) | Event::ClosedStdout);
        talk.moment_after(self.pos, |moment| ends(&moment.event)).is_some()
    }

    /// Whether the agent has its prompt, and nothing has happened that should end it.
    pub fn is_held(&self, talk: &Conversation) -> bool {
        talk.unanswered(Side::Client).any(|request| request.pos > self.pos && request.calls(wire::PROMPT))
            && !self.is_cut_short(talk)
    }
}
