//! The files that a release wrote still open, with nothing lost.
//!
//! `tests/released/0.1.0` has one of each kind, made by that release's commands for `client.sh` and `project/own.yaml`.
//! Only the scratch folder's name in `run.jsonl` was changed. Never write these files anew.

use std::path::Path;

use acp_conformance::recording::Source;
use serde_json::{Value, json};

use crate::project::{Project, RUNNER};

const RULE: &str = "rpc/version-field";

fn released() -> Project {
    let (project, files) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/0.1.0/."));
    project.command("cp").arg("-R").arg(files).arg(".").assert().success();
    project
}

/// Later releases may add keys, but each old one keeps its value.
#[track_caller]
fn assert_keeps(new: &Value, old: &Value, path: &str) {
    match (new, old) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(key, field)| assert_keeps(&new[key], field, &format!("{path}/{key}")));
        }
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            new.iter().zip(old).for_each(|(new, old)| assert_keeps(new, old, path));
        }
        _ => assert_eq!(new, old, "{path}"),
    }
}

#[test]
fn the_profile_the_baseline_and_the_snapshot_still_gate_a_run() {
    let project = released();
    project.run(&["run", "control", "project/own.yaml", "--json=new.json"], 0);
    let report = project.json("new.json");
    let known = &report["results"][0]["findings"][0];
    assert_eq!((&report["client"], &known["rule"]), (&json!("editor"), &json!(RULE)));
    assert_eq!(known["known"], "TODO: Add the field where messages are serialized, for responses too.");

    // This scenario has the whole handshake in it, so the well-behaved agent's defaults do not show in its snapshot.
    project.run(&["run", "project/imported.yaml", "--snapshots=snapshots", "--json=new.json"], 0);
    assert_eq!(project.json("new.json")["results"][1]["snapshot"]["state"], "matched");
}

#[test]
fn the_imported_scenario_sends_what_was_recorded() {
    let project = released();
    project.run(&["run", "project/imported.yaml", "--client=reference", "--traces=."], 0);
    let agent_side = |trace: &str| {
        let shown = project.run(&["show", trace, "--from=agent", "--full", "--method=initialize,session/*"], 0);
        shown.lines().map(|row| row.split_once("<--").unwrap().1.to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(agent_side("project/imported.jsonl"), agent_side("recording.jsonl"));
}

#[test]
fn each_record_of_both_traces_is_read_and_the_verdict_is_the_same() {
    let project = released();
    for file in ["run.jsonl", "recording.jsonl"] {
        let read: Vec<_> = Source::open(&project.path(file)).unwrap().map(|record| json!(record.unwrap())).collect();
        let written: Vec<Value> = project.read(file).lines().map(|line| line.parse().unwrap()).collect();
        assert_keeps(&json!(read), &json!(written), file);

        project.run(&["check", file, "--json=new.json"], 1);
        let findings = project.json("new.json")["results"][0]["findings"].take();
        assert_keeps(&findings, &json!([{"rule": RULE, "level": "must", "got": "\"1.0\""}]), file);
    }
}

#[test]
fn the_report_is_read_whole_and_the_shards_merge() {
    let project = released();
    project.run(&["merge", "report.json", "--json=new.json", "--html=new.html", "--junit=new.xml"], 0);
    assert_keeps(&project.json("new.json")["results"], &project.json("report.json")["results"], "results");
    // The rules are counted again, at the levels that they have today.
    let mut summary = project.json("report.json")["summary"].take();
    summary.as_object_mut().unwrap().retain(|_, count| count.is_number());
    assert_keeps(&project.json("new.json")["summary"], &summary, "summary");
    assert_eq!(project.json("new.json")["summary"]["must"]["broken"], 1);

    project.run(&["merge", "shard-1.json", "shard-2.json", "--json=new.json"], 1);
    let expected = json!([
        {"scenario": "control/plain-turn", "status": "fail", "findings": [{"rule": RULE}]},
        {"scenario": "project/own", "status": "pass"},
    ]);
    assert_keeps(&project.json("new.json")["results"], &expected, "shards");
}

#[test]
fn each_output_option_knows_the_old_file_as_its_own() {
    let project = released();
    project.run(&["import", "recording.jsonl", "--out=project/imported.yaml", "--force"], 0);
    project.command(RUNNER).args(["record", "--out=recording.jsonl", "--", "true"]).assert().success();
    project.write("traces/project/own.jsonl", project.read("run.jsonl"));
    project.run(
        &["run", "project/own.yaml", "--json=report.json", "--traces=traces", "--snapshots=snapshots", "--update"],
        0,
    );
}
