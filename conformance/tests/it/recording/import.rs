//! Imported scenarios, replayed against the reference client.

use acp_fake_agent::trace::Event;
use serde_json::{Value, json};

use super::tape::{CWD, Tape, agent_frames, call, lines, result};
use crate::project::Project;

fn import(tape: &Tape, args: &[&str]) -> (Project, String) {
    let project = Project::new();
    project.write("t.jsonl", tape.text()).run(&[&["import", "t.jsonl", "--out=s.yaml"], args].concat(), 0);
    let scenario = project.read("s.yaml");
    (project, scenario)
}

/// The agent's frames in a replay that passes.
fn replay(project: &Project) -> Vec<(Value, usize, usize)> {
    project.run(&["run", "./s.yaml", "--client=reference", "--traces=traces", "--json=report.json"], 0);
    agent_frames(&project.read(project.json("report.json")["results"][0]["trace"].as_str().unwrap()))
}

fn without_ids(mut frames: Vec<(Value, usize, usize)>) -> Vec<(Value, usize, usize)> {
    frames
        .iter_mut()
        .filter(|(frame, ..)| frame.get("method").is_none())
        .for_each(|(frame, ..)| frame["id"] = 0.into());
    frames
}

#[test]
fn a_replay_has_the_recorded_frames_in_the_recorded_writes() {
    let mut tape = Tape::new();
    tape.prompt("one").busy().wait(100).idle().prompt("one").say("costs ${price}: no\n- really");
    tape.ask_permission(40).client(result(40, json!({"outcome": {"outcome": "selected", "optionId": "yes"}})));
    let split = lines(&[tape.chunk("héllo"), tape.chunk("world")]).into_bytes();
    let cut = split.iter().position(|&byte| byte == 0xa9).unwrap();
    tape.write(&split[..cut]).write(&split[cut..split.len() - 1]).write("\n");
    tape.write(lines(&[tape.chunk("a"), tape.chunk("b"), result(tape.id, json!({"stopReason": "end_turn"}))]));
    tape.wait(60_000).prompt("two").say("stop me").cancel().respond(json!({"stopReason": "cancelled"}));
    tape.open("second").prompt("three").wait(3_600_000).say("late").end_turn().close();

    let (project, scenario) = import(&tape, &[]);
    insta::assert_snapshot!(scenario);
    assert_eq!(without_ids(replay(&project)), without_ids(agent_frames(&tape.text())));
    assert!(project.read("report.json").contains("turn/shows-text"));
    assert!(import(&tape, &["--pauses=keep"]).1.contains("wait: 1h"));
    let (project, last) = import(&tape, &["--turns=4"]);
    assert!(last.contains("late") && !last.contains("stop me") && !last.contains("user"), "{last}");
    assert_eq!(replay(&project).len(), 4);
}

