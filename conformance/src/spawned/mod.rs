//! Tests of a client that spawns its agent: a fake agent that the test steers, and the runner's verdict on a process.
//!
//! Both need the installed `acp-conformance` command, since a test's own executable cannot be the agent.
//!
//! ```no_run
//! use acp_conformance::spawned::{Kit, Options};
//! use serde_json::json;
//! # fn start_my_client(_: &std::path::Path) {}
//!
//! let agent = Kit::default().fake_agent(Options { hold: vec![json!("session/prompt")], ..Options::default() })?;
//! start_my_client(agent.path());
//! agent.next("session/prompt")?.run(json!([{"say": "hi"}, "end_turn"]))?;
//! assert!(agent.findings()?.is_empty());
//!
//! let report = Kit::default().judge(&["busy/*"], &["target/debug/my-client", "{agent}", "{prompt}"])?;
//! assert!(report.results.iter().all(|outcome| outcome.findings.is_empty()));
//! # Ok::<(), acp_conformance::spawned::Error>(())
//! ```

mod agent;
mod server;

use std::{
    ffi::OsStr,
    fs, io,
    path::PathBuf,
    process::{Command, Stdio},
};

pub use acp_fake_agent::control::{
    Frame, Sender,
    protocol::{Call, Failure, FailureKind, Launch, Options, Ran},
};

pub use self::agent::{FakeAgent, Received};
use crate::report::Report;

/// Why a helper failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The command could not be started.
    #[error("cannot start {}: {cause}. Install acp-conformance, or name it with `Kit::at`", program.display())]
    Start {
        /// The command's name or path.
        program: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A request to the agent was wrong, timed out, or found no agent.
    #[error(transparent)]
    Control(#[from] Failure),
    /// Nothing could be judged, or an argument was wrong. The text is what the command printed.
    #[error("{0}")]
    NotJudged(String),
    /// A file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The trace could not be read.
    #[error(transparent)]
    Trace(#[from] acp_fake_agent::trace::Error),
    /// Steps are not JSON, or the command is of another release than this library.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

/// The `acp-conformance` command. The default is the one on PATH.
#[derive(Clone, Debug)]
pub struct Kit {
    program: PathBuf,
}

impl Default for Kit {
    fn default() -> Self {
        Self::at("acp-conformance")
    }
}

impl Kit {
    /// The command at this path.
    pub fn at(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into() }
    }

    /// Makes an agent for one test. Dropping it ends every launch, and removes its files.
    pub fn fake_agent(&self, options: Options) -> Result<FakeAgent, Error> {
        FakeAgent::start(self.clone(), options)
    }

    /// Runs a client's process through scenarios, as `acp-conformance run ARGS -- CLIENT` does.
    ///
    /// `args` has the scenarios and any options. `client` is empty if they name a profile. Findings are no error.
    pub fn judge(&self, args: &[&str], client: &[&str]) -> Result<Report, Error> {
        let separator = (!client.is_empty()).then_some(&"--");
        self.report("run", args.iter().chain(separator).chain(client))
    }

    fn report(&self, subcommand: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Report, Error> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("report.json");
        let mut command = Command::new(&self.program);
        command.args([subcommand, "--no-github", "--json"]).arg(&path).args(args).stdin(Stdio::null());
        let output = command.output().map_err(|cause| self.not_started(cause))?;
        if !matches!(output.status.code(), Some(0 | 1)) {
            return Err(Error::NotJudged(
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().into(),
            ));
        }
        Ok(serde_json::from_slice(&fs::read(path)?)?)
    }

    fn not_started(&self, cause: io::Error) -> Error {
        Error::Start { program: self.program.clone(), cause }
    }
}
