//! What a client declares about its own behaviour. A declared policy is held exactly.

use acp_fake_agent::scenario::{Span, matches};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A client's declared behaviour. With nothing declared, every sensible design passes.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// When it sends a failed prompt again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<Retry>,
    /// It treats a turn as running until the agent's subagents have settled.
    pub waits_for_quiescence: bool,
    /// When it gives up on an agent that does not answer `initialize`, `authenticate` or the opening of a session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup_timeout: Option<Span>,
    /// When it gives up on a turn in which the agent is silent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_timeout: Option<Span>,
}

/// When a client sends a failed prompt again.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retry {
    /// Patterns for the errors that it retries. The default is `data.reason: session_busy`.
    #[serde(default = "Retry::session_busy")]
    pub errors: Vec<Value>,
    /// How often for each prompt. 0 declares that it never retries.
    pub times: usize,
    /// What it waits for before each retry.
    #[serde(default)]
    pub after: Trigger,
    /// When it stops waiting and fails the prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
}

/// What a client waits for before a retry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trigger {
    /// A `session_info_update` for the session, at any time since the prompt was sent.
    #[default]
    Idle,
    /// This long with no update for the session.
    Silence(Span),
    /// At least this long. Use the shortest delay of a backoff.
    Delay(Span),
}

impl Retry {
    /// Retries `session_busy` errors this often, with no timeout.
    pub fn new(times: usize, after: Trigger) -> Self {
        Self { errors: Self::session_busy(), times, after, timeout: None }
    }

    fn session_busy() -> Vec<Value> {
        vec![json!({"data": {"reason": "session_busy"}})]
    }

    /// Whether the client promises another retry for this error, after `spent` of them.
    pub(crate) fn promises(&self, error: &Value, spent: usize) -> bool {
        self.covers(error) && spent < self.times
    }

    /// Whether this JSON-RPC error is one that the client retries.
    pub fn covers(&self, error: &Value) -> bool {
        self.errors.iter().any(|pattern| matches(pattern, error))
    }
}
