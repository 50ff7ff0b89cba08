//! Puts what is written in v1's spelling into v2's, so that one scenario serves both.
//!
//! What is in v2's spelling already passes unchanged, and so does what neither version knows.

use serde_json::{Map, Value, json};

use super::{PERMISSION, merge};

fn take(value: &mut Value, key: &str) -> Option<Value> {
    value.as_object_mut()?.shift_remove(key)
}

fn rename(value: &mut Value, from: &str, to: &str) {
    if let Some(fields) = value.as_object_mut()
        && let Some(at) = fields.keys().position(|key| key == from)
        && let Some(field) = fields.shift_remove(from)
    {
        fields.shift_insert(at, to.into(), field);
    }
}

fn supply(value: &mut Value, key: &str, default: impl FnOnce() -> Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.entry(key).or_insert_with(default);
    }
}

fn items<'a>(value: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

/// Whether a result of `initialize`, or a patch over one, has v2's keys.
pub(crate) fn is_v2_handshake(result: &Value) -> bool {
    result.get("capabilities").or(result.get("info")).is_some()
}

pub(crate) fn result(method: &str, result: &mut Value) {
    if method == super::INITIALIZE {
        return handshake(result);
    }
    take(result, "modes");
    config_options(result);
}

fn handshake(result: &mut Value) {
    for method in items(result, "authMethods") {
        rename(method, "id", "methodId");
        supply(method, "type", || "agent".into());
        if let Some(env) = method["env"].as_object() {
            method["env"] = env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        }
    }
    if is_v2_handshake(result) || !result.is_object() {
        return;
    }
    let mut rest = take(result, "agentCapabilities").filter(Value::is_object).unwrap_or_else(|| json!({}));
    let mut session = take(&mut rest, "sessionCapabilities").filter(Value::is_object).unwrap_or_else(|| json!({}));
    let [prompt, mcp] = ["promptCapabilities", "mcpCapabilities"].map(|key| switches(take(&mut rest, key)));
    merge(&mut session, &json!({"list": null, "resume": null, "close": null, "prompt": prompt, "mcp": mcp}));
    merge(&mut session, &json!({"mcp": {"stdio": {}, "sse": null}}));
    merge(&mut rest, &json!({"loadSession": null, "auth": {"logout": null}, "session": session}));
    result["info"] =
        take(result, "agentInfo").filter(Value::is_object).unwrap_or_else(|| json!(super::encode::AGENT_INFO));
    result["capabilities"] = rest;
}

/// v1 says `true` where v2 has an object.
fn switches(group: Option<Value>) -> Map<String, Value> {
    let on = group.iter().filter_map(Value::as_object).flatten().filter(|(_, switch)| **switch == true);
    on.map(|(name, _)| (name.clone(), json!({}))).collect()
}

fn config_options(holder: &mut Value) {
    for option in items(holder, "configOptions") {
        rename(option, "id", "configId");
        items(option, "options").for_each(|group| rename(group, "group", "groupId"));
    }
}

/// `message_id` gives the id for a chunk that has none, from the chunk's kind.
pub(crate) fn update(update: &mut Value, message_id: impl FnOnce(&str) -> String) {
    match update["sessionUpdate"].as_str().unwrap_or_default().to_owned().as_str() {
        kind @ ("user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk") => {
            supply(update, "messageId", || message_id(kind).into());
        }
        "tool_call" | "tool_call_update" => {
            update["sessionUpdate"] = "tool_call_update".into();
            tool_call(update);
        }
        "plan" => {
            update["sessionUpdate"] = "plan_update".into();
            update["plan"] = json!({"type": "items", "planId": "plan", "entries": take(update, "entries")});
        }
        "available_commands_update" => {
            for command in items(update, "availableCommands") {
                supply(command, "type", || "command".into());
                if let Some(input) = command.get_mut("input") {
                    supply(input, "type", || "text".into());
                }
            }
        }
        "config_option_update" => config_options(update),
        _ => {}
    }
}

/// A v2 diff lists the changed files. v1's old and new texts are dropped, since v2's patch is optional.
fn tool_call(call: &mut Value) {
    for diff in items(call, "content").filter(|content| content["type"] == "diff") {
        if let Some(path) = take(diff, "path") {
            let operation = if take(diff, "oldText").is_some_and(|old| old.is_string()) { "modify" } else { "add" };
            take(diff, "newText");
            diff["changes"] = json!([{"operation": operation, "path": path}]);
        }
    }
}

/// The params of a request to the client.
pub(crate) fn request(method: &str, params: &mut Value) {
    if method == PERMISSION
        && let Some(mut call) = take(params, "toolCall")
    {
        tool_call(&mut call);
        supply(params, "title", || call["title"].as_str().unwrap_or("Run a tool").into());
        supply(params, "subject", || json!({"type": "tool_call", "toolCall": call}));
    }
}
