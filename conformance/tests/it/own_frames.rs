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

/// What is wrong with a frame of the agent's, if anything is.
fn fault(conversation: &Conversation, frame: &Frame) -> Option<String> {
    let version = Version::of(conversation, frame)?;
    if frame.kind == Kind::Invalid || frame.json["jsonrpc"] != "2.0" || !frame.terminated {
        return Some("it is no JSON-RPC message on a line of its own".into());
    }
    if frame.kind == Kind::Response && frame.peer.is_none() {
        return Some("it answers no open request".into());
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
        if let (Some(trace), None) = (&outcome.trace, scenario.illegal) {
            let faults = faults(&project.path(trace.to_str().unwrap()));
            unannounced.extend(faults.first().map(|fault| format!("{}, {fault}", outcome.scenario)));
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
