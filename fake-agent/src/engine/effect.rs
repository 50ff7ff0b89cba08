//! What goes into the engine besides bytes, and what comes out.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::{
    scenario::{Pace, Signal, Stdin},
    trace::Note,
    wire::encode::Role,
};

/// What the engine cannot find out by itself.
#[derive(Clone, Debug)]
pub struct EngineConfig {
    /// The wall-clock time at which the engine's clock reads zero.
    pub epoch: SystemTime,
    /// The seed for the `batchId` of wakes.
    pub seed: u64,
    /// What earlier launches remembered. With `None`, nothing is remembered.
    pub memory: Option<Vec<PersistedEvent>>,
    /// Whether [`Effect::Note`] is wanted.
    pub notes: bool,
    /// Whether [`Effect::Prompt`] is wanted.
    pub prompts: bool,
    /// Whether someone performs the user's actions and calls [`Engine::handle_acted`](super::Engine::handle_acted).
    pub attended: bool,
    /// Whether a judge reads the trace and reports the client's faults. The agent is then lenient by default: see
    /// [`Settings::strict`](crate::scenario::Settings::strict).
    pub judged: bool,
    /// The name of `${dir}` inside a session's cwd.
    pub folder: String,
    /// The path of `${outside}`.
    pub outside: String,
    /// The value of `${url}`.
    pub url: String,
}

impl Default for EngineConfig {
    fn default() -> Self {
        Self {
            epoch: SystemTime::UNIX_EPOCH,
            seed: 0,
            memory: None,
            notes: true,
            prompts: false,
            attended: false,
            judged: false,
            folder: "acp-fake".into(),
            outside: "/acp-fake-outside".into(),
            url: "http://acp-fake.invalid".into(),
        }
    }
}

/// Something that the engine's caller must do before polling again.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// Write to stdout in one call.
    Write {
        /// The bytes.
        bytes: Vec<u8>,
        /// With [`Pace::Apart`], they must not share a read with the write before or after.
        pace: Pace,
        /// The scenario line that made them, or 0.
        line: u32,
    },
    /// Add to the trace.
    Note(Note),
    /// Keep for later launches.
    Remember(PersistedEvent),
    /// Log this prompt's text.
    Prompt(String),
    /// Write to stderr.
    Stderr(String),
    /// Act on the scenario's own files.
    File(FileEffect),
    /// Change how stdin is read.
    Stdin(Stdin),
    /// Close stdout.
    CloseStdout,
    /// Start a child that holds stdout.
    Fork,
    /// Exit with this code.
    Exit(u8),
    /// Die by this signal.
    DieBy(Signal),
}

/// Something to do with the scenario's own files.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum FileEffect {
    /// Make this fresh folder, and remove it at the end.
    Folder(String),
    /// Make the helper program at this path.
    Helper(String),
    /// Write a file.
    Write {
        /// The file's path.
        path: String,
        /// The file's content.
        text: String,
    },
    /// Make a symbolic link.
    Link {
        /// The link's path.
        path: String,
        /// The path that the link points to.
        target: String,
    },
    /// Read a file, and call [`Engine::handle_file`](super::Engine::handle_file) before the next poll.
    Read(String),
}

/// Something that outlives an agent process.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the fields are named as in ACP")]
#[non_exhaustive]
pub enum PersistedEvent {
    /// A process started.
    Launched,
    /// A login on a terminal succeeded.
    LoggedIn,
    /// A `set` step ran.
    Flag(String),
    /// A session was made.
    Created { session: String, cwd: String },
    /// A session was deleted.
    Deleted { session: String },
    /// A session's history grew. In v2 a message has an id, and a prompt may have an idempotency key.
    Said {
        session: String,
        role: Role,
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        key: Option<String>,
    },
}
