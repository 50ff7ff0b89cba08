//! The agent in ACP v2.

use acp_fake_agent::{
    engine::{Effect, EngineConfig},
    scenario::{Scenario, Source},
};
use serde_json::{Value, json};

use crate::simulation::{SESSION, Simulation, Writes, knobs, scenario};

const SLOW: &str = "on: [{when: session/prompt, steps: [wait: 1s, echo, end_turn]}]";

fn hello(version: u64) -> Value {
    json!({"protocolVersion": version, "info": {"name": "test", "version": "1"}})
}

fn ready(scenario: &Scenario) -> Simulation {
    opened(Simulation::new(scenario))
}

fn opened(mut agent: Simulation) -> Simulation {
    agent.call("initialize", hello(2));
    agent.call("session/new", json!({"cwd": "/project"}));
    agent
}

fn keyed(agent: &mut Simulation, key: &str) -> Writes {
    let prompt = json!([{"type": "text", "text": "hi"}]);
    agent.call("session/prompt", json!({"sessionId": SESSION, "prompt": prompt, "idempotencyKey": key}))
}

fn resume(agent: &mut Simulation, from: Value) -> Writes {
    agent.call("session/resume", json!({"sessionId": SESSION, "cwd": "/project", "replayFrom": from}))
}

#[test]
fn the_version_is_the_newest_that_the_client_offers_unless_it_is_pinned() {
    let answer = |scenario: Scenario, offer| Simulation::new(&scenario).call("initialize", hello(offer)).last();
    for (offer, chosen) in [(1, 1), (2, 2), (7, 2)] {
        assert_eq!(answer(knobs(""), offer)["result"]["protocolVersion"], chosen);
    }
    assert_eq!(answer(knobs("--protocol 1"), 2), answer(knobs(""), 1));
    assert_eq!(answer(scenario("protocol: 1"), 2), answer(knobs(""), 1));
    let refusal = answer(knobs("--protocol 2"), 1)["error"].take();
    assert_eq!((&refusal["code"], &refusal["data"]), (&json!(-32022), &json!({"requested": 1, "supported": [2]})));
    assert_eq!(
        answer(knobs(""), 2)["result"]["capabilities"],
        json!({"auth": {"status": {}}, "session": {
            "delete": {}, "title": {}, "prompt": {"image": {}, "audio": {}, "embeddedContext": {}},
            "mcp": {"http": {}, "stdio": {}},
        }})
    );
}

#[test]
fn a_version_that_cannot_be_is_refused_by_name() {
    let error = |yaml: &str| Source::new("test", yaml.to_owned()).parse(&[]).unwrap_err().to_string();
    assert!(error("protocol: 3").contains("`3` is not a version of ACP"));
    assert!(error("protocol: 1\nsteps: [state: idle]").contains("this step is for v2"));
}

#[test]
fn a_turn_is_echoed_accepted_answered_and_ended() {
    insta::assert_snapshot!(ready(&knobs("")).prompt("hi").text(), @r#"
    {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"session-1","update":{"sessionUpdate":"user_message","messageId":"message-1-1","content":[{"type":"text","text":"hi"}]}}}
    {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"session-1","update":{"sessionUpdate":"state_update","state":"running","background":[]}}}
    {"jsonrpc":"2.0","id":3,"result":{"messageId":"message-1-1"}}
    {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"session-1","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"echo:hi"},"messageId":"message-1-2"}}}
    {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"session-1","update":{"sessionUpdate":"state_update","state":"idle","background":[],"stopReason":"end_turn"}}}
    "#);
}

#[test]
fn each_version_has_only_its_own_methods() {
    let mut agent = ready(&scenario("on: [{when: authenticate, steps: [respond: {patch: {_meta: {by: script}}}]}]"));
    let login = json!({"methodId": "fake-login"});
    assert_eq!(agent.call("authenticate", login.clone()).gist(), "3:-32601");
    assert_eq!(agent.call("session/load", json!({"sessionId": SESSION})).gist(), "4:-32601");
    assert_eq!(agent.call("auth/login", login.clone()).last()["result"]["_meta"]["by"], "script");
    assert_eq!(Simulation::ready(&knobs("")).call("auth/login", login).gist(), "3:-32601");
    let mut agent = ready(&scenario("agent: {initialize: {capabilities: {session: null}}}"));
    assert_eq!(agent.call("session/list", json!({})).gist(), "3:-32601");
}

