//! The format of a dialect.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;

use crate::wire::field;

/// What a dialect file holds.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a dialect: a map with `busy`, and optionally `overlap` and `idle`")]
#[non_exhaustive]
pub struct DialectData {
    /// The agent's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What happens to a prompt that arrives during background work.
    pub busy: OnBusy,
    /// What happens to a prompt that arrives during the turn of an earlier prompt. The default is the same as `busy`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overlap: Option<OnBusy>,
    /// The idle signal: the v1 session updates that follow background work. `${now}` as a field's value is the time.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "updates")]
    pub idle: Vec<Value>,
    /// Background work streams a message chunk.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub streams_own_turns: bool,
    /// A `usage_update` and a `session_info_update` precede each normal result, and the latter follows `session/new`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub chatty: bool,
    /// How subagents are reported. Such an agent hosts one session, and holds prompts while subagents run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quiescence: Option<Quiescence>,
}

/// What happens to a prompt that cannot start at once.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OnBusy {
    /// The prompt fails with this JSON-RPC error.
    Reject(#[serde(deserialize_with = "rpc_error")] Value),
    /// The prompt waits until the agent is free.
    Queue,
    /// The prompt starts, and the earlier prompt ends with this stop reason.
    Abort(#[serde(deserialize_with = "stop_reason")] String),
    /// The prompt joins the running turn, and both end together.
    Merge,
    /// The prompt is acknowledged and ended at once, and its work runs later in the running turn.
    Defer,
}

/// The three generations of Prime Agent's quiescence signal.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Quiescence {
    /// A count before the result, then a frame for each subagent that ends.
    Report,
    /// Numbered updates. Only a `terminalQuiescence` frame after the result proves completion.
    Terminal,
    /// As `terminal`, but the result comes after that frame.
    Hold,
}

fn rpc_error<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    let error = Value::deserialize(deserializer)?;
    let has_code = field(&error, "code").as_i64().is_some_and(|code| i32::try_from(code).is_ok());
    if !has_code || !field(&error, "message").is_string() {
        return Err(D::Error::custom("`reject` takes a JSON-RPC error: a 32-bit integer `code` and a text `message`"));
    }
    let mut keys = error.as_object().into_iter().flat_map(|fields| fields.keys());
    match keys.find(|key| !["code", "message", "data"].contains(&key.as_str())) {
        Some(key) => Err(D::Error::custom(format!("a JSON-RPC error has no `{key}`; put it under `data`"))),
        None => Ok(error),
    }
}

fn stop_reason<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    const KNOWN: [&str; 5] = ["end_turn", "max_tokens", "max_turn_requests", "refusal", "cancelled"];
    let reason = String::deserialize(deserializer)?;
    if !KNOWN.contains(&reason.as_str()) {
        return Err(D::Error::custom(format!("`{reason}` is not a stop reason; those are: {}", KNOWN.join(", "))));
    }
    Ok(reason)
}

fn updates<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Value>, D::Error> {
    let updates = Vec::<Value>::deserialize(deserializer)?;
    match updates.iter().position(|update| field(update, "sessionUpdate").as_str().is_none_or(str::is_empty)) {
        Some(at) => Err(D::Error::custom(format!("update {} under `idle` needs a `sessionUpdate`", at + 1))),
        None => Ok(updates),
    }
}
