//! The edits that most proofs are made of. See `src/bin/tamper.rs`.

use serde_json::{Value, json};

use crate::trial::tampered;

/// The reference client with one edit.
pub fn one(edit: Value) -> Value {
    tampered(json!([edit]))
}

/// The client sends this method with a patch over its params.
pub fn params(method: &str, patch: Value) -> Value {
    json!({"method": method, "patch": {"params": patch}})
}

/// The client advertises these capabilities too, or with null or false no longer.
pub fn advertises(capabilities: Value) -> Value {
    params("initialize", json!({"clientCapabilities": capabilities}))
}

/// The client makes these requests as soon as it has a session. It ignores their answers.
pub fn also_calls(calls: &[(&str, Value)]) -> Value {
    let frame = |(id, (method, params)): (usize, &(&str, Value))| json!({"jsonrpc": "2.0", "id": format!("extra-{id}"), "method": method, "params": params});
    let frames: Vec<_> = calls.iter().enumerate().map(frame).collect();
    json!({"from": "agent", "method": "session/new", "to_agent": frames})
}

/// The client answers the agent's requests of this method with this frame, and not its own.
pub fn answers(method: &str, frame: Value) -> Value {
    json!({"from": "agent", "method": method, "drop": true, "to_agent": [frame]})
}

/// The client answers the agent's requests of this method with this error.
pub fn refuses(method: &str, error: Value) -> Value {
    answers(method, json!({"jsonrpc": "2.0", "id": "$id", "error": error}))
}

/// A frame that fails the reference client's request with this number: 1 is `initialize`, and 3 its first prompt.
pub fn fails(request: u32) -> Value {
    json!({"jsonrpc": "2.0", "id": request, "error": {"code": -32603, "message": "cannot parse"}})
}

/// The client fails its request with this number on a frame of the agent's that fits the pattern.
pub fn chokes_on(pattern: Value, request: u32) -> Value {
    json!({"from": "agent", "when": pattern, "drop": true, "to_client": [fails(request)]})
}
