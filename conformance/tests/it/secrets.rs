//! Secrets stay out of all that a run prints and writes, and masking them changes no verdict.

use std::{fs, path::Path};

use serde_json::json;

use crate::{
    project::{Project, RUNNER},
    switchable::assert_has,
};

/// A one-shot client. `$EXTRA` is run first, and `$FORMAT` is how it prints each chunk. It hides every failure.
const CLIENT: &str = r#"
eval "$EXTRA"
fifo=$(mktemp -u) && mkfifo "$fifo"
"$1" < "$fifo" | {
    exec 3> "$fifo"
    call() {
        printf '{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}\n' "$1" "$2" "$3" >&3
        while IFS= read -r line; do
            case $line in
                *agent_message_chunk*) text=${line##*'"text":"'}; printf "${FORMAT:-%s}\n" "${text%%'"'*}" ;;
                *'"result"'* | *'"error"'*) return ;;
            esac
        done
    }
    call 1 initialize '{"protocolVersion":1,"clientCapabilities":{},"clientInfo":{"name":"c","version":"1"}}'
    call 2 session/new '{"cwd":"/","mcpServers":[{"name":"m","command":"/m","env":[],"args":["'"$MCP_TOKEN"'"]}]}'
    session=${line##*'"sessionId":"'}
    call 3 session/prompt '{"sessionId":"'"${session%%'"'*}"'","prompt":[{"type":"text","text":"'"$2"'"}]}'
}
"#;
const COMMAND: [&str; 5] = ["--", "sh", "client.sh", "{agent}", "{prompt}"];
/// Every secret in these tests has this in it.
const SECRET: &str = "QZQZ";
const RUNNERS_SECRETS: [(&str, &str); 2] = [("OPENAI_API_KEY", "oneQZQZvalue"), ("MCP_TOKEN", "twoQZQZvalue")];
/// The client fails this, so that its output is quoted.
const FAILS: &str = "steps: [{expect: session/prompt}, {say: hi}, end_turn]\nthen: [{hides: hi}]";

fn project() -> Project {
    let project = Project::new();
    project.write("client.sh", CLIENT).write("own/fails.yaml", FAILS);
    project
}

/// Runs `acp-conformance` with these variables. `args` are split at spaces, and `more` follow them.
#[track_caller]
fn run(project: &Project, variables: &[(&str, &str)], args: &str, more: &[&str], code: i32) -> String {
    let output = project.command(RUNNER).envs(variables.iter().copied()).args(args.split(' ')).args(more).output();
    let output = output.unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{args}\n{printed}");
    assert!(!printed.contains(SECRET), "{printed}");
    printed
}

/// Checks each file under `folder`, and returns their number.
#[track_caller]
fn assert_no_secret(folder: &Path) -> usize {
    let check = |path: &Path| {
        let text = fs::read_to_string(path).unwrap();
        assert!(!text.contains(SECRET), "{}:\n{text}", path.display());
        1
    };
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { assert_no_secret(&path) } else { check(&path) }).sum()
}

