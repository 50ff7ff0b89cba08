//! A recording has no user and no runner in it, and is judged from its times and from how it ends.

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
};

use acp_fake_agent::trace::{Event, Reader, Record};
use serde_json::{Value, json};

use super::tape::{SESSION, Tape, call, lines, result};
use crate::project::{Project, RUNNER};

const ONE_RETRY: &str = "policy: {retry: {times: 1, after: idle}}";
const NO_RETRY: &str = "policy: {retry: {times: 0}}";

/// The result for a file, after checking the exit code and the rules that it breaks.
#[track_caller]
fn check(file: &str, profile: &str, code: i32, rules: &[&str]) -> Value {
    let project = Project::new();
    project.write("t.jsonl", file).write("client.yaml", format!("name: editor\n{profile}\n"));
    let printed = project.run(&["check", "t.jsonl", "--client", "client.yaml", "--json", "report.json"], code);
    let result = project.json("report.json")["results"][0].take();
    let found: Vec<_> = result["findings"].as_array().unwrap().iter().map(|found| &found["rule"]).collect();
    assert_eq!(found, rules, "{printed}");
    result
}

#[track_caller]
fn passes_with(file: &str, profile: &str, remark: &str) {
    let remarks = check(file, profile, 0, &[])["remarks"].to_string();
    assert!(remarks.contains(remark), "{remarks}");
}

#[test]
fn a_request_is_unanswered_only_once_it_has_been_open_for_long() {
    let open = |millis| Tape::new().prompt("go").read_file(0).wait(millis).clone();
    passes_with(&open(1000).close().text(), "", "had not answered `fs/read_text_file` in 1.0s");
    let result = check(&open(30_000).close().text(), "", 1, &["rpc/answers-every-request"]);
    assert_eq!(result["findings"][0]["got"], "nothing for 30.0s");
    assert!(result["findings"][0]["frames"].to_string().contains("notes.txt"));
    // The user stops the turn first, or kills the editor.
    check(&open(30_000).cancel().wait(200).close().text(), "", 1, &["rpc/answers-every-request"]);
    check(&open(7000).event(Event::Alive).text(), "", 1, &["rpc/answers-every-request"]);
    check(&open(30_000).client(result_of_read()).end_turn().close().text(), "", 0, &[]);
}

#[test]
fn an_agent_that_is_stuck_on_stderr_is_the_clients_fault() {
    let stuck = |millis| Tape::new().prompt("go").event(Event::Stderr(9)).wait(millis).close().text();
    check(&stuck(30_000), "", 1, &["stdio/tolerates-stderr"]);
    check(&stuck(1000), "", 0, &[]);
}

fn result_of_read() -> Value {
    result(0, json!({"content": "notes"}))
}

#[test]
fn waiting_for_a_person_or_for_the_agent_is_no_fault_and_is_said() {
    let asked = Tape::new().prompt("go").ask_permission(0).wait(600_000).close().text();
    passes_with(&asked, "", "waiting for its user");
    let silent = Tape::new().prompt("go").say("one").wait(600_000).close().text();
    passes_with(&silent, "", "the agent had not answered `session/prompt` in 600.0s");
}

#[test]
fn a_person_who_types_a_prompt_again_is_no_retry() {
    let again = |millis| Tape::new().prompt("go").busy().wait(millis).turn("go").close().text();
    passes_with(&again(3000), NO_RETRY, "at a person's pace");
    check(&again(3000), ONE_RETRY, 0, &[]);
    check(&again(2), NO_RETRY, 1, &["policy/budget"]);
    check(&again(2), ONE_RETRY, 1, &["policy/waits"]);
    check(&Tape::new().turn("go on").wait(4000).turn("go on").close().text(), "", 0, &[]);
}

#[test]
fn a_missed_retry_is_found_unless_the_user_may_have_left_first() {
    let signalled = |millis| Tape::new().prompt("go").busy().idle().wait(millis).clone();
    check(&signalled(20).close().text(), ONE_RETRY, 1, &["policy/retries"]);
    passes_with(&signalled(2000).close().text(), ONE_RETRY, "`policy/retries` is left open");
    check(&signalled(60_000).close().text(), ONE_RETRY, 1, &["policy/retries"]);
    check(&signalled(60_000).turn("go").close().text(), ONE_RETRY, 1, &["policy/retries"]);
    check(&signalled(20).cancel().wait(60_000).close().text(), ONE_RETRY, 0, &[]);
    let retried = check(&signalled(20).turn("go").wait(60_000).close().text(), ONE_RETRY, 0, &[]);
    assert!(retried["held"].to_string().contains("policy/retries"));
    // With no policy, giving up is legal and looks the same.
    passes_with(&signalled(20).close().text(), "", "not sent again");
    assert_eq!(check(&signalled(60_000).close().text(), "", 3, &[])["status"], "skip");
}

