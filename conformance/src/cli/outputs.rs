//! The options that say what fails a run and where its report goes, for every command that gives a verdict.

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::Failure;
use crate::{
    atomic,
    judge::Level,
    report::{Report, github, html, junit, terminal},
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

#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Report")]
pub(super) struct Outputs {
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the report as one HTML file, with a sequence diagram of each scenario
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// On GitHub Actions, write no annotations and no job summary
    #[arg(long)]
    no_github: bool,
}

type Render = fn(&Report) -> String;

impl Outputs {
    fn files(&self) -> impl Iterator<Item = (&'static str, &PathBuf, Render)> {
        let all: [(_, _, Render); _] = [
            ("--json", &self.json, Report::to_json),
            ("--junit", &self.junit, junit::render),
            ("--html", &self.html, html::render),
        ];
        all.into_iter().filter_map(|(flag, path, render)| Some((flag, path.as_ref()?, render)))
    }

    /// Finds out now, and not after the run, that its report cannot be kept.
    pub fn check(&self) -> Result<(), String> {
        self.files().try_for_each(|(flag, path, _)| self.check_apart(flag, path))?;
        self.files().try_for_each(|(flag, path, _)| check_file(flag, path))
    }

    /// Refuses to write a report over the file that another option names.
    pub fn check_apart(&self, flag: &str, path: &Path) -> Result<(), String> {
        let mut others = self.files().filter(|(other, ..)| *other != flag);
        others.try_for_each(|(other, own, _)| check_apart((flag, path), (other, own)))
    }

    /// The same for the files that a command reads.
    pub fn check_inputs<'a>(&self, inputs: impl IntoIterator<Item = Input<'a>>) -> Result<(), String> {
        inputs.into_iter().try_for_each(|(flag, path)| self.check_apart(flag, path))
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
        if !self.no_github && env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            tell_github(report);
        }
        outcome
    }
}

/// Nobody asked for this output, so a failure to write it changes no verdict.
fn tell_github(report: &Report) {
    let _ = io::stdout().write_all(github::annotations(report).as_bytes());
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY") else { return };
    let file = fs::File::options().append(true).create(true).open(path);
    if let Err(cause) = file.and_then(|mut file| file.write_all(github::summary(report).as_bytes())) {
        let _ = writeln!(io::stderr(), "warning: cannot write the job summary: {cause}");
    }
}

/// A file, and the option or argument that names it.
pub(super) type Input<'a> = (&'a str, &'a Path);

/// Refuses to write one file over another.
pub(super) fn check_apart((flag, path): Input, (other, output): Input) -> Result<(), String> {
    let place = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    match place(output) == place(path) && !path.starts_with("/dev") {
        true => Err(format!("{flag} and {other} both name {}", path.display())),
        false => Ok(()),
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
