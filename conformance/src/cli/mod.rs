//! The command line of `acp-conformance`.

mod catalog;
mod client;
mod outputs;
mod run;
mod show;

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
};

use clap::{Parser, Subcommand};
use tokio::{
    runtime,
    signal::unix::{SignalKind, signal},
    task::LocalSet,
};

use crate::{launch::keeper, notation::printable, reference};

/// The subcommand that is `acp-fake-agent`, which the runner carries inside it.
pub(crate) const AGENT: &str = "agent";
pub(crate) const KEEPER: &str = "keeper";

/// Bad usage or a bad file, which is exit code 2.
type Failure = Box<dyn std::error::Error>;

/// Runs any ACP client against scripted races, judges it, and snapshots the wire.
#[derive(Debug, Parser)]
#[command(name = "acp-conformance", version, after_help = run::EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Run a client through scenarios, and judge it
    #[command(after_help = run::EXAMPLES)]
    Run(Box<run::Args>),
    /// List the scenarios or the rules
    List(catalog::ListArgs),
    /// Explain a rule, or print a scenario
    Explain {
        #[arg(value_name = "RULE|SCENARIO")]
        name: String,
    },
    /// Print a trace as a timeline
    Show(show::Args),
    /// Be the reference client, which takes the driver protocol on stdin
    #[command(hide = true)]
    Reference(reference::Args),
    #[command(name = KEEPER, hide = true)]
    Keeper(keeper::Args),
}

/// Runs the command that this process's arguments name.
pub fn main() -> ExitCode {
    if env::args_os().nth(1).is_some_and(|first| first == AGENT) {
        return acp_fake_agent::cli::main(&[AGENT]);
    }
    let outcome = match Cli::parse().command {
        Command::Run(args) => until_interrupted(run::run(*args)),
        Command::List(args) => catalog::list(&args),
        Command::Explain { name } => catalog::explain(&name),
        Command::Show(args) => show::show(&args),
        Command::Reference(args) => until_interrupted(async { Ok(reference::run(args).await.map(|()| 0)?) }),
        Command::Keeper(args) => keeper::run(&args).map(|()| 0).map_err(Into::into),
    };
    outcome.map_or_else(
        |failure| {
            let text: String = failure.to_string().lines().map(|line| printable(line) + "\n").collect();
            let _ = write!(io::stderr(), "error: {text}");
            2.into()
        },
        Into::into,
    )
}

/// Runs `work` on one thread. On Ctrl-C, SIGTERM or SIGHUP it is dropped, which ends its processes and removes its files.
fn until_interrupted(work: impl Future<Output = Result<u8, Failure>>) -> Result<u8, Failure> {
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let [interrupt, terminate, hangup] =
            [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
        let (mut interrupt, mut terminate, mut hangup) = (interrupt?, terminate?, hangup?);
        let tasks = LocalSet::new();
        tokio::select! {
            outcome = tasks.run_until(work) => outcome,
            _ = interrupt.recv() => Ok(130),
            _ = terminate.recv() => Ok(143),
            _ = hangup.recv() => Ok(129),
        }
    });
    // A thread may be blocked on stdin.
    runtime.shutdown_background();
    outcome
}
