//! A terminal emulator, and the texts on it that tell a user when to act.

use std::{collections::HashMap, num::NonZeroU16};

use vt100::{Callbacks, Parser, Screen};

use crate::model::display::squeeze;

/// The terminal is tall, so that a full-screen client has room for a turn's text.
pub(super) const ROWS: NonZeroU16 = NonZeroU16::new(200).unwrap();
pub(super) const COLUMNS: NonZeroU16 = NonZeroU16::new(160).unwrap();
/// How many rows are kept once they have scrolled away.
pub(super) const SCROLLBACK: usize = 5000;

pub(super) struct Terminal {
    parser: Parser<Replies>,
    /// How often each row was there when the terminal was last read.
    read: HashMap<String, usize>,
}

/// The replies to a client's terminal queries. Line editors and TUI libraries wait for them before they draw anything.
#[derive(Default)]
struct Replies(Vec<u8>);

impl Callbacks for Replies {
    fn unhandled_csi(&mut self, screen: &mut Screen, prefix: Option<u8>, _: Option<u8>, params: &[&[u16]], end: char) {
        let (row, column) = screen.cursor_position();
        match (prefix, params, end) {
            (None, [[6]], 'n') => self.0.extend(format!("\x1b[{};{}R", row + 1, column + 1).bytes()),
            (None, [[5]], 'n') => self.0.extend(b"\x1b[0n"),
            (None, [] | [[0]], 'c') => self.0.extend(b"\x1b[?1;2c"),
            _ => {}
        }
    }
}

impl Terminal {
    pub fn new() -> Self {
        Self { parser: Parser::new_with_callbacks(ROWS, COLUMNS, SCROLLBACK, Replies::default()), read: HashMap::new() }
    }

    /// Draws `bytes`, and returns what the terminal says in reply.
    pub fn draw(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.parser.process(bytes);
        std::mem::take(&mut self.parser.callbacks_mut().0)
    }

    pub fn screen(&self) -> &Screen {
        self.parser.screen()
    }

    /// Whether rows may have been lost off the top.
    pub fn has_overflowed(&mut self) -> bool {
        self.scrolled() == SCROLLBACK
    }

    fn scrolled(&mut self) -> usize {
        let screen = self.parser.screen_mut();
        screen.set_scrollback(SCROLLBACK);
        let rows = screen.scrollback();
        screen.set_scrollback(0);
        rows
    }

    /// The rows that are new since the last read. An earlier turn's text is still there, and is not this turn's.
    pub fn read(&mut self) -> String {
        let (page, mut rows) = (usize::from(ROWS.get()), Vec::new());
        for above in (1..=self.scrolled()).rev().step_by(page) {
            self.parser.screen_mut().set_scrollback(above);
            rows.extend(self.screen().rows(0, COLUMNS.get()).take(above));
        }
        self.parser.screen_mut().set_scrollback(0);
        rows.extend(self.screen().rows(0, COLUMNS.get()));

        let (mut before, mut new) = (std::mem::take(&mut self.read), String::new());
        rows.retain(|row| !row.is_empty());
        let mut changed = Vec::new();
        for row in &rows {
            match before.get_mut(row) {
                Some(times @ 1..) => *times -= 1,
                _ => changed.push(row),
            }
            *self.read.entry(row.clone()).or_default() += 1;
        }
        for row in changed {
            // A row that has only grown, as by the echo of a prompt, keeps its old text out of this read.
            let gone = before.iter_mut().filter(|(old, times)| **times > 0 && row.starts_with(old.as_str()));
            let kept = gone.max_by_key(|(old, _)| old.len()).map_or(0, |(old, times)| {
                *times -= 1;
                old.len()
            });
            new.push_str(&row[kept..]);
            // A full row goes on in the next, and a secret that wraps is only masked in one piece.
            if row.chars().count() < COLUMNS.get().into() {
                new.push('\n');
            }
        }
        new
    }
}

/// Watches for a text to appear anew. The screen may still show it from the last time, which does not count.
pub(super) struct TextWatcher {
    text: String,
    /// A second screen with only what was drawn since the watch began. It finds a text that is drawn over itself.
    blank: Parser,
    /// The lowest count of the text on the real screen. A rise finds a text of which only the changed cells are drawn.
    fewest: usize,
    pub seen: bool,
}

impl TextWatcher {
    pub fn new(text: &str, terminal: Option<&Terminal>) -> Self {
        let mut watcher = Self { text: squeeze(text), blank: Parser::new(ROWS, COLUMNS, 0), fewest: 0, seen: false };
        watcher.fewest = terminal.map_or(0, |terminal| watcher.times_on(terminal.screen()));
        watcher
    }

    pub fn reset(&mut self, terminal: Option<&Terminal>) {
        *self = Self::new(&self.text, terminal);
    }

    /// Takes bytes that the client printed, and that `terminal` has drawn.
    pub fn look(&mut self, bytes: &[u8], terminal: Option<&Terminal>) {
        if !self.seen {
            self.blank.process(bytes);
            let times = terminal.map_or(0, |terminal| self.times_on(terminal.screen()));
            self.seen = times > self.fewest || self.times_on(self.blank.screen()) > 0;
            self.fewest = self.fewest.min(times);
        }
    }

    fn times_on(&self, screen: &Screen) -> usize {
        squeeze(&screen.contents()).matches(&self.text).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_read_once_even_if_it_has_scrolled_away() {
        let mut terminal = Terminal::new();
        let lines: String = (0..450).map(|number| format!("line {number}\n")).collect();
        terminal.draw(lines.replace('\n', "\r\n").as_bytes());
        assert_eq!(terminal.read(), lines);
        terminal.draw(b"line 7\r\n");
        assert_eq!(terminal.read(), "line 7\n");
        assert!(!terminal.has_overflowed());
        terminal.draw(&[b'\n'; SCROLLBACK]);
        assert!(terminal.has_overflowed());
    }

    #[test]
    fn a_row_that_grows_gives_only_its_new_text() {
        let mut terminal = Terminal::new();
        terminal.draw(b"you> LATE");
        assert_eq!(terminal.read(), "you> LATE\n");
        terminal.draw(b"second\r\nyou> LATE again");
        assert_eq!(terminal.read(), "second\nyou> LATE again\n");
    }

    #[test]
    fn a_text_is_seen_when_it_is_drawn_anew() {
        let seen = |frames: &[&str]| {
            let mut terminal = Terminal::new();
            terminal.draw(b"Ready");
            let mut watcher = TextWatcher::new("Ready", Some(&terminal));
            for frame in frames {
                terminal.draw(frame.as_bytes());
                watcher.look(frame.as_bytes(), Some(&terminal));
            }
            watcher.seen
        };
        assert!(!seen(&["\r\nworking"]));
        assert!(seen(&["\rRe", "\x1b[1mady"]));
        assert!(!seen(&["\x1b[1;5Hs"]));
        assert!(seen(&["\x1b[1;5Hs", "\x1b[1;5Hy"]));
    }
}
