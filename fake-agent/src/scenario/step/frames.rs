//! The options of the steps that send a frame.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::scenario::{Action, Count, shorthand::present};

/// A result. With neither field it is the well-behaved agent's.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Respond", default, deny_unknown_fields)]
pub struct Respond {
    /// The whole result.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    /// A JSON merge patch over the well-behaved result. `null` removes a key.
    pub patch: Option<Value>,
}

/// An error: `busy`, or a code and a message.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Reject", default, deny_unknown_fields)]
pub struct Reject {
    /// An error that the dialect defines.
    pub like: Option<KnownError>,
    /// The JSON-RPC code.
    pub code: Option<i64>,
    /// The message.
    pub message: Option<String>,
    /// Any data.
    pub data: Option<Value>,
}

/// An error that the dialect defines.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum KnownError {
    /// The dialect's treatment of a prompt during background work. Some dialects hold the prompt until `idle`.
    Busy,
}

/// How a turn ends.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "EndTurn", default, deny_unknown_fields)]
pub struct EndTurn {
    /// The default is `end_turn`.
    pub stop_reason: Option<String>,
}

/// A chunk of the agent's message.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Say", deny_unknown_fields)]
pub struct Say {
    /// The text.
    pub text: String,
    /// The message that the chunk belongs to.
    pub message_id: Option<String>,
}

/// The unscripted answer.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Echo", default, deny_unknown_fields)]
pub struct Echo {
    /// How many chunks: the echo, then numbered ones. The default is 1.
    pub chunks: Option<Count>,
}

/// A notification.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Notify", deny_unknown_fields)]
pub struct Notify {
    /// The method.
    pub method: String,
    /// The params, sent as they are.
    pub params: Option<Value>,
}

/// Bytes for stdout.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Raw", default, deny_unknown_fields)]
pub struct Raw {
    /// Text.
    pub text: Option<String>,
    /// Bytes that follow the text, for what is not UTF-8.
    pub bytes: Vec<u8>,
}

/// A request to the client.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Request", default, deny_unknown_fields)]
pub struct Request {
    /// The method.
    pub method: Option<String>,
    /// The params. `sessionId` is added unless the method starts with `_`.
    pub params: Option<Value>,
    /// The wire id, of any JSON type.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    /// What the user does once the request is out.
    pub user: Option<Action>,
    /// With `false` the script goes on, and the request stays open.
    pub wait: Option<bool>,
    /// Keep the answer under this name.
    #[serde(rename = "as")]
    pub name: Option<String>,
    /// A pattern for the whole answer. If it has `result` and no `error`, a refusal ends the turn and skips the scenario.
    pub answer: Option<Value>,
    /// The rule that the client breaks if the answer does not fit.
    pub rule: Option<String>,
    /// The rule that the client breaks if no answer comes. The default is `rpc/answers-every-request`.
    pub unanswered: Option<String>,
    /// If no answer comes, skip the scenario for this reason.
    pub or_skip: Option<String>,
}
