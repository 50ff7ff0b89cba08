//! The driver protocol: JSON lines that let the runner use a library or a GUI core as a user would.

use acp_fake_agent::{scenario::Action, trace::Event};
use serde::{Deserialize, Serialize};

/// A line from the runner. Sessions are numbered from 1 in the order that the user opens them.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "do", rename_all = "snake_case")]
#[expect(missing_docs, reason = "the fields say what they are")]
pub enum Command {
    /// Send a prompt. Answered by exactly one [`Report::TurnEnd`].
    Prompt { session: u32, text: String },
    /// Stop the session's turn.
    Cancel { session: u32 },
    /// Allow the oldest open permission request.
    Allow,
    /// Deny it.
    Deny,
    /// Open another session. Answered by [`Report::Done`].
    NewSession,
    /// Load the first session again. Answered by [`Report::Done`].
    Load,
    /// Log in by the agent's `terminal` method. Answered by [`Report::Done`].
    Login,
}

impl Command {
    /// A driver quits at the end of its commands, so that has none.
    pub(crate) fn of(action: &Action) -> Option<Self> {
        let session = action.session();
        Some(match action {
            Action::Prompt(prompt) => Self::Prompt { session, text: prompt.text.clone() },
            Action::Cancel(_) => Self::Cancel { session },
            Action::Allow => Self::Allow,
            Action::Deny => Self::Deny,
            Action::NewSession => Self::NewSession,
            Action::Load => Self::Load,
            Action::Login => Self::Login,
            Action::Quit => return None,
        })
    }
}

/// A line from the driver. Any other line on its stdout is taken as ordinary output.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "event", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[expect(missing_docs, reason = "the fields say what they are")]
pub enum Report {
    /// Text of the agent's that the client would show.
    Text { session: u32, text: String },
    /// The client would tell its user that the prompt is over.
    TurnEnd {
        session: u32,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stop_reason: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
    /// A permission request waits for the user.
    Permission,
    /// A session has been opened or loaded, or the user logged in, or that has failed.
    Done {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
}

impl From<Report> for Event {
    fn from(report: Report) -> Self {
        match report {
            Report::Text { session, text } => Self::Shown { session, text },
            Report::TurnEnd { session, stop_reason, error } => Self::TurnEnded { session, stop_reason, error },
            Report::Permission => Self::Asked,
            Report::Done { error } => Self::Done { error },
        }
    }
}
