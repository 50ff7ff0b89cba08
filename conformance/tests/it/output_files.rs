//! An output option replaces only its own kind of file, and refuses any other before the client is launched.

use std::fs;

use crate::project::{Project, RUNNER};

/// One file of each kind, by the name that it has in [`samples`].
const SAMPLES: [&str; 12] = [
    "report.json",
    "junit.xml",
    "report.html",
    "traces/control/plain-turn.jsonl",
    "snapshots/reference/control/plain-turn.snap",
    "baseline.yaml",
    "scenario.yaml",
    "recording.jsonl",
    "prompts.jsonl",
    "state.jsonl",
    "profile.yaml",
    "notes",
];

fn samples() -> Project {
    let project = Project::new();
    let run = "run control --client=reference --json=report.json --junit=junit.xml --html=report.html --traces=traces \
               --snapshots=snapshots --baseline=baseline.yaml --update";
    project.run(&run.split_whitespace().collect::<Vec<_>>(), 0);
    let session = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":1}}
        {"jsonrpc":"2.0","id":1,"method":"session/new","params":{"cwd":"/","mcpServers":[]}}
        "#;
    let agent = ["agent", "--trace=recording.jsonl", "--state=state.jsonl"];
    project.command(RUNNER).args(agent).write_stdin(session).assert().success();
    project.write("scenario.yaml", "steps: [expect, end_turn]\n").write("prompts.jsonl", "\"hello\"\n");
    project
        .write("profile.yaml", "format: 1\ncommand: [app, '{agent}']\n")
        .write("notes", "{\n  \"to\": \"keep\"\n}\n");
    project
}

#[test]
fn each_option_takes_its_own_kind_of_file_and_leaves_every_other_alone() {
    let project = samples();
    let trace = SAMPLES[3];
    let client = "-- touch launched {agent}";
    // The command, the file that it writes, and the sample that it may write over.
    let cases = [
        (format!("run control --json=out {client}"), "out", "report.json"),
        (format!("run control --junit=out {client}"), "out", "junit.xml"),
        (format!("explore busy --html=out {client}"), "out", "report.html"),
        (format!("run busy/twice --traces=t {client}"), "t/control/plain-turn.jsonl", trace),
        (format!("run control --snapshots=s --update {client}"), "s/touch/control/plain-turn.snap", SAMPLES[4]),
        (format!("run control --snapshots=n {client}"), "n/touch/control/plain-turn.snap.new", SAMPLES[4]),
        (format!("run control --baseline=out --update {client}"), "out", "baseline.yaml"),
        (format!("minimize busy/twice --out=out --force {client}"), "out", "scenario.yaml"),
        (format!("import {trace} --out=out --force"), "out", "scenario.yaml"),
        (format!("check {trace} --json=out"), "out", "report.json"),
        ("merge report.json --junit=out".into(), "out", "junit.xml"),
        ("record --out=out -- touch launched".into(), "out", "recording.jsonl"),
        ("agent --trace=out".into(), "out", "recording.jsonl"),
        ("agent --prompt-log=out".into(), "out", "prompts.jsonl"),
        ("agent --state=out".into(), "out", "state.jsonl"),
    ];
    for (command, file, own) in cases {
        let words: Vec<_> = command.split(' ').collect();
        for other in SAMPLES.into_iter().filter(|sample| *sample != own) {
            let text = project.read(other);
            let printed = project.write(file, &text).run(&words, 2);
            assert!(printed.starts_with("error: ") && printed.contains(file), "{command} on {other}: {printed}");
            assert!(project.read(file) == text && !project.path("launched").exists(), "{command} on {other}");
        }
        for text in [project.read(own), String::new()] {
            let output = project.write(file, text).command(RUNNER).args(&words).output().unwrap();
            assert_ne!(output.status.code(), Some(2), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        }
        let _ = fs::remove_file(project.path("launched"));
    }
}

#[test]
fn a_scenario_is_replaced_only_with_force() {
    let project = samples();
    let import = ["import", SAMPLES[3], "--out=scenario.yaml"];
    for command in [&import[..], &["minimize", "busy/twice", "--client=reference", "--out=scenario.yaml"]] {
        assert!(project.run(command, 2).contains("add --force to replace it"));
        assert_eq!(project.read("scenario.yaml"), "steps: [expect, end_turn]\n");
    }
    project.run(&[&import[..], &["--force"]].concat(), 0);
    assert!(project.read("scenario.yaml").contains("a recorded conversation"));
}

#[test]
fn two_options_cannot_name_one_new_file() {
    let project = Project::new();
    std::os::unix::fs::symlink(".", project.path("here")).unwrap();
    for command in ["run control --client=reference --json=a --html=here/a", "agent --trace=a --prompt-log=./a"] {
        assert!(project.run(&command.split(' ').collect::<Vec<_>>(), 2).contains("both name"), "{command}");
        assert!(!project.path("a").exists());
    }
}

#[test]
fn a_redirected_stream_is_appended_to() {
    let project = Project::new();
    let script = r#""$0" run control --client=reference --json=/dev/stderr --junit=/dev/null --html=/dev/null 2>>log"#;
    project.write("log", "earlier\n").command("sh").args(["-c", script, RUNNER]).assert().success();
    assert!(project.read("log").starts_with("earlier\n{\n  \"format\": 1,"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_under_dev_shm_is_no_device() {
    let (project, folder) = (Project::new(), tempfile::tempdir_in("/dev/shm").unwrap());
    let report = folder.path().join("report.json").display().to_string();
    for _ in 0..2 {
        project.run(&["run", "control", "--client=reference", "--json", &report], 0);
        project.run(&["merge", &report], 0);
    }
}

/// The runner is killed as soon as its scratch folder is seen, which is most often before the client has a supervisor.
#[test]
fn a_sigkill_to_the_runners_group_leaves_no_scratch_folder() {
    use std::{io::Read, os::unix::process::CommandExt, process};

    use rustix::process::{Pid, Signal, kill_process_group};

    for _ in 0..5 {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let count = || fs::read_dir(&folder).unwrap().count();
        // Each process of the run inherits descriptor 9, so the end of that pipe shows that the last has gone.
        let mut command = process::Command::new("sh");
        command.args(["-c", r#"exec "$0" run control -- sh -c 'sleep 600' {agent} 9>&1 >/dev/null"#, RUNNER]);
        let mut runner =
            command.env("TMPDIR", folder.path()).stdout(process::Stdio::piped()).process_group(0).spawn().unwrap();
        while count() == 0 {
            assert_eq!(runner.try_wait().unwrap(), None);
            std::thread::yield_now();
        }
        kill_process_group(Pid::from_child(&runner), Signal::KILL).unwrap();
        runner.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
        runner.wait().unwrap();
        assert_eq!(count(), 0);
    }
}
