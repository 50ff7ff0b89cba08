//! How real agents say that they are busy, idle and quiescent. A new agent is one more row of [`DIALECTS`].

use std::{fmt, ops::Deref, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::wire::field;

/// The `_meta` key of Prime Agent's quiescence signal.
pub const QUIESCENCE_KEY: &str = "ai.primeintellect.prime-agent";

/// One agent's habits.
#[derive(Debug, PartialEq)]
pub struct DialectData {
    /// What `--dialect` takes.
    pub name: &'static str,
    /// A prompt that meets work which no prompt owns.
    pub busy: OnBusy,
    /// A prompt that meets the turn of an earlier prompt.
    pub overlap: OnBusy,
    /// What follows such work.
    pub idle: IdleSignal,
    /// Such work streams its output.
    pub streams_own_turns: bool,
    /// The idle pair also precedes each normal result, and a `session_info_update` follows `session/new`.
    pub chatty: bool,
    /// How subagents are reported. Such an agent hosts one session, and holds prompts while subagents run.
    pub quiescence: Option<Quiescence>,
}

/// What becomes of a prompt that cannot start at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnBusy {
    /// It fails with this error, given as JSON.
    Reject(&'static str),
    /// It waits its turn.
    Queue,
    /// It starts, and the earlier prompt ends with this stop reason.
    Abort(&'static str),
    /// It joins the running turn, and both end together.
    Merge,
    /// It is acknowledged and ended at once, and its work runs later in the running turn.
    Defer,
}

/// The updates that mark the end of work which no prompt owns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IdleSignal {
    /// Nothing does.
    None,
    /// A `usage_update`.
    Usage,
    /// A `usage_update`, then a `session_info_update`.
    Pair,
}

/// The three generations of Prime Agent's signal.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Quiescence {
    /// A count before the result, then a frame for each subagent that ends.
    Report,
    /// Numbered updates. Only a `terminalQuiescence` frame after the result proves completion.
    Terminal,
    /// As `terminal`, but the result comes after that frame.
    Hold,
}

const SESSION_BUSY: OnBusy = OnBusy::Reject(
    r#"{"code":-32003,"message":"Agent is already processing. Use steer() or followUp() to queue messages, or wait for completion.","data":{"reason":"session_busy","hint":"steer|followUp|wait"}}"#,
);
const OMP_LEGACY: OnBusy = OnBusy::Reject(
    r#"{"code":-32603,"message":"Internal error","data":{"details":"Agent is already processing. Use steer() or followUp() to queue messages, or wait for completion."}}"#,
);
const KIMI: OnBusy = OnBusy::Reject(
    r#"{"code":-32600,"message":"Invalid request: Cannot launch a new turn while another turn (ID 1) is active","data":{"code":"turn.agent_busy"}}"#,
);
const GOOSE: OnBusy = OnBusy::Reject(
    r#"{"code":-32602,"message":"Invalid params","data":"session already has active run `run_1`; use _goose/unstable/session/steer"}"#,
);
const KIRO: OnBusy =
    OnBusy::Reject(r#"{"code":-32603,"message":"Internal error","data":"Prompt already in progress"}"#);
const PRIME_OVERLAP: OnBusy = OnBusy::Reject(
    r#"{"code":-32603,"message":"Internal error","data":{"details":"A prompt turn is already running for this ACP session"}}"#,
);
const CANCEL_EARLIER: OnBusy = OnBusy::Abort("cancelled");

const fn agent(name: &'static str, busy: OnBusy) -> DialectData {
    DialectData {
        name,
        busy,
        overlap: busy,
        idle: IdleSignal::None,
        streams_own_turns: false,
        chatty: false,
        quiescence: None,
    }
}

const fn prime(name: &'static str, quiescence: Quiescence) -> DialectData {
    DialectData { overlap: PRIME_OVERLAP, quiescence: Some(quiescence), ..agent(name, OnBusy::Queue) }
}

/// Every dialect. The first is the default.
pub static DIALECTS: [DialectData; 16] = [
    DialectData { idle: IdleSignal::Pair, ..agent("bb", SESSION_BUSY) },
    DialectData { overlap: CANCEL_EARLIER, chatty: true, ..agent("omp", SESSION_BUSY) },
    DialectData { overlap: CANCEL_EARLIER, chatty: true, ..agent("omp-legacy", OMP_LEGACY) },
    DialectData { idle: IdleSignal::Usage, streams_own_turns: true, ..agent("kimi-code", KIMI) },
    agent("goose", GOOSE),
    agent("kiro-cli", KIRO),
    prime("prime-agent", Quiescence::Report),
    prime("prime-agent-terminal", Quiescence::Terminal),
    prime("prime-agent-hold", Quiescence::Hold),
    agent("claude-agent-acp", OnBusy::Queue),
    agent("codex-acp", OnBusy::Queue),
    agent("gemini-cli", CANCEL_EARLIER),
    agent("copilot", OnBusy::Abort("end_turn")),
    agent("cursor", OnBusy::Merge),
    agent("opencode", OnBusy::Merge),
    agent("hermes", OnBusy::Defer),
];

/// Whether some agent means "busy" by this JSON-RPC error.
pub fn is_busy_error(error: &Value) -> bool {
    const PHRASES: [&str; 4] = ["already processing", "already in progress", "already running", "active run"];
    let data = field(error, "data");
    let texts = [field(error, "message"), data, field(data, "details")];
    field(error, "code") == -32003
        || data["reason"] == "session_busy"
        || data["code"] == "turn.agent_busy"
        || texts.iter().filter_map(|text| text.as_str()).any(|text| PHRASES.iter().any(|phrase| text.contains(phrase)))
}

/// One of [`DIALECTS`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect(&'static DialectData);

impl Dialect {
    /// Each in turn.
    pub fn all() -> impl Iterator<Item = Self> {
        DIALECTS.iter().map(Self)
    }
}

impl Default for Dialect {
    fn default() -> Self {
        Self(&DIALECTS[0])
    }
}

impl Deref for Dialect {
    type Target = DialectData;

    fn deref(&self) -> &DialectData {
        self.0
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all().find(|dialect| dialect.name == name).ok_or_else(|| {
            format!("`{name}` is not a dialect; those are: {}", crate::scenario::choices(Self::all().map(|d| d.0.name)))
        })
    }
}

impl<'de> Deserialize<'de> for Dialect {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl Serialize for Dialect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl JsonSchema for Dialect {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Dialect".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"enum": DIALECTS.iter().map(|habits| habits.name).collect::<Vec<_>>()})
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_dialects_rejection_is_recognised_and_other_errors_are_not() {
        for on_busy in DIALECTS.iter().flat_map(|habits| [habits.busy, habits.overlap]) {
            if let OnBusy::Reject(error) = on_busy {
                assert!(is_busy_error(&serde_json::from_str(error).unwrap()), "{error}");
            }
        }
        assert!(!is_busy_error(&json!({"code": -32603, "message": "Internal error", "data": {"details": "EIO"}})));
    }
}
