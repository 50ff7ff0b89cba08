//! Each knob and dialect, frame for frame.

use acp_fake_agent::dialect::QUIESCENCE_KEY;
use serde_json::{Value, json};

use crate::simulation::{Simulation, Writes, knobs, scenario};

const IDLE: &str = "usage_update session_info_update";

fn opted_in(flags: &str) -> Simulation {
    Simulation::new(&knobs(flags)).opened(json!({"_meta": {"bb.dev": {"agentWake": 1}}}))
}

fn signals(writes: &Writes) -> String {
    let signal =
        |frame: Value| frame["params"]["update"]["_meta"].get(QUIESCENCE_KEY).unwrap_or(&frame["result"]).to_string();
    writes.frames().into_iter().map(signal).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_busy_error_and_the_idle_pair_are_exact() {
    let mut agent = Simulation::ready(&knobs("--busy-prompts 1"));
    let (rejection, early, idle) = (agent.prompt("x"), agent.wait(99), agent.wait(1));
    assert_eq!((early.0.len(), idle.0.len()), (0, 2));
    insta::assert_snapshot!(rejection.text() + &idle.text(), @r#"
    {"jsonrpc":"2.0","id":3,"error":{"code":-32003,"message":"Agent is already processing. Use steer() or followUp() to queue messages, or wait for completion.","data":{"reason":"session_busy","hint":"steer|followUp|wait"}}}
    {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"session-1","update":{"sessionUpdate":"usage_update","used":12345,"size":200000}}}
    {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"session-1","update":{"sessionUpdate":"session_info_update","title":"Fake ACP","updatedAt":"1970-01-01T00:00:00.100Z"}}}
    "#);
}

#[test]
fn busy_as_a_counter_skips_then_rejects_whether_or_not_the_client_waits() {
    let mut agent = Simulation::ready(&knobs("--busy-skip 1 --busy-prompts 2"));
    let turns = ["a", "b", "c", "d"].map(|text| agent.prompt(text).gist());
    assert_eq!(turns, ["echo:a 3:end_turn", "4:-32003", "5:-32003", "echo:d 6:end_turn"]);
    assert_eq!(agent.wait(100).gist(), format!("{IDLE} {IDLE}"));
}