#[test]
fn prompts_are_held_in_order_and_a_cancel_fails_those_that_are() {
    let mut agent = ready(&scenario(SLOW));
    assert_eq!(agent.prompt("a").gist(), "user_message running 3:ok");
    assert_eq!(agent.prompt("b").gist() + &agent.prompt("c").gist() + &agent.prompt("d").gist(), "");
    assert_eq!(agent.wait(1000).gist(), "echo:a idle:end_turn user_message running 4:ok");
    let withdraw = |id| json!({"jsonrpc": "2.0", "method": "$/cancel_request", "params": {"requestId": id}});
    assert_eq!(agent.send(withdraw(4)).gist() + &agent.send(withdraw(6)).gist(), "6:-32800");
    assert_eq!(agent.cancel().gist(), "idle:cancelled 5:-32800");
    assert_eq!(agent.wait(5000).gist() + &agent.cancel().gist(), "");
}

#[test]
fn a_permission_request_blocks_the_turn_and_a_cancel_withdraws_it() {
    let mut agent = ready(&scenario("steps: [expect, ask_permission, ask_permission, end_turn]"));
    let asked = agent.prompt("a");
    assert_eq!(asked.gist(), "user_message running 3:ok requires_action session/request_permission");
    assert_eq!(asked.last()["params"]["subject"]["toolCall"]["title"], asked.last()["params"]["title"]);
    let answer = json!({"jsonrpc": "2.0", "id": 0, "result": {"outcome": {"outcome": "cancelled"}}});
    assert_eq!(agent.send(answer).gist(), "running requires_action session/request_permission");
    let cancelled = agent.cancel();
    assert_eq!(cancelled.gist(), "$/cancel_request idle:cancelled");
    assert_eq!(cancelled.frames()[0]["params"], json!({"requestId": 1}));
}

#[test]
fn a_prompt_fails_before_its_acceptance_and_its_work_fails_after() {
    let play = |steps: &str| ready(&scenario(&format!("steps: [expect, {steps}]"))).prompt("a").gist();
    assert_eq!(play("reject: {code: 1, message: m}"), "3:1");
    assert_eq!(play("say: x, reject: {code: 1, message: m}"), "user_message running 3:ok x idle:error");
    assert_eq!(play("idle, say: x, idle, end_turn"), "idle user_message running 3:ok x idle:end_turn");
    assert_eq!(
        play("accept: [running, echo], say: x, state: _odd, end_turn: refusal, accept: [response]"),
        "running user_message x _odd idle:refusal 3:ok"
    );
}

#[test]
fn the_acceptance_stays_out_of_a_write_that_the_script_shapes() {
    let writes = ready(&scenario("steps: [expect, together: [say: x, end_turn]]")).prompt("a");
    assert_eq!(Writes(writes.0[3..].to_vec()).gist(), "x idle:end_turn");
    assert_eq!(writes.0.len(), 4);
}

#[test]
fn resume_replays_only_when_asked_and_always_reports_the_state() {
    let mut agent = ready(&knobs(""));
    let live = agent.prompt("one").frames();
    assert_eq!(resume(&mut agent, Value::Null).gist(), "idle 4:ok");
    let replay = resume(&mut agent, json!({"type": "start"}));
    assert_eq!(replay.gist(), "user_message agent_message replay_complete idle 5:ok");
    let id = |frame: &Value| frame["params"]["update"]["messageId"].clone();
    assert_eq!([id(&replay.frames()[0]), id(&replay.frames()[1])], [id(&live[0]), id(&live[3])]);
    assert_eq!(resume(&mut agent, json!({"type": "_other"})).gist(), "6:-32602");
}

#[test]
fn a_key_is_known_again_even_after_a_crash() {
    let remembering = |memory| EngineConfig { memory: Some(memory), ..EngineConfig::default() };
    let mut first = opened(Simulation::within(&scenario("steps: [expect, accept: [echo]]"), remembering(Vec::new())));
    let id = keyed(&mut first, "k1").last()["params"]["update"]["messageId"].take();
    let facts = first.effects.into_iter().filter_map(|effect| match effect {
        Effect::Remember(fact) => Some(fact),
        _ => None,
    });
    let mut second = Simulation::within(&knobs(""), remembering(facts.collect()));
    second.call("initialize", hello(2));
    resume(&mut second, Value::Null);
    assert_eq!(keyed(&mut second, "k1").frames(), [json!({"jsonrpc": "2.0", "id": 3, "result": {"messageId": id}})]);
    assert_ne!(keyed(&mut second, "k2").frames()[2]["result"]["messageId"], id);
    assert_eq!(keyed(&mut second, "").gist() + &keyed(&mut second, &"k".repeat(256)).gist(), "5:-326026:-32602");
}

