//! `acp-conformance merge`.

use std::path::PathBuf;

use super::{Failure, outputs::Outputs};
use crate::report::Report;

pub(super) const EXAMPLES: &str = "\
Examples:
  acp-conformance merge shard-*.json --junit junit.xml --html report.html
  acp-conformance merge report.json --html report.html

A shard that is missing, given twice or from another run is exit code 2. Otherwise the codes are those of `run`.";

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The JSON report of each shard, or the one of a whole run
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
}

pub(super) fn merge(args: &Args) -> Result<u8, Failure> {
    args.outputs.check(args.reports.iter().map(|path| ("REPORT", path.as_path())))?;
    let parts = args.reports.iter().map(|path| Ok((path.display().to_string(), Report::read(path)?)));
    args.outputs.publish(&Report::merge(parts.collect::<Result<_, String>>()?)?)
}
