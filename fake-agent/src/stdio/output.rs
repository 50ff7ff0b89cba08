//! Writes with real boundaries.

use std::{
    io,
    os::fd::{AsFd, BorrowedFd},
    time::{Duration, Instant},
};

use rustix::{
    fs::{OFlags, fcntl_getfl, fcntl_setfl},
    io::Errno,
};

use crate::platform::Channel;

/// How long to wait for the client to read a write before making the next one anyway.
pub const READ_DEADLINE: Duration = Duration::from_secs(5);
/// What stands in for that wait where the system cannot tell.
const BLIND_PAUSE: Duration = Duration::from_millis(5);

/// What a writer waits for.
#[derive(Clone, Copy, Debug)]
pub enum Wait {
    /// Room to write.
    Room,
    /// Some time, before it looks again.
    Time(Duration),
}

/// A pipe or socket to the client. It never blocks: it calls back instead, so that its owner can keep reading.
#[derive(Debug)]
pub struct Output<F: AsFd = BorrowedFd<'static>> {
    fd: F,
    channel: Channel,
    /// The flags to put back, since other processes may share the descriptor.
    flags: Option<OFlags>,
    /// The client missed the deadline, and has not caught up since.
    lagging: bool,
}

impl<F: AsFd> Output<F> {
    /// Takes over a descriptor.
    pub fn new(fd: F) -> Self {
        let channel = Channel::of(fd.as_fd());
        let flags = fcntl_getfl(&fd).ok().filter(|_| channel != Channel::Other);
        let flags = flags.filter(|&flags| fcntl_setfl(&fd, flags | OFlags::NONBLOCK).is_ok());
        Self { fd, channel, flags, lagging: false }
    }

    /// Waits until the client has read all that was written, and says whether it has. `wait` returns `false` to give up.
    pub fn drain(&mut self, mut wait: impl FnMut(Wait) -> bool) -> bool {
        let (start, mut pause) = (Instant::now(), Duration::from_micros(20));
        loop {
            match self.channel.has_unread(self.fd.as_fd()) {
                None => return wait(Wait::Time(BLIND_PAUSE)),
                Some(false) => self.lagging = false,
                Some(true) if !self.lagging && start.elapsed() < READ_DEADLINE && wait(Wait::Time(pause)) => {
                    pause = (pause * 2).min(Duration::from_millis(2));
                    continue;
                }
                Some(true) => self.lagging = true,
            }
            return !self.lagging;
        }
    }

    /// Writes in one call if there is room. `wait` returns `false` to give up.
    pub fn write(&mut self, mut bytes: &[u8], mut wait: impl FnMut(Wait) -> bool) -> io::Result<()> {
        while !bytes.is_empty() {
            match rustix::io::write(&self.fd, bytes) {
                Ok(written) => bytes = &bytes[written..],
                Err(Errno::AGAIN | Errno::INTR) if wait(Wait::Room) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Leaves the descriptor as it was found.
    pub fn restore(&mut self) {
        if let Some(flags) = self.flags.take() {
            let _ = fcntl_setfl(&self.fd, flags);
        }
    }
}

impl Output {
    /// Takes over this process's stdout.
    pub fn stdout() -> Self {
        Self::new(rustix::stdio::stdout())
    }

    /// Gives the client the end of its input. Later writes go nowhere.
    pub fn close(&mut self) -> io::Result<()> {
        self.restore();
        if self.channel == Channel::Socket {
            // Stdin may be the same socket, and would keep it open.
            rustix::net::shutdown(self.fd, rustix::net::Shutdown::Write)?;
        }
        self.channel = Channel::Other;
        Ok(rustix::stdio::dup2_stdout(std::fs::File::create("/dev/null")?)?)
    }
}

impl<F: AsFd> Drop for Output<F> {
    fn drop(&mut self) {
        self.restore();
    }
}
