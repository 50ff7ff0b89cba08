//! The parts of the messages that the host reads and writes.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

pub static HELLO: LazyLock<&RawValue> = LazyLock::new(|| {
    constant(
        r#"{"protocolVersion":1,"clientCapabilities":{"_meta":{"bb.dev":{"agentWake":1}}},"clientInfo":{"name":"host","version":"1"}}"#,
    )
});
pub static NEW_SESSION: LazyLock<&RawValue> = LazyLock::new(|| constant(r#"{"cwd":"/","mcpServers":[]}"#));

fn constant(json: &'static str) -> &'static RawValue {
    serde_json::from_str(json).expect("it is JSON")
}

/// Any frame of the agent's. What it lacks is null or empty.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Incoming {
    pub id: Option<Value>,
    pub method: Option<String>,
    pub params: Body,
    pub result: Body,
    pub error: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Body {
    pub session_id: Value,
    pub batch_id: Value,
    pub stop_reason: Option<String>,
    pub update: Update,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Update {
    #[serde(rename = "sessionUpdate")]
    pub kind: String,
    pub content: Value,
    #[serde(rename = "_meta")]
    pub meta: Value,
}

#[derive(Serialize)]
#[serde(tag = "jsonrpc", rename = "2.0")]
pub struct Request<'a, P> {
    pub id: u64,
    pub method: &'a str,
    pub params: P,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prompt {
    pub session_id: Value,
    pub prompt: [Text; 1],
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "text")]
pub struct Text {
    pub text: String,
}
