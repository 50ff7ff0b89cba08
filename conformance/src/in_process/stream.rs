//! A byte stream in memory that keeps write boundaries as a pipe does.

use std::{
    collections::VecDeque,
    io, mem,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll, Waker},
};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// The client's end of its connection: it reads the agent's stdout, and writes the agent's stdin.
///
/// A read returns all that the agent has written, as far as it fits. Frames that a scenario has `together` thus come in
/// one read, and others in separate reads. Dropping it or shutting it down closes the agent's stdin.
#[derive(Debug)]
pub struct Stream(Arc<Mutex<Pipes>>);

/// The agent's end of the connection.
#[derive(Debug)]
pub(super) struct AgentEnd(Arc<Mutex<Pipes>>);

#[derive(Debug, Default)]
pub(super) struct Pipes {
    stdout: VecDeque<u8>,
    stdin: Vec<u8>,
    stdout_closed: bool,
    stdin_closed: bool,
    reader_gone: bool,
    client: Option<Waker>,
    agent: Option<Waker>,
}

pub(super) fn pair() -> (Stream, AgentEnd) {
    let pipes = Arc::<Mutex<Pipes>>::default();
    (Stream(pipes.clone()), AgentEnd(pipes))
}

fn lock(pipes: &Mutex<Pipes>) -> MutexGuard<'_, Pipes> {
    pipes.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wake(waker: &mut Option<Waker>) {
    if let Some(waker) = waker.take() {
        waker.wake();
    }
}

impl AgentEnd {
    /// What the client has written since the last call, and whether it has closed its end.
    pub fn read(&self) -> (Vec<u8>, bool) {
        let mut pipes = lock(&self.0);
        (mem::take(&mut pipes.stdin), pipes.stdin_closed)
    }

    /// Has `waker` woken when the client next reads, writes or closes.
    pub fn watch(&self, waker: &Waker) {
        lock(&self.0).agent = Some(waker.clone());
    }

    pub fn has_unread(&self) -> bool {
        let pipes = lock(&self.0);
        !pipes.stdout.is_empty() && !pipes.reader_gone
    }

    /// Writes to the client, and returns `false` if the client has dropped its end.
    pub fn write(&self, bytes: &[u8]) -> bool {
        let mut pipes = lock(&self.0);
        pipes.stdout.extend(bytes);
        wake(&mut pipes.client);
        !pipes.reader_gone
    }

    pub fn close(&self) {
        let mut pipes = lock(&self.0);
        pipes.stdout_closed = true;
        wake(&mut pipes.client);
    }
}

impl AsyncRead for Stream {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let mut pipes = lock(&self.0);
        if pipes.stdout.is_empty() && !pipes.stdout_closed {
            pipes.client = Some(cx.waker().clone());
            return Poll::Pending;
        }
        let length = pipes.stdout.len().min(buffer.remaining());
        buffer.put_slice(&pipes.stdout.make_contiguous()[..length]);
        pipes.stdout.drain(..length);
        wake(&mut pipes.agent);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Stream {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let mut pipes = lock(&self.0);
        if pipes.stdin_closed {
            return Poll::Ready(Err(io::ErrorKind::BrokenPipe.into()));
        }
        pipes.stdin.extend_from_slice(bytes);
        wake(&mut pipes.agent);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        let mut pipes = lock(&self.0);
        pipes.stdin_closed = true;
        wake(&mut pipes.agent);
        Poll::Ready(Ok(()))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let mut pipes = lock(&self.0);
        (pipes.stdin_closed, pipes.reader_gone) = (true, true);
        wake(&mut pipes.agent);
    }
}
