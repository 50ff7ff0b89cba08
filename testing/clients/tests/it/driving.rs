//! Each way that a profile has of starting a client and acting as its user.

use std::fs;

use acp_conformance::{judge::Status, report::Report};
use serde_json::{Value, json};

use crate::trial::{self, HOST, RUNNER};

const CONSOLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/shell/console.sh");
const DAEMON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/shell/daemon.sh");
const ALL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/actions/all.yaml");
const CANCEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/actions/cancel.yaml");
const BACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/actions/back-to-first-session.yaml");
const PLAIN: &str = "control/plain-turn";

#[track_caller]
fn passes(profile: &Value, scenarios: &[&str]) -> Report {
    let (report, printed) = trial::run(profile, scenarios);
    let statuses: Vec<_> = report.results.iter().map(|outcome| outcome.status).collect();
    assert_eq!(statuses, vec![Status::Pass; scenarios.len()], "{printed}");
    assert_eq!(report.control.shows_text, 1, "{printed}");
    report
}

/// The last scenario ends so, for a reason that has `cause` in it.
#[track_caller]
fn ends(profile: &Value, args: &[&str], status: Status, cause: &str) {
    let (report, printed) = trial::run(profile, args);
    let outcome = report.results.last().unwrap();
    assert_eq!(outcome.status, status, "{printed}");
    assert!(outcome.reason.as_ref().is_some_and(|reason| reason.contains(cause)), "{printed}");
}

fn by_lines() -> Value {
    json!({
        "command": ["sh", CONSOLE, "{runner}", "{agent}", "line"],
        "ready_text": "ready>",
        "permission_text": "Allow?",
        "actions": {
            "prompt": {"line": "{prompt}"}, "cancel": {"line": "/stop"}, "allow": {"line": "y"}, "deny": {"line": "n"},
            "new_session": {"line": "/new"}, "load": {"line": "/load"}, "quit": {"line": "/quit"},
        },
    })
}

fn with(mut profile: Value, key: &str, value: Value) -> Value {
    profile[key] = value;
    profile
}

#[test]
fn by_lines_on_stdin() {
    let report = passes(&by_lines(), &[ALL, "busy/dialect-copilot"]);
    assert!(report.control.tells_turn_end && report.control.quits);
}

#[test]
fn by_keys_on_a_terminal() {
    let profile = json!({
        "command": ["sh", CONSOLE, "{runner}", "{agent}", "keys"],
        "terminal": true,
        "ready_text": "ready>",
        "permission_text": "Allow?",
        "actions": {
            "prompt": {"keys": "{prompt}\r"}, "cancel": {"keys": "\u{1b}"}, "allow": {"keys": "y"}, "deny": {"keys": "n"},
            "new_session": {"keys": "\u{e}"}, "load": {"keys": "\u{c}"}, "quit": {"keys": "\u{4}"},
        },
    });
    assert!(passes(&profile, &[ALL]).control.quits);
}

#[test]
fn by_commands_to_a_daemon() {
    let verb = |words: &[&str]| json!({"command": ([&["sh", DAEMON], words].concat())});
    let profile = json!({
        "setup": [["sh", DAEMON, "start", "{runner}", "{agent}"]],
        "actions": {
            "prompt": verb(&["prompt", "{session}", "{prompt}"]), "cancel": verb(&["cancel", "{session}"]),
            "allow": verb(&["allow"]), "deny": verb(&["deny"]), "new_session": verb(&["new_session"]),
            "load": verb(&["load"]), "quit": verb(&["stop"]),
        },
    });
    passes(&profile, &[ALL, BACK]);
}

#[test]
fn by_a_signal_that_spares_the_agent() {
    let script = r#"mkfifo ~/in ~/out; "$2" reference "$1" < ~/in > ~/out & exec 3> ~/in
        trap 'echo "{\"do\":\"cancel\",\"session\":1}" >&3' INT
        echo '{"do":"prompt","session":1,"text":"first-prompt"}' >&3
        sed /turn_end/q ~/out & reader=$!
        until wait $reader; do :; done"#;
    let command = ["sh", "-c", script, "sh", "{agent}", "{runner}"];
    passes(&json!({"command": command, "actions": {"cancel": {"signal": "SIGINT"}}}), &[CANCEL]);
}

