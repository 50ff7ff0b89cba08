//! `acp-conformance run`.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    rc::Rc,
};

use acp_fake_agent::{cli::key_value, trace::Record};

use super::{
    Failure,
    client::{self, ClientArgs},
};
use crate::{
    atomic,
    control::SCENARIO as CONTROL,
    judge::{Level, Status},
    report::{Outcome, Report, progress::Progress, terminal},
    snapshot::Store,
    suite::{Entry, Runner, Trial, select},
};

pub(super) const EXAMPLES: &str = "\
Examples:
  acp-conformance run --client reference
  acp-conformance run -- acpx --agent {agent} --approve-all exec {prompt}
  acp-conformance run 'busy/*' ./scenarios --client my-client.yaml --snapshots snapshots

Exit codes: 0 passed, 1 findings or snapshot drift, 2 bad usage or a bad file, 3 could not be judged.";

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Built-in names, areas or globs, and scenario files or folders [default: all built-in scenarios]
    #[arg(value_name = "GLOB|FILE|DIR")]
    scenarios: Vec<String>,
    /// Set a parameter, in each scenario that has it
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value)]
    set: Vec<(String, String)>,
    /// The levels of finding that fail the run
    #[arg(long, value_name = "LEVELS", value_delimiter = ',', default_value = "must,resilience")]
    fail_on: Vec<Level>,
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Compare each wire trace with DIR/<client>/<scenario>.snap
    #[arg(long, value_name = "DIR")]
    snapshots: Option<PathBuf>,
    /// Accept this run's snapshots
    #[arg(long, requires = "snapshots")]
    update: bool,
    /// Keep each trace as DIR/<scenario>.jsonl
    #[arg(long, value_name = "DIR")]
    traces: Option<PathBuf>,
    #[command(flatten)]
    client: ClientArgs,
}

pub(super) async fn run(args: Args) -> Result<u8, Failure> {
    let profile = args.client.profile()?;
    let entries: Vec<_> = select(&args.scenarios, &args.set)?.into_iter().map(Rc::new).collect();
    args.check_outputs()?;

    let progress = Progress::new(entries.len(), CONTROL);
    let (runner, control_entry, control_trial) =
        Runner::start(profile, args.client.jobs.map(Into::into), args.client.time_scale).await;
    let runner = Rc::new(runner);
    let name = client::name(&runner.profile, &runner.control);
    if !runner.is_blocked() {
        progress.print(&terminal::introduction(&name, &runner.control));
    }
    let snapshots =
        args.snapshots.as_ref().filter(|_| !runner.is_blocked()).map(|root| Store::new(root, &name, args.update));

    let is_control = |entry: &Rc<Entry>| entry.name == CONTROL && entry.source.text == control_entry.source.text;
    let (selected_control, rest): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_control);
    let mut left: BTreeSet<_> = rest.iter().map(|entry| entry.name.clone()).collect();
    let (mut results, mut failure) = (Vec::new(), None);
    let mut finish = |index: usize, entry: &Entry, trial: Trial, snapshots: Option<&Store>| {
        let launched = trial.evidence.is_some();
        let outcome = args.conclude(entry, trial, &runner, snapshots, &mut failure);
        if launched || !runner.is_blocked() {
            progress.print(&terminal::line(&outcome));
        }
        left.remove(&entry.name);
        progress.advance(left.iter().take(3).cloned().collect::<Vec<_>>().join(", "));
        results.push((index, outcome));
    };
    // What the control turn finds is not reported again, so it is listed whenever it finds something.
    if !selected_control.is_empty() || runner.is_blocked() || !control_trial.verdict.findings.is_empty() {
        finish(0, &control_entry, control_trial, snapshots.as_ref().filter(|_| !selected_control.is_empty()));
    }
    runner.run_all(&rest, |index, trial| finish(index + 1, &rest[index], trial, snapshots.as_ref())).await;
    drop(progress);

    results.sort_by_key(|(index, _)| *index);
    let report = Report::new(name, runner.control.clone(), results.into_iter().map(|(_, outcome)| outcome).collect());
    terminal::print(&terminal::conclusion(&report));
    if let Some(path) = &args.json {
        atomic::write(path, serde_json::to_string_pretty(&report)? + "\n")
            .map_err(|cause| format!("--json {}: {cause}", path.display()))?;
    }
    failure.map_or(Ok(report.exit_code()), |failure| Err(failure.into()))
}

impl Args {
    /// Finds out now, and not after the run, that its results cannot be kept.
    fn check_outputs(&self) -> Result<(), String> {
        let nearest =
            |path: &Path| std::path::absolute(path).ok()?.ancestors().find_map(|path| fs::metadata(path).ok());
        for (flag, path) in [("--snapshots", &self.snapshots), ("--traces", &self.traces)] {
            if let Some(path) = path.as_ref().filter(|path| nearest(path).is_none_or(|found| !found.is_dir())) {
                return Err(format!("{flag} {}: this is not a folder", path.display()));
            }
        }
        match &self.json {
            Some(path) if path.is_dir() || (!path.exists() && nearest(path).is_none_or(|found| !found.is_dir())) => {
                Err(format!("--json {}: no file can be written there", path.display()))
            }
            _ => Ok(()),
        }
    }

    /// Makes a trial's outcome and keeps its files. A file that cannot be kept is a `failure`, and the run goes on.
    fn conclude(
        &self,
        entry: &Entry,
        trial: Trial,
        runner: &Runner,
        snapshots: Option<&Store>,
        failure: &mut Option<String>,
    ) -> Outcome {
        let talk = trial.evidence.as_ref().map(|evidence| &evidence.talk);
        let mut outcome = Outcome::new(&entry.name, Some(&entry.source), trial.verdict, talk, &self.fail_on);
        outcome.duration_ms = trial.duration.as_millis() as u64;
        let set = entry.set.iter().flat_map(|(key, value)| ["--set".into(), format!("{key}={value}")]);
        let words: Vec<_> = ["run".into(), entry.source.origin.clone()].into_iter().chain(set).collect();
        outcome.reproduce = Some(self.client.command_line(&words));
        if let Some(store) = snapshots.filter(|_| outcome.status != Status::Error) {
            let compared = store.compare(&entry.name, talk, &runner.control);
            outcome.snapshot = compared.map_err(|cause| failure.get_or_insert(cause)).ok().flatten();
        }
        if let (Some(folder), Some(evidence)) = (&self.traces, &trial.evidence) {
            let path = folder.join(format!("{}.jsonl", entry.name));
            match atomic::write(&path, json_lines(&evidence.records)) {
                Ok(()) => outcome.trace = Some(path),
                Err(cause) => drop(failure.get_or_insert(format!("{}: {cause}", path.display()))),
            }
        }
        outcome
    }
}

fn json_lines(records: &[Record]) -> String {
    records.iter().filter_map(|record| Some(serde_json::to_string(record).ok()? + "\n")).collect()
}
