//! What a test and `acp-fake-agent control` say to each other. `docs/live-control.md` describes it for other languages.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::{Map, Value, json};

/// What kind of agent a test wants.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// A built-in name, a file, or the scenario itself as an object.
    pub scenario: Option<Value>,
    /// Values for the scenario's parameters.
    pub set: BTreeMap<String, Value>,
    /// More arguments of `acp-fake-agent`.
    pub knobs: Vec<String>,
    /// The calls to hold. Each is a method, or what an `expect` step takes.
    pub hold: Vec<Value>,
    /// The environment variables that a launch reports, and that steps can use.
    pub env: Vec<String>,
    /// Let steps name any file and any command.
    pub real_paths: bool,
    /// Mask no secrets.
    pub unmasked: bool,
    /// Take a scenario's name or steps from a prompt.
    pub prompt_scripts: bool,
    /// Let `mcp` steps start and call the client's MCP servers.
    pub mcp_servers: bool,
    /// How long a request may take. The default is 10 s.
    pub timeout_ms: Option<u64>,
}

impl Options {
    /// As `deserialize`, with an error that names the option at fault.
    pub(super) fn deserialize_by_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = Map::deserialize(deserializer)?;
        for (name, value) in &fields {
            Self::deserialize(json!({name: value}))
                .map_err(|cause| D::Error::custom(format!("the option `{name}`: {cause}")))?;
        }
        Self::deserialize(Value::Object(fields)).map_err(D::Error::custom)
    }
}

/// A request from the test. On the wire it also has an `id`, and may have a `timeout_ms`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "the fields are described with their request")]
pub enum Request {
    /// Make the agent. The result is [`Started`].
    Start {
        #[serde(default, deserialize_with = "Options::deserialize_by_name")]
        options: Options,
    },
    /// Wait for the oldest call that fits `match` and has not been returned yet. The result is a [`Call`].
    Next {
        #[serde(rename = "match")]
        pattern: Value,
    },
    /// Run steps in a launch (by default the newest that is running), for a held call or a session. The result is [`Ran`].
    Run { steps: Value, launch: Option<usize>, call: Option<u64>, session: Option<String> },
    /// Pass a held call on to the script or the well-behaved agent.
    Release { launch: usize, call: u64 },
    /// Replace the patterns of the calls to hold, in all launches.
    Hold { patterns: Vec<Value> },
    /// Add a handler before all others, in all launches.
    On { handler: Value },
    /// Open a gate, in all launches.
    Open { gate: String },
    /// Wait until a script has reached a gate.
    Reached { gate: String },
    /// Wait for the oldest launch that has not been returned yet. The result is a [`Launch`].
    NextLaunch {},
    /// Wait until a launch (by default the newest) has ended.
    Exited { launch: Option<usize> },
    /// Drop the waiting request that has this id.
    Forget { request: Value },
    /// End the server and every launch, with no reply.
    Stop {},
}

/// The files of an agent.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Started {
    /// The executable for the client to spawn.
    pub path: PathBuf,
    /// The trace of all launches.
    pub trace: PathBuf,
    /// The text of each prompt, one JSON string a line.
    pub prompts: PathBuf,
    /// The private folder that has these files.
    pub folder: PathBuf,
}

/// A request or notification from the client.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Call {
    /// The agent process that got the call, from 1.
    pub launch: usize,
    /// The call's number in that launch.
    pub call: u64,
    /// Whether the call waits for the test.
    pub held: bool,
    /// The method.
    pub method: String,
    /// The params, or null.
    pub params: Value,
    /// The `sessionId` in the params.
    pub session: Option<String>,
    /// A prompt's text. Other calls have an empty one.
    pub text: String,
    /// The whole frame.
    pub message: Value,
}

/// What came of some steps.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Ran {
    /// The client's whole response to each request that the steps waited for, in order.
    pub answers: Vec<Value>,
    /// What these and earlier steps of the test have kept with `as`.
    pub values: BTreeMap<String, Value>,
    /// The turn ended early, as by a cancel, so some steps were skipped.
    pub interrupted: bool,
}

/// An agent process.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Launch {
    /// Its number, from 1.
    pub launch: usize,
    /// Its process id.
    pub pid: u32,
    /// The arguments that the client gave.
    pub argv: Vec<String>,
    /// Its working directory.
    pub cwd: String,
    /// The variables that [`Options::env`] names.
    pub env: BTreeMap<String, Option<String>>,
}

/// Why a request failed.
#[derive(Clone, Debug, Deserialize, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// The kind of failure.
    pub kind: FailureKind,
    /// The cause, in words.
    pub message: String,
}

/// The kinds of [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The request, its steps or its options are wrong.
    Usage,
    /// What the request waited for did not happen in time.
    Timeout,
    /// The agent process is not running.
    Gone,
}

impl Failure {
    /// A failure of this kind.
    pub fn new(kind: FailureKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(super) fn usage(message: impl ToString) -> Self {
        Self::new(FailureKind::Usage, message)
    }
}
