//! Turns what a client prints into events: masked output, a driver's reports, and a terminal's screen.

use std::collections::HashMap;

use acp_fake_agent::{
    trace::{Bytes, Event, Masker, Stream},
    wire::Lines,
};

use super::process::TERMINAL_SIZE;
use crate::{driver::Report, profile::Profile};

/// How much is kept of what the client prints on stdout and on stderr. An agent's stderr often ends up in the second.
const KEPT: [usize; 2] = [96 << 20, 4 << 20];

pub(super) struct Display {
    driver_lines: Option<Lines>,
    terminal: Option<vt100::Parser>,
    maskers: HashMap<(usize, bool), Masker>,
    printed: [usize; 2],
    /// What has been printed since the user last did something.
    recent: Vec<u8>,
}

pub(super) enum Seen {
    Event(Event),
    Report(Report),
}

impl Display {
    pub fn new(profile: &Profile) -> Self {
        Self {
            driver_lines: profile.is_driver().then(Lines::default),
            terminal: profile.terminal.then(|| vt100::Parser::new(TERMINAL_SIZE.0, TERMINAL_SIZE.1, 0)),
            maskers: HashMap::new(),
            printed: [0; 2],
            recent: Vec::new(),
        }
    }

    /// Takes bytes from a command. `main` says that it is the one that the profile's `command` started.
    pub fn take(&mut self, command: usize, main: bool, stream: Stream, bytes: Vec<u8>) -> Vec<Seen> {
        let is_stderr = stream == Stream::Stderr;
        let total = &mut self.printed[usize::from(is_stderr)];
        let was_full = *total > KEPT[usize::from(is_stderr)];
        *total += bytes.len();
        if *total > KEPT[usize::from(is_stderr)] {
            let reason = || Event::Abandoned(format!("the client printed over {} MiB", KEPT[0] >> 20));
            return (!is_stderr && !was_full).then(reason).map(Seen::Event).into_iter().collect();
        }
        let mut seen = Vec::new();
        let mut output = Vec::new();
        match (&mut self.driver_lines, &mut self.terminal) {
            (Some(lines), _) if main && !is_stderr => lines.feed(&bytes, |line| match serde_json::from_slice(line) {
                Ok(report) => seen.push(Seen::Report(report)),
                Err(_) => output.extend([line, b"\n"].concat()),
            }),
            (_, Some(terminal)) if main => {
                terminal.process(&bytes);
                output = bytes;
            }
            _ => output = bytes,
        }
        if !output.is_empty() {
            self.recent.drain(..self.recent.len().saturating_sub(64 << 10));
            self.recent.extend_from_slice(&output);
            self.maskers.entry((command, is_stderr)).or_default().mask(&mut output);
            seen.insert(0, Seen::Event(Event::Output { stream, data: Bytes(output) }));
        }
        seen
    }

    /// The text on the terminal, if there is one.
    pub fn screen(&self) -> Option<Event> {
        let text = Masker::masked(&self.terminal.as_ref()?.screen().contents());
        Some(Event::Output { stream: Stream::Screen, data: Bytes(text.into()) })
    }

    pub fn forget_recent(&mut self) {
        self.recent.clear();
    }

    /// Whether `text` has been shown since the user last did something. It is drawn on a blank terminal for that, since
    /// the real one may still show the last question.
    pub fn has_shown(&self, text: &str) -> bool {
        let mut blank = vt100::Parser::new(TERMINAL_SIZE.0, TERMINAL_SIZE.1, 0);
        blank.process(&self.recent);
        crate::judge::output::squeeze(&blank.screen().contents()).contains(&crate::judge::output::squeeze(text))
    }
}
