//! The command line, signals, files and the trace.

use std::{
    fs,
    io::{Read, Write},
    os::unix::{fs::PermissionsExt, process::ExitStatusExt},
    path::Path,
};

use acp_fake_agent::trace::{Event, Reader};
use assert_cmd::Command;
use rustix::process::{Pid, Signal, kill_process};

use crate::{
    simulation::Writes,
    spawned::{AGENT, Channel, Spawned, conversation},
};

fn events(folder: &Path) -> Vec<Event> {
    Reader::new(&fs::read(folder.join("trace.jsonl")).unwrap()[..]).map(|record| record.unwrap().event).collect()
}

fn gist(command: &mut Command, prompts: &[&str]) -> String {
    let assert = command.write_stdin(conversation("/".as_ref(), prompts)).assert().success();
    Writes(vec![assert.get_output().stdout.clone()]).gist()
}

#[test]
fn bbs_variables_have_bbs_meanings_and_flags_win() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(AGENT);
    command.env("FAKE_ACP_PROMPT_LOG", folder.path().join("log"));
    for (name, value) in [("PROMPTS", "1"), ("SKIP", "1"), ("IDLE_DELAY_MS", "0"), ("SAME_CHUNK", "1"), ("REASON", "")]
    {
        command.env(format!("FAKE_ACP_SESSION_BUSY_{name}"), value);
    }
    let expected = "1:ok 2:ok echo:a 3:end_turn 4:-32003 usage_update session_info_update echo:b\n\"c 5:end_turn";
    assert_eq!(gist(&mut command, &["a", "b\n\"c", "b\n\"c"]), expected);
    assert_eq!(fs::read_to_string(folder.path().join("log")).unwrap(), "\"a\"\n\"b\\n\\\"c\"\n\"b\\n\\\"c\"\n");
    assert_eq!(gist(command.arg("--busy-prompts=0"), &["a", "b"]), "1:ok 2:ok echo:a 3:end_turn echo:b 4:end_turn");
}

#[test]
fn a_built_in_scenario_plays_by_name() {
    let played = gist(Command::new(AGENT).args(["--scenario", "busy/same-chunk"]), &["a", "a"]);
    assert_eq!(played, "1:ok 2:ok 3:-32003 usage_update session_info_update RETRY-ANSWER 4:end_turn");
}

#[test]
fn print_shows_what_knobs_stand_for() {
    let assert = Command::new(AGENT)
        .args(["--busy-prompts=2", "--same-chunk", "--pending-jobs=1", "--print"])
        .assert()
        .success();
    insta::assert_snapshot!(str::from_utf8(&assert.get_output().stdout).unwrap());
}

#[test]
fn a_kill_loses_nothing_of_the_trace_and_the_trace_keeps_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    let mut agent =
        Spawned::prompted(folder.path(), "steps: [expect, say: last words, die_by: SIGKILL]", Channel::Pipe);
    let last = agent.read();
    assert_eq!(agent.child.wait().unwrap().signal(), Some(9));
    let events = events(folder.path());
    assert!(events.iter().any(|event| matches!(event, Event::Write { data, .. } if data.0 == last)));
    let read: Vec<u8> = events
        .into_iter()
        .flat_map(|event| if let Event::Read(bytes) = event { bytes.0 } else { Vec::new() })
        .collect();
    assert_eq!(String::from_utf8(read).unwrap(), conversation(folder.path(), &["hi"]).replace("hunter2", "*******"));
    assert_eq!(fs::metadata(folder.path().join("trace.jsonl")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn eof_and_sigterm_end_it_with_code_0() {
    let folder = tempfile::tempdir().unwrap();
    let mut agent = Spawned::prompted(folder.path(), "steps: [expect, wait: 1h]", Channel::Socket);
    agent.input = None;
    assert_eq!(agent.child.wait().unwrap().code(), Some(0));
    // Nobody reads its stderr, so it is blocked in a write.
    let mut agent = Spawned::prompted(folder.path(), "steps: [expect, stderr: '${pad.1000000}']", Channel::Pipe);
    agent.child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    kill_process(Pid::from_child(&agent.child), Signal::TERM).unwrap();
    assert_eq!(agent.child.wait().unwrap().code(), Some(0));
    assert_eq!(events(folder.path()).last(), Some(&Event::Signal("SIGTERM".into())));
}

#[test]
fn it_can_outlive_eof_and_sigterm() {
    let folder = tempfile::tempdir().unwrap();
    let script =
        "{agent: {on_eof: ignore, on_sigterm: ignore}, steps: [expect, stderr: '${pad.1000000}', end_turn, exit: 7]}";
    let mut agent = Spawned::prompted(folder.path(), script, Channel::Pipe);
    agent.input = None;
    kill_process(Pid::from_child(&agent.child), Signal::TERM).unwrap();
    assert_eq!(std::io::copy(agent.child.stderr.as_mut().unwrap(), &mut std::io::sink()).unwrap(), 1_000_000);
    assert!(agent.read_text().contains("end_turn"));
    assert_eq!(agent.child.wait().unwrap().code(), Some(7));
}

#[test]
fn it_can_close_its_stdin_and_its_stdout_and_run_on() {
    for channel in [Channel::Pipe, Channel::Socket] {
        let folder = tempfile::tempdir().unwrap();
        let mut agent = Spawned::prompted(
            folder.path(),
            "steps: [expect, stdin: close, raw: tail, close_stdout, wait: 1h]",
            channel,
        );
        assert_eq!([agent.read_text(), agent.read_text()], ["tail", ""]);
        assert!(agent.input.as_ref().unwrap().write_all(b"\n").is_err() && agent.child.try_wait().unwrap().is_none());
    }
}

#[test]
fn its_folder_is_fresh_and_is_removed_even_after_sigkill() {
    let script = "
steps:
  - expect
  - write_file: {path: '${dir}/a/b.txt', text: fixture}
  - read_file: {path: '${dir}/a/b.txt', as: text}
  - raw: '${dir} ${text}'
";
    for signal in [Signal::TERM, Signal::KILL] {
        let folder = tempfile::tempdir().unwrap();
        let mut agent = Spawned::prompted(folder.path(), script, Channel::Pipe);
        let said = agent.read_text();
        let made = Path::new(said.strip_suffix(" fixture").unwrap());
        assert!(made.parent() == Some(folder.path()) && made.join("a/b.txt").exists());
        kill_process(Pid::from_child(&agent.child), signal).unwrap();
        // Stderr ends when the agent and its janitor have both gone.
        agent.child.stderr.as_mut().unwrap().read_to_end(&mut Vec::new()).unwrap();
        assert!(!made.exists(), "{signal:?}");
    }
}
