//! Turns what a client prints into events: output, a driver's reports, and a terminal's screen.

use std::collections::HashMap;

use acp_fake_agent::{
    trace::{Bytes, Event, Stream},
    wire::Lines,
};

use super::terminal::{Terminal, TextWatcher};
use crate::client::{driver::Report, profile::Profile};

/// How much is kept of what the client prints on stdout, in bytes and in events. The rest is read and dropped.
const MOST_STDOUT: (usize, usize) = (24 << 20, 250_000);
/// The same for stderr, where an agent's log often ends up.
const MOST_STDERR: (usize, usize) = (4 << 20, 100_000);

/// A text that the user looks out for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum WatchedText {
    /// The profile's `ready_text`.
    Ready,
    /// Its `permission_text`.
    Question,
    /// What the user has just typed.
    Echo,
}

pub(super) struct Display {
    driver_lines: Option<Lines>,
    terminal: Option<Terminal>,
    watchers: HashMap<WatchedText, TextWatcher>,
    stdout: (usize, usize),
    stderr: (usize, usize),
    is_cut: bool,
}

pub(super) enum Seen {
    Event(Event),

    /// The terminal's answer to a question of the client's.
    Reply(Vec<u8>),
}

impl Display {
    pub fn new(profile: &Profile) -> Self {
        let texts = [(WatchedText::Ready, &profile.ready_text), (WatchedText::Question, &profile.permission_text)];
        Self {
            driver_lines: profile.is_driver().then(Lines::default),
            terminal: profile.terminal.then(Terminal::new),
            watchers: texts
                .into_iter()
                .filter_map(|(watched, text)| Some((watched, TextWatcher::new(text.as_ref()?, None))))
                .collect(),
            stdout: (0, 0),
            stderr: (0, 0),
            is_cut: false,
        }
    }

    /// Takes bytes from a command. `main` says that the command is the one that the profile's `command` started.
    pub fn take(&mut self, main: bool, stream: Stream, bytes: Vec<u8>) -> Vec<Seen> {
        let is_stderr = stream == Stream::Stderr;
        let length = bytes.len();
        let (mut seen, mut output) = (Vec::new(), Vec::new());
        match (&mut self.driver_lines, &mut self.terminal) {
            (Some(lines), _) if main && !is_stderr => lines.feed(&bytes, |line| match parse(line) {
                Some(report) => seen.push(report),
                None => output.extend([line, b"\n"].concat()),
            }),
            (_, Some(terminal)) if main => {
                seen.extend(Some(terminal.draw(&bytes)).filter(|reply| !reply.is_empty()).map(Seen::Reply));
                output = bytes;
            }
            _ => output = bytes,
        }
        if !output.is_empty() {
            self.watchers.values_mut().for_each(|watcher| watcher.look(&output, self.terminal.as_ref()));
            seen.insert(0, Seen::Event(Event::Output { stream, data: Bytes(output) }));
        }
        let (total, most) = if is_stderr { (&mut self.stderr, MOST_STDERR) } else { (&mut self.stdout, MOST_STDOUT) };
        *total = (total.0 + length, total.1 + seen.len());
        let is_full = total.0 > most.0 || total.1 > most.1;
        if is_full {
            seen.retain(|seen| !matches!(seen, Seen::Event(Event::Output { .. } | Event::Shown { .. })));
        }
        if !self.is_cut && (is_full || self.terminal.as_mut().is_some_and(Terminal::has_overflowed)) {
            self.is_cut = true;
            seen.push(Seen::Event(Event::OutputCut));
        }
        seen
    }

    /// The text that has come onto the terminal since this was last called, if there is a terminal.
    pub fn screen(&mut self) -> Option<Event> {
        let text = self.terminal.as_mut()?.read();
        Some(Event::Output { stream: Stream::Screen, data: Bytes(text.into()) })
    }

    pub fn watch(&mut self, watched: WatchedText, text: &str) {
        self.watchers.insert(watched, TextWatcher::new(text, self.terminal.as_ref()));
    }

    /// From now on, only a new appearance of the text counts.
    pub fn forget(&mut self, watched: WatchedText) {
        if let Some(watcher) = self.watchers.get_mut(&watched) {
            watcher.reset(self.terminal.as_ref());
        }
    }

    /// `None` if there is no such text to look out for.
    pub fn shows(&self, watched: WatchedText) -> Option<bool> {
        self.watchers.get(&watched).map(|watcher| watcher.seen)
    }
}

/// A line that names one of the protocol's events and does not fit it is a fault of the driver's, not of the client's.
fn parse(line: &[u8]) -> Option<Seen> {
    let object = line.trim_ascii_start().starts_with(b"{").then_some(line)?;
    let value: serde_json::Value = serde_json::from_slice(object).ok()?;
    let event = *["text", "turn_end", "permission", "done"].iter().find(|name| value["event"] == **name)?;
    Some(match serde_json::from_value(value) {
        Ok(report) => Seen::Event(Report::into(report)),
        Err(cause) => Seen::Event(Event::Trouble(format!("the driver sent a bad `{event}` event: {cause}"))),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_dropped_and_the_end_of_the_turn_still_gets_through() {
        let mut display = Display::new(&Profile::find("reference").unwrap());
        let line = [vec![b'.'; 1 << 20], b"\n".into()].concat();
        let kept: Vec<_> = (0..30).flat_map(|_| display.take(true, Stream::Stdout, line.clone())).collect();
        assert!(kept.len() == 24 && matches!(kept.last(), Some(Seen::Event(Event::OutputCut))));
        let end = display.take(true, Stream::Stdout, b"{\"event\":\"turn_end\",\"session\":1}\n".into());
        assert!(matches!(end[..], [Seen::Event(Event::TurnEnded { .. })]));
    }
}
