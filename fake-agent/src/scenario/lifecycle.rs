//! The steps for v2's prompt lifecycle, and what other steps mean for it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Step, shorthand::shorthand};
use crate::wire;

/// A prompt's acceptance.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Accept", default, deny_unknown_fields)]
pub struct Accept {
    /// What to send, in this order. The default is `[echo, running, response]`.
    pub parts: Option<Vec<Part>>,
}

/// One frame of a prompt's acceptance.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// The user's message, under its new id.
    Echo,
    /// The snapshot that says `running`.
    Running,
    /// The result, with that id.
    Response,
}

impl Part {
    /// Each in its usual order.
    pub const ALL: [Self; 3] = [Self::Echo, Self::Running, Self::Response];
}

/// A snapshot of the session's state. It lists the session's jobs and subagents as background work.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Snapshot", deny_unknown_fields)]
pub struct Snapshot {
    /// `running`, `requires_action`, `idle`, `unknown`, or one of your own.
    pub state: String,
    /// A JSON merge patch over the update. `null` removes a key.
    pub patch: Option<Value>,
}

shorthand!(Accept."parts", Snapshot."state");

impl Step {
    /// Whether this step spells out the acceptance of a prompt.
    pub(crate) fn accepts(&self) -> bool {
        match self {
            Self::Respond(respond) => respond.result.as_ref().is_some_and(|result| result.get("messageId").is_some()),
            _ => matches!(self, Self::Accept(_)),
        }
    }

    /// Whether this step spells out a `state_update` or the end of a replay.
    pub(crate) fn reports_state(&self) -> bool {
        match self {
            Self::Update(update) => {
                matches!(update["sessionUpdate"].as_str(), Some("state_update" | "replay_complete"))
            }
            _ => matches!(self, Self::State(_)),
        }
    }

    /// Whether this step shows the agent at work on the current prompt.
    pub(crate) fn is_work(&self) -> bool {
        match self {
            Self::Update(update) => update["sessionUpdate"].as_str().is_some_and(wire::shows_work),
            Self::Say(_) | Self::Echo(_) | Self::EndTurn(_) | Self::Respond(_) => true,
            Self::Request(_) | Self::AskPermission(_) | Self::StartJobs(_) | Self::StartSubagents(_) => true,
            _ => false,
        }
    }
}
