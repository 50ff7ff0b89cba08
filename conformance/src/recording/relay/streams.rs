//! Copies each stream. What came in one read goes out in one write, once the write before it has been read.

use std::{
    fs::File,
    io::{self, PipeReader, PipeWriter},
    os::fd::{AsFd, BorrowedFd},
    process::{ChildStderr, ChildStdin, ChildStdout},
    time::{Duration, Instant},
};

use acp_fake_agent::{
    stdio::{Output, Wait},
    trace::{Bytes, Event},
};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::{Errno, retry_on_intr},
    stdio,
};

use super::journal::Journal;

const BUFFER: usize = 256 << 10;
/// A write of this size to a pipe that has room never blocks.
const ATOMIC: usize = 512;
/// Once the agent has exited, how long the recorder waits for the client to read the last write or the agent's log.
const GRACE: Duration = Duration::from_secs(1);

/// The agent's exit, as something to poll for.
#[derive(Debug)]
pub(super) struct Exit(PipeReader);

impl Exit {
    /// Dropping the returned writer announces the exit.
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        io::pipe().map(|(reader, writer)| (Self(reader), writer))
    }

    pub fn is_within(&self, time: Duration) -> bool {
        ready([(self.0.as_fd(), PollFlags::IN)], Some(time))[0]
    }
}

/// Which of these are ready or closed, once one is or the time is up.
fn ready<const N: usize>(wanted: [(BorrowedFd, PollFlags); N], time: Option<Duration>) -> [bool; N] {
    let mut fds = wanted.map(|(fd, flags)| PollFd::from_borrowed_fd(fd, flags));
    let time = time.and_then(|time| Timespec::try_from(time).ok());
    let _ = retry_on_intr(|| poll(&mut fds, time.as_ref()));
    fds.map(|fd| !fd.revents().is_empty())
}

pub(super) fn stderr_has_room() -> bool {
    ready([(stdio::stderr(), PollFlags::OUT)], Some(Duration::ZERO))[0]
}

/// Waits as an [`Output`] asks, and says whether to go on. A timed wait ends early if the reader has closed its end.
fn wait(fd: BorrowedFd, wait: Wait) -> bool {
    match wait {
        Wait::Room => ready([(fd, PollFlags::OUT)], None)[0],
        Wait::Time(time) => !ready([(fd, PollFlags::empty())], Some(time))[0],
    }
}

/// Calls `pass` with each read until that returns `false`, and says whether the stream came to its end.
///
/// A child of the agent's may hold the stream open, so the agent's exit ends it too, once what it left has been read.
fn pump(source: BorrowedFd, exit: Option<&Exit>, mut pass: impl FnMut(&[u8]) -> bool) -> bool {
    let (mut buffer, mut left) = (vec![0; BUFFER], None);
    loop {
        let watched = exit.map_or(source, |exit| exit.0.as_fd());
        let [_, has_exited] = ready([(source, PollFlags::IN), (watched, PollFlags::IN)], None);
        if has_exited
            && exit.is_some()
            && *left.get_or_insert_with(|| rustix::io::ioctl_fionread(source).unwrap_or(0)) == 0
        {
            return false;
        }
        match rustix::io::read(source, &mut buffer) {
            Err(Errno::AGAIN | Errno::INTR) => {}
            Ok(0) | Err(_) => return true,
            Ok(size) if pass(&buffer[..size]) => left = left.map(|left| left.saturating_sub(size as u64)),
            Ok(_) => return false,
        }
    }
}

pub(super) fn to_agent(stdin: ChildStdin, journal: &Journal) {
    let mut output = Output::new(&stdin);
    let has_ended = pump(stdio::stdin(), None, |bytes| {
        journal.record(Event::Read(Bytes(bytes.into())));
        output.drain(|how| wait(stdin.as_fd(), how));
        output.write(bytes, |how| wait(stdin.as_fd(), how)).is_ok()
    });
    if has_ended {
        journal.record(Event::Eof);
    } else if let Ok(nothing) = File::open("/dev/null") {
        // The agent has closed its stdin. Replacing the recorder's makes the client's next write fail, as it would have.
        let _ = stdio::dup2_stdin(nothing);
    }
}

/// Says whether the agent's stdout came to its end before the agent did.
pub(super) fn to_client(stdout: ChildStdout, journal: &Journal, exit: &Exit) -> bool {
    let mut output = Output::stdout();
    let has_ended = pump(stdout.as_fd(), Some(exit), |bytes| {
        let began = Instant::now();
        let is_patient = || began.elapsed() < GRACE || !exit.is_within(Duration::ZERO);
        if !output.drain(|how| is_patient() && wait(stdio::stdout(), how)) {
            journal.record(Event::Unread);
        }
        journal.record(Event::Write { data: Bytes(bytes.into()), line: 0, burst: false });
        let written = output.write(bytes, |how| wait(stdio::stdout(), how));
        written.inspect_err(|_| journal.record(Event::WriteFailed)).is_ok()
    });
    if has_ended {
        let _ = output.close();
    }
    has_ended
}

/// Other processes may share stderr, so it is left blocking.
pub(super) fn log(stderr: ChildStderr, journal: &Journal, exit: &Exit) {
    let room = (stdio::stderr(), PollFlags::OUT);
    pump(stderr.as_fd(), Some(exit), |mut bytes| {
        journal.record(Event::Log(Bytes(bytes.into())));
        while !bytes.is_empty() {
            if !ready([room], Some(GRACE))[0] {
                journal.record(Event::Stderr(bytes.len()));
                if !ready([room, (exit.0.as_fd(), PollFlags::IN)], None)[0] {
                    return false;
                }
                journal.record(Event::StderrTaken);
            }
            match rustix::io::write(stdio::stderr(), &bytes[..bytes.len().min(ATOMIC)]) {
                Ok(written) => bytes = &bytes[written..],
                Err(Errno::AGAIN | Errno::INTR) => {}
                Err(_) => return false,
            }
        }
        true
    });
}
