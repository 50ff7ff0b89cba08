//! The rules that bind only v2, and those that it weighs or checks differently.

use acp_conformance::judge::Level;
use serde_json::{Value, json};

use super::{
    Proof,
    edits::{also_calls, answers, params, refuses},
    proof, prove,
    quiet::Witness,
};
use crate::trial::{self, script};

const PLAIN: &str = "control/plain-turn";
const PERMISSION: &str = "session/request_permission";
const PROMPT: &str = "session/prompt";

/// The reference client in v2, with these edits.
pub fn client(edits: impl IntoIterator<Item = Value>) -> Value {
    let mut profile = trial::tampered(Value::from_iter(edits));
    profile["protocol"] = 2.into();
    profile
}

fn update(fields: Value) -> Value {
    json!({"params": {"update": fields}})
}

fn snapshot(fields: Value) -> Value {
    let mut frame =
        json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "$session", "update": fields}});
    frame["params"]["update"]["sessionUpdate"] = "state_update".into();
    frame
}

/// The client takes an update that fits the pattern as if it had this patch.
fn misreads(pattern: Value, patch: Value) -> Value {
    json!({"from": "agent", "when": update(pattern), "patch": update(patch)})
}

/// The client fails its turn on an update that fits the pattern.
pub fn chokes_on(pattern: Value) -> Value {
    let failure = json!({"state": "idle", "stopReason": "error", "error": {"code": -32603, "message": "cannot parse"}});
    json!({"from": "agent", "when": update(pattern), "drop": true, "to_client": [snapshot(failure)]})
}

/// The client takes the result of `initialize` as if it had this patch.
fn believes(patch: Value) -> Value {
    json!({"from": "agent", "method": "initialize", "patch": {"result": patch}})
}

fn result(result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": "$id", "result": result})
}

fn only(mut edit: Value, when: Value) -> Value {
    edit["when"] = when;
    edit
}

fn key(key: Value) -> Value {
    params(PROMPT, json!({"idempotencyKey": key}))
}

fn servers(names: [&str; 2]) -> Value {
    params(
        "session/new",
        json!({"mcpServers": names.map(|name| json!({"type": "stdio", "name": name, "command": "/m"}))}),
    )
}

/// A client that calls every turn a success.
fn uncomplaining() -> Value {
    let mut profile = client([]);
    let filter = r#""$@" | while read -r line; do
        case $line in *'"error":'*) echo '{"event":"turn_end","session":1,"stopReason":"end_turn"}';; *) printf '%s\n' "$line";; esac
    done"#;
    let words = ["sh", "-c", filter, "sh"].map(Value::from);
    profile["command"].as_array_mut().unwrap().splice(..0, words);
    profile
}

/// A client that never notices that its agent has gone.
fn oblivious() -> Value {
    let mut profile = client([json!({"method": "session/resume", "drop": true})]);
    let words = profile["command"].as_array_mut().unwrap();
    *words.iter_mut().find(|word| **word == "2s").unwrap() = "10m".into();
    profile
}

/// A one-shot client that ends its agent by a signal, with its stdin still open.
fn signalling() -> Value {
    script(
        r#"mkfifo "$HOME/in" "$HOME/out"; "$1" < "$HOME/in" > "$HOME/out" & exec 3> "$HOME/in" 4< "$HOME/out"
        call() {
            printf '{"jsonrpc":"2.0","id":"%s","method":"%s","params":%s}\n' "$1" "$1" "$2" >&3
            while read -r line <&4; do case $line in *"$3"*) break;; esac; done
        }
        call initialize '{"protocolVersion":2,"info":{"name":"sh","version":"1"},"capabilities":{}}' result
        call session/new '{"cwd":"/"}' result
        call session/prompt '{"sessionId":"session-1","prompt":[{"type":"text","text":"first-prompt"}]}' idle
        kill $!; wait"#,
    )
}

