//! Stands between a client and a real agent. Each stream has a thread, so that one which is stuck holds up no other.

mod journal;
mod streams;

use std::{
    ffi::OsString,
    io,
    os::unix::process::ExitStatusExt,
    path::Path,
    process::{Command, Stdio},
    sync::{Arc, atomic::AtomicBool},
    thread,
    time::Duration,
};

use acp_fake_agent::trace::Event;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ},
    iterator::Signals,
    low_level::{emulate_default_handler, signal_name},
};

use self::{journal::Journal, streams::Exit};
use crate::platform;

const ENDING: [i32; 4] = [SIGTERM, SIGINT, SIGHUP, SIGQUIT];
/// An agent that outlives its stdout by this long has closed it. In an exit, the two come together.
const LINGER: Duration = Duration::from_millis(500);

/// Runs the agent to its end, and returns its exit code or dies by its signal.
pub(crate) fn run(out: &Path, words: &[OsString]) -> io::Result<u8> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    platform::die_together(&mut command);
    let mut child = command.spawn()?;
    // Handlers are installed after the spawn, so that the agent inherits which signals are ignored.
    let mut signals = Signals::new(ENDING.into_iter().chain([SIGUSR1, SIGUSR2]))?;
    // Reaching a limit on file size must end only the trace, and not this process.
    signal_hook::flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false)))?;
    let (pid, (exit, exited)) = (Pid::from_child(&child), Exit::new()?);
    let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        unreachable!("each stream is piped")
    };
    // Some threads are still blocked when the process ends.
    let (journal, exit): (&_, &_) = (Box::leak(Box::new(Journal::open(out, words))), Box::leak(Box::new(exit)));

    thread::spawn(move || streams::to_agent(stdin, journal));
    thread::spawn(move || journal.mark_silences());
    thread::spawn(move || {
        for signal in signals.forever() {
            if exit.is_within(Duration::ZERO) {
                let _ = emulate_default_handler(signal);
            } else if ENDING.contains(&signal) {
                journal.record(Event::Signal(signal_name(signal).unwrap_or_default().into()));
            }
            let _ = Signal::from_named_raw(signal).map(|signal| kill_process(pid, signal));
        }
    });
    thread::scope(|scope| {
        scope.spawn(|| streams::log(stderr, journal, exit));
        scope.spawn(|| {
            if streams::to_client(stdout, journal, exit) && !exit.is_within(LINGER) {
                journal.record(Event::ClosedStdout);
            }
        });
        // The agent is left unreaped, so that its pid is not reused while signals are still passed on.
        let wait = || waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        let _ = rustix::io::retry_on_intr(wait);
        drop(exited);
    });
    let status = child.wait()?;
    journal.close(Event::Exit(status.code().map(|code| code as u8)));
    if let Some(signal) = status.signal() {
        let _ = emulate_default_handler(signal);
    }
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
