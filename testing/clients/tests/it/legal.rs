//! Every sensible design passes, whether or not it declares its policy.

use std::{collections::BTreeSet, thread};

use acp_conformance::judge::Status;
use serde_json::{Value, json};

use crate::trial::{self, HOST, host};

const RACES: [&str; 4] = ["busy", "wake", "quiescence", "framing"];

/// Returns the scenarios that passed.
pub fn passes(profile: &Value, areas: &[&str]) -> BTreeSet<String> {
    let (report, printed) = trial::run(profile, areas);
    assert!(report.results.iter().all(|outcome| outcome.findings.is_empty()), "{}\n{printed}", profile["command"]);
    assert_eq!(report.exit_code(), 0, "{printed}");
    report
        .results
        .into_iter()
        .filter(|outcome| outcome.status == Status::Pass)
        .map(|outcome| outcome.scenario)
        .collect()
}

#[test]
fn each_legal_policy_passes_declared_and_undeclared() {
    let busy_errors = json!([
        {"code": -32003}, {"code": -32600}, {"code": -32602}, {"data": "Prompt already in progress"},
        {"data": {"details": {"$contains": "already"}}},
    ]);
    let policies = [
        ("never", json!({"times": 0}), &["busy"][..]),
        ("once-after-idle", json!({"times": 1, "after": "idle", "timeout": "2s"}), &RACES),
        ("after-silence", json!({"errors": busy_errors, "times": 3, "after": {"silence": "2s"}}), &RACES[..2]),
        ("backoff", json!({"errors": busy_errors, "times": 4, "after": {"delay": "250ms"}}), &RACES[..2]),
    ];
    thread::scope(|scope| {
        for (style, retry, areas) in policies {
            for policy in [json!({}), json!({"retry": retry, "waits_for_quiescence": true})] {
                scope.spawn(move || {
                    let passed = passes(&host(&["--style", style, "--timeout=2s"], policy), areas);
                    for scenario in ["busy/same-chunk", "busy/storm", "busy/never-idle", "busy/fresh-budget"] {
                        assert!(passed.contains(scenario), "{style} did not pass {scenario}");
                    }
                });
            }
        }
    });
}

#[test]
fn waiting_for_an_idle_signal_that_never_comes_is_undecided() {
    let profile = json!({"command": [HOST, "{agent}", "--prompt", "{prompt}"]});
    let (report, printed) = trial::run(&profile, &["busy/never-idle", "--time-scale=0.4", "--clock=real"]);
    let outcome = &report.results[0];
    assert_eq!((outcome.status, report.exit_code()), (Status::Skip, 3), "{printed}");
    assert!(outcome.reason.as_ref().unwrap().contains("policy.retry.timeout"), "{printed}");
}

#[test]
fn a_stall_that_no_rule_explains_is_not_a_pass() {
    // A client that primes the agent with a prompt of its own cannot be told from one that resends.
    let primer = json!({"jsonrpc": "2.0", "id": "own", "method": "session/prompt", "params": {"sessionId": "$session", "prompt": []}});
    let profile = trial::tampered(json!([
        {"from": "agent", "when": {"result": {"stopReason": "end_turn"}}, "once": true, "to_agent": [primer]},
        {"from": "agent", "when": {"error": {}}, "drop": true},
    ]));
    let (report, printed) = trial::run(&profile, &["busy/error-after-work", "--time-scale=0.4"]);
    assert_ne!(report.results.last().unwrap().status, Status::Pass, "{printed}");
}

#[test]
fn a_runner_that_is_held_up_does_not_call_a_timeout_late() {
    // The client stops the runner, which is its supervisor's parent, for seconds as it reports the timeout.
    let script = r#"runner=$(ps -o ppid= -p $PPID)
        "$0" "$1" --timeout=300ms | { trap 'kill -CONT $runner' EXIT; while read -r line; do
            case $line in *'"error"'*) kill -STOP $runner; sleep 3.5; esac
            printf '%s\n' "$line"; kill -CONT $runner; done; }"#;
    let profile = trial::wrapped_host(script, json!({"retry": {"times": 1, "timeout": "300ms"}}));
    let (report, printed) = trial::run(&profile, &["busy/never-idle"]);
    assert!(report.results[0].held.contains("policy/timeout"), "{printed}");
}

