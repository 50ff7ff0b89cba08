//! A write that fails or is interrupted halfway leaves each file as it was.

use std::fs;

use crate::project::{Project, RUNNER};

/// The client lifts the limit, so that only the runner's own files are held to it.
const CLIENT: &str = r#"
command: [sh, -c, 'ulimit -S -f unlimited; exec "$0" reference "$1"', '{runner}', '{agent}']
actions: {prompt: driver}
"#;

/// No file can grow past a kilobyte or two. The write that would fails, or else kills the runner.
fn run_limited(project: &Project, args: &str, kills: bool) -> std::process::Output {
    let script =
        format!(r#"{} ulimit -c 0; ulimit -S -f 2; exec "$0" {args}"#, if kills { "" } else { "trap '' XFSZ;" });
    project.command("sh").args(["-c", &script, RUNNER]).output().unwrap()
}

#[test]
fn each_file_that_a_run_replaces_stays_whole() {
    let cases = [
        (
            "--snapshots=snapshots --update",
            "snapshots/client/own/turn.snap",
            "expression: ACP wire trace\n".repeat(100),
        ),
        ("--baseline=baseline.yaml --update", "baseline.yaml", "# My notes.\n".repeat(300) + "format: 1\n"),
        ("--json=report.json", "report.json", r#"{"format": 1, "client": "old"}"#.into()),
        ("--html=report.html", "report.html", r#"<meta name="generator" content="acp-conformance">"#.into()),
        ("--junit=report.xml", "report.xml", r#"<testsuites name="acp-conformance"/>"#.into()),
        ("--traces=traces", "traces/own/turn.jsonl", r#"{"t":1,"pid":0,"event":{"run":"#.into()),
    ];
    for (args, file, old) in cases {
        let project = Project::new();
        project.write("client.yaml", CLIENT).write(file, &old);
        project.write(
            "own/turn.yaml",
            "steps: [expect, repeat: {times: 8, steps: [say: '${pad.199}']}, end_turn]\nthen: [hides: x]",
        );
        for kills in [false, true] {
            let output = run_limited(&project, &format!("run ./own --client=client.yaml {args}"), kills);
            let error = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), (!kills).then_some(2), "{args}: {error}");
            assert!(kills || (error.contains(file) && error.contains("File too large")), "{args}: {error}");
            assert_eq!(project.read(file), old, "{args}");
            let neighbours = fs::read_dir(project.path(file).parent().unwrap()).unwrap();
            assert!(
                kills || neighbours.flatten().all(|entry| !entry.file_name().to_string_lossy().starts_with(".tmp"))
            );
        }
    }
}