#[test]
fn the_agent_is_named_by_a_file_a_variable_or_its_name_on_the_path() {
    let client = |script| json!({"command": ["sh", "-c", script, HOST, "{prompt}"]});
    let by_file = client(r#"exec "$0" "$(cat "$XDG_CONFIG_HOME/my app/agent")" --prompt "$1""#);
    passes(&with(by_file, "files", json!({".config/my app/agent": "{agent}\n"})), &[PLAIN]);
    passes(&with(client(r#"exec "$0" "$AGENT" --prompt "$1""#), "env", json!({"AGENT": "{agent}"})), &[PLAIN]);
    passes(&json!({"command": [HOST, "some-agent", "--prompt", "{prompt}"], "agent_name": "some-agent"}), &[PLAIN]);
}

#[test]
fn the_agent_needs_no_environment_and_ignores_the_knobs_in_it() {
    passes(&json!({"command": ["env", "-i", HOST, "{agent}", "--prompt", "{prompt}"]}), &[PLAIN]);
    let knobs = json!({"FAKE_ACP_SESSION_BUSY_PROMPTS": "5", "FAKE_ACP_SESSION_BUSY_IDLE_DELAY_MS": "0"});
    passes(&json!({"command": [HOST, "{agent}", "--prompt", "{prompt}"], "env": knobs}), &[PLAIN]);
}

#[test]
fn the_time_that_the_runner_takes_over_an_inherited_stderr_is_no_stall() {
    // The relay sleeps between blocks, as a client does whose stderr is a pipe to a runner that is short of CPU.
    let relay = r#"{ "$0" "$1" --prompt "$2" 2>&1 >&3 | while [ "$(head -c 65536 | tee -a /dev/stderr | wc -c)" -gt 0 ]
        do sleep 0.25; done; } 3>&1"#;
    let profile = json!({"command": ["sh", "-c", relay, HOST, "{agent}", "{prompt}"]});
    let (report, printed) = trial::run(&profile, &["pipes/stderr-flood", "--set=steps=1", "--time-scale=0.25"]);
    assert_eq!(report.results[0].status, Status::Pass, "{printed}");
}

#[test]
fn the_runner_needs_no_environment() {
    let mut runner = assert_cmd::Command::new(RUNNER);
    runner.env_clear().args(["run", PLAIN, "--", HOST, "{agent}", "--prompt", "{prompt}"]).assert().success();
}

#[test]
fn the_home_is_a_fresh_one_and_toolchains_are_still_found() {
    let home = tempfile::tempdir().unwrap();
    for folder in [".cargo", ".rustup", ".npm", ".local"] {
        fs::create_dir(home.path().join(folder)).unwrap();
    }
    let script = r#"[ ! -e ~/.cargo ] && [ ! -e ~/saved ] && touch ~/saved &&
        [ "$CARGO_HOME $RUSTUP_HOME $npm_config_cache $PYTHONUSERBASE" = "$3/.cargo $3/.rustup $3/.npm $3/.local" ] &&
        exec "$0" "$1" --prompt "$2""#;
    let mut runner = assert_cmd::Command::new(RUNNER);
    runner.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home.path());
    runner.args(["run", "framing/split-in-frame", "--", "sh", "-c", script, HOST, "{agent}", "{prompt}"]);
    runner.arg(home.path()).assert().success();
    assert!(!home.path().join("saved").exists());
}

#[test]
fn set_up_and_tear_down_surround_each_scenario() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let note = |word| json!(["sh", "-c", r#"echo "$1" >> "$2""#, "sh", word, log]);
    let profile = json!({
        "setup": [note("first"), note("second")],
        "command": ["sh", "-c", r#"echo client >> "$3"; exec "$0" "$1" --prompt "$2""#, HOST, "{agent}", "{prompt}", log],
        "teardown": [note("last")],
    });
    passes(&profile, &["framing/split-in-frame"]);
    assert_eq!(fs::read_to_string(log).unwrap(), "first\nsecond\nclient\nlast\n".repeat(2));
}

#[test]
fn an_agent_that_only_the_set_up_speaks_to_is_owed_no_prompt() {
    let hello = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":1,"clientCapabilities":{},"clientInfo":{"name":"set-up","version":"1"}}}"#;
    let setup = json!([["sh", "-c", r#"echo "$2" | "$1""#, "sh", "{agent}", hello]]);
    passes(&with(trial::host(&[], json!({})), "setup", setup), &["framing/split-handshake"]);
}

#[test]
fn a_profile_that_misreads_its_client_accuses_it_of_nothing() {
    let host = || trial::host(&[], json!({}));
    ends(&with(host(), "setup", json!([["false"]])), &[PLAIN], Status::Error, "the set-up command `false` failed");
    let never_ready = with(with(by_lines(), "ready_text", "never>".into()), "start_timeout", "100ms".into());
    ends(&never_ready, &[PLAIN], Status::Error, "`ready_text`, \"never>\", when it started");
    let never_asks = with(by_lines(), "permission_text", "May I?".into());
    ends(&never_asks, &[ALL, "--time-scale=0.5"], Status::Skip, "`permission_text`");
    let bad_event = with(host(), "command", json!(["sh", "-c", r#"echo '{"event":"turn_end"}'; cat"#, "{agent}"]));
    ends(&bad_event, &[PLAIN], Status::Error, "bad `turn_end` event: missing field `session`");
}

#[test]
fn what_a_profile_cannot_do_is_a_skip_that_names_the_key() {
    ends(&json!({"command": [HOST, "{agent}", "--prompt", "{prompt}"]}), &[CANCEL], Status::Skip, "`actions.cancel`");
    ends(&by_lines(), &[BACK], Status::Skip, "{session} in `actions.prompt`");
}

#[test]
fn the_user_does_not_quit_while_the_last_text_is_on_its_way() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = folder.path().join("tail.yaml");
    fs::write(&scenario, "{steps: [expect, end_turn, say: TAIL], then: [shows: TAIL]}").unwrap();
    // It needs a moment to draw the tail, and draws nothing once its user has quit.
    let slow = r#"{ cat; touch ~/quit; } | "$0" reference "$1" | while read -r line; do
        case $line in *TAIL*) sleep 0.15; esac; [ -e ~/quit ] || printf '%s\n' "$line"; done"#;
    let profile = json!({"command": ["sh", "-c", slow, "{runner}", "{agent}"], "actions": {"prompt": "driver"}});
    let (report, printed) = trial::run(&profile, &[scenario.to_str().unwrap(), "--time-scale=5"]);
    assert!(report.results[0].held.contains("turn/shows-text"), "{printed}");
}
