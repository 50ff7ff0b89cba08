//! The options that say what fails a run and where its report goes, for every command that gives a verdict.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::Failure;
use crate::{
    atomic,
    judge::Level,
    report::{Report, junit, terminal},
};

#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Report")]
pub(super) struct ReportArgs {
    /// The levels of finding that fail the run
    #[arg(long, value_name = "LEVELS", value_delimiter = ',', default_value = "must,resilience")]
    pub fail_on: Vec<Level>,
    #[command(flatten)]
    outputs: Outputs,
}

impl std::ops::Deref for ReportArgs {
    type Target = Outputs;

    fn deref(&self) -> &Outputs {
        &self.outputs
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Report")]
pub(super) struct Outputs {
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

type Render = fn(&Report) -> String;

impl Outputs {
    fn files(&self) -> impl Iterator<Item = (&'static str, &PathBuf, Render)> {
        let all: [(_, _, Render); _] =
            [("--json", &self.json, Report::to_json), ("--junit", &self.junit, junit::render)];
        all.into_iter().filter_map(|(flag, path, render)| Some((flag, path.as_ref()?, render)))
    }

    /// Finds out now, and not after the run, that its report cannot be kept.
    pub fn check(&self) -> Result<(), String> {
        self.files().try_for_each(|(flag, path, _)| check_file(flag, path))
    }

    /// Prints the findings and totals, writes each report that was asked for, and returns the exit code.
    pub fn publish(&self, report: &Report) -> Result<u8, Failure> {
        terminal::print(&terminal::conclusion(report));
        self.write(report)
    }

    /// As [`Self::publish`], for a command that prints its own conclusion.
    pub fn write(&self, report: &Report) -> Result<u8, Failure> {
        let mut outcome = Ok(report.exit_code());
        for (flag, path, render) in self.files() {
            if let Err(cause) = atomic::write(path, render(report)) {
                outcome = Err(format!("{flag} {}: {cause}", path.display()).into());
            }
        }
        outcome
    }
}

/// Whether `path` is a folder, or could be made one.
fn can_be_folder(path: &Path) -> bool {
    let nearest = std::path::absolute(path).ok().and_then(|path| path.ancestors().find_map(|up| fs::metadata(up).ok()));
    nearest.is_some_and(|found| found.is_dir())
}

pub(super) fn check_folder(flag: &str, path: &Path) -> Result<(), String> {
    can_be_folder(path).then_some(()).ok_or_else(|| format!("{flag} {}: this is not a folder", path.display()))
}

pub(super) fn check_file(flag: &str, path: &Path) -> Result<(), String> {
    let is_usable = if path.exists() { !path.is_dir() } else { can_be_folder(path) };
    is_usable.then_some(()).ok_or_else(|| format!("{flag} {}: no file can be written there", path.display()))
}
