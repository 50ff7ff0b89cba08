//! A prompt of the user's that the client has not called over, and how it stands on the wire.

use acp_fake_agent::{
    scenario::Action,
    trace::{Event, Note},
    wire,
};

use crate::conversation::{Conversation, Frame, TimedEvent};

#[derive(Debug)]
pub(crate) struct Turn {
    pub session: u32,
    /// The command whose exit ends it.
    pub command: Option<usize>,
    /// The place in the conversation where it began.
    pub pos: usize,
}

impl Turn {
    fn last_prompt<'a>(&self, conversation: &'a Conversation) -> Option<&'a Frame> {
        conversation.between(self.pos, usize::MAX).iter().rfind(|frame| frame.calls(wire::PROMPT))
    }

    /// What ended the last prompt since the turn began.
    pub fn answer<'a>(&self, conversation: &'a Conversation) -> Option<&'a Frame> {
        conversation.turn_end(self.last_prompt(conversation)?)
    }

    /// Whether the user has stopped it, or its agent has left it. Another agent of the client's may come and go.
    pub fn is_cut_short(&self, conversation: &Conversation) -> bool {
        let ends = |timed: &TimedEvent| match timed.event {
            Event::User(Action::Cancel(_)) => true,
            Event::Exit(_) | Event::ClosedStdout => {
                self.last_prompt(conversation).is_none_or(|prompt| timed.process == Some(prompt.process))
            }
            _ => false,
        };
        conversation.event_after(self.pos, ends).is_some()
    }

    /// Whether a script wanted the user's next action while it held this prompt open, and so means to overlap them. A
    /// resend that has only just been read is no such sign.
    pub fn is_overlapped(&self, conversation: &Conversation) -> bool {
        let wanted =
            conversation.notes().rfind(|(_, note)| matches!(note, Note::Wants(_))).map_or(0, |(timed, _)| timed.pos);
        conversation.open_turns().any(|request| (self.pos..wanted).contains(&request.pos)) && self.is_held(conversation)
    }

    /// Whether the agent has its prompt, and nothing has happened that should end it.
    pub fn is_held(&self, conversation: &Conversation) -> bool {
        conversation.open_turns().any(|prompt| prompt.pos > self.pos) && !self.is_cut_short(conversation)
    }
}
