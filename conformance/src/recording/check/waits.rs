//! What each side is waiting for, and how long that may take before it is a hang.

use std::{collections::HashMap, time::Duration};

use acp_fake_agent::{
    dialect::is_busy_error,
    trace::{Event, Note},
    wire::Kind,
};

use crate::{
    client::profile::{Policy, Trigger},
    conversation::{Conversation, Frame, Side, TimedEvent},
    recording::vocabulary::{self, Purpose, SESSION_ID, is_prompt, named, purpose},
};

/// How long a client may take to react. No run confirms a finding here, so it is longer than the runner's.
pub(super) const REACTION: Duration = Duration::from_secs(5);
/// How long it may take to try again, on top of what its policy says.
const RETRY: Duration = Duration::from_secs(8);
/// How long it may take over a real agent's own method, which may put a question to the user.
const UNKNOWN_METHOD: Duration = Duration::from_secs(60);
const MOST_SESSIONS: usize = 1000;

/// Why a session may be owed a prompt.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    Error,
    Busy,
    /// Busy, and then the idle signal.
    Idle,
    Wake,
}

/// The sessions that may be owed a prompt, and since when.
#[derive(Debug, Default)]
pub(super) struct PendingPrompts {
    sessions: HashMap<String, (Cause, Duration)>,
    /// The last session to have had the idle signal since the last prompt.
    signalled: Option<String>,
    /// There is one that no silence has tested yet.
    pub is_fresh: bool,
}

impl PendingPrompts {
    pub fn see(&mut self, conversation: &Conversation, frame: &Frame) {
        let prompt = conversation.peer(frame).filter(|request| is_prompt(request));
        let (session, cause) = match (prompt, frame.error()) {
            _ if frame.side == Side::Client => {
                if frame.kind != Kind::Response && vocabulary::settles_session(&frame.method) {
                    self.sessions.remove(frame.session());
                    self.signalled = None;
                }
                return;
            }
            (Some(prompt), Some(error)) if is_busy_error(error) => {
                let is_idle = self.signalled.as_deref() == Some(prompt.session());
                (prompt.session(), if is_idle { Cause::Idle } else { Cause::Busy })
            }
            (Some(prompt), Some(_)) => (prompt.session(), Cause::Error),
            _ if conversation.is_wake(frame) => (frame.session(), Cause::Wake),
            _ if frame.is_idle_signal() => {
                self.signalled = Some(frame.session().into());
                match self.sessions.get(frame.session()) {
                    Some((Cause::Busy, _)) => (frame.session(), Cause::Idle),
                    other => return self.is_fresh |= other.is_some(),
                }
            }
            _ => return,
        };
        if self.sessions.len() < MOST_SESSIONS {
            self.sessions.insert(session.into(), (cause, frame.at));
        }
        self.is_fresh = true;
    }

    pub fn follows_error(&self, frame: &Frame) -> bool {
        is_prompt(frame) && self.sessions.get(frame.session()).is_some_and(|(cause, _)| *cause != Cause::Wake)
    }

    pub fn concerns(&self, conversation: &Conversation, frame: &Frame) -> bool {
        named(SESSION_ID, frame, conversation.peer(frame)).is_some_and(|session| self.sessions.contains_key(session))
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
    }

    /// How long a silence must be to show that no prompt is coming.
    pub fn patience(&self, policy: &Policy) -> Duration {
        match policy.retry.as_ref().map(|retry| retry.after) {
            _ if self.sessions.values().all(|(cause, _)| *cause == Cause::Wake) => REACTION,
            Some(Trigger::Idle) => REACTION,
            Some(Trigger::Silence(wait) | Trigger::Delay(wait)) => RETRY + wait.0,
            None => RETRY,
        }
    }

    /// When the oldest prompt that was not sent again was rejected as busy, or with `idle` had its signal.
    pub fn busy_since(&self, idle: bool) -> Option<Duration> {
        let wanted = if idle { Cause::Idle } else { Cause::Busy };
        self.sessions.values().filter(|(cause, _)| *cause == wanted).map(|(_, at)| *at).min()
    }
}

/// How long the client may take over a request of the agent's. `None` if it waits for a person or a command.
pub(super) fn time_to_answer(request: &Frame, is_real: bool) -> Option<Duration> {
    match purpose(&request.method) {
        Purpose::Permission | Purpose::Question | Purpose::WaitForExit => None,
        Purpose::Other if is_real => Some(UNKNOWN_METHOD),
        _ => Some(REACTION),
    }
}

/// The agent's write to stderr that the client has not taken.
pub(super) fn blocked_log(conversation: &Conversation) -> Option<&TimedEvent> {
    let last = conversation.events.iter().rfind(|timed| matches!(timed.event, Event::Stderr(_) | Event::StderrTaken));
    last.filter(|timed| timed.event != Event::StderrTaken)
}

/// Who the fake agent's script is waiting for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Script {
    Nobody,
    Client,
    User,
}

impl Script {
    pub fn of(conversation: &Conversation) -> Self {
        let last_call =
            conversation.sent_by(Side::Client).rfind(|frame| frame.kind != Kind::Response).map_or(0, |f| f.pos);
        let expects = conversation.notes().rev().find_map(|(_, note)| match note {
            Note::Expects(owed) => Some(owed.is_some()),
            _ => None,
        });
        match conversation.event_after(last_call, |timed| matches!(timed.event, Event::Note(Note::Wants(_)))) {
            _ if expects != Some(true) => Self::Nobody,
            Some(_) => Self::User,
            None => Self::Client,
        }
    }
}
