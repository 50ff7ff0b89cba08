//! The runner's cost, and whether it gives the same answer on a loaded machine. It needs Linux.
//!
//! `STEADY_RUNS=N` sets the number of loaded runs. acpx is measured too if it is on PATH.

use std::{
    env, fs,
    path::Path,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Instant,
};

use acp_conformance::report::Report;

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

/// The reference client's own time is in this figure, so it is an upper bound on the kit's.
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

/// Counts the runs whose verdicts or snapshots differ from those of a run on the idle machine.
fn steadiness(folder: &Path, client: &str, runs: usize, cores: usize) {
    let verdicts = |report: &Report| -> Vec<_> {
        let rules = |outcome: &acp_conformance::report::Outcome| -> Vec<_> {
            outcome.findings.iter().map(|exhibit| exhibit.finding.rule.clone()).collect()
        };
        report
            .results
            .iter()
            .map(|outcome| (outcome.scenario.clone(), outcome.status, outcome.has_drift(), rules(outcome)))
            .collect()
    };
    let expected = verdicts(&run(folder, &["--client", client, "--snapshots=steady", "--update"]).report);
    let (done, mut odd_runs) = (AtomicBool::new(false), 0);
    thread::scope(|scope| {
        for _ in 0..3 * cores {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        for jobs in [&[][..], &["--jobs=16"], &["--jobs=64"]].into_iter().cycle().take(runs) {
            let got = verdicts(&run(folder, &[&["--client", client, "--snapshots=steady"], jobs].concat()).report);
            got.iter()
                .filter(|verdict| !expected.contains(verdict))
                .for_each(|verdict| println!("  differs: {verdict:?}"));
            odd_runs += usize::from(got != expected);
        }
        done.store(true, Ordering::Relaxed);
    });
    println!("{client} beside {} busy loops: {odd_runs} of {runs} runs differ", 3 * cores);
}

fn main() {
    let (folder, cores) = (tempfile::tempdir().unwrap(), thread::available_parallelism().unwrap().get());
    let runs: usize = env::var("STEADY_RUNS").map_or(3, |runs| runs.parse().expect("STEADY_RUNS is a number"));
    suite(folder.path(), "reference", cores);
    for count in [100, 1000] {
        cost_of_a_scenario(folder.path(), count);
    }
    steadiness(folder.path(), "reference", runs, cores);
    if Command::new("acpx").arg("--version").output().is_ok() {
        suite(folder.path(), "acpx", cores);
        steadiness(folder.path(), "acpx", runs / 10, cores);
    }
}
