//! Each gated feature, used by one client whatever the agent advertises, and by another only when it may.

use serde_json::{Value, json};

use super::{
    Proof,
    edits::{also_calls, params},
    proof, prove,
    quiet::Witness,
};
use crate::trial::{self, tampered};

const NONE: &str = "init/no-capabilities";
/// The plain agent lacks these capabilities too, so only this scenario shows both sides of them.
const FEWER: &str = "init/fewer-capabilities-on-restart";
const FEWER_MODES: &str = "init/fewer-prompt-modes-on-restart";

/// The rule, a scenario without the capability, the capability, and the edit that uses it.
fn features() -> Vec<(&'static str, &'static str, &'static str, Value)> {
    let call = |method| also_calls(&[(method, json!({"sessionId": "old"}))]);
    let reopen = |method| also_calls(&[(method, json!({"sessionId": "old", "cwd": "/", "mcpServers": []}))]);
    let opens = |patch| params("session/new", patch);
    let server =
        |kind| opens(json!({"mcpServers": [{"type": kind, "name": "m", "url": "https://mcp.invalid", "headers": []}]}));
    let attaches =
        |block| params("session/prompt", json!({"prompt": [{"type": "text", "text": "first-prompt"}, block]}));
    let system =
        |mode| opens(json!({"systemPrompt": {"mode": mode, "content": [{"type": "text", "text": "Be brief."}]}}));
    let (dirs, prompt) = ("sessionCapabilities.additionalDirectories", "sessionCapabilities.systemPrompt");
    let rename = also_calls(&[("session/set_title", json!({"sessionId": "old", "title": "t"}))]);
    let media = |kind| attaches(json!({"type": kind, "mimeType": "x/y", "data": "aGk="}));
    let resource = attaches(json!({"type": "resource", "resource": {"uri": "file:///a", "blob": "aGk="}}));
    vec![
        ("session/load-gated", NONE, "loadSession", reopen("session/load")),
        ("session/resume-gated", NONE, "sessionCapabilities.resume", reopen("session/resume")),
        ("session/close-gated", "init/capabilities-off", "sessionCapabilities.close", call("session/close")),
        ("session/delete-gated", NONE, "sessionCapabilities.delete", call("session/delete")),
        ("session/title-gated", NONE, "sessionCapabilities.title", rename),
        ("list/gated", NONE, "sessionCapabilities.list", also_calls(&[("session/list", json!({}))])),
        ("auth/logout-gated", NONE, "auth.logout", also_calls(&[("logout", json!({}))])),
        ("auth/status-gated", NONE, "auth.status", also_calls(&[("auth/status", json!({}))])),
        ("session/extra-dirs-gated", FEWER, dirs, opens(json!({"additionalDirectories": ["/lib"]}))),
        ("session/extra-dirs-omitted", FEWER, dirs, opens(json!({"additionalDirectories": []}))),
        ("session/system-prompt-gated", FEWER, prompt, system("append")),
        ("mcp/transport-gated", NONE, "mcpCapabilities.http", server("http")),
        ("mcp/transport-gated", NONE, "mcpCapabilities.sse", server("sse")),
        ("prompt/content-gated", "init/capabilities-off", "promptCapabilities.image", media("image")),
        ("prompt/content-gated", NONE, "promptCapabilities.audio", media("audio")),
        ("prompt/content-gated", NONE, "promptCapabilities.embeddedContext", resource),
    ]
}

/// The edit, made only while the agent advertises a capability.
pub fn only_if(capability: &str, mut edit: Value) -> Value {
    edit["if_advertised"] = capability.into();
    edit
}

fn overrides_if(capability: &str) -> Value {
    let prompt = json!({"systemPrompt": {"mode": "override", "content": [{"type": "text", "text": "Be brief."}]}});
    tampered(json!([only_if(capability, params("session/new", prompt))]))
}

pub fn proofs() -> Vec<Proof> {
    let careless =
        features().into_iter().map(|(rule, scenario, _, edit)| proof(rule, scenario, tampered(json!([edit]))));
    let any_mode = overrides_if("sessionCapabilities.systemPrompt");
    careless.chain([proof("session/system-prompt-override-gated", FEWER_MODES, any_mode)]).collect()
}

pub fn witnesses() -> Vec<Witness> {
    let careful = |(_, scenario, capability, edit)| (scenario, tampered(json!([only_if(capability, edit)])));
    let right_mode = overrides_if("sessionCapabilities.systemPrompt.mode.override");
    features().into_iter().map(careful).chain([(FEWER_MODES, right_mode)]).collect()
}

#[test]
fn each_ungated_use_fails_for_its_own_reason() {
    prove(proofs());
}

#[test]
fn a_client_that_never_uses_a_feature_does_not_pass_its_gate() {
    let (report, printed) = trial::run(&tampered(json!([])), &[NONE]);
    let gates: Vec<_> = report.results[0].held.iter().filter(|rule| rule.ends_with("gated")).collect();
    assert!(gates.is_empty() && report.exit_code() == 0, "{gates:?}\n{printed}");
}
