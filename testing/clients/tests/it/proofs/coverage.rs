//! Clients that know only the common part of the protocol: chunks, sessions, and the updates that every agent sends.

use serde_json::{Value, json};

use super::{
    Proof,
    edits::{also_calls, answers, chokes_on, one, refuses},
    proof, prove,
    quiet::Witness,
    turns::update,
    v2,
};
use crate::trial::{self, tampered};

const CHILD_OUTLIVES: &str = "subagent/child-outlives-cancel";
const QUERIED: &str = "auth/unknown-state-after-query";

fn kind(name: &str) -> Value {
    json!({"sessionUpdate": name})
}

fn asks_for_status() -> Value {
    also_calls(&[("auth/status", json!({}))])
}

fn outcome(outcome: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 0, "result": {"outcome": outcome}})
}

fn close() -> Value {
    json!({"jsonrpc": "2.0", "id": "close", "method": "session/close", "params": {"sessionId": "session-1"}})
}

/// The client stops a turn by closing the session, and leaves the child's question to its user, who approves.
fn approves_after_closing() -> Value {
    let approval = outcome(json!({"outcome": "selected", "optionId": "go-ahead"}));
    tampered(json!([
        {"method": "session/cancel", "drop": true, "to_agent": [close()]},
        {"from": "agent", "when": {"id": "close"}, "drop": true, "to_agent": [approval]},
        {"method": "session/request_permission", "drop": true},
    ]))
}

/// The client cancels, closes the session, and dismisses the child's question without waiting for its report.
fn dismisses_on_closing() -> Value {
    tampered(json!([
        {"method": "session/cancel", "to_agent": [close(), outcome(json!({"outcome": "cancelled"}))]},
        {"method": "session/request_permission", "drop": true},
    ]))
}

pub fn proofs() -> Vec<Proof> {
    let chunks_only = || v2::client([json!({"from": "agent", "when": update(kind("agent_message")), "drop": true})]);
    let needs_session = || one(refuses("elicitation/create", json!({"code": -32002, "message": "No such session"})));
    let unknown_state = || chokes_on(json!({"params": {"state": "_expiring"}}), 3);
    let hello = json!({"protocolVersion": 2, "info": {"name": "again", "version": "1"}, "capabilities": {}});
    let again = json!({"jsonrpc": "2.0", "id": "again", "method": "initialize", "params": hello});
    let mut proofs = vec![
        proof("prompt/shows-whole-message", "turn/whole-message", chunks_only()),
        proof("prompt/shows-whole-message", "turn/whole-message-after-chunks", chunks_only()),
        proof(
            "prompt/accepts-advertised-updates",
            "config/plan-updates",
            one(chokes_on(update(kind("plan_update")), 3)),
        ),
        proof(
            "prompt/accepts-advertised-updates",
            "subagent/streamed-message",
            one(chokes_on(update(kind("session_message_chunk")), 3)),
        ),
        proof("elicit/request-scoped", "elicit/form-before-session", needs_session()),
        proof("elicit/request-scoped", "elicit/url-before-session", needs_session()),
        proof("auth/unknown-state", QUERIED, tampered(json!([asks_for_status(), unknown_state()]))),
        proof("ext/tolerates-unknown", "auth/unknown-state", one(unknown_state())),
        proof("subagent/close-answers-permission", CHILD_OUTLIVES, approves_after_closing()),
        proof(
            "init/one-at-a-time",
            "init/slow-result",
            v2::client([json!({"method": "initialize", "to_agent": [again]})]),
        ),
    ];
    for unknown in [kind("agent_thought"), kind("tool_call_content_chunk"), json!({"status": "paused"})] {
        proofs.push(proof(
            "prompt/accepts-baseline-updates",
            "turn/every-update-v2",
            v2::client([v2::chokes_on(unknown)]),
        ));
    }
    proofs
}

pub fn witnesses() -> Vec<Witness> {
    vec![
        ("turn/{whole-message*,every-update-v2}", v2::client([])),
        (QUERIED, one(asks_for_status())),
        (CHILD_OUTLIVES, dismisses_on_closing()),
    ]
}

#[test]
fn each_client_that_lacks_a_part_breaks_its_rule() {
    prove(proofs());
}

/// The client's writes reach only its own buffer, which answers reads with `text`.
fn buffers_writes(text: &str) -> Value {
    let result = |result: Value| json!({"jsonrpc": "2.0", "id": "$id", "result": result});
    let write = answers("fs/write_text_file", result(json!({})));
    tampered(json!([write, answers("fs/read_text_file", result(json!({"content": text})))]))
}

#[test]
fn a_write_may_stay_in_a_buffer_that_answers_reads() {
    for (scenario, text) in [("fs/write-shorter", "é € 😀\n"), ("fs/write-empty", "")] {
        let (report, printed) = trial::run(&buffers_writes(text), &[scenario]);
        assert!(report.results[0].held.iter().any(|rule| rule == "fs/write-stores-content"), "{printed}");
    }
    prove(vec![
        proof("fs/write-stores-content", "fs/write-empty", buffers_writes("some text\n")),
        proof(
            "fs/write-stores-content",
            "fs/write-new",
            one(json!({"from": "agent", "method": "fs/write_text_file", "patch": {"params": {"content": ""}}})),
        ),
        proof("fs/write-creates", "fs/write-new", buffers_writes("new text\n")),
    ]);
}

#[test]
fn closing_the_parent_lets_a_client_dismiss_its_childs_question() {
    let (report, printed) = trial::run(&dismisses_on_closing(), &[CHILD_OUTLIVES]);
    assert!(report.results[0].findings.is_empty(), "{printed}");
    assert!(report.results[0].held.iter().any(|rule| rule == "subagent/close-answers-permission"), "{printed}");
}