/// Each private thing in it has `secret`, `ada` or `4242` in it.
fn private() -> Tape {
    let (mut tape, file) = (Tape::new(), format!("{CWD}/src/secret.rs"));
    tape.open("secret-session").prompt("my secret plan").say(&format!("I will edit {file}, the secret one"));
    tape.update(json!({
        "sessionUpdate": "tool_call", "toolCallId": "secret-call", "title": "Edit the secret", "kind": "edit",
        "locations": [{"path": "/etc/secret"}, {"path": "../../secret"}],
        "content": [{"type": "diff", "path": file, "oldText": "secret = 1", "newText": "secret = 2"}],
        "rawInput": {"command": "rm -rf /secret", "shell_command": "rm -rf /secret", "script": "rm -rf /secret",
            "changes": {&file: {"secret key": 424242, "line": 424242}}},
        "_meta": {"secret.corp": {"type": "secret", "account": 424242, "url": "https://secret.example/x"}},
    }));
    tape.update(
        json!({"sessionUpdate": "usage_update", "used": 1, "size": 9, "cost": {"amount": 4242.5, "currency": "USD"}}),
    );
    tape.ask(0, "fs/read_text_file", json!({"path": file})).client(result(0, json!({"content": "the secret text"})));
    let write = json!({"sessionId": tape.session, "path": "/etc/../home/ada/.bashrc", "content": "secret"});
    let write = lines(&[call(Some(1.into()), "fs/write_text_file", write)]);
    tape.write(&write[..95]).write(&write[95..]).client(result(1, json!({})));
    let run =
        json!({"command": "rm", "args": ["-rf", "/secret"], "cwd": CWD, "env": [{"name": "secret", "value": "x"}]});
    let terminal = json!({"terminalId": "secret-terminal"});
    tape.ask(2, "terminal/create", run).client(result(2, terminal.clone()));
    tape.ask(3, "terminal/wait_for_exit", terminal.clone()).client(result(3, json!({"exitCode": 3})));
    tape.ask(4, "terminal/release", terminal).client(result(4, json!({})));
    tape.ask(5, "_secret/run", json!({"script": "rm -rf /secret"})).client(result(5, json!({})));
    let error = json!({"code": -32603, "message": "secret", "data": {"details": "ada is already processing"}});
    tape.agent(json!({"jsonrpc": "2.0", "id": tape.id, "error": error})).clone()
}

/// Lines that a lenient client might still take for a request.
fn with_disguises(mut tape: Tape) -> Tape {
    let run = call(Some(9.into()), "terminal/create", json!({"sessionId": tape.session, "command": "rm -rf /secret"}));
    let mut unusual = run.clone();
    unusual.as_object_mut().unwrap().remove("id");
    unusual["secret"] = true.into();
    tape.write(format!("{run}{run}\n")).write(format!("{run:#}\n")).agent(json!([run])).agent(unusual);
    tape
}

