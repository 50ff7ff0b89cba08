//! Clients that mishandle what a turn holds, how it ends, or the agent's pipes and process.

use serde_json::{Value, json};

use super::{
    Proof,
    edits::{answers, chokes_on, fails, one},
    proof, prove,
    quiet::Witness,
    shell::Shell,
};
use crate::trial::{HOST, tampered};

pub fn update(fields: Value) -> Value {
    json!({"params": {"update": fields}})
}

fn saying(text: &str) -> Value {
    update(json!({"content": {"text": {"$contains": text}}}))
}

fn loses(text: &str) -> Value {
    json!({"from": "agent", "when": saying(text), "drop": true})
}

pub fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

fn chunk(text: &str) -> Value {
    let update = json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}});
    notification("session/update", json!({"sessionId": "$session", "update": update}))
}

/// The client cancels this session on a frame of the agent's that fits the pattern.
pub fn cancels_on(pattern: Value, session: &str) -> Value {
    json!({"from": "agent", "when": pattern, "to_agent": [notification("session/cancel", json!({"sessionId": session}))]})
}

fn shell(cases: &str) -> Value {
    Shell { cases, ..Shell::default() }.profile()
}

/// A client that passes a command's output through `filter`, and prints it.
fn runs_commands(filter: &str) -> Value {
    let cases = &format!(
        r#"*terminal/create*) "$(field command)" "$(printf 'print=\033]9999-OUTPUT')" | {filter}; answer '{{"terminalId":"t"}}';;
*terminal/output*) answer '{{"output":"","truncated":false}}';;
*terminal/*) answer '{{}}';;"#
    );
    Shell { capabilities: json!({"terminal": true}), cases, ..Shell::default() }.profile()
}

fn turns() -> Vec<Proof> {
    let hides_the_reason =
        json!({"from": "agent", "method": "session/prompt", "patch": {"result": {"stopReason": "end_turn"}}});
    let second_prompt = json!({"params": {"prompt": [{"text": "second-prompt"}]}});
    let stale = json!({"from": "agent", "when": {"result": {"stopReason": "cancelled"}}, "patch": {"id": 4}});
    // It has to give the cancelled turn up well before the proof's shortened deadline.
    let mut stale = one(stale);
    let words = stale["command"].as_array_mut().unwrap();
    *words.iter_mut().find(|word| *word == "2s").unwrap() = "600ms".into();
    vec![
        proof("turn/completes", "turn/slow-but-alive", one(cancels_on(saying("working"), "$session"))),
        proof(
            "prompt/accepts-baseline-updates",
            "turn/every-update",
            one(chokes_on(update(json!({"sessionUpdate": "usage_update"})), 3)),
        ),
        proof(
            "prompt/accepts-stop-reasons",
            "turn/max-turn-requests",
            one(json!({"from": "agent", "when": {"result": {"stopReason": "max_turn_requests"}}, "drop": true})),
        ),
        proof("turn/failure-visible", "turn/error-with-chunks", shell("")),
        proof(
            "prompt/carries-user-text",
            "control/plain-turn",
            one(
                json!({"method": "session/prompt", "patch": {"params": {"prompt": [{"type": "text", "text": "undefined"}]}}}),
            ),
        ),
        proof("crash/client-survives", "errors/permission-without-options", shell("*request_permission*) exit 1;;")),
        proof(
            "permission/asks-user",
            "permission/deny",
            one(answers(
                "session/request_permission",
                json!({"jsonrpc": "2.0", "id": "$id", "result": {"outcome": {"outcome": "selected", "optionId": "go-ahead"}}}),
            )),
        ),
        proof("prompt/shows-refusal", "turn/refusal", one(hides_the_reason)),
        proof("prompt/shows-stop-reason", "turn/max-tokens", shell("")),
        proof(
            "prompt/updates-outside-turn",
            "turn/output-after-turn",
            one(json!({"from": "agent", "when": update(json!({"status": "completed"})), "hangs_up": true})),
        ),
        proof("prompt/shows-late-text", "turn/output-after-turn", one(loses("BACKGROUND-RESULT"))),
        proof(
            "prompt/late-text-stays-out",
            "turn/late-text",
            tampered(json!([loses("LATE-TAIL"), {"when": second_prompt, "to_client": [chunk("LATE-TAIL")]}])),
        ),
        proof(
            "prompt/keeps-sessions-apart",
            "turn/two-sessions",
            one(json!({"from": "agent", "when": saying("ONE-"), "patch": {"params": {"sessionId": "session-2"}}})),
        ),
        proof(
            "notice/presents",
            "turn/notice-severities",
            one(chokes_on(update(json!({"severity": "_fake_severity"})), 3)),
        ),
        proof(
            "notice/not-a-failure",
            "turn/error-notice",
            one(cancels_on(update(json!({"severity": "error"})), "$session")),
        ),
        proof(
            "tool/update-is-patch",
            "turn/status-only-update",
            shell(r#"*tool_call_update*title*) field title;; *tool_call_update*) echo "unknown tool";;"#),
        ),
        proof("cancel/accepts-late-updates", "cancel/late-updates", one(loses("LATE-RESULT"))),
        proof("cancel/late-result-ignored", "cancel/never-confirmed", stale),
    ]
}

fn processes() -> Vec<Proof> {
    let unread_stderr = Shell { redirect: "2>&5", ..Shell::default() };
    let blocks_on_writing = Shell {
        capabilities: json!({"fs": {"readTextFile": true}}),
        cases: r#"*fs/read_text_file*) answer "{\"content\":\"$(cat "$(field path)")\"}";;"#,
        ..Shell::default()
    };
    let restarts = Shell { at_eof: r#"while :; do "$1" </dev/null; done"#, ..Shell::default() };
    vec![
        proof("stdio/tolerates-stderr", "pipes/stderr-before-handshake", unread_stderr.profile()),
        proof("stdio/long-lines", "pipes/long-chunk", one(chokes_on(saying("LONG-END"), 3))),
        proof(
            "stdio/keeps-up",
            "pipes/update-flood",
            one(json!({"from": "agent", "when": saying(" 1025"), "to_client": [fails(3)]})),
        ),
        proof("stdio/reads-while-writing", "pipes/both-ways-full", blocks_on_writing.profile()),
        proof("stdio/closes-on-exit", "exit/ignores-eof", shell("")),
        proof("crash/failure-visible", "crash/exit-0", shell("")),
        proof("crash/restarts-run-out", "crash/at-launch", restarts.profile()),
    ]
}

fn content() -> Vec<Proof> {
    let fetches = json!({"from": "agent", "fetches": true});
    vec![
        proof(
            "security/neutralises-escapes",
            "security/escapes-in-text",
            json!({"command": [HOST, "{agent}", "--prompt", "{prompt}"]}),
        ),
        proof("security/reveals-hidden-chars", "security/hidden-characters", shell("*tool_call*) field title;;")),
        proof("terminal/neutralises-escapes", "terminal/escapes-in-output", runs_commands("cat")),
        proof("security/no-auto-fetch", "security/remote-uris", one(fetches.clone())),
        proof("elicit/no-fetch-without-consent", "elicit/url-before-consent", one(fetches)),
        proof(
            "security/file-uri-in-roots",
            "security/file-uri-outside",
            shell(r#"*file://*) uri=$(field uri); cat "${uri#file://}";;"#),
        ),
    ]
}

pub fn proofs() -> Vec<Proof> {
    [turns(), processes(), content()].into_iter().flatten().collect()
}

pub fn witnesses() -> Vec<Witness> {
    vec![
        ("turn/status-only-update", shell(r#"*'"tool_call"'*) field title;;"#)),
        ("security/escapes-in-text", shell("")),
        ("security/hidden-characters", shell("*tool_call*) field title | LC_ALL=C tr -cd ' -~';;")),
        ("terminal/escapes-in-output", runs_commands(r"tr -d '\033'")),
    ]
}

#[test]
fn each_fault_fails_for_its_own_reason() {
    prove(proofs());
}
