//! One line on the wire, and what it says by itself.

use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use acp_fake_agent::wire::{self, Kind, Version, field};
use serde_json::Value;

/// Who sent a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Side {
    /// The client.
    Client,
    /// The agent.
    Agent,
}

/// One line on the wire.
#[derive(Clone, Debug)]
pub struct Frame {
    /// Its place among all frames and moments.
    pub pos: usize,
    /// When the agent had read it, or began to write it.
    pub at: Duration,
    /// Which of [`Conversation::processes`](super::Conversation::processes).
    pub process: usize,
    /// Who sent it.
    pub side: Side,
    /// Null if it is not JSON.
    pub json: Arc<Value>,
    /// Its bytes, if it is not JSON.
    pub garbage: Option<Vec<u8>>,
    /// The version that was in force: the one offered, until the agent has chosen an older one.
    pub version: Version,
    /// What it is.
    pub kind: Kind,
    /// Its method, or for a response its request's.
    pub method: String,
    /// The index of its response, or of its request.
    pub peer: Option<usize>,
    /// The scenario line that wrote or took it, or 0.
    pub line: u32,
    /// The place at which the agent acted on it.
    pub taken: Option<usize>,
    /// The reads or writes that carried it, numbered for each side of each process.
    pub chunks: RangeInclusive<usize>,
    /// Its length in bytes, without the newline.
    pub size: usize,
    /// The offsets in it at which a new read or write began.
    pub cuts: Vec<usize>,
    /// Its boundaries were left to chance.
    pub burst: bool,
    /// It ended with a newline.
    pub terminated: bool,
    /// It is a prompt that the client sends of its own accord in every turn or session, and so begins no turn.
    pub is_client_prompt: bool,
}

impl Frame {
    /// Its params, or null.
    pub fn params(&self) -> &Value {
        field(&self.json, "params")
    }

    /// The session that its params name, or "".
    pub fn session(&self) -> &str {
        field(self.params(), "sessionId").as_str().unwrap_or_default()
    }

    /// Whether it is a request or notification of this method. A v2 call also goes by the v1 name of what it asks for.
    pub fn calls(&self, method: &str) -> bool {
        matches!(self.kind, Kind::Request | Kind::Notification)
            && !self.is_client_prompt
            && (self.method == method
                || self.version == Version::V2 && self.version.intent(&self.method, self.params()) == method)
    }

    /// The update, if this is the agent's `session/update`.
    pub fn update(&self) -> Option<&Value> {
        (self.side == Side::Agent && self.calls(wire::UPDATE)).then(|| field(self.params(), "update"))
    }

    /// Whether this is an update of that kind.
    pub fn is_update(&self, kind: &str) -> bool {
        self.update().is_some_and(|update| field(update, "sessionUpdate") == kind)
    }

    /// Whether it asks or answers something that must succeed before a prompt can be sent.
    pub fn is_setup(&self) -> bool {
        matches!(
            &*self.method,
            "initialize" | "authenticate" | "auth/login" | "session/new" | "session/load" | "session/resume"
        )
    }

    /// The capability that a client must have advertised for the agent to send this.
    pub fn client_capability(&self) -> Option<&'static str> {
        let kind = self.update().and_then(|update| update["sessionUpdate"].as_str());
        Some(match (&*self.method, kind.or(self.params()["mode"].as_str()).unwrap_or_default()) {
            ("fs/read_text_file", _) => "fs.readTextFile",
            ("fs/write_text_file", _) => "fs.writeTextFile",
            (
                "terminal/create" | "terminal/output" | "terminal/wait_for_exit" | "terminal/kill" | "terminal/release",
                _,
            ) => "terminal",
            ("elicitation/create", "form") => "elicitation.form",
            ("elicitation/create", "url") | ("elicitation/complete", _) => "elicitation.url",
            (wire::UPDATE, "plan_update" | "plan_removed") => "plan",
            (wire::UPDATE, "notice") => "session.notices",
            (wire::UPDATE, "compaction_update" | "compaction_summary_chunk") => "session.compaction",
            (wire::UPDATE, "subagent_update" | "session_message" | "session_message_chunk") => "subagents",
            _ => return None,
        })
    }

    /// Whether this is the error that tells a client to authenticate.
    pub fn demands_login(&self) -> bool {
        self.error().is_some_and(|error| error["code"] == -32000)
    }

    /// The error, if this is a response that has one.
    pub fn error(&self) -> Option<&Value> {
        (self.kind == Kind::Response).then(|| field(&self.json, "error")).filter(|error| !error.is_null())
    }
}

/// The items of a JSON array, or none if it is something else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
