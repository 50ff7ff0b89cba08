//! The well-behaved agent's frames against the published schemas, which the npm SDK carries.

use std::{collections::BTreeSet, env, fs, path::Path, time::Duration};

use acp_fake_agent::{
    engine::{Effect, Engine, EngineConfig},
    scenario::Source,
    wire::Version,
};
use serde_json::{Value, json};

/// Only steps of intent, so that each frame is in the agent's own spelling.
const SCRIPT: &str = "
on:
  - when: { keyword: work }
    steps: [start_jobs: { settle_after: 1s }, start_subagents: { settle_after: 2s }, echo: 2, end_turn]
  - when: { keyword: ask }
    steps: [ask_permission, end_turn]
  - when: { keyword: busy }
    steps: [busy: 1s, reject: busy]
  - when: { keyword: fail }
    steps: [echo, reject: { code: -32603, message: Internal error }]
";

fn calls(version: Version) -> Vec<(&'static str, Value)> {
    let session = |mut params: Value| {
        params["sessionId"] = "session-1".into();
        params
    };
    let prompt = |text: &str| ("session/prompt", session(json!({"prompt": [{"type": "text", "text": text}]})));
    let place = json!({"cwd": "/project", "mcpServers": []});
    let replay = session(json!({"cwd": "/project", "mcpServers": [], "replayFrom": {"type": "start"}}));
    vec![
        (
            "initialize",
            json!({"protocolVersion": version, version.pick("clientInfo", "info"): {"name": "test", "version": "1"}}),
        ),
        (version.pick("authenticate", "auth/login"), json!({"methodId": "fake-login"})),
        ("auth/status", json!({})),
        ("session/new", place.clone()),
        prompt("plain"),
        prompt("work"),
        prompt("ask"),
        ("session/cancel", session(json!({}))),
        prompt("busy"),
        prompt("fail"),
        ("session/set_config_option", session(json!({"configId": "model", "type": "id", "value": "fake-small"}))),
        ("session/set_title", session(json!({"title": "Mine"}))),
        ("session/list", json!({})),
        ("session/close", session(json!({}))),
        (version.pick("session/load", "session/resume"), replay),
        ("session/resume", session(place)),
        ("session/delete", session(json!({}))),
        (version.pick("logout", "auth/logout"), json!({})),
    ]
}

/// Each of the agent's frames, with its method or its request's.
fn frames(version: Version) -> Vec<(String, Value)> {
    let mut engine = Engine::new(&Source::new("script", SCRIPT).parse(&[]).unwrap(), EngineConfig::default());
    let (calls, mut now, mut written) = (calls(version), Duration::ZERO, Vec::new());
    for (id, (method, params)) in calls.iter().enumerate() {
        let mut call = json!({"jsonrpc": "2.0", "method": method, "params": params});
        if *method != "session/cancel" {
            call["id"] = id.into();
        }
        engine.handle_input(format!("{call}\n").as_bytes());
        loop {
            match (engine.poll(now), engine.deadline()) {
                (Some(Effect::Write { bytes, .. }), _) => written.extend(bytes),
                (Some(_), _) => {}
                (None, Some(due)) => now = due,
                (None, None) => break,
            }
        }
    }
    let frames = serde_json::Deserializer::from_slice(&written).into_iter::<Value>().map(Result::unwrap);
    let request = |frame: &Value| calls[frame["id"].as_u64().unwrap() as usize].0;
    frames.map(|frame| (frame["method"].as_str().unwrap_or_else(|| request(&frame)).to_owned(), frame)).collect()
}

#[test]
#[ignore = "needs ACP_SDK, the folder of the npm package @agentclientprotocol/sdk"]
fn the_well_behaved_agents_frames_fit_the_published_schemas() {
    for version in [Version::V1, Version::V2] {
        let path = Path::new(&env::var("ACP_SDK").unwrap()).join(format!("schema/v{version}/schema.json"));
        let definitions = serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap()["$defs"].take();
        let mut used = BTreeSet::new();
        for (method, frame) in frames(version) {
            let is_its = |(name, definition): &(&String, &Value)| {
                definition["x-method"] == method && name.ends_with("Response") == frame.get("result").is_some()
            };
            let (name, payload) = match frame.get("error") {
                Some(error) => ("Error", error),
                None => {
                    let (name, _) = definitions.as_object().unwrap().iter().find(is_its).expect(&method);
                    (name.as_str(), frame.get("result").unwrap_or(&frame["params"]))
                }
            };
            let schema = json!({"$ref": format!("#/$defs/{name}"), "$defs": definitions});
            let validator = jsonschema::draft202012::new(&schema).unwrap();
            assert!(validator.is_valid(payload), "in v{version}, this is no {name}: {frame}");
            assert!(!validator.is_valid(&json!(7)), "{name} takes anything");
            used.insert(name.to_owned());
        }
        assert!(used.len() >= 15, "v{version}: {used:?}");
    }
}
