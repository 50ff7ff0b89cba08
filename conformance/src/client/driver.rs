//! The driver protocol: JSON lines that let the runner use a library or a GUI core as a user would.

use acp_fake_agent::{
    scenario::{Action, DisplayKind},
    trace::Event,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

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
    /// Pick a mode. It holds for the prompts that follow.
    SetMode { session: u32, id: String },
    /// Pick an option's value. It holds for the prompts that follow.
    SetOption { session: u32, id: String, value: String },
    /// Attach a file or an image to the session's next prompt.
    Attach { session: u32, path: String },
    /// Enter values in the oldest open form, without submitting it.
    Fill { values: Map<String, Value> },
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
            Action::SetMode(id) => Self::SetMode { session, id: id.clone() },
            Action::SetOption(choice) => {
                Self::SetOption { session, id: choice.id.clone(), value: choice.value.clone() }
            }
            Action::Attach(path) => Self::Attach { session, path: path.clone() },
            Action::Fill(values) => Self::Fill { values: values.clone() },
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
    /// Something else that the client would show.
    Display { session: u32, kind: DisplayKind, text: String },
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
            Report::Display { session, kind, text } => Self::Displayed { session, kind, text },
            Report::TurnEnd { session, stop_reason, error } => Self::TurnEnded { session, stop_reason, error },
            Report::Permission => Self::Asked,
            Report::Done { error } => Self::Done { error },
        }
    }
}
