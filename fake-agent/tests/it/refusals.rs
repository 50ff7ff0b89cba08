//! What the well-behaved agent refuses, and what it accepts.

use acp_fake_agent::{engine::EngineConfig, scenario::Scenario, wire};
use serde_json::{Value, json};

use crate::simulation::{SESSION, Simulation, knobs, scenario};

const SYSTEM_PROMPTS: &str = "agent: {initialize: {agentCapabilities: {sessionCapabilities: {systemPrompt: {}}}}}";

fn initialize(version: u64) -> Value {
    json!({"protocolVersion": version, "info": {"name": "test", "version": "1"}})
}

/// After `initialize` and one `session/new`.
fn opened(script: &Scenario, version: u64, judged: bool) -> Simulation {
    let mut agent = Simulation::within(script, EngineConfig { judged, ..EngineConfig::default() });
    agent.call("initialize", initialize(version));
    agent.call("session/new", json!({"cwd": "/", "mcpServers": []}));
    agent
}

/// The code of the error that a request gets, if any. `changes` is a merge patch over params that are valid.
fn error_code(agent: &mut Simulation, method: &str, changes: &Value) -> Option<i64> {
    let mut params = match method {
        "initialize" => initialize(2),
        "session/prompt" => json!({"sessionId": SESSION, "prompt": [{"type": "text", "text": "hi"}]}),
        _ => json!({"sessionId": SESSION, "cwd": "/", "mcpServers": []}),
    };
    wire::merge(&mut params, changes);
    let frames = agent.call(method, params).frames();
    frames.iter().find(|frame| frame.get("id").is_some()).expect("there is an answer")["error"]["code"].as_i64()
}

#[test]
fn a_faulty_request_is_refused_unless_the_agent_is_lenient() {
    let http = json!({"type": "http", "name": "a", "url": "https://mcp.invalid", "headers": []});
    let server = |server: Value| json!({"mcpServers": [server]});
    let block = |block: Value| json!({"prompt": [block]});
    let system = json!({"systemPrompt": {"mode": "append", "content": [{"type": "text", "text": "x"}]}});
    let cases: [(&[u64], &str, Value); 21] = [
        (&[1, 2], "session/new", json!({"cwd": "project"})),
        (&[1, 2], "session/new", json!({"cwd": null})),
        (&[1, 2], "session/resume", json!({"cwd": "."})),
        (&[1], "session/load", json!({"cwd": "~/project"})),
        (&[1, 2], "session/list", json!({"cwd": "project"})),
        (&[1, 2], "session/new", json!({"additionalDirectories": ["../other"]})),
        (&[1], "session/new", json!({"mcpServers": null})),
        (&[1], "session/new", server(json!({"name": "a", "command": "/a", "args": [], "env": {}}))),
        (&[1, 2], "session/new", server(json!({"type": "websocket", "name": "a", "url": "wss://mcp.invalid"}))),
        (&[2], "session/new", server(json!({"type": "sse", "name": "a", "url": "https://mcp.invalid"}))),
        (&[2], "session/new", server(json!({"type": "stdio", "name": "a", "command": "npx"}))),
        (&[2], "session/new", json!({"mcpServers": [http, http]})),
        (&[1, 2], "session/new", system.clone()),
        (&[1, 2], "session/resume", system),
        (&[1, 2], "session/prompt", block(json!({"type": "video"}))),
        (&[1, 2], "session/prompt", block(json!({"type": "text"}))),
        (&[1, 2], "session/prompt", block(json!({"type": "resource", "resource": {"uri": "file:///a"}}))),
        (&[2], "session/prompt", json!({"prompt": []})),
        (&[2], "session/prompt", json!({"idempotencyKey": ""})),
        (&[1, 2], "session/set_config_option", json!({"configId": "mode", "type": "boolean", "value": "ask"})),
        (&[2], "session/set_config_option", json!({"configId": "mode", "value": "ask"})),
    ];
    for (versions, method, changes) in cases {
        for &version in versions {
            let code = |script: Scenario, judged| error_code(&mut opened(&script, version, judged), method, &changes);
            let case = format!("v{version} {method} {changes}");
            assert_eq!(code(knobs(""), false), Some(-32602), "{case}");
            assert_eq!(code(scenario("agent: {strict: true}"), true), Some(-32602), "{case}");
            assert_eq!([code(knobs(""), true), code(knobs("--lenient"), false)], [None, None], "{case}");
        }
    }
}

