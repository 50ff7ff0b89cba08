//! `acp-conformance record`.

use std::{ffi::OsString, path::PathBuf};

use super::Failure;
use crate::recording::relay;

pub(super) const EXAMPLES: &str = "\
Example, as the agent's command in a client's settings:
  acp-conformance record --out /tmp/hang.jsonl -- my-agent --acp

Bytes, stderr, signals and the exit status pass through. Secrets are masked in the trace; prompts and files are not.";

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The trace to append to. Give an absolute path: a client starts its agent in any folder
    #[arg(long, value_name = "TRACE")]
    out: PathBuf,
    /// The real agent's command
    #[arg(value_name = "REAL_AGENT", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub(super) fn record(args: &Args) -> Result<u8, Failure> {
    acp_fake_agent::trace::AGENT_TRACE.check("--out", &args.out)?;
    relay::run(&args.out, &args.command)
        .map_err(|cause| format!("cannot run `{}`: {cause}", args.command[0].display()).into())
}
