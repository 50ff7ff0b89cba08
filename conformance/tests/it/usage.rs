//! Selecting scenarios, exit codes, and what a failure looks like.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::project::Project;

/// The reference client, as a profile that declares nothing.
const UNDECLARED: &str = "command: ['{runner}', reference, '{agent}']\nactions: {prompt: driver}\n";

fn names(project: &Project) -> Vec<String> {
    let report = project.json("report.json");
    report["results"].as_array().unwrap().iter().map(|result| result["scenario"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_failure_shows_the_rule_the_line_the_frames_and_a_command_that_reproduces_it() {
    let project = Project::new();
    let scenario = "steps:\n  - expect: session/prompt\n  - together:\n      - reject: busy\n      - idle\n  - silence: {for: 1s, method: session/prompt}\n";
    project.write("my races/no retry.yaml", scenario);
    project.write("client.yaml", "command: [sh, -c, 'echo \"warming up\" >&2; exec \"$0\" reference \"$1\"', '{runner}', '{agent}']\nactions: {prompt: driver}\n");
    let printed = project.run(&["run", "my races", "--client", "client.yaml", "--json", "report.json"], 1);
    let failure = &printed[printed.find("scenario/expectation (").unwrap()..printed.find("\nspec").unwrap()];
    let filters = vec![
        (r" +[0-9.]+ ms", " <t> ms"),
        (r"\d{4}-\d\d-\d\dT[0-9:.]+Z", "<time>"),
        (r#"session/new #2 .*"#, "session/new #2 …"),
    ];
    insta::with_settings!({filters => filters}, { insta::assert_snapshot!(failure) });

    let report = project.json("report.json");
    let result = &report["results"][0];
    assert_eq!(
        (&report["format"], &result["scenario"], &result["status"]),
        (&json!(1), &json!("my races/no retry"), &json!("fail"))
    );
    assert_eq!(
        (&result["findings"][0]["rule"], &result["findings"][0]["level"]),
        (&json!("scenario/expectation"), &json!("resilience"))
    );
    let words = shlex::split(result["reproduce"].as_str().unwrap()).unwrap();
    project.run(&words[1..].iter().map(String::as_str).collect::<Vec<_>>(), 1);
    project.run(&["run", "my races", "--client", "client.yaml", "--fail-on", "must"], 0);
}

#[test]
fn scenarios_are_selected_by_name_area_glob_file_and_folder() {
    let project = Project::new();
    project
        .write("client.yaml", UNDECLARED)
        .write("own/a.yaml", "steps: [expect, end_turn]")
        .write("own/deep/b.json", r#"{"steps": ["expect", "end_turn"]}"#);
    let cases: [(&[&str], &[&str]); 4] = [
        (&["busy/same-chunk", "busy/same-*"], &["busy/same-chunk"]),
        (&["control"], &["control/plain-turn"]),
        (&["own", "./own/a.yaml"], &["own/a", "deep/b"]),
        (&["own/*.yaml"], &["own/a"]),
    ];
    for (patterns, expected) in cases {
        project.run(&[&["run", "--client=client.yaml", "--json=report.json"], patterns].concat(), 0);
        assert_eq!(names(&project), expected);
    }
}

#[test]
fn bad_usage_is_refused_before_anything_is_launched() {
    let project = Project::new();
    project.write("rule.yaml", "steps:\n  - expect: {rule: busy/no-hnag}\n").write("typo.yaml", "polcy: {}\n");
    project.write("bare.yaml", "command: [app, {agent}]\n").write("sound.yaml", "steps: [expect, end_turn]\n");
    let cases: [(&[&str], &str); _] = [
        (&["--client", "bare.yaml"], "put it in quotes"),
        (&["sound.yaml", "--json", "./sound.yaml"], "a scenario and --json both name"),
        (&["busy/same-chunck"], "Did you mean `busy/same-chunk`?"),
        (&["nothing/*"], "The built-in areas are: "),
        (&["rule.yaml"], "rule.yaml:2: `busy/no-hnag` is not a rule. Did you mean `busy/no-hang`?"),
        (&["busy/later-idle", "--set", "dely=1s"], "they have: delay"),
        (&["--client", "typo.yaml"], "unknown field `polcy`, expected one of"),
        (&["--client", "referense"], "The built-in profiles are: reference"),
        (&["--fail-on", "may"], "possible values: must, resilience, should"),
        (&["--snapshots", "rule.yaml/inside"], "--snapshots rule.yaml/inside"),
    ];
    for (args, expected) in cases {
        let printed = project.run(&[&["run"], args, &["--", "touch", "launched", "{agent}"]].concat(), 2);
        assert!(printed.contains(expected), "{args:?}: {printed}");
    }
    assert!(project.run(&["run", "--", "touch", "launched"], 2).contains("Put {agent} in its command"));
    assert!(project.run(&["run", "--", "touch", "launched", "{agnet}"], 2).contains("Did you mean {agent}?"));
    assert!(!project.path("launched").exists());
}

#[test]
fn no_command_writes_over_a_file_that_it_reads() {
    let project = Project::new();
    project.run(&["run", "control", "--client=reference", "--json=report.json", "--traces=."], 0);
    project.write("own.yaml", "steps: [expect, end_turn]\n").write("client.yaml", "command: [app, '{agent}']\n");
    let trace = "control/plain-turn.jsonl";
    for args in [
        &["run", "control", "--client=client.yaml", "--junit=client.yaml"][..],
        &["explore", "chunking", "own.yaml", "--client=reference", "--html=own.yaml"],
        &["minimize", "own.yaml", "--client=reference", "--out=own.yaml"],
        &["merge", "report.json", "--html=report.json"],
        &["check", trace, "--client=client.yaml", "--json=client.yaml"],
        &["import", trace, "--out", trace],
    ] {
        assert!(project.run(args, 2).contains("both name"), "{args:?}");
    }
    assert_eq!(project.path(trace).metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_text_that_is_looked_for_and_never_sent_is_no_pass() {
    let project = Project::new();
    let run = |text, code| {
        let steps = "[expect, say: HEL, say: LO, end_turn, optional: [expect, say: AGAIN]]";
        project.write("own.yaml", format!("steps: {steps}\nthen: [shows: {text}]\n"));
        project.run(&["run", "own.yaml", "--client=reference"], code)
    };
    assert!(run("HELO", 3).contains(r#"line 2 looks for "HELO", which is in no step and was never sent"#));
    run("[HELLO, AGAIN, 'echo:third-prompt']", 0);
}

#[test]
fn a_run_that_judges_nothing_exits_3() {
    let project = Project::new();
    assert!(project.run(&["run", "--", "./missing", "{agent}"], 3).contains("cannot start `./missing`"));
    let printed = project.run(&["run", "--json=report.json", "--", "sh", "-c", "echo no config >&2", "{agent}"], 3);
    assert!(printed.contains("never spoke to the agent") && printed.contains("no config"), "{printed}");
    assert!(
        project.json("report.json")["results"].as_array().unwrap().iter().all(|result| result["status"] == "error")
    );
    project.run(&["run", "wake/not-opted-in", "--client=reference"], 3);
}

#[test]
fn variables_that_are_meant_for_another_fake_change_nothing() {
    let project = Project::new();
    let mut command = project.command(crate::project::RUNNER);
    command.env("FAKE_ACP_SESSION_BUSY_PROMPTS", "not a number").env("FAKE_ACP_PROMPT_LOG", "log");
    command.args(["run", "control", "--client=reference"]).assert().success();
    assert!(!project.path("log").exists());
}

#[test]
fn list_and_explain_cover_scenarios_and_rules() {
    let project = Project::new();
    insta::assert_snapshot!(project.run(&["list", "busy/same-chunk", "wake/late"], 0), @r"
    busy/same-chunk  The busy error and the idle signal arrive in one read. Illegal: Under v2 only, where an agent may not reject a prompt because it is busy.
    wake/late        The wake comes long after the result that announced its jobs.
    ");
    assert!(project.run(&["list", "--rules"], 0).contains("busy/no-hang"));
    assert!(project.run(&["explain", "busy/same-chunk"], 0).contains("  - together:\n"));
    assert!(
        project.run(&["explain", "stdio/utf8"], 0).contains("https://agentclientprotocol.com/protocol/v1/transports")
    );
    assert!(project.run(&["explain", "busy/no-hnag"], 2).contains("Did you mean `busy/no-hang`?"));
}