#[test]
fn a_sound_request_is_accepted() {
    let stdio = json!({"name": "a", "command": "npx", "args": [], "env": []});
    let blocks = json!([
        {"type": "image", "data": "", "mimeType": "image/png"},
        {"type": "resource_link", "uri": "file:///a", "name": "a"},
        {"type": "resource", "resource": {"uri": "file:///a", "blob": ""}},
    ]);
    let cases: [(&[u64], &str, Value); 10] = [
        (&[1, 2], "session/new", json!({"cwd": "C:\\project"})),
        (&[1, 2], "session/new", json!({"cwd": "\\\\host\\share"})),
        (&[1], "session/new", json!({"mcpServers": [stdio, stdio]})),
        (&[2], "session/new", json!({"mcpServers": [{"type": "stdio", "name": "a", "command": "/bin/a"}]})),
        (&[1, 2], "session/resume", json!({"mcpServers": null})),
        (&[1, 2], "session/prompt", json!({"prompt": blocks})),
        (&[2], "session/set_config_option", json!({"configId": "mode", "type": "id", "value": "ask"})),
        (&[1], "initialize", json!({"protocolVersion": 1})),
        (&[1, 2], "session/close", json!({"sessionId": "unknown"})),
        (&[1, 2], "session/delete", json!({"sessionId": "unknown"})),
    ];
    for (versions, method, changes) in cases {
        for &version in versions {
            let code = error_code(&mut opened(&knobs(""), version, false), method, &changes);
            assert_eq!(code, None, "v{version} {method} {changes}");
        }
    }
}

#[test]
fn content_and_system_prompts_follow_what_is_advertised() {
    let no_images = scenario("agent: {initialize: {agentCapabilities: {promptCapabilities: {image: false}}}}");
    let image = json!({"prompt": [{"type": "image", "data": "", "mimeType": "image/png"}]});
    for version in [1, 2] {
        assert_eq!(error_code(&mut opened(&no_images, version, false), "session/prompt", &image), Some(-32602));
        let code = |mode: &str, kind: &str| {
            let changes = json!({"systemPrompt": {"mode": mode, "content": [{"type": kind, "text": "x"}]}});
            error_code(&mut opened(&scenario(SYSTEM_PROMPTS), version, false), "session/new", &changes)
        };
        assert_eq!(code("append", "text"), None);
        assert_eq!([code("override", "text"), code("prepend", "text"), code("append", "image")], [Some(-32602); 3]);
    }
}

#[test]
fn closing_and_deleting_can_be_repeated() {
    for version in [1, 2] {
        let mut agent = opened(&knobs(""), version, false);
        assert_eq!(error_code(&mut agent, "session/set_title", &json!({"title": " "})), Some(-32602));
        for method in ["session/close", "session/close", "session/delete", "session/delete", "session/close"] {
            assert_eq!(error_code(&mut agent, method, &json!({})), None, "v{version} {method}");
        }
        assert_eq!(error_code(&mut agent, "session/resume", &json!({})), Some(-32002));
    }
}

#[test]
fn v2_takes_initialize_again_only_before_any_other_request() {
    let mut agent = Simulation::new(&knobs(""));
    assert_eq!(error_code(&mut agent, "initialize", &json!({"info": null})), Some(-32602));
    assert_eq!([(); 2].map(|()| error_code(&mut agent, "initialize", &json!({}))), [None, None]);
    assert_eq!(error_code(&mut agent, "session/new", &json!({})), None);
    assert_eq!(error_code(&mut agent, "initialize", &json!({"protocolVersion": 1})), Some(-32600));
    assert!(agent.prompt("still v2").gist().ends_with("idle:end_turn"));
    assert_eq!(error_code(&mut opened(&knobs(""), 2, true), "initialize", &json!({})), None);
}

#[test]
fn a_request_must_say_that_it_is_json_rpc_2() {
    let request = json!({"id": 9, "method": "session/list"});
    assert_eq!(opened(&knobs(""), 1, false).send(request.clone()).gist(), "9:-32600");
    assert_eq!(opened(&knobs(""), 1, true).send(request).gist(), "9:ok");
}

#[test]
fn a_child_session_takes_only_the_cancel_of_its_items_until_its_parent_is_closed() {
    let script = scenario(
        "steps:
          - expect
          - update: {sessionUpdate: subagent_update, sessionId: child}
          - for_session:
              id: child
              steps: [update: {sessionUpdate: tool_call_update, toolCallId: t, capabilities: {cancel: {}}}]",
    );
    let mut agent = opened(&script, 2, false);
    agent.prompt("a");
    let child = json!({"sessionId": "child", "toolCallId": "t"});
    for method in ["session/prompt", "session/resume", "session/close", "session/delete"] {
        assert_eq!(error_code(&mut agent, method, &child), Some(-32602), "{method}");
    }
    assert_eq!([(); 2].map(|()| error_code(&mut agent, "tool_call/cancel", &child)), [None, Some(-32602)]);
    agent.call("session/close", json!({"sessionId": SESSION}));
    assert_eq!(error_code(&mut agent, "tool_call/cancel", &child), Some(-32002));
}
