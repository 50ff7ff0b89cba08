//! `acp-conformance show`.

use std::{fs::File, io::BufReader, path::PathBuf};

use acp_fake_agent::trace::Reader;

use super::Failure;
use crate::{conversation::Conversation, notation, report::terminal::print};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A trace from `acp-fake-agent --trace` or `run --traces`
    trace: PathBuf,
    /// Do not cut long frames short
    #[arg(long)]
    full: bool,
}

pub(super) fn show(args: &Args) -> Result<u8, Failure> {
    let path = args.trace.display();
    let mut reader =
        Reader::new(BufReader::new(File::open(&args.trace).map_err(|cause| format!("cannot read {path}: {cause}"))?));
    let talk: Conversation = reader.by_ref().collect::<Result<_, _>>().map_err(|cause| format!("{path}: {cause}"))?;
    if talk.next_pos() == 0 {
        return Err(format!("{path}: there is no trace record in it").into());
    }
    let rows = notation::timeline(&talk, if args.full { usize::MAX } else { 240 });
    print(&rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    if let cut @ 1.. = reader.cut_lines() {
        print(&format!("lines cut short and passed over: {cut}\n"));
    }
    Ok(0)
}
