//! The suite keeps the protocol itself, except where a scenario says `illegal:`.

use std::{fs::File, io::BufReader, path::Path};

use acp_conformance::{
    conversation::{Conversation, Frame, Side},
    report::Report,
    schema::{Schemas, Version},
};
use acp_fake_agent::{
    scenario::Source,
    trace::Reader,
    wire::{self, Kind},
};

use crate::project::Project;

/// The `illegal` of a scenario whose only fault is a busy rejection, which v1 allows.
pub const BUSY_IN_V2: &str = "Under v2 only, where an agent may not reject a prompt because it is busy.";

/// Whether a frame fails a v2 prompt that met active work. A cancel fails held prompts too, and may.
fn rejects_as_busy(conversation: &Conversation, frame: &Frame) -> bool {
    let is_rejection = frame.error().is_some_and(|error| error["code"] != -32800);
    let Some(prompt) = conversation.peer(frame).filter(|request| is_rejection && request.calls(wire::PROMPT)) else {
        return false;
    };
    let is_snapshot = |update: &&Frame| update.is_update("state_update") && update.session() == prompt.session();
    let before = conversation.between(0, prompt.pos).iter().rfind(is_snapshot);
    let since = conversation.between(prompt.pos, frame.pos).iter().filter(is_snapshot);
    before.into_iter().chain(since).any(|snapshot| snapshot.params()["update"]["state"] != "idle")
}

/// What is wrong with a frame of the agent's, if anything is.
fn fault(conversation: &Conversation, frame: &Frame) -> Option<String> {
    let version = frame.schema_version()?;
    if frame.kind == Kind::Invalid || frame.json["jsonrpc"] != "2.0" || !frame.terminated {
        return Some("it is no JSON-RPC message on a line of its own".into());
    }
    if frame.kind == Kind::Response && conversation.peer(frame).is_none() {
        return Some("it answers no open request".into());
    }
    if version == Version::V2 && rejects_as_busy(conversation, frame) {
        return Some(BUSY_IN_V2.into());
    }
    let is_offered = |capability: &&str| {
        conversation.initialize(frame.process).is_some_and(|hello| version.client_has(hello.params(), capability))
    };
    if let Some(capability) = frame.client_capability().filter(|capability| !is_offered(capability)) {
        return Some(format!("the client does not advertise `{capability}`"));
    }
    let Some((value, schema)) = version.payload_of(frame) else {
        return (frame.error().is_none() && !frame.method.starts_with('_'))
            .then(|| "the spec has no such message".into());
    };
    let error = schema.errors(value).first().map(|error| format!("{error:?}"));
    // v2 lets any object grow, and its open unions take any keys.
    error.or_else(|| {
        schema
            .stray_keys(value)
            .first()
            .filter(|_| version == Version::V1)
            .map(|key| format!("the spec has no key {key}"))
    })
}

fn faults(trace: &Path) -> Vec<String> {
    let conversation: Conversation =
        Reader::new(BufReader::new(File::open(trace).unwrap())).map(Result::unwrap).collect();
    let describe = |frame: &Frame| {
        Some(format!("line {}: {}: {}", frame.line, fault(&conversation, frame)?, wire::brief(&frame.json)))
    };
    conversation.sent_by(Side::Agent).filter_map(describe).collect()
}

/// Checks the traces of a run of built-in scenarios.
pub fn check(report: &Report, project: &Project) {
    let mut unannounced = Vec::new();
    for outcome in &report.results {
        let scenario = Source::built_in().find(|source| source.origin == outcome.scenario).unwrap().parse(&[]).unwrap();
        let Some(trace) = &outcome.trace else { continue };
        let is_announced = |fault: &String| match scenario.illegal.as_deref() {
            Some(BUSY_IN_V2) => fault.contains(BUSY_IN_V2),
            other => other.is_some(),
        };
        if let Some(fault) = faults(&project.path(trace.to_str().unwrap())).iter().find(|fault| !is_announced(fault)) {
            unannounced.push(format!("{}, {fault}", outcome.scenario));
        }
    }
    assert!(unannounced.is_empty(), "fix these frames, or say `illegal:` in the scenario:\n{}", unannounced.join("\n"));
}

#[test]
fn each_kind_of_invalid_frame_is_found() {
    let project = Project::new();
    let cases = [
        ("noise/log-in-turn", "no JSON-RPC message"),
        ("ids/stray-string", "no open request"),
        ("errors/future-method", "no such message"),
        ("errors/read-without-path", "it is missing"),
        ("ext/future-fields", "no key /futureField"),
        ("errors/unadvertised-write", "does not advertise `fs.writeTextFile`"),
    ];
    // The reference client offers writes, so a copy of its trace stands in for a client that does not.
    let (own, gated) = cases.split_at(5);
    let names: Vec<_> = own.iter().map(|(name, _)| *name).collect();
    project.run(&[&["run", "--client=reference", "--traces=.", "ids/fs-write"], &*names].concat(), 0);
    let without_writes = project.read("ids/fs-write.jsonl").replace("writeTextFile", "somethingElse");
    project.write(&format!("{}.jsonl", gated[0].0), without_writes);
    for (name, expected) in cases {
        let found = faults(&project.path(&format!("{name}.jsonl")));
        assert!(found.iter().any(|fault| fault.contains(expected)), "{name}: {found:?}");
    }
}

#[test]
fn a_busy_rejection_is_a_fault_only_in_v2() {
    for (protocol, expected) in [("--protocol=1", 0), ("--protocol=2", 1)] {
        let project = Project::new();
        project.run(&["run", "--client=reference", protocol, "--traces=.", "busy/same-chunk"], 0);
        let found = faults(&project.path("busy/same-chunk.jsonl"));
        assert_eq!(found.iter().filter(|fault| fault.contains(BUSY_IN_V2)).count(), expected, "{found:?}");
    }
}
