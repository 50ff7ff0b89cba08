//! The recorder's trace. If it cannot be written, a line on stderr says so, and the conversation goes on.

use std::{
    ffi::OsString,
    fs,
    io::{self, Write},
    path::Path,
    process,
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, SystemTime},
};

use acp_fake_agent::trace::{self, Event, Record, Secrets, Writer};

/// A silence is first marked when it is this long, and then each time that it has doubled.
const FIRST_MARK: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(super) struct Journal {
    name: String,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    writer: Option<Writer>,
    pid: u32,
    /// When something was last exchanged, and how long after that the next mark is due.
    heard: Duration,
    mark: Duration,
}

impl Journal {
    pub fn open(path: &Path, command: &[OsString]) -> Self {
        let state = State { writer: None, pid: process::id(), heard: trace::now(), mark: FIRST_MARK };
        let journal = Self { name: path.display().to_string(), state: state.into() };
        match path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| Writer::append(path)) {
            Ok(writer) => journal.lock().writer = Some(writer.with_secrets(Secrets::from_environment())),
            Err(cause) => journal.give_up(&cause),
        }
        journal.record(Event::Start { format: trace::FORMAT, scenario: None, wake: None, dialect: None });
        journal.record(Event::Recording {
            command: command.iter().map(|word| word.to_string_lossy().into()).collect(),
            began: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        });
        journal
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says on stderr that the trace ends. If stderr is full, a thread does the waiting, so the conversation goes on.
    fn give_up(&self, cause: &io::Error) {
        let line = format!("acp-conformance: not recording to {}: {cause}\n", self.name);
        if super::streams::stderr_has_room() {
            let _ = io::stderr().write_all(line.as_bytes());
        } else {
            thread::spawn(move || io::stderr().write_all(line.as_bytes()));
        }
    }

    pub fn record(&self, event: Event) {
        self.write(&mut self.lock(), event);
    }

    /// Makes the last record.
    pub fn close(&self, event: Event) {
        let mut state = self.lock();
        self.write(&mut state, event);
        state.writer = None;
    }

    fn write(&self, state: &mut State, event: Event) {
        let now = trace::now();
        if matches!(event, Event::Read(_) | Event::Write { .. }) {
            (state.heard, state.mark) = (now, FIRST_MARK);
        }
        if let Some(Err(cause)) = state.writer.as_mut().map(|writer| writer.write(Record::new(now, state.pid, event))) {
            state.writer = None;
            self.give_up(&cause);
        }
    }

    /// A hang often ends in a SIGKILL, which leaves no record. These marks show how long it had lasted.
    pub fn mark_silences(&self) -> ! {
        loop {
            let mut state = self.lock();
            let left = (state.heard + state.mark).saturating_sub(trace::now());
            if left.is_zero() {
                state.mark *= 2;
                self.write(&mut state, Event::Alive);
            }
            drop(state);
            thread::sleep(left.min(FIRST_MARK));
        }
    }
}