fn connection() -> Vec<Proof> {
    let batch = json!([{"jsonrpc": "2.0", "method": "_ping"}]);
    let hello = json!({"protocolVersion": 2, "info": {"name": "again", "version": "1"}, "capabilities": {}});
    let reuse = json!({"method": "session/new", "to_agent": [{"jsonrpc": "2.0", "id": "$id", "method": "_ping"}]});
    let login = |id| believes(json!({"authMethods": [{"methodId": id, "name": id, "type": "agent"}]}));
    let outside_turn = only(refuses(PERMISSION, json!({"code": -32603, "message": "no turn"})), json!({"id": 1}));
    vec![
        proof("stdio/no-batches", PLAIN, client([json!({"method": "session/new", "to_agent": [batch]})])),
        proof(
            "stdio/rejects-batch",
            "framing/batch",
            client([json!({"when": {"error": {"code": -32600}}, "drop": true})]),
        ),
        proof("stdio/any-time-traffic", "state/permission-while-idle", client([outside_turn])),
        proof("stdio/fails-pending-on-eof", "crash/before-response", oblivious()),
        proof("stdio/closes-stdin-first", PLAIN, signalling()),
        proof(
            "rpc/id-not-reused",
            "session/slow-result",
            client([reuse, json!({"from": "agent", "when": {"error": {}}, "drop": true})]),
        ),
        proof(
            "rpc/id-type",
            PLAIN,
            client([json!({"method": "session/new", "to_agent": [{"jsonrpc": "2.0", "id": null, "method": "_ping"}]})]),
        ),
        proof("init/client-info", PLAIN, client([params("initialize", json!({"info": null}))])),
        proof(
            "init/first",
            "init/slow-result",
            client([
                json!({"method": "initialize", "to_agent": [{"jsonrpc": "2.0", "id": "early", "method": "auth/status", "params": {}}]}),
            ]),
        ),
        proof("init/no-late-repeat", PLAIN, client([also_calls(&[("initialize", hello)])])),
        proof("init/checks-version", "init/version-0", client([believes(json!({"protocolVersion": 2}))])),
        proof("init/closes-on-32022", "init/only-newer-versions", uncomplaining()),
        proof("init/session-gated", "init/no-sessions", client([believes(json!({"capabilities": {"session": {}}}))])),
        proof("auth/login-logout-gated", "auth/no-methods", client([login("any")])),
        proof("auth/login-known-type", "auth/unknown-method-type", client([login("by-token")])),
        proof("mcp/names-unique", PLAIN, client([servers(["files", "files"])])),
        proof("mcp/transport-gated", "init/no-mcp", client([servers(["files", "web"])])),
        proof(
            "session/resume-same-cwd",
            "session/load-replay",
            client([params("session/resume", json!({"cwd": "/elsewhere"}))]),
        ),
    ]
}

fn lifecycle() -> Vec<Proof> {
    let on_response = |frame| json!({"from": "agent", "method": PROMPT, "to_client": [frame]});
    let accepted = json!({"jsonrpc": "2.0", "id": 3, "result": {"messageId": "message-1-1"}});
    // Whichever comes first of the response and the idle is taken as the response.
    let listens_late = json!({
        "from": "agent", "when": {"$one_of": [{"result": {"messageId": "message-1-1"}}, update(json!({"state": "idle"}))]},
        "once": true, "drop": true, "to_client": [accepted],
    });
    let quiet = update(json!({"state": "idle", "background": [], "stopReason": {"$absent": true}}));
    let as_error =
        json!({"method": PERMISSION, "patch": {"result": null, "error": {"code": -32800, "message": "Cancelled"}}});
    vec![
        Proof {
            also: &["prompt/carries-user-text"],
            ..proof("prompt/not-empty", PLAIN, client([params(PROMPT, json!({"prompt": []}))]))
        },
        proof("prompt/key-format", PLAIN, client([key("".into())])),
        proof("prompt/key-not-reused", "cancel/then-prompt", client([key("the-only-key".into())])),
        proof("prompt/key-random", PLAIN, client([key("1".into())])),
        proof("prompt/retry-same-key", "crash/before-response", client([key("made-by-$pid".into())])),
        proof("prompt/no-risky-retry", "crash/before-response", client([key(Value::Null)])),
        proof(
            "prompt/response-is-not-end",
            "state/response-then-pause",
            client([on_response(snapshot(json!({"state": "idle"})))]),
        ),
        proof("prompt/any-order", "state/idle-before-response", client([listens_late])),
        proof(
            "state/idle-ends-work",
            "state/custom-stop-reason",
            client([misreads(json!({"stopReason": "_out_of_budget"}), json!({"state": "running"}))]),
        ),
        proof(
            "state/unrecognised-not-idle",
            "state/custom-state",
            client([misreads(json!({"state": "_reviewing"}), json!({"state": "idle"}))]),
        ),
        proof(
            "state/repeats-idempotent",
            "state/repeated-idle",
            client([on_response(snapshot(json!({"state": "running"})))]),
        ),
        proof(
            "state/waits-for-own-work",
            "state/held-behind-own-turn",
            client([
                json!({"from": "agent", "when": update(json!({"state": "running"})), "once": true, "to_client": [accepted]}),
            ]),
        ),
        proof(
            "quiescence/waits",
            "background/follow-up",
            client([misreads(json!({"state": "idle"}), json!({"background": []}))]),
        ),
        proof(
            "background/unknown-item-counts",
            "background/unknown-item",
            client([misreads(json!({"state": "idle"}), json!({"background": []}))]),
        ),
        proof(
            "background/grace-period",
            "background/quiet-then-follow-up",
            client([json!({"from": "agent", "when": quiet, "hangs_up": true})]),
        ),
        proof("cancel/answers-pending-permission", "cancel/permission-open", client([as_error])),
        proof(
            "cancel/item-gated",
            PLAIN,
            client([also_calls(&[("tool_call/cancel", json!({"sessionId": "$session", "toolCallId": "t"}))])]),
        ),
    ]
}

