//! A user's own dialect: from a file, inline, printed back, and in the trace.

use acp_fake_agent::{
    dialect::Dialect,
    trace::{Event, Reader},
};
use assert_cmd::Command;

use crate::{
    simulation::{Simulation, scenario},
    spawned::AGENT,
};

const ACME: &str = "\
name: acme
busy:
  reject: {code: -32050, message: Try later}
overlap: {abort: cancelled}
idle:
  - {sessionUpdate: available_commands_update, availableCommands: []}
  - {sessionUpdate: session_info_update, updatedAt: '${now}', _meta: {acme: idle}}
";

fn acme() -> Dialect {
    Dialect::from_yaml(ACME, "acme.yaml").unwrap()
}

#[test]
fn the_agent_rejects_goes_idle_and_treats_an_overlap_as_the_dialect_says() {
    let mut script = scenario("steps: [expect, reject: busy, idle, expect, wait: 1s, end_turn]");
    script.agent.dialect = Some(acme());
    let mut agent = Simulation::ready(&script);
    let writes = agent.prompt("a");
    assert_eq!(writes.gist(), "3:-32050 available_commands_update session_info_update");
    let frames = writes.frames();
    assert!(acme().is_busy_error(&frames[0]["error"]));
    assert_eq!([1, 2].map(|at| acme().is_idle_signal(&frames[at]["params"]["update"])), [false, true]);
    assert_eq!(frames[2]["params"]["update"]["updatedAt"], "1970-01-01T00:00:00.000Z");
    assert_eq!(agent.prompt("a").gist(), "");
    assert_eq!(agent.prompt("b").gist(), "4:cancelled echo:b 5:end_turn");
}

#[test]
fn a_file_is_printed_inline_and_recorded_in_the_trace() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("acme.yaml"), ACME).unwrap();
    let run = |args: &[&str]| {
        let mut command = Command::new(AGENT);
        let assert = command.current_dir(&folder).args(["--dialect", "acme.yaml"]).args(args).assert().success();
        String::from_utf8(assert.get_output().stdout.clone()).unwrap()
    };
    assert_eq!(scenario(&run(&["--print"])).agent.dialect, Some(acme()));
    run(&["--trace", "trace.jsonl"]);
    let trace = std::fs::read(folder.path().join("trace.jsonl")).unwrap();
    let Event::Start { dialect, .. } = Reader::new(&trace[..]).next().unwrap().unwrap().event else { panic!() };
    assert_eq!(dialect, Some(acme()));
}

#[test]
fn every_built_in_dialect_is_also_a_valid_file() {
    for dialect in Dialect::all() {
        assert_eq!(Dialect::from_yaml(&dialect.to_yaml(), "copy").unwrap(), dialect);
    }
}

#[test]
fn bad_dialect_files() {
    let texts = [
        "",
        "idle: []",
        "busy: refuse",
        "busy: reject",
        "busy: queue\nidel: []",
        "busy:\n  reject: {code: busy, message: Try later}",
        "busy:\n  reject: {code: 1, message: Try later, reason: busy}",
        "busy: queue\noverlap: {abort: canceled}",
        "busy: queue\nidle: [{kind: usage_update}]",
    ];
    insta::assert_snapshot!(
        texts.map(|text| Dialect::from_yaml(text, "bad.yaml").unwrap_err().to_string()).join("\n\n")
    );
}