#[test]
fn an_ignored_wake_is_found_unless_a_turn_was_running() {
    let woken = |millis| Tape::new().turn("go").wait(9000).wake("b").wait(millis).close().text();
    check(&woken(60_000), "", 1, &["wake/fetches-work"]);
    passes_with(&woken(100), "", "`wake/fetches-work` is left open");
    check(&Tape::new().prompt("go").wake("b").wait(60_000).close().text(), "", 0, &[]);
}

#[test]
fn launches_that_share_a_file_are_judged_apart() {
    let mut tape = Tape::new();
    let first = tape.turn("one").records.len();
    tape.launch().prompt("two").client(json!({"method": "session/cancel", "params": {"sessionId": "s-recorded"}}));
    let (one, two) = tape.records.split_at(first);
    tape.records = one.iter().zip(two).flat_map(|(one, two)| [one, two]).chain(&one[two.len()..]).cloned().collect();
    check(&tape.text(), "", 1, &["rpc/version-field"]);
}

#[test]
fn a_plain_log_is_judged_as_far_as_it_shows() {
    // Both sides have a request 3 open, and a retry's pause cannot be seen.
    let mut tape = Tape::new();
    tape.prompt("go").read_file(3).client(result(3, json!({"content": "notes"}))).end_turn();
    (0..8).fold(&mut tape, |tape, _| tape.prompt("again").busy());
    let log = format!("starting up\n{{\"level\":\"info\",\"id\":1}}\n{}", tape.turn("again").log());
    let result = check(&log, "", 0, &[]);
    let (held, remarks) = (result["held"].to_string(), result["remarks"].to_string());
    assert!(held.contains("rpc/answers-every-request") && !held.contains("stdio/") && !held.contains("no-tight-loop"));
    assert!(remarks.contains("a plain log cannot show times") && remarks.contains("no frames, passed over: 2"));
    assert!(!remarks.contains("had not answered"), "{remarks}");
    check(&tape.text(), "", 1, &["busy/no-tight-loop"]);

    let mut faulty = call(None, "session/cancel", json!({"sessionId": tape.session}));
    faulty["jsonrpc"] = "1.0".into();
    check(&Tape::new().prompt("go").client(faulty).log(), "", 1, &["rpc/version-field"]);
}

#[test]
fn a_log_that_begins_in_the_middle_accuses_nobody_of_what_it_lacks() {
    let log = Tape::new().turn("one").turn("two").log();
    passes_with(&log.lines().skip(4).collect::<Vec<_>>().join("\n"), "", "does not begin with");
}

#[test]
fn a_file_as_people_save_it_gives_the_same_verdict_and_a_cut_line_is_mentioned() {
    let tape = Tape::new().turn("é").close().clone();
    for file in [tape.text(), tape.log()] {
        let clean = check(&file, "", 0, &[]);
        let saved = check(&format!("\u{feff}{}", file.trim_end().replace('\n', "\r\n")), "", 0, &[]);
        assert_eq!((&saved["held"], &saved["remarks"]), (&clean["held"], &clean["remarks"]));
        passes_with(&file[..file.len() - 9], "", "cut short");
    }
    let text = tape.text();
    passes_with(&format!("{text}{{\"t\":1,\"pid\":7,\"event\":{{\"re{text}"), "", "cut short");
}

#[test]
fn bad_files_are_named_and_the_trace_is_never_overwritten() {
    let (project, trace) = (Project::new(), Tape::new().turn("go").text());
    project.write("t.jsonl", &trace).write("empty", "").write("bad", format!("{trace}{{\"t\":true}}\n"));
    for command in [&["check"][..], &["show"], &["import", "--out=s.yaml"]] {
        for (file, cause) in
            [("gone", "No such file"), ("empty", "no trace record"), ("bad", "line 10"), (".", "directory")]
        {
            let printed = project.run(&[command, &[file]].concat(), 2);
            assert!(printed.contains(&format!("error: {file}: ")) && printed.contains(cause), "{printed}");
        }
    }
    project.run(&["check", "t.jsonl", "--json", "t.jsonl"], 2);
    project.run(&["import", "t.jsonl", "--out", "./t.jsonl"], 2);
    assert_eq!(project.read("t.jsonl"), trace);
}

