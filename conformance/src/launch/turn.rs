//! A prompt of the user's that the client has not called over, and how it stands on the wire.

use acp_fake_agent::{
    scenario::Action,
    trace::{Event, Note},
    wire,
};

use crate::conversation::{Conversation, Frame};

#[derive(Debug)]
pub(crate) struct Turn {
    pub session: u32,
    /// The command whose exit ends it.
    pub command: Option<usize>,
    /// The place in the conversation where it began.
    pub pos: usize,
}

impl Turn {
    /// What ended the last prompt since the turn began.
    pub fn answer<'a>(&self, talk: &'a Conversation) -> Option<&'a Frame> {
        talk.turn_end(talk.between(self.pos, usize::MAX).iter().rfind(|frame| frame.calls(wire::PROMPT))?)
    }

    /// Whether the user has stopped it, or the agent has left it.
    pub fn is_cut_short(&self, talk: &Conversation) -> bool {
        let ends =
            |event: &Event| matches!(event, Event::User(Action::Cancel(_)) | Event::Exit(_) | Event::ClosedStdout);
        talk.moment_after(self.pos, |moment| ends(&moment.event)).is_some()
    }

    /// Whether a script wanted the user's next action while it held this prompt open, and so means to overlap them. A
    /// resend that has only just been read is no such sign.
    pub fn is_overlapped(&self, talk: &Conversation) -> bool {
        let wanted = talk.notes().rfind(|(_, note)| matches!(note, Note::Wants(_))).map_or(0, |(moment, _)| moment.pos);
        talk.open_turns().any(|request| (self.pos..wanted).contains(&request.pos)) && self.is_held(talk)
    }

    /// Whether the agent has its prompt, and nothing has happened that should end it.
    pub fn is_held(&self, talk: &Conversation) -> bool {
        talk.open_turns().any(|prompt| prompt.pos > self.pos) && !self.is_cut_short(talk)
    }
}
