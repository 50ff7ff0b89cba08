//! The runner's cost, and whether it gives the same answer on a loaded machine. It needs Linux and Node.
//!
//! acpx is measured too if it is on PATH. `-- steady=N` makes N loaded runs instead, and a tenth as many on acpx.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Instant,
};

use acp_conformance::{
    judge::Status,
    report::{Outcome, Report},
};
use tempfile::TempDir;

struct Run {
    report: Report,
    wall: f64,
    /// Of the runner and all that it started.
    cpu: f64,
}

fn cpu_of_children() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let ticks = stat.rsplit(')').next().unwrap().split_whitespace().skip(13).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / 100.0
}

fn run(folder: &Path, args: &[&str]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_acp-conformance"));
    command.current_dir(folder).env_remove("LD_LIBRARY_PATH").stdout(Stdio::null());
    let (start, cpu_before) = (Instant::now(), cpu_of_children());
    command.args(["run", "--json=report.json"]).args(args).status().unwrap();
    let (wall, cpu) = (start.elapsed().as_secs_f64(), cpu_of_children() - cpu_before);
    Run { report: serde_json::from_slice(&fs::read(folder.join("report.json")).unwrap()).unwrap(), wall, cpu }
}

fn suite(folder: &Path, client: &str, cores: usize) {
    let Run { report, wall, cpu } = run(folder, &["--client", client]);
    let judged = report.summary.pass + report.summary.fail;
    let ratio = wall / (cpu / cores as f64);
    println!("suite on {client}: {judged} judged in {wall:.2} s, {cpu:.2} s of CPU, {ratio:.2} times CPU / cores");
}

/// The reference client's own time is in this figure.
fn cost_of_a_scenario(folder: &Path, count: usize) {
    let area = format!("plain-{count}");
    fs::create_dir(folder.join(&area)).unwrap();
    for number in 0..count {
        fs::write(folder.join(format!("{area}/{number}.yaml")), format!("steps: [expect, say: n{number}, end_turn]"))
            .unwrap();
    }
    let outputs = ["--snapshots=snapshots", "--update", "--junit=report.xml", "--html=report.html"];
    for (name, more) in [("JSON only", &[][..]), ("snapshots and all reports", &outputs)] {
        let Run { report, wall, .. } = run(folder, &[&[&area, "--client=reference", "--jobs=1"], more].concat());
        assert_eq!(report.summary.pass, count);
        println!("{count} plain turns one after another, {name}: {:.1} ms each", wall * 1000.0 / count as f64);
    }
}

/// The reference client's plain turn with no runner and no scenario, so all but its own time is the agent's start.
fn cost_without_the_runner(folder: &Path, count: usize) {
    let (runner, agent) = (env!("CARGO_BIN_EXE_acp-conformance"), folder.join("agent"));
    fs::write(&agent, format!("#!/bin/sh\nexec '{runner}' agent\n")).unwrap();
    fs::set_permissions(&agent, fs::Permissions::from_mode(0o700)).unwrap();
    let start = Instant::now();
    for _ in 0..count {
        let mut command = Command::new(runner);
        command.arg("reference").arg(&agent).env_remove("LD_LIBRARY_PATH");
        let mut client = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        writeln!(client.stdin.as_ref().unwrap(), r#"{{"do":"prompt","session":1,"text":"hi"}}"#).unwrap();
        assert!(BufReader::new(client.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap().contains("end_turn")));
        client.wait().unwrap();
    }
    println!(
        "{count} plain turns with no runner: {:.1} ms each",
        start.elapsed().as_secs_f64() * 1000.0 / count as f64
    );
}

/// The time to the verdict on a Node client that does not notice its agent's death, on each clock.
fn time_to_a_hang(folder: &Path) {
    let client = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clock/client.mjs");
    for (name, spinner) in [("asleep", "SPINNER="), ("with a spinner", "SPINNER=1")] {
        let command = ["--", "env", "STAY=1", spinner, "node", client.to_str().unwrap(), "{agent}", "{prompt}"];
        let [real, auto] = ["--clock=real", "--clock=auto"].map(|clock| {
            let Run { report, wall, .. } = run(folder, &[&["crash/exit-1", clock], &command[..]].concat());
            assert_eq!(report.results[0].findings[0].finding.rule, "turn/ends");
            wall
        });
        println!("a hang, {name}: {auto:.2} s, against {real:.2} s in real time, {:.1} times sooner", real / auto);
    }
}

/// Each scenario's status and broken rules, and whether its snapshot differs.
type Verdicts = Vec<(String, Status, Vec<String>, bool)>;

fn verdicts(folder: &Path, client: &str, options: &[&str]) -> Verdicts {
    let verdict = |outcome: &Outcome| {
        let rules = outcome.findings.iter().map(|reported| reported.finding.rule.clone()).collect();
        (outcome.scenario.clone(), outcome.status, rules, outcome.has_drift())
    };
    run(folder, &[&["--client", client, "--snapshots=steady"], options].concat())
        .report
        .results
        .iter()
        .map(verdict)
        .collect()
}

/// Counts the runs that differ from one on the idle machine. The clients run side by side, which adds to the load.
fn steadiness(clients: &[(&str, usize)], cores: usize) {
    let idle = |&(client, runs)| {
        let folder = tempfile::tempdir().unwrap();
        (client, runs, verdicts(folder.path(), client, &["--update"]), folder)
    };
    let count = |(client, runs, expected, folder): (&str, usize, Verdicts, TempDir)| {
        let mut odd_runs = 0;
        for (number, jobs) in (1..=runs).zip([&[][..], &["--jobs=16"], &["--jobs=64"]].into_iter().cycle()) {
            let got = verdicts(folder.path(), client, jobs);
            got.iter()
                .filter(|verdict| !expected.contains(verdict))
                .for_each(|verdict| println!("  {jobs:?}: {verdict:?}"));
            odd_runs += usize::from(got != expected);
            println!("{client} beside {} busy loops: {odd_runs} of {number} runs differ", 3 * cores);
        }
    };
    let (idle, done): (Vec<_>, _) = (clients.iter().map(idle).collect(), AtomicBool::new(false));
    thread::scope(|scope| {
        for _ in 0..3 * cores {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let counting: Vec<_> = idle.into_iter().map(|client| scope.spawn(|| count(client))).collect();
        let outcomes: Vec<_> = counting.into_iter().map(|thread| thread.join()).collect();
        done.store(true, Ordering::Relaxed);
        outcomes.into_iter().for_each(|outcome| outcome.unwrap());
    });
}

fn main() {
    let (folder, cores) = (tempfile::tempdir().unwrap(), thread::available_parallelism().unwrap().get());
    let has_acpx = Command::new("acpx").arg("--version").output().is_ok();
    if let Some(runs) = env::args().find_map(|arg| arg.strip_prefix("steady=")?.parse().ok()) {
        return steadiness(&[("reference", runs), ("acpx", runs / 10)][..1 + usize::from(has_acpx)], cores);
    }
    suite(folder.path(), "reference", cores);
    for count in [100, 1000] {
        cost_of_a_scenario(folder.path(), count);
    }
    cost_without_the_runner(folder.path(), 1000);
    time_to_a_hang(folder.path());
    if has_acpx {
        suite(folder.path(), "acpx", cores);
    }
}