#[test]
fn a_client_may_wrap_its_text_behind_a_prefix() {
    let script = r#""$0" "$1" --prompt "$2" | tr -d '\n' | fold -w 23 | sed 's/^/agent> /'"#;
    let profile = json!({"command": ["sh", "-c", script, HOST, "{agent}", "{prompt}"]});
    let (report, printed) = trial::run(&profile, &["turn/numbered-chunks"]);
    assert!(report.results[0].held.contains("turn/shows-text"), "{printed}");
}

#[test]
fn a_prompt_of_the_clients_own_is_no_resend_and_gets_no_script() {
    let params =
        json!({"sessionId": "$session", "prompt": [{"type": "text", "text": "Find a title for: first-prompt"}]});
    let own = json!({"jsonrpc": "2.0", "id": "own", "method": "session/prompt", "params": params});
    let profile = trial::tampered(json!([{"from": "agent", "method": "session/new", "to_agent": [own]}]));
    let scenarios = ["busy/same-chunk", "cancel/mid-turn", "control/plain-turn"];
    assert_eq!(passes(&profile, &scenarios), BTreeSet::from(scenarios.map(String::from)));
}

#[test]
fn asking_the_agent_to_carry_on_is_no_resend() {
    let params = json!({"sessionId": "$session", "prompt": [{"type": "text", "text": "Carry on."}]});
    let own = json!({"jsonrpc": "2.0", "id": "own", "method": "session/prompt", "params": params});
    let profile = trial::tampered(json!([{"from": "agent", "when": {"error": {}}, "to_agent": [own]}]));
    assert!(passes(&profile, &["busy/error-after-work"]).contains("busy/error-after-work"));
}

#[test]
fn a_client_may_print_the_whole_message_again_on_each_chunk() {
    let script = r#""$0" "$1" --prompt "$2" | awk '{ all = all $0; print all }'"#;
    let profile = json!({"command": ["sh", "-c", script, HOST, "{agent}", "{prompt}"]});
    assert!(passes(&profile, &["framing/chunks-with-result"]).contains("framing/chunks-with-result"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_runner_that_is_held_up_does_not_hold_up_a_long_log() {
    let script = r#"runner=$(ps -o ppid= -p $PPID)
        kill -STOP $runner; yes | timeout 20 head -c 400000 >&2; written=$?; kill -CONT $runner
        [ $written = 0 ] && exec "$0" "$1""#;
    let profile = trial::wrapped_host(script, json!({}));
    assert!(passes(&profile, &["control"]).contains("control/plain-turn"));
}

#[test]
fn a_skip_that_rests_on_a_deadline_gets_a_second_run() {
    // The client's second launch, which is the scenario's first, waits for ten minutes. The others give up at once.
    let launches = tempfile::NamedTempFile::new().unwrap();
    let script = r#"echo >> "$3"; [ $(wc -l < "$3") = 2 ] && timeout=10m
        exec "$0" "$1" --prompt "$2" --timeout=${timeout:-1ms}"#;
    let profile = json!({"command": ["sh", "-c", script, HOST, "{agent}", "{prompt}", launches.path()]});
    assert!(passes(&profile, &["busy/never-idle", "--time-scale=0.4", "--clock=real"]).contains("busy/never-idle"));
    assert_eq!(std::fs::read(launches.path()).unwrap(), b"\n\n\n");
}

#[test]
fn a_client_that_works_through_a_flood_has_not_hung() {
    // The work outlasts four deadlines of both runs.
    let script = r#""$0" "$1" | while read -r line; do
        case $line in *FLOOD-END*) nice timeout 6 sh -c 'while :; do :; done'; esac
        printf '%s\n' "$line"; done"#;
    let profile = trial::wrapped_host(script, json!({}));
    assert!(passes(&profile, &["pipes/update-flood", "--time-scale=0.2"]).contains("pipes/update-flood"));
}
