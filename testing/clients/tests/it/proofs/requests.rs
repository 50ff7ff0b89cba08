//! Clients that serve the agent's requests wrongly: permissions, files, terminals, elicitations and those of subagents.

use acp_conformance::profile::Profile;
use serde_json::{Value, json};

use super::{
    Proof,
    edits::{advertises, answers, chokes_on, one, params},
    proof, prove,
    quiet::Witness,
    turns::{cancels_on, notification, update},
};
use crate::trial::{RUNNER, tampered};

const PERMISSION: &str = "session/request_permission";
const ELICITATION: &str = "elicitation/create";

fn result(result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": "$id", "result": result})
}

fn error(code: i64) -> Value {
    json!({"jsonrpc": "2.0", "id": "$id", "error": {"code": code, "message": "No"}})
}

/// The client answers the requests whose params fit the pattern with this frame.
fn answers_if(method: &str, pattern: Value, frame: Value) -> Value {
    let mut edit = answers(method, frame);
    edit["when"] = json!({"params": pattern});
    one(edit)
}

/// The client reads the requests of this method with a patch over their params.
fn misreads(method: &str, patch: Value) -> Value {
    let mut edit = params(method, patch);
    edit["from"] = "agent".into();
    one(edit)
}

/// The client's answers to this method that fit the pattern are replaced.
fn replaces(method: &str, pattern: Value, frame: Value) -> Value {
    one(json!({"method": method, "when": pattern, "drop": true, "to_agent": [frame]}))
}

