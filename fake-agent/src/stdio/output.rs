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

use crate::{
    engine::{Pacer, Pacing},
    platform::Channel,
    scenario::Pace,
};

/// The pause between writes that are apart, where the system cannot tell whether the client has read.
const BLIND_PAUSE: Duration = Duration::from_millis(5);

/// What a writer waits for.
#[derive(Clone, Copy, Debug)]
pub enum Wait {
    /// Room to write.
    Room,
    /// Some time, before the writer checks again.
    Time(Duration),
}

/// A pipe or socket to the client. Its methods wait through a callback and never block, so the owner can keep reading.
#[derive(Debug)]
pub struct Output<F: AsFd = BorrowedFd<'static>> {
    fd: F,
    channel: Channel,
    /// The flags to put back, since other processes may share the descriptor.
    flags: Option<OFlags>,
    pacer: Pacer,
}

impl<F: AsFd> Output<F> {
    /// Takes over a descriptor.
    pub fn new(fd: F) -> Self {
        let channel = Channel::of(fd.as_fd());
        let flags = fcntl_getfl(&fd).ok().filter(|_| channel != Channel::Other);
        let flags = flags.filter(|&flags| fcntl_setfl(&fd, flags | OFlags::NONBLOCK).is_ok());
        Self { fd, channel, flags, pacer: Pacer::default() }
    }

    /// Waits until the client has read all that was written, and says whether it has. `wait` returns `false` to give up.
    pub fn drain(&mut self, wait: impl FnMut(Wait) -> bool) -> bool {
        self.wait_to_write(Pace::Apart, wait) == Pacing::Write
    }

    /// Whether a write with this pace must not share a read with the one before.
    pub fn keeps_apart(&self, pace: Pace) -> bool {
        self.pacer.keeps_apart(pace)
    }

    /// Waits until a write with this pace may be made. `wait` returns `false` to give up.
    pub fn wait_to_write(&mut self, pace: Pace, mut wait: impl FnMut(Wait) -> bool) -> Pacing {
        let (start, mut pause) = (Instant::now(), Duration::from_micros(20));
        loop {
            let has_unread = self.keeps_apart(pace)
                && self.channel.has_unread(self.fd.as_fd()).unwrap_or_else(|| !wait(Wait::Time(BLIND_PAUSE)));
            match self.pacer.poll(pace, start.elapsed(), has_unread) {
                Pacing::WaitUntil(_) if wait(Wait::Time(pause)) => pause = (pause * 2).min(Duration::from_millis(2)),
                Pacing::WaitUntil(_) => self.pacer.stop_waiting(),
                pacing => return pacing,
            }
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

    /// Closes stdout, so that the client reads EOF. Later writes go nowhere.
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
