//! What a scenario can have the user do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::shorthand::shorthand;

/// What a user does in the client.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Action", rename_all = "snake_case")]
pub enum Action {
    /// Send a prompt, once the session's last turn has ended.
    Prompt(Prompt),
    /// Stop the turn.
    Cancel(Target),
    /// Allow the open permission request. A client that is not told how decides by itself.
    Allow,
    /// Deny the open permission request.
    Deny,
    /// Open another session.
    NewSession,
    /// Load the first session again.
    Load,
    /// Log in by the agent's `terminal` method, once the agent has demanded a login.
    Login,
    /// Pick the mode with this id, in the first session.
    SetMode(String),
    /// Pick a value for an option of the first session.
    SetOption(OptionChoice),
    /// Attach the file or image at this path to the first session's next prompt.
    Attach(String),
    /// Enter these values, by field, in the open form. `allow` then submits it.
    Fill(Map<String, Value>),
    /// Leave the client.
    Quit,
}

impl Action {
    /// The user's session that the action is for, from 1.
    pub fn session(&self) -> u32 {
        match self {
            Self::Prompt(Prompt { session, .. }) | Self::Cancel(Target { session }) => session.unwrap_or(1),
            _ => 1,
        }
    }

    /// The name in scenarios and profiles.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Prompt(_) => "prompt",
            Self::Cancel(_) => "cancel",
            Self::Allow => "allow",
            Self::Deny => "deny",
            Self::NewSession => "new_session",
            Self::Load => "load",
            Self::Login => "login",
            Self::SetMode(_) => "set_mode",
            Self::SetOption(_) => "set_option",
            Self::Attach(_) => "attach",
            Self::Fill(_) => "fill",
            Self::Quit => "quit",
        }
    }
}

/// A user's prompt.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Prompt", deny_unknown_fields)]
pub struct Prompt {
    /// What the user types. Give each prompt its own text: that is how a resend is told from a new prompt.
    pub text: String,
    /// Which of the user's sessions, from 1. The default is the first.
    pub session: Option<u32>,
}

/// A value for one of a session's options.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OptionChoice {
    /// The option's id.
    pub id: String,
    /// The id of one of its values.
    pub value: String,
}

/// The session that an action is for.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Target", default, deny_unknown_fields)]
pub struct Target {
    /// Which of the user's sessions, from 1. The default is the first.
    pub session: Option<u32>,
}

shorthand!(Action, Prompt."text", Target."session");