#[test]
fn the_runners_and_the_fake_agents_traces_get_the_runners_verdict() {
    let project = Project::new();
    project.run(&["run", "busy/same-chunk", "--client=reference", "--traces=.", "--json=run.json"], 0);
    project.run(&["check", "busy/same-chunk.jsonl", "--client=reference", "--json=check.json"], 0);
    for key in ["scenario", "status", "held"] {
        assert_eq!(project.json("check.json")["results"][0][key], project.json("run.json")["results"][0][key]);
    }

    // A client that sends one prompt and leaves, against a script that demands two.
    project.write("s.yaml", "steps: [expect, {reject: busy}, expect, end_turn]");
    let mut agent = Command::new(RUNNER);
    agent.current_dir(project.path("")).args(["agent", "--scenario=s.yaml", "--trace=agent.jsonl"]);
    let mut agent = agent.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut answers) = (agent.stdin.take().unwrap(), BufReader::new(agent.stdout.take().unwrap()).lines());
    let log = Tape::new().prompt("go").log().replace(SESSION, "session-1");
    for request in log.lines().filter(|line| line.contains("\"method\"")) {
        writeln!(stdin, "{request}").unwrap();
        answers.next().unwrap().unwrap();
    }
    drop(stdin);
    agent.wait().unwrap();
    // However slow this machine was, the client left at once.
    let records = Reader::new(BufReader::new(File::open(project.path("agent.jsonl")).unwrap()));
    let mut tape = Tape::new();
    tape.records = records.map(|record| Record { t: 1, ..record.unwrap() }).collect();
    check(&tape.text(), "", 1, &["scenario/expectation"]);
    project.write("agent.jsonl", tape.text()).run(&["check", "agent.jsonl", "--fail-on=must"], 0);
}

#[test]
fn a_log_with_no_client_of_acp_in_it_is_not_judged() {
    let tape = Tape::new();
    let other = [call(Some(1.into()), "tools/list", json!({})), result(1, json!({"tools": []}))];
    for frames in [&[tape.chunk("only the agent's side")][..], &other] {
        let printed = Project::new().write("t.log", lines(frames)).run(&["check", "t.log"], 3);
        assert!(printed.contains("no ACP message from a client"), "{printed}");
    }
}

#[test]
fn a_trace_from_run_keeps_its_verdict_when_the_agent_died_before_a_word() {
    let project = Project::new();
    project.run(&["run", "crash/at-launch", "--client=reference", "--traces=."], 0);
    project.run(&["check", "crash/at-launch.jsonl"], 0);
}

#[test]
fn a_key_is_reused_however_long_ago_its_first_prompt_was() {
    let log = |last_key| {
        let hello =
            json!({"protocolVersion": 2, "info": {"name": "app", "version": "1"}, "capabilities": {"session": {}}});
        let mut frames = vec![call(Some(0.into()), "initialize", hello.clone()), result(0, hello)];
        frames.push(call(Some(1.into()), "session/new", json!({"cwd": "/work", "mcpServers": []})));
        frames.push(result(1, json!({"sessionId": SESSION})));
        for (id, key) in (2..).zip((0..400).chain([last_key])) {
            let (prompt, key) = (json!([{"type": "text", "text": format!("prompt {id}")}]), format!("some-key-{key}"));
            let params = json!({"sessionId": SESSION, "prompt": prompt, "idempotencyKey": key});
            frames.push(call(Some(id.into()), "session/prompt", params));
            frames.push(result(id, json!({"messageId": format!("m{id}")})));
            frames.extend(["running", "idle"].map(|state| {
                let update = json!({"sessionUpdate": "state_update", "state": state});
                call(None, "session/update", json!({"sessionId": SESSION, "update": update}))
            }));
        }
        lines(&frames)
    };
    check(&log(400), "", 0, &[]);
    check(&log(0), "", 1, &["prompt/key-not-reused"]);
}