fn variants() -> Vec<Proof> {
    let subject = |subject| json!({"params": {"subject": subject}});
    let allows = answers(PERMISSION, result(json!({"outcome": {"outcome": "selected", "optionId": "go-ahead"}})));
    let declines = || answers("elicitation/create", result(json!({"action": "decline"})));
    let refusal = refuses(PERMISSION, json!({"code": -32602, "message": "Invalid params"}));
    let blocks = json!([{"type": "text", "text": "first-prompt"}, {"type": "chart"}]);
    vec![
        proof(
            "permission/unknown-subject",
            "permission/unknown-subject",
            client([only(refusal, subject(json!({"type": "_port"})))]),
        ),
        proof(
            "permission/no-blind-auto-approve",
            "permission/no-subject-denied",
            client([only(allows.clone(), subject(json!({"$absent": true})))]),
        ),
        proof("ext/malformed-known-not-fallback", "permission/malformed-subject", client([allows])),
        proof(
            "diff/patch-optional",
            "turn/diff-without-patch",
            client([chokes_on(json!({"content": [{"type": "diff"}]}))]),
        ),
        proof("content/icon-fetch", "security/http-icon", client([json!({"from": "agent", "fetches": true})])),
        proof("elicit/unrenderable-form", "elicit/unknown-field-type", client([declines()])),
        proof("ext/unfulfillable-variant", "elicit/unknown-mode", client([declines()])),
        proof("ext/ignores-unknown-fields", "ext/fields-everywhere", client([chokes_on(json!({"futureField": 1}))])),
        proof(
            "ext/accepts-unknown-variants",
            "ext/unknown-variants",
            client([chokes_on(json!({"sessionUpdate": "_forecast"}))]),
        ),
        proof("ext/underscore-values", PLAIN, client([params(PROMPT, json!({"prompt": blocks}))])),
    ]
}

pub fn proofs() -> Vec<Proof> {
    [connection(), lifecycle(), variants()].into_iter().flatten().collect()
}

pub fn witnesses() -> Vec<Witness> {
    let scenarios: std::collections::BTreeSet<_> = proofs().into_iter().map(|proof| proof.scenario).collect();
    let glob = format!("{{{}}}", Vec::from_iter(scenarios).join(",")).leak();
    let cancel = json!({"jsonrpc": "2.0", "id": "stop", "method": "terminal/cancel", "params": {"sessionId": "$session", "terminalId": "terminal-1"}});
    let stops = json!({"from": "agent", "when": update(json!({"command": "make watch"})), "to_agent": [cancel]});
    vec![(glob, client([])), ("background/terminal", client([stops, servers(["files", "web"])]))]
}

#[test]
fn each_faulty_v2_client_breaks_its_rule() {
    prove(proofs());
}

#[test]
fn a_rule_weighs_what_the_version_says() {
    let level = |mut profile: Value, version: u32| {
        profile["protocol"] = version.into();
        trial::run(&profile, &["errors/unknown-method"]).0.results[0].findings[0].finding.level
    };
    let faulty = client([refuses("_fake/ask", json!({"code": -32603, "message": "Internal error"}))]);
    assert_eq!([level(faulty.clone(), 1), level(faulty, 2)], [Level::Should, Level::Must]);
}