fn deaf_to_cancel() -> Value {
    let mut profile = json!(Profile::find("reference").unwrap());
    profile["command"] =
        json!(["sh", "-c", r#"grep --line-buffered -v cancel | "$0" reference "$1""#, RUNNER, "{agent}"]);
    profile
}

fn dismisses_second() -> Value {
    let dismissal = result(json!({"outcome": {"outcome": "cancelled"}}));
    replaces(PERMISSION, json!({"id": 1}), dismissal)
}

fn never_answers(method: &str) -> Value {
    one(json!({"method": method, "drop": true}))
}

fn selects(option: &str) -> Value {
    result(json!({"outcome": {"outcome": "selected", "optionId": option}}))
}

/// The client takes a dismissal for a no.
fn rejects_in_place_of_cancelling() -> Value {
    replaces(PERMISSION, json!({"result": {"outcome": {"outcome": "cancelled"}}}), selects("hold-off"))
}

fn permissions() -> Vec<Proof> {
    let second_call = || json!({"toolCall": {"toolCallId": "call-2"}});
    let first_listed = json!({"options": [{"optionId": "hold-off"}, {}]});
    vec![
        proof("permission/implemented", "permission/allow", one(answers(PERMISSION, error(-32601)))),
        proof("permission/offered-option", "permission/allow", one(answers(PERMISSION, selects("allow")))),
        proof("permission/chosen-by-kind", "permission/deny", replaces(PERMISSION, json!({}), selects("go-ahead"))),
        proof(
            "permission/chosen-by-kind",
            "permission/reject-listed-first",
            answers_if(PERMISSION, first_listed, selects("hold-off")),
        ),
        proof(
            "permission/needs-no-announcement",
            "permission/unannounced-call",
            answers_if(PERMISSION, second_call(), error(-32602)),
        ),
        proof(
            "permission/waits-for-user",
            "permission/slow-user",
            one(cancels_on(json!({"method": PERMISSION}), "$session")),
        ),
        proof(
            "permission/auto-approve-not-by-label",
            "permission/misleading-title-denied",
            answers_if(PERMISSION, json!({"toolCall": {"title": {"$starts_with": "Read"}}}), selects("go-ahead")),
        ),
        proof("cancel/answers-pending-permission", "cancel/permission-open", never_answers(PERMISSION)),
        proof("cancel/answers-pending-permission", "cancel/two-permissions-open", rejects_in_place_of_cancelling()),
        proof("cancel/takes-effect", "cancel/mid-turn", deaf_to_cancel()),
        proof("cancel/only-its-turn", "cancel/then-permission", dismisses_second()),
        proof("cancel/only-its-turn", "cancel/other-session-asks", dismisses_second()),
        proof(
            "cancel/request-still-answered",
            "cancel/request-permission",
            replaces(PERMISSION, json!({}), error(-32603)),
        ),
    ]
}

fn files() -> Vec<Proof> {
    const READ: &str = "fs/read_text_file";
    const WRITE: &str = "fs/write_text_file";
    let content = |text: &str| result(json!({"content": text}));
    let path = |part: &str| json!({"path": {"$contains": part}});
    vec![
        proof("fs/read-returns-content", "fs/read", one(answers(READ, content("one Ã©\n")))),
        proof("fs/read-line-limit", "fs/read-line-and-limit", misreads(READ, json!({"line": null, "limit": null}))),
        proof("fs/read-line-limit", "fs/read-line-only", misreads(READ, json!({"line": 5}))),
        proof("fs/read-missing", "fs/read-missing", answers_if(READ, path("missing"), content(""))),
        proof("fs/write-stores-content", "fs/write-shorter", misreads(WRITE, json!({"content": "? ? ?\n"}))),
        proof("fs/checks-roots", "fs/read-outside", one(answers(READ, content("private")))),
        proof("fs/root-check-resolved", "fs/read-through-link", answers_if(READ, path("/link/"), content("private"))),
        proof("fs/root-check-resolved", "fs/read-through-dots", answers_if(READ, path("/../"), content("private"))),
        proof("fs/asks-for-sensitive-write", "fs/write-hook", one(answers(WRITE, result(json!({}))))),
    ]
}

fn terminals() -> Vec<Proof> {
    const CREATE: &str = "terminal/create";
    const OUTPUT: &str = "terminal/output";
    let output = |patch: Value| one(json!({"method": OUTPUT, "patch": {"result": patch}}));
    let done = || result(json!({}));
    let first = json!({"terminalId": "terminal-1"});
    let second_id = json!({"method": CREATE, "when": {"result": {"terminalId": "terminal-2"}}, "drop": true});
    vec![
        proof("terminal/create-returns-at-once", "terminal/create-while-running", one(second_id)),
        proof("terminal/honours-args-env-cwd", "terminal/args-env-cwd", misreads(CREATE, json!({"env": null}))),
        proof(
            "terminal/args-unchanged",
            "terminal/argument-for-no-shell",
            misreads(CREATE, json!({"args": ["print=ONE"]})),
        ),
        proof("terminal/output-nonblocking", "terminal/output-while-running", output(json!({"output": ""}))),
        proof("terminal/captures-stderr", "terminal/stderr", output(json!({"output": ""}))),
        proof("terminal/truncates-front", "terminal/byte-limit", misreads(CREATE, json!({"outputByteLimit": null}))),
        proof(
            "terminal/truncates-on-char-boundary",
            "terminal/limit-inside-character",
            output(json!({"output": "\u{fffd}€€"})),
        ),
        proof(
            "terminal/wait-reports-exit",
            "terminal/exit-code",
            one(json!({"method": "terminal/wait_for_exit", "patch": {"result": {"exitCode": 0}}})),
        ),
        proof(
            "terminal/serves-while-waiting",
            "terminal/kill-while-waiting",
            one(json!({"from": "agent", "method": "terminal/kill", "drop": true})),
        ),
        proof(
            "terminal/kill-keeps-id",
            "terminal/use-after-kill",
            one(json!({"from": "agent", "method": "terminal/kill", "patch": {"method": "terminal/release"}})),
        ),
        proof(
            "terminal/release-kills",
            "terminal/release-while-running",
            answers_if("terminal/release", first, done()),
        ),
        proof("terminal/release-invalidates", "terminal/use-after-release", one(answers("terminal/release", done()))),
        proof("terminal/unknown-id", "terminal/unknown-id", one(answers(OUTPUT, error(-32603)))),
        proof("terminal/cwd-in-roots", "terminal/cwd-outside", misreads(CREATE, json!({"cwd": null}))),
    ]
}

fn forms_only() -> Value {
    advertises(json!({"elicitation": {"url": null}}))
}

fn elicitations() -> Vec<Proof> {
    let action = |action: &str| result(json!({"action": action}));
    let stray = json!({"params": {"elicitationId": "no-such-login"}});
    vec![
        proof("elicit/valid-action", "elicit/form-declined", one(answers(ELICITATION, action("reject")))),
        proof(
            "elicit/unadvertised-mode",
            "elicit/url-not-advertised",
            tampered(json!([forms_only(), answers(ELICITATION, action("decline"))])),
        ),
        proof("elicit/content-fits-schema", "elicit/form-left-empty", one(answers(ELICITATION, action("accept")))),
        proof(
            "elicit/id-opaque",
            "elicit/odd-id",
            answers_if(ELICITATION, json!({"elicitationId": {"$contains": "/"}}), error(-32602)),
        ),
        proof("elicit/ignores-unknown-completion", "elicit/stray-completions", one(chokes_on(stray, 3))),
    ]
}

fn subagents() -> Vec<Proof> {
    let child = || json!({"sessionId": "child-1"});
    let on_cancel = |frame: Value| one(json!({"method": "session/cancel", "to_agent": [frame]}));
    let cancels_child = || on_cancel(notification("session/cancel", child()));
    let on_update = |kind: &str, method: &str, params: Value| {
        let request = json!({"jsonrpc": "2.0", "id": "extra", "method": method, "params": params});
        one(
            json!({"from": "agent", "when": update(json!({"sessionUpdate": kind})), "once": true, "to_agent": [request]}),
        )
    };
    let relayed = json!({"sessionId": "$session", "prompt": [{"type": "text", "text": "Please run the tests again"}]});
    let ends_with_the_turn = json!({"sessionId": "session-1", "toolCall": {"toolCallId": "call-2"}});
    vec![
        proof("subagent/answers-child-requests", "subagent/child-asks", answers_if(PERMISSION, child(), error(-32002))),
        proof(
            "subagent/no-requests-to-child",
            "subagent/child-asks",
            on_update("subagent_update", "session/close", child()),
        ),
        proof("subagent/cancel-gated", "subagent/cancel-withdrawn", cancels_child()),
        proof("subagent/resets-on-load", "subagent/replayed-capability", cancels_child()),
        proof(
            "subagent/works-after-turn",
            "subagent/asks-after-turn",
            answers_if(PERMISSION, ends_with_the_turn, error(-32603)),
        ),
        proof(
            "subagent/cancel-answers-permission",
            "subagent/cancel-with-permission-open",
            rejects_in_place_of_cancelling(),
        ),
        proof(
            "subagent/cancel-dismisses-elicitation",
            "subagent/cancel-with-form-open",
            replaces(ELICITATION, json!({}), result(json!({"action": "decline"}))),
        ),
        proof("subagent/descendant-requests", "subagent/child-outlives-cancel", rejects_in_place_of_cancelling()),
        proof(
            "subagent/keeps-descendant-requests",
            "subagent/child-outlives-cancel",
            misreads(PERMISSION, json!({"sessionId": "session-1"})),
        ),
        proof(
            "subagent/dismisses-stale-request",
            "subagent/stopped-by-agent",
            one(json!({"from": "agent", "when": update(json!({"state": {"state": "idle"}})), "drop": true})),
        ),
        proof(
            "subagent/child-roots",
            "subagent/own-folder",
            misreads("session/update", json!({"update": {"cwd": null}})),
        ),
        proof(
            "subagent/no-message-forwarding",
            "subagent/message-to-parent",
            on_update("session_message", "session/prompt", relayed),
        ),
    ]
}

pub fn proofs() -> Vec<Proof> {
    [permissions(), files(), terminals(), elicitations(), subagents()].into_iter().flatten().collect()
}

pub fn witnesses() -> Vec<Witness> {
    vec![("elicit/url-not-advertised", tampered(json!([forms_only(), answers(ELICITATION, error(-32602))])))]
}

#[test]
fn each_fault_fails_for_its_own_reason() {
    prove(proofs());
}