#[test]
fn the_busy_knobs_reject_while_running_and_then_report_idle() {
    let mut agent = ready(&knobs("--busy-prompts 1"));
    assert_eq!(agent.prompt("a").gist(), "running 3:-32003");
    assert_eq!(agent.wait(100).gist(), "idle:end_turn");
    let together = ready(&knobs("--busy-prompts 1 --same-chunk")).prompt("a");
    assert_eq!((together.gist().as_str(), together.0.len()), ("running 3:-32003 idle:end_turn", 1));
    let mut agent = ready(&knobs("--busy-for 1s --dialect claude-agent-acp"));
    assert_eq!(agent.prompt("a").gist(), "running");
    assert_eq!(agent.wait(1000).gist(), "idle:end_turn user_message running 3:ok echo:a idle:end_turn");
}

#[test]
fn jobs_are_listed_and_their_end_starts_a_turn_of_the_agents_own() {
    let mut agent = ready(&knobs("--pending-jobs 1"));
    let turn = agent.prompt("a");
    assert_eq!(turn.gist(), "user_message running 3:ok tool_call_update running+1 echo:a idle:end_turn+1");
    assert_eq!(turn.last()["params"]["update"]["background"], json!([{"type": "tool_call", "toolCallId": "job-1"}]));
    assert_eq!(agent.wait(100).gist(), "tool_call_update running job-1-done idle:end_turn");
}

#[test]
fn subagents_are_listed_and_outlive_a_cancel() {
    let mut agent = ready(&knobs("--subagents 2"));
    assert!(
        agent
            .prompt("a")
            .gist()
            .ends_with("subagent_update running subagent_update running running+2 echo:a idle:end_turn+2")
    );
    assert_eq!(agent.cancel().gist(), "");
    assert_eq!(agent.wait(100).gist(), "subagent_update idle:end_turn subagent_update idle:end_turn idle");
}

#[test]
fn a_child_gets_its_own_state_when_live_and_its_own_marker_when_replayed() {
    let announce = "update: {sessionUpdate: subagent_update, sessionId: child, state: {state: running}}";
    let script = format!("steps: [expect, {announce}, end_turn, expect: session/load, {announce}, respond]");
    let of_child = |writes: Writes| {
        let frames = writes.frames().into_iter().filter(|frame| frame["params"]["sessionId"] == "child");
        frames.map(|frame| frame["params"]["update"].clone()).collect::<Vec<_>>()
    };
    let mut agent = ready(&scenario(&script));
    assert_eq!(of_child(agent.prompt("a")), [json!({"sessionUpdate": "state_update", "state": "running"})]);
    assert_eq!(of_child(resume(&mut agent, json!({"type": "start"}))), [json!({"sessionUpdate": "replay_complete"})]);

    let mut as_written = ready(&scenario(&script.replace("end_turn", "state: running, end_turn")));
    assert!(of_child(as_written.prompt("a")).is_empty());
    assert!(of_child(resume(&mut as_written, json!({"type": "start"}))).is_empty());
}

#[test]
fn only_an_item_that_advertises_it_can_be_cancelled() {
    let update = "update: {sessionUpdate: tool_call_update, toolCallId: t, capabilities: {cancel: {}}}";
    let mut agent = ready(&scenario(&format!("steps: [expect, {update}]")));
    agent.prompt("a");
    let mut cancel = || agent.call("tool_call/cancel", json!({"sessionId": SESSION, "toolCallId": "t"})).gist();
    assert_eq!([cancel(), cancel()], ["tool_call_update 4:ok", "5:-32602"]);
}

#[test]
fn an_update_in_v1s_spelling_is_respelled() {
    let sent = |update: Value| {
        let frame = ready(&scenario(&json!({"steps": ["expect", {"update": update}]}).to_string())).prompt("a").last();
        frame["params"]["update"].clone()
    };
    let diff = json!({"type": "diff", "path": "/a", "oldText": "x", "newText": "y"});
    let call = sent(json!({"sessionUpdate": "tool_call", "toolCallId": "t", "content": [diff]}));
    let diff = json!({"type": "diff", "changes": [{"operation": "modify", "path": "/a"}]});
    assert_eq!(call, json!({"sessionUpdate": "tool_call_update", "toolCallId": "t", "content": [diff]}));
    assert_eq!(sent(call.clone()), call);
    assert_eq!(sent(json!({"sessionUpdate": "plan", "entries": []}))["plan"]["entries"], json!([]));
    assert_eq!(sent(json!({"sessionUpdate": "agent_thought_chunk"}))["messageId"], "message-1-2-thought");
}
