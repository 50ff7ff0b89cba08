//! The Rust helper, with the reference client as the client under test.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
};

use acp_conformance::{
    judge::Status,
    scenario::{EndTurn, Source, Step},
    spawned::{Error, FailureKind, Kit, Options, Sender},
};
use serde_json::{Value, json};

use crate::project::{Project, RUNNER};

#[test]
fn a_live_test_is_judged_and_imports_as_a_scenario() {
    let options = Options { hold: vec![json!("session/prompt")], ..Options::default() };
    let agent = Kit::at(RUNNER).fake_agent(options).unwrap();
    assert!(matches!(agent.findings(), Err(Error::NotJudged(_))));
    let mut command = Command::new(RUNNER);
    let mut client =
        command.arg("reference").arg(agent.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut shown = BufReader::new(client.stdout.take().unwrap()).lines().map(Result::unwrap);
    writeln!(client.stdin.as_ref().unwrap(), "{}", json!({"do": "prompt", "session": 1, "text": "hello"})).unwrap();

    let turn = agent.next("session/prompt").unwrap();
    assert!(matches!(turn.run(json!(["sya"])), Err(Error::Control(failure)) if failure.kind == FailureKind::Usage));
    let ran = turn.run(json!([{"say": "live words"}, "probe"])).unwrap();
    assert_eq!(ran.answers[0]["error"]["code"], -32601);
    assert!(shown.any(|line| line.contains("live words")));
    turn.run([Step::EndTurn(EndTurn::default())]).unwrap();
    assert!(shown.any(|line| line.contains("turn_end")));
    assert_eq!(agent.findings().unwrap(), []);

    let project = Project::new();
    project.run(&["import", agent.trace_path().to_str().unwrap(), "--out", "live.yaml"], 0);
    let imported = project.path("live.yaml");
    assert!(std::fs::read_to_string(&imported).unwrap().contains("live words"));
    let report = Kit::at(RUNNER).judge(&[imported.to_str().unwrap(), "--client", "reference"], &[]).unwrap();
    assert_eq!(report.results.last().unwrap().status, Status::Pass);

    agent.run(json!([{"check": {"value": 1, "is": 2}}])).unwrap();
    assert_eq!(agent.findings().unwrap()[0].rule, "scenario/expectation");
    assert_eq!(agent.prompts().unwrap(), ["hello"]);
    assert_eq!(agent.frames().unwrap()[0].from, Sender::Client);
    drop(client.stdin.take());
    client.wait().unwrap();
    agent.exited(1).unwrap();
}

#[test]
fn a_missing_command_and_a_client_that_never_starts_are_errors() {
    let error = Kit::at("/no/such/command").fake_agent(Options::default()).unwrap_err();
    assert!(error.to_string().contains("Install acp-conformance"));
    assert!(matches!(Kit::at(RUNNER).judge(&["busy/same-chunk"], &["true", "{agent}"]), Err(Error::NotJudged(_))));
}

#[test]
fn schedules_load_and_come_shortest_first() {
    for family in ["busy", "wake", "quiescence"] {
        let output = Command::new(RUNNER).args(["schedules", family, "--cases=30"]).output().unwrap();
        let scenarios: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
        let length = |json: &Value| Source::new(family, json.to_string()).parse(&[]).unwrap().all_steps().len();
        assert!(scenarios.len() > 10 && scenarios.iter().map(length).is_sorted(), "{family}");
    }
}
