//! The process between the runner and each command of a client's.
//!
//! It starts the command, adopts whatever that leaves behind, and ends all of it when the runner says so or dies. Each
//! scenario thus ends its own processes, daemons included, and no others.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read, Write},
    os::unix::{net::UnixStream, process::CommandExt},
    path::PathBuf,
    process::Command,
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::Errno,
    process::{self, Pid, WaitOptions},
    stdio,
};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::scratch;
use crate::platform;

/// The supervisor's arguments.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    scratch: PathBuf,
    /// Stdin is a terminal, and becomes the command's own.
    #[arg(long)]
    terminal: bool,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// A line from the supervisor to the runner.
#[derive(Debug, Deserialize, Serialize)]
pub(super) enum SupervisorEvent {
    Started(u32),
    Failed(String),
    Exited(Option<i32>),
}

fn tell(mut runner: &UnixStream, message: &SupervisorEvent) {
    // A runner that has died is noticed by the next read.
    let _ = runner.write_all(format!("{}\n", serde_json::json!(message)).as_bytes());
}

pub(crate) fn run(args: &Args) -> io::Result<()> {
    let runner = UnixStream::connect(args.scratch.join(scratch::SUPERVISORS))?;
    // In a session of its own, the client gets no Ctrl-C that is meant for the runner, and cannot open its terminal.
    process::setsid()?;
    platform::adopt_orphans()?;
    let (signals, notify) = UnixStream::pair()?;
    for signal in [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        signal_hook::low_level::pipe::register(signal, notify.try_clone()?)?;
    }

    let mut command = Command::new(&args.command[0]);
    match args.terminal {
        true => process::ioctl_tiocsctty(stdio::stdin())?,
        false => drop(command.process_group(0)),
    }
    let client = match command.args(&args.command[1..]).spawn() {
        Ok(child) => Pid::from_child(&child),
        Err(cause) => {
            tell(&runner, &SupervisorEvent::Failed(cause.to_string()));
            return Ok(());
        }
    };
    tell(&runner, &SupervisorEvent::Started(client.as_raw_pid() as u32));
    let null = File::options().read(true).write(true).open("/dev/null")?;
    stdio::dup2_stdin(&null).and(stdio::dup2_stdout(&null)).and(stdio::dup2_stderr(&null))?;

    let supervisor = Supervisor { runner, signals, client };
    let runner_died = supervisor.watch();
    while supervisor.reap() {
        platform::kill_children(client);
        supervisor.wait(&[&supervisor.signals], Some(&Timespec { tv_sec: 0, tv_nsec: 20_000_000 }));
    }
    if runner_died {
        scratch::remove(&args.scratch);
    }
    Ok(())
}

struct Supervisor {
    runner: UnixStream,
    signals: UnixStream,
    client: Pid,
}

impl Supervisor {
    /// Reaps children until it is time to go, and says whether that is because the runner died.
    fn watch(&self) -> bool {
        loop {
            self.reap();
            if self.wait(&[&self.signals, &self.runner], None) {
                return !matches!((&self.runner).read(&mut [0]), Ok(1));
            }
        }
    }

    /// Waits for a signal, which is the first stream, and says whether the second has something to read.
    fn wait(&self, streams: &[&UnixStream], timeout: Option<&Timespec>) -> bool {
        let mut fds: Vec<_> = streams.iter().map(|stream| PollFd::new(stream, PollFlags::IN)).collect();
        let _ = poll(&mut fds, timeout);
        if !fds[0].revents().is_empty() {
            let _ = (&self.signals).read(&mut [0; 64]);
        }
        fds.get(1).is_some_and(|fd| !fd.revents().is_empty())
    }

    /// Says whether any child is left.
    fn reap(&self) -> bool {
        loop {
            match process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.client => {
                    tell(&self.runner, &SupervisorEvent::Exited(status.exit_status()))
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }
}
