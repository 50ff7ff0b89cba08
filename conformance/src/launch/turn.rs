//! A prompt of the user's that the client has not called over, and how it stands on the wire.

use acp_fake_agent::{
    scenario::Action,
    trace::{Event, Note},
    wire,
};

use crate::conversation::{Conversation, Frame, Moment};

#[derive(Debug)]
pub(crate) struct Turn {
    pub session: u32,
    /// The command whose exit ends it.
    pub command: Option<usize>,
    /// The place in the conversation where it began.
    pub pos: usize,
}

impl Turn {
    fn last_prompt<'a>(&self, talk: &'a Conversation) -> Option<&'a Frame> {
        talk.between(self.pos, usize::MAX).iter().rfind(|frame| frame.calls(wire::PROMPT))
    }

    /// What ended the last prompt since the turn began.
    pub fn answer<'a>(&self, talk: &'a Conversation) -> Option<&'a Frame> {
        talk.turn_end(self.last_prompt(talk)?)
    }

    /// Whether the user has stopped it, or its agent has left it. Another agent of the client's may come and go.
    pub fn is_cut_short(&self, talk: &Conversation) -> bool {
        let ends = |moment: &Moment| match moment.event {
            Event::User(Action::Cancel(_)) => true,
            Event::Exit(_) | Event::ClosedStdout => {
                self.last_prompt(talk).is_none_or(|prompt| moment.process == Some(prompt.process))
            }
            _ => false,
        };
        talk.moment_after(self.pos, ends).is_some()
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
