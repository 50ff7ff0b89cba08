//! Turns what a client prints into events: output, a driver's reports, and a terminal's screen.

use std::collections::HashMap;

use acp_fake_agent::{
    trace::{Bytes, Event, Stream},
    wire::Lines,
};

use super::terminal::{Terminal, TextWatcher};
use crate::client::{driver::Report, profile::Profile};

/// An amount of output.
#[derive(Clone, Copy, Default)]
struct Amount {
    bytes: usize,
    events: usize,
}

/// How much is kept of what the client prints on stdout. The rest is read and dropped.
const MOST_STDOUT: Amount = Amount { bytes: 24 << 20, events: 250_000 };
/// The same limits for stderr, where an agent's log often ends up.
const MOST_STDERR: Amount = Amount { bytes: 4 << 20, events: 100_000 };

/// A text that the user looks out for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum WatchedText {
    /// The profile's `ready_text`.
    Ready,
    /// The profile's `permission_text`.
    Question,
    /// What the user has just typed.
    Echo,
}

pub(super) struct Display {
    driver_lines: Option<Lines>,
    terminal: Option<Terminal>,
    watchers: HashMap<WatchedText, TextWatcher>,
    stdout: Amount,
    stderr: Amount,
    is_cut: bool,
}

pub(super) enum Seen {
    Event(Event),

    /// The terminal's reply to a query from the client, such as for the cursor position.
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
            stdout: Amount::default(),
            stderr: Amount::default(),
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
                let reply = terminal.draw(&bytes);
                if !reply.is_empty() {
                    seen.push(Seen::Reply(reply));
                }
                output = bytes;
            }
            _ => output = bytes,
        }
        if !output.is_empty() {
            self.watchers.values_mut().for_each(|watcher| watcher.look(&output, self.terminal.as_ref()));
            seen.insert(0, Seen::Event(Event::Output { stream, data: Bytes(output) }));
        }
        let (total, most) = if is_stderr { (&mut self.stderr, MOST_STDERR) } else { (&mut self.stdout, MOST_STDOUT) };
        total.bytes += length;
        total.events += seen.len();
        let is_full = total.bytes > most.bytes || total.events > most.events;
        if is_full {
            seen.retain(|seen| {
                !matches!(seen, Seen::Event(Event::Output { .. } | Event::Shown { .. } | Event::Displayed { .. }))
            });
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

/// Reads a driver's event. One with a missing or mistyped field is the driver's fault, and not the client's.
fn parse(line: &[u8]) -> Option<Seen> {
    if !line.trim_ascii_start().starts_with(b"{") {
        return None;
    }
    let value: serde_json::Value = serde_json::from_slice(line).ok()?;
    let event = *["text", "display", "turn_end", "permission", "done"].iter().find(|name| value["event"] == **name)?;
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
