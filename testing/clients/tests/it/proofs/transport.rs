//! Clients that write garbage, or lose what the agent writes.

use serde_json::json;

use super::{Proof, edits::fails, proof, prove};
use crate::trial::{host, script, tampered};

const CONTROL: &str = "control/plain-turn";

pub fn proofs() -> Vec<Proof> {
    let sends = |printf: &str| script(&format!("printf '{printf}' | \"$1\""));
    vec![
        proof("stdio/utf8", CONTROL, sends(r#"{"jsonrpc":"2.0","method":"_x","params":["\377"]}\n"#)),
        proof("stdio/one-message-per-line", CONTROL, sends(r#"{\n  "jsonrpc": "2.0",\n  "method": "_x"\n}\n"#)),
        proof(
            "stdio/one-message-per-line",
            CONTROL,
            sends(r#"{"jsonrpc":"2.0","method":"_x"}{"jsonrpc":"2.0","method":"_y"}\n"#),
        ),
        proof("stdio/only-acp-on-stdin", CONTROL, sends(r"starting up\n")),
        proof("stdio/only-acp-on-stdin", CONTROL, sends(r"42\n")),
        proof(
            "stdio/skips-noise",
            "noise/json-log",
            tampered(json!([{"from": "agent", "when": {"level": "info"}, "to_client": [fails(3)]}])),
        ),
        proof("rpc/version-field", CONTROL, sends(r#"{"method":"_x"}\n"#)),
        proof("stdio/reassembles-frames", "framing/split-in-character", host(&["--flaw=decodes-each-read"], json!({}))),
        proof(
            "rpc/answers-every-request",
            "framing/split-request",
            tampered(json!([{"method": "_fake/probe", "drop": true}])),
        ),
        proof(
            "turn/ends",
            "busy/error-after-work",
            tampered(json!([{"from": "agent", "when": {"error": {}}, "drop": true}])),
        ),
        proof(
            "turn/shows-text",
            "framing/chunks-with-result",
            tampered(json!([
                {"from": "agent", "when": {"params": {"update": {"content": {"text": "CHUNK-C"}}}}, "drop": true},
            ])),
        ),
        proof(
            "fs/write-creates",
            "wake/out-of-turn-write",
            tampered(json!([
                {"from": "agent", "method": "fs/write_text_file", "drop": true, "to_agent": [{"jsonrpc": "2.0", "id": "$id", "result": {}}]},
            ])),
        ),
        proof(
            "scenario/expectation",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/demands-a-retry.yaml"),
            host(&["--style=never"], json!({})),
        ),
    ]
}

#[test]
fn each_fault_fails_for_its_own_reason() {
    prove(proofs());
}
