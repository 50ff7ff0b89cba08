//! Clients that give up on a silent turn.

use serde_json::{Value, json};

use super::{Proof, proof, quiet::Witness, shell::Shell};

const SILENT: &str = "turn/tool-silent-for-20-minutes";

/// A one-shot client that waits so long for a tool call, and then does `then`.
fn gives_up(seconds: u32, then: &str) -> Value {
    let cases = &format!("*in_progress*) sleep {seconds}; {then};;");
    let mut profile = Shell { cases, ..Shell::default() }.profile();
    profile["policy"] = json!({"turn_timeout": "10m"});
    profile
}

/// A client that says when it is ready, and keeps the agent. It gives up on a tool call by doing `then`.
fn stays(then: &str) -> Value {
    let cases = &format!(
        r#"*in_progress*) sleep 600; {then}; echo "error: timed out"; echo READY;; *'"id":"c"'*) echo READY;;"#
    );
    let mut profile = Shell { cases, ..Shell::default() }.profile();
    profile["ready_text"] = "READY".into();
    profile
}

pub fn proofs() -> Vec<Proof> {
    vec![
        proof("timeout/visible", SILENT, gives_up(600, "exit 0")),
        proof("timeout/stops-agent", SILENT, stays(":")),
        proof("policy/turn-timeout", SILENT, gives_up(300, "exit 1")),
        proof("policy/turn-timeout", SILENT, gives_up(900, "exit 1")),
        proof("policy/turn-timeout", SILENT, gives_up(0, ":")),
    ]
}

pub fn witnesses() -> Vec<Witness> {
    let cancel = r#"echo '{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":"session-1"}}' >&3"#;
    vec![(SILENT, gives_up(600, "exit 1")), (SILENT, stays(cancel))]
}