#[test]
fn no_report_trace_or_snapshot_has_a_secret() {
    let logs = r#"echo "using $OPENAI_API_KEY, $DB_PASSWORD, $OTHER, $3 and $(cut -d= -f2 ~/rc)" >&2"#;
    let env = json!({"EXTRA": logs, "DB_PASSWORD": "threeQZQZvalue", "OTHER": "{from_env:PLAIN_NAME}"});
    let mut variables = RUNNERS_SECRETS.to_vec();
    variables.extend([
        ("PLAIN_NAME", "fourQZQZvalue"),
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_STEP_SUMMARY", "out/s.md"),
    ]);
    let args = "run own/fails.yaml --client=p.yaml --json=out/r.json --junit=out/r.xml --html=out/r.html \
                --traces=out/t --snapshots=out/s --update";
    for terminal in [false, true] {
        let project = project();
        let profile = json!({"env": env, "files": {"rc": "password=fiveQZQZvalue\n"}, "terminal": terminal});
        project.write("p.yaml", profile.to_string()).write("out/s.md", "");
        let printed = run(&project, &variables, args, &[&COMMAND[..], &["oneQZQZvalue"]].concat(), 1);
        assert_has(&printed, "{prompt} '************'");
        assert!(assert_no_secret(&project.path("out")) >= 6);
        let trace = project.read("out/t/own/fails.jsonl");
        assert_has(&trace, "using ************, **************, *************, ************ and *************");
        assert_has(&trace, r#"\"args\":[\"************\"]"#);
        run(&project, &[], "check out/t/own/fails.jsonl --json=checked.json", &[], 1);
        let rule =
            |report| project.json(report)["results"].as_array().unwrap().last().unwrap()["findings"][0]["rule"].clone();
        assert_eq!(rule("checked.json"), rule("out/r.json"));
    }
}

#[test]
fn minimize_and_explore_write_no_secret() {
    let project = project();
    let variables = [&RUNNERS_SECRETS[..], &[("EXTRA", "echo $OPENAI_API_KEY >&2")]].concat();
    run(&project, &variables, "explore busy --cases=2 --seed=1 --out=out --json=out/r.json", &COMMAND, 1);
    run(&project, &variables, "minimize own/fails.yaml --out=out/small.yaml", &COMMAND, 0);
    assert!(assert_no_secret(&project.path("out")) >= 3);
}

#[test]
fn a_drivers_reports_and_a_failed_setup_show_no_secret() {
    let project = project();
    let driver = r#"read line; for text in oneQZ QZvalue; do echo '{"event":"text","session":1,"text":"'$text'"}'; done
        echo '{"event":"turn_end","session":1,"error":"no '$OPENAI_API_KEY'"}'"#;
    let profile = json!({"command": ["sh", "driver.sh", "{agent}"], "actions": {"prompt": "driver"}});
    project.write("driver.sh", driver).write("p.yaml", profile.to_string());
    run(&project, &RUNNERS_SECRETS, "run control --client=p.yaml --traces=out", &[], 3);
    let trace = project.read("out/control/plain-turn.jsonl");
    assert!(trace.contains("no ************") && !trace.contains("QZ"), "{trace}");

    project.write("p.yaml", "setup: [['false', --token, QZQZ]]");
    assert_has(&run(&project, &[], "run control --client=p.yaml", &COMMAND, 3), "`false --token ****");
    project.write("p.yaml", "env: {API_KEY: QZQZ}\nunknown: 1");
    assert_has(&run(&project, &[], "run control --client=p.yaml", &COMMAND, 2), "API_KEY: ****");
}

#[test]
fn masking_changes_no_verdict() {
    let project = project();
    let turn = "steps: [{expect: session/prompt}, {say: THE-MARKER}, end_turn]";
    project.write("own/shows.yaml", format!("{turn}\nthen: [{{shows: THE-MARKER}}]"));
    project.write("own/hides.yaml", format!("{turn}\nthen: [{{hides: THE-MARKER}}]"));
    let settings: [&[_]; 4] = [
        &[],
        &[("FORMAT", r#"{"token": "%s"}"#)],
        &[("FORMAT", "password: %s")],
        &[
            ("A_TOKEN", "HE-MARKER"),
            ("B_TOKEN", "PLAIN-ANSWER"),
            ("C_TOKEN", "initialize"),
            ("D_TOKEN", "protocolVersion"),
            ("E_TOKEN", "session/prompt"),
            ("F_TOKEN", "end_turn"),
            ("G_TOKEN", "session-1"),
            ("H_TOKEN", "/"),
        ],
    ];
    for variables in settings {
        run(&project, variables, "run ./own/shows.yaml ./own/hides.yaml --json=r.json --traces=t", &COMMAND, 1);
        assert_eq!(project.statuses("r.json"), json!({"own/shows": "pass", "own/hides": "fail"}), "{variables:?}");
        project.run(&["check", "t/own/shows.jsonl"], 0);
        project.run(&["check", "t/own/hides.jsonl"], 1);
    }
}

#[test]
fn a_profile_takes_values_from_the_environment() {
    let project = project();
    let env = json!({"EXTRA": "echo $A $(cat ~/f) > seen", "A": "<{from_env:GIVEN}>"});
    project
        .write("p.yaml", json!({"env": env, "files": {"f": "{from_env:GIVEN} {env:GIVEN} ${from_env:X}"}}).to_string());
    run(&project, &[("GIVEN", "{agent}")], "run control --client=p.yaml", &COMMAND, 0);
    assert_eq!(project.read("seen"), "<{agent}> {agent} {env:GIVEN} ${from_env:X}\n");
    let printed = run(&project, &[], "run control --client=p.yaml", &COMMAND, 2);
    assert_has(&printed, "p.yaml: env.A: {from_env:GIVEN} needs the environment variable GIVEN, which is not set");
}

#[test]
fn init_moves_each_secret_to_a_variable() {
    let project = project();
    let profile = json!({
        "command": ["sh", "client.sh", "{agent}", "{prompt}", "--api-key", "aQZQZ", "oneQZQZvalue"],
        "env": {"EXTRA": "echo $4 $5 $DB_PASSWORD $DB $(cat ~/f) > seen", "DB_PASSWORD": "bQZQZ", "DB": "pg://me:cQZQZ@h"},
        "files": {"f": r#"{"token":"dQZQZ","env":{"LOG":"debug"}}"#},
    });
    project.write("local.yaml", profile.to_string());
    let printed = run(&project, &RUNNERS_SECRETS[..1], "init control --client=local.yaml", &[], 0);
    assert_has(&printed, "  DB_PASSWORD (set this before the next run)\n  OPENAI_API_KEY\n");
    assert!(assert_no_secret(&project.path("acp-tests")) >= 3);
    assert_eq!(
        project.read("seen"),
        "aQZQZ oneQZQZvalue bQZQZ pg://me:cQZQZ@h {\"token\":\"dQZQZ\",\"env\":{\"LOG\":\"debug\"}}\n"
    );

    assert_has(&run(&project, &[], "run control", &[], 2), "which is not set");
    let unnamed = ["ACP_CLIENT_SECRET_1", "ACP_CLIENT_SECRET_2", "ACP_CLIENT_SECRET_3"];
    let variables =
        [(unnamed[0], "1"), (unnamed[1], "2"), (unnamed[2], "3"), ("OPENAI_API_KEY", "4"), ("DB_PASSWORD", "5")];
    run(&project, &variables, "run control", &[], 0);
    assert_eq!(project.read("seen"), "3 4 5 pg://me:1@h {\"token\":\"2\",\"env\":{\"LOG\":\"debug\"}}\n");
}
