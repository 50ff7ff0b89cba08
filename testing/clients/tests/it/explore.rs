//! `explore` and `minimize` on a client process.

use std::{fs, path::PathBuf};

use acp_conformance::{judge::Status, report::Report};
use acp_fake_agent::scenario::Source;
use assert_cmd::Command;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::trial::{HOST, RUNNER, host};

/// A folder with the client's profile in it.
struct Project(TempDir);

impl Project {
    fn new(profile: Value) -> Self {
        let project = Self(tempfile::Builder::new().prefix("my projé ").tempdir().unwrap());
        fs::write(project.path("client.json"), profile.to_string()).unwrap();
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn report(&self, name: &str) -> Report {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn steps(&self, name: &str) -> usize {
        Source::file(&self.path(name)).unwrap().parse(&[]).unwrap().all_steps().len()
    }

    /// Runs a command line, checks its exit code, and returns what it printed.
    #[track_caller]
    fn run(&self, line: &str, code: i32) -> String {
        let mut command = Command::new(RUNNER);
        let output = command.current_dir(&self.0).env_remove("GITHUB_ACTIONS").args(line.split(' ')).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}\n{printed}");
        printed
    }
}

fn declared(flaw: &[&str]) -> Value {
    host(
        &[&["--timeout=1s"], flaw].concat(),
        json!({"retry": {"times": 1, "timeout": "1s"}, "waits_for_quiescence": true}),
    )
}

#[test]
fn a_failure_becomes_a_short_commented_file_that_run_fails_for_the_same_reason() {
    let project = Project::new(declared(&["--flaw=budget-never-renewed"]));
    fs::create_dir(project.path("found")).unwrap();
    fs::write(project.path("found/busy-policy-retries.yaml"), "mine").unwrap();
    let printed = project.run("explore busy --client client.json --cases 12 --out found --time-scale 0.3", 1);
    let file = "found/busy-policy-retries-2.yaml";
    assert!(printed.contains(&format!("reproduce acp-conformance run {file}")), "{printed}");
    assert_eq!(project.read("found/busy-policy-retries.yaml"), "mine");

    let text = project.read(file);
    assert!(
        text.contains("in 5 of 5 reruns.\n# The client breaks policy/retries") && text.contains("busy # found here")
    );
    assert!(project.steps(file) <= 8, "{text}");
    assert!(project.run(&format!("run {file} --client client.json"), 1).contains("policy/retries"));
    project.run(&format!("run {file} --client reference"), 0);
}

#[test]
fn a_pass_says_what_it_covered() {
    let project = Project::new(declared(&[]));
    for (family, covered) in [("wake", "kept wake/fetches-work"), ("quiescence", "kept quiescence/waits")] {
        let printed = project.run(&format!("explore {family} --client client.json --cases 8"), 0);
        assert!(printed.contains("8 of 8 cases were judged") && printed.contains(covered), "{printed}");
    }
    let printed = project.run("explore chunking --client client.json --cases 16", 0);
    // Of the 16 groupings of five frames, 15 join some, and 8 join the last two.
    assert!(printed.contains(" 8 had an update in a result's write"), "{printed}");
    assert!(printed.contains(" 15 had several frames in one write"), "{printed}");
    assert!(!project.path("explored").exists());
}

#[test]
fn a_seed_gives_the_same_cases_at_any_jobs_and_shards_merge() {
    let project = Project::new(declared(&["--flaw=decodes-each-read"]));
    let explore = "explore chunking --client client.json --cases 24 --seed 5 --fail-on should";
    project.run(&format!("{explore} --jobs 1 --json whole.json"), 0);
    project.run(&format!("{explore} --shard 1/2 --json 1.json"), 0);
    project.run(&format!("{explore} --shard 2/2 --json 2.json"), 0);
    project.run("merge 1.json 2.json --json merged.json", 0);
    let found = |name| {
        let results = project.report(name).results.into_iter();
        results.map(|case| (case.scenario, case.findings.len())).collect::<std::collections::BTreeMap<_, _>>()
    };
    assert_eq!((found("whole.json").len(), found("whole.json")), (24, found("merged.json")));
    assert!(found("whole.json").values().any(|&findings| findings > 0));

    assert!(project.run("merge 1.json", 2).contains("2/2"));
    project.run("explore chunking --client client.json --cases 2 --seed 6 --shard 2/2 --json 2.json", 0);
    assert!(project.run("merge 1.json 2.json", 2).contains("not from the same run"));
}

#[test]
fn chunking_finds_a_resend_that_is_lost_when_frames_share_a_write() {
    // It gives up after its timeout, which is legal. Only the run without cuts shows that it would have retried.
    let project = Project::new(host(&["--flaw=waiter-armed-late", "--timeout=1s"], json!({})));
    let scenario = "steps: [expect, reject: busy, idle]";
    fs::write(project.path("race.yaml"), scenario).unwrap();
    project.run("explore chunking race.yaml --client client.json --cases 2 --time-scale 0.3", 1);
    let text = project.read("explored/chunking-scenario-expectation.yaml");
    assert!(text.contains("together") && text.contains("sends:") && text.contains("a write of its own"), "{text}");
}

#[test]
fn a_time_budget_ends_the_run_and_a_client_that_cannot_be_explored_is_not_green() {
    let project = Project::new(declared(&[]));
    project.run("explore chunking --client client.json --time 300ms --jobs 2 --json report.json", 0);
    assert!(project.report("report.json").results.iter().all(|case| case.status == Status::Pass));

    fs::write(
        project.path("other.json"),
        json!({"command": [HOST, "{agent}"], "wake": {"client_key": "x"}, "actions": {"prompt": "driver"}}).to_string(),
    )
    .unwrap();
    assert!(project.run("explore wake --client other.json", 3).contains("does not opt in to wakes"));
    assert!(project.run("explore busy -- false {agent}", 3).contains("NOTHING WAS JUDGED"));
    assert!(project.run("explore busy race.yaml --client reference", 2).contains("only chunking takes scenarios"));
    assert!(project.run("explore busy --client reference --out client.json", 2).contains("not a folder"));
}

#[test]
fn minimize_keeps_the_finding_and_leaves_a_passing_scenario_alone() {
    let project = Project::new(declared(&["--flaw=decodes-each-read"]));
    let scenario = "steps:
  - expect: session/prompt
  - repeat: {times: 20, steps: [say: 'word ${i} ']}
  - wait: 300ms
  - split: {at: [3, 40], inside: €, steps: [say: 'The price is 5 €, and this sentence goes on.', say: more]}
  - end_turn
then: [shows: ['word 1', 'The price is 5 €, and this sentence goes on.']]";
    fs::write(project.path("long.yaml"), scenario).unwrap();
    project.run("minimize long.yaml --out short.yaml --client client.json --time-scale 0.3", 0);
    let expected = "steps: [expect: session/prompt, split: {inside: €, steps: [say: The price is 5 €]}, end_turn]
then: [shows: The price is 5 €]";
    let short = Source::file(&project.path("short.yaml")).unwrap().parse(&[]).unwrap();
    assert_eq!(short, Source::new("expected", expected).parse(&[]).unwrap(), "{}", project.read("short.yaml"));

    assert!(project.run("minimize long.yaml --out no.yaml --client reference", 1).contains("nothing was written"));
    let other = project.run("minimize long.yaml --out no.yaml --client client.json --rule turn/ends", 1);
    assert!(other.contains("It breaks: turn/shows-text"), "{other}");
    assert!(project.run("minimize busy --out no.yaml --client reference", 2).contains("minimize takes one"));
    assert!(!project.path("no.yaml").exists());
}

#[test]
fn a_failure_that_comes_only_sometimes_gets_its_rate() {
    // Every other launch has the flaw. The control turn's has none.
    let script = r#"n=0; while ! mkdir launch-$n 2>/dev/null; do n=$((n + 1)); done
[ $((n % 2)) = 0 ] || set -- "$@" --flaw=decodes-each-read; exec "$@""#;
    let project =
        Project::new(json!({"command": ["sh", "-c", script, "sh", HOST, "{agent}"], "actions": {"prompt": "driver"}}));
    project.run("minimize framing/split-in-character --out short.yaml --client client.json --time-scale 0.3", 0);
    let text = project.read("short.yaml");
    assert!(text.contains("It fails only sometimes: in 10 of 20 reruns"), "{text}");
}