#[test]
fn the_reason_can_be_replaced_or_dropped() {
    let data =
        |reason| Simulation::ready(&knobs(&format!("--busy-prompts 1 --busy-reason {reason}"))).prompt("x").last();
    assert_eq!(data("other")["error"]["data"].to_string(), r#"{"reason":"other","hint":"steer|followUp|wait"}"#);
    assert_eq!(data("none")["error"]["data"].to_string(), r#"{"hint":"steer|followUp|wait"}"#);
}

#[test]
fn same_chunk_is_one_write_whatever_the_delay_and_never_is_never() {
    let writes = Simulation::ready(&knobs("--busy-prompts 1 --same-chunk --idle-delay never")).prompt("x");
    assert_eq!((writes.0.len(), writes.gist()), (1, format!("3:-32003 {IDLE}")));
    let mut agent = Simulation::ready(&knobs("--busy-prompts 1 --idle-delay never"));
    assert_eq!((agent.prompt("x").gist(), agent.engine.deadline()), ("3:-32003".into(), None));
}

#[test]
fn busy_as_a_state_starts_at_the_first_prompt_and_rejects_every_session_until_it_ends() {
    let mut agent = Simulation::ready(&knobs("--busy-for 1s"));
    agent.call("session/new", json!({"cwd": "/", "mcpServers": []}));
    agent.wait(5000);
    assert_eq!(agent.prompt("a").gist(), "4:-32003");
    assert_eq!(agent.wait(999).gist() + &agent.prompt_in("session-2", "b").gist(), "5:-32003");
    let idle = agent.wait(1).frames();
    assert_eq!([&idle[1], &idle[3]].map(|frame| &frame["params"]["sessionId"]), ["session-1", "session-2"]);
    assert_eq!(agent.prompt("c").gist(), "echo:c 6:end_turn");
}

#[test]
fn each_dialect_meets_a_prompt_while_busy_in_its_own_way() {
    let play = |dialect: acp_fake_agent::dialect::Dialect| {
        let mut agent = Simulation::ready(&knobs(&format!("--busy-for 1s --dialect {dialect}")));
        agent.wait(50);
        let first = agent.prompt("x");
        let error = first.frames().iter().find_map(|frame| Some(format!("  {}", frame.get("error")?.get("data")?)));
        format!("{dialect}: {} | {}{}\n", first.gist(), agent.wait(1000).gist(), error.unwrap_or_default())
    };
    insta::assert_snapshot!(acp_fake_agent::dialect::Dialect::all().map(play).collect::<String>());
}

#[test]
fn each_dialect_meets_a_prompt_during_a_turn_in_its_own_way() {
    let play = |dialect: acp_fake_agent::dialect::Dialect| {
        let slow = format!("{{agent: {{dialect: {dialect}}}, steps: [expect, wait: 1s, echo, end_turn]}}");
        let mut agent = Simulation::ready(&scenario(&slow));
        agent.wait(50);
        agent.prompt("a");
        format!("{dialect}: {} | {}\n", agent.prompt("b").gist(), agent.wait(1000).gist())
    };
    insta::assert_snapshot!(acp_fake_agent::dialect::Dialect::all().map(play).collect::<String>());
}

#[test]
fn omp_sends_session_info_50_ms_after_a_new_session() {
    let mut agent = Simulation::ready(&knobs("--dialect omp"));
    assert_eq!((agent.wait(49).gist(), agent.wait(1).gist()), (String::new(), "session_info_update".into()));
}

#[test]
fn only_the_number_one_opts_in_to_wakes() {
    for (opt_in, advertised) in
        [(json!(1), json!({"oh-my-pi": {"agentWake": 1}})), (json!(true), Value::Null), (json!("1"), Value::Null)]
    {
        let params = json!({"protocolVersion": 1, "clientCapabilities": {"_meta": {"bb.dev": {"agentWake": opt_in}}}});
        let result = Simulation::new(&knobs("--pending-jobs 1")).call("initialize", params).last();
        assert_eq!(result["result"]["agentCapabilities"]["_meta"], advertised);
    }
}

#[test]
fn settled_jobs_wake_the_client_once_and_stay_parked_until_the_next_prompt() {
    let mut agent = opted_in("--pending-jobs 2 --wake-after 1s");
    let result = agent.prompt("a").last();
    assert_eq!(
        result["result"].to_string(),
        r#"{"stopReason":"end_turn","_meta":{"oh-my-pi":{"pendingAsyncJobs":2}}}"#
    );
    insta::assert_snapshot!(agent.wait(60_000).text(), @r#"{"jsonrpc":"2.0","method":"_omp/session/wake","params":{"sessionId":"session-1","reason":"async-jobs-settled","batchId":"00000000-0000-4000-8000-000000000002"}}"#);
    let delivery = agent.prompt("b");
    assert_eq!(delivery.gist(), "job-1-done job-2-done echo:b 4:end_turn");
    assert_eq!((delivery.last()["result"].get("_meta"), agent.engine.deadline()), (None, None));
}

#[test]
fn pending_jobs_ride_on_a_cancelled_result_and_a_job_that_settles_in_its_turn_needs_no_wake() {
    let script = scenario("steps: [expect, start_jobs: {settle_after: 1s}, wait: 2s, end_turn]");
    let opted_in = || Simulation::new(&script).opened(json!({"_meta": {"bb.dev": {"agentWake": 1}}}));
    let mut agent = opted_in();
    agent.prompt("a");
    assert_eq!(
        agent.cancel().last()["result"],
        json!({"stopReason": "cancelled", "_meta": {"oh-my-pi": {"pendingAsyncJobs": 1}}})
    );
    assert_eq!(agent.wait(5000).gist(), "_omp/session/wake");
    let mut agent = opted_in();
    agent.prompt("a");
    assert_eq!(agent.wait(5000).gist(), "job-1-done 3:end_turn");
}

#[test]
fn without_the_opt_in_settled_jobs_start_a_hidden_turn_that_ignores_cancel() {
    let mut agent = Simulation::ready(&knobs("--pending-jobs 1 --hidden-turn 2s"));
    assert_eq!(agent.prompt("a").last()["result"], json!({"stopReason": "end_turn"}));
    assert_eq!(agent.wait(100).gist() + &agent.cancel().gist() + &agent.prompt("b").gist(), "4:-32003");
    assert_eq!(agent.wait(2000).gist(), IDLE);
    assert_eq!(agent.prompt("c").gist(), "echo:c 5:end_turn");
}

#[test]
fn the_wake_names_can_be_changed() {
    let names = r#"--wake-names {"method":"_acme/wake","client_key":"host","agent_key":"acme"}"#;
    let mut agent = Simulation::new(&knobs(&format!("--pending-jobs 1 {names}")))
        .opened(json!({"_meta": {"host": {"agentWake": 1}}}));
    assert_eq!(agent.prompt("a").last()["result"]["_meta"], json!({"acme": {"pendingAsyncJobs": 1}}));
    assert_eq!(agent.wait(100).gist(), "_acme/wake");
}

#[test]
fn the_three_generations_of_quiescence() {
    let play = |flags: &str| {
        let mut agent = Simulation::ready(&knobs(flags));
        format!("{flags}\n{}\n(100 ms later)\n{}\n\n", signals(&agent.prompt("a")), signals(&agent.wait(100)))
    };
    let flags = [
        "--subagents 0",
        "--subagents 2",
        "--subagents 1 --dialect prime-agent-terminal",
        "--subagents 1 --quiescence hold",
    ];
    insta::assert_snapshot!(flags.map(play).concat());
}

#[test]
fn a_quiescent_agent_says_so_and_hosts_one_session() {
    let mut agent = Simulation::new(&knobs("--subagents 1"));
    assert_eq!(
        agent.call("initialize", json!({"protocolVersion": 1})).last()["result"]["_meta"],
        json!({QUIESCENCE_KEY: {}})
    );
    let [first, second] = [(); 2].map(|()| agent.call("session/new", json!({"cwd": "/", "mcpServers": []})));
    assert_eq!((first.gist(), second.gist()), ("2:ok".into(), "3:-32603".into()));
    assert!(second.last()["error"]["data"]["details"].is_string());
}

#[test]
fn a_cancel_in_the_window_stops_the_children_and_no_terminal_frame_follows() {
    for (generation, result) in [("terminal", ""), ("hold", "\n{\"stopReason\":\"cancelled\"}")] {
        let mut agent = Simulation::ready(&knobs(&format!("--subagents 1 --quiescence {generation}")));
        agent.prompt("a");
        let stopped = signals(&agent.cancel());
        assert!(
            stopped.contains(r#""status":"cancelled""#) && stopped.ends_with(result) && !stopped.contains("terminal"),
            "{stopped}"
        );
        assert_eq!(agent.wait(1000).gist(), "");
    }
}

#[test]
fn prime_agent_holds_a_prompt_while_subagents_run() {
    let mut agent = Simulation::ready(&knobs("--subagents 1 --dialect prime-agent"));
    agent.prompt("a");
    assert_eq!(agent.prompt("b").gist(), "");
    assert_eq!(agent.wait(100).gist(), "session_info_update echo:b session_info_update 4:end_turn");
}

#[test]
fn knobs_combine() {
    let mut agent =
        opted_in("--busy-prompts 1 --same-chunk --pending-jobs 1 --subagents 1 --settle-after 50ms --chunks 3");
    assert_eq!(agent.prompt("a").gist(), format!("3:-32003 {IDLE}"));
    assert_eq!(agent.prompt("a").gist(), "echo:a 2 3 session_info_update 4:end_turn");
    assert_eq!(agent.wait(100).gist(), "session_info_update _omp/session/wake");
    assert_eq!(agent.prompt("b").gist(), "job-1-done echo:b 2 3 session_info_update 5:end_turn");
}

#[test]
fn chunks_are_counted_exactly() {
    for chunks in [0, 1, 64, 65, 5000] {
        assert_eq!(Simulation::ready(&knobs(&format!("--chunks {chunks}"))).prompt("a").frames().len(), chunks + 1);
    }
}