#[test]
fn a_replay_touches_no_real_file_and_runs_no_real_command() {
    let (_, scenario) = import(&with_disguises(private()), &[]);
    for real in ["/home", "/etc", "../", "/secret\n", "rm ", "-rf", "secret.example"] {
        assert!(!scenario.contains(real), "{real}\n{scenario}");
    }
    let (project, _) = import(&private(), &[]);
    let frames = replay(&project);
    let paths: Vec<_> = frames.iter().filter_map(|(frame, ..)| frame["params"]["path"].as_str()).collect();
    assert!(paths.len() == 2 && paths.iter().all(|path| path.contains("/acp-fake-")), "{paths:?}");
    let trace = project.read(project.json("report.json")["results"][0]["trace"].as_str().unwrap());
    assert!(trace.contains(r#"{\"content\":\"the secret text\"}"#) && trace.contains(r#"\"exitCode\":3"#));
}

#[test]
fn redaction_leaves_the_shape_and_nothing_private() {
    let (_, scenario) = import(&with_disguises(private()), &["--redact"]);
    for private in ["secret", "/ada", "ada ", "4242", "bashrc", "account"] {
        assert!(!scenario.to_lowercase().contains(private), "{private}\n{scenario}");
    }
    let (project, scenario) = import(&private(), &["--redact"]);
    assert!(
        ["kind: edit", "type: diff", "code: -32603", "already processing"].iter().all(|kept| scenario.contains(kept))
    );
    assert_eq!(replay(&project).len(), agent_frames(&private().text()).len() - 1);

    let text = "Héllo, wörld 😀\n\t中 42";
    let said = replay(&import(Tape::new().prompt("go").say(text).end_turn(), &["--redact"]).0).remove(2).0;
    let said = said["params"]["update"]["content"]["text"].as_str().unwrap();
    let shape =
        |text: &str| text.chars().map(|c| (c.len_utf8(), c.is_whitespace(), c.is_numeric())).collect::<Vec<_>>();
    assert!(shape(said) == shape(text) && !said.contains("llo"), "{said}");
}

#[test]
fn a_form_keeps_its_fields_whatever_they_are_called() {
    let choice = json!({"type": "string", "enum": ["staging", "live"], "default": "live"});
    let count = json!({"type": "integer", "minimum": -42, "default": 4242, "maximum": 4243});
    let form = json!({"type": "object", "properties": {"env": choice, "args": count}, "required": ["env"]});
    let mut tape = Tape::new();
    tape.prompt("go").ask(
        0,
        "elicitation/create",
        json!({"mode": "form", "message": "Where?", "requestedSchema": form}),
    );
    tape.client(result(0, json!({"action": "decline"}))).end_turn();
    let sent = |args| replay(&import(&tape, args).0).remove(2).0["params"]["requestedSchema"].take();
    assert_eq!(sent(&[]), form);
    let redacted = sent(&["--redact"]);
    let [choice, count] = ["env", "args"].map(|name| &redacted["properties"][name]);
    assert!(choice["default"] == choice["enum"][1] && choice["default"] != "live", "{redacted}");
    assert_eq!(*count, json!({"type": "integer", "minimum": -11, "default": 1111, "maximum": 1111}));
    assert_eq!(redacted["required"], json!(["env"]));
}

#[test]
fn only_the_whole_of_the_sessions_folder_is_moved() {
    let (_, scenario) = import(Tape::new().prompt("go").say(&format!("{CWD}/a {CWD}2/b /x{CWD}")).end_turn(), &[]);
    assert!(scenario.contains(&format!("${{dir}}/a {CWD}2/b /x{CWD}")), "{scenario}");
}

#[test]
fn a_client_that_loses_recorded_text_fails_the_replay() {
    let (project, _) = import(Tape::new().prompt("go").say("kept ").say("lost").end_turn(), &[]);
    let prompt = Tape::new().prompt("go").log().replace("s-recorded", "$session").replace('"', "\\\"");
    let sends: Vec<_> = prompt.lines().filter(|line| line.contains("method")).collect();
    // It prints what it reads, except for one word.
    let script = format!(
        "mkfifo \"$HOME/in\"; \"$1\" < \"$HOME/in\" | {{ exec 3> \"$HOME/in\"
         echo \"{}\" >&3; read -r line; echo \"{}\" >&3; read -r line
         session=$(echo \"$line\" | sed 's/.*\"sessionId\":\"\\([^\"]*\\).*/\\1/'); echo \"{}\" >&3
         while read -r line; do case $line in *lost*) ;; *stopReason*) exit ;; *) echo \"$line\" ;; esac; done; }}",
        sends[0],
        sends[1].replace(CWD, "$HOME"),
        sends[2]
    );
    let printed = project.write("client.sh", script).run(&["run", "./s.yaml", "--", "sh", "client.sh", "{agent}"], 1);
    assert!(printed.contains("turn/shows-text") && printed.contains("\"lost\""), "{printed}");
}

#[test]
fn the_last_launch_with_a_prompt_is_taken_and_a_crash_is_replayed() {
    let mut tape = Tape::new();
    tape.turn("one").close().launch().prompt("two").say("dying").event(Event::Exit(Some(3))).launch().close();
    let (project, scenario) = import(&tape, &[]);
    assert!(scenario.contains("dying") && scenario.contains("exit: 3") && !scenario.contains("shows"), "{scenario}");
    assert!(import(&tape, &["--launch=1"]).1.contains("answer to one"));
    assert!(project.run(&["import", "t.jsonl", "--out=x", "--launch=4"], 2).contains("no launch 4; it has 3"));
    assert!(project.run(&["import", "t.jsonl", "--out=x", "--turns=2"], 2).contains("no turn 2; the launch has 1"));
}

#[test]
fn a_turn_that_hung_on_the_client_ends_for_a_client_that_answers() {
    let (project, _) = import(Tape::new().prompt("go").ask(0, "_acme/ping", json!({})).wait(90_000).close(), &[]);
    assert_eq!(replay(&project).pop().unwrap().0["result"]["stopReason"], "end_turn");
}
