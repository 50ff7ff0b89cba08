//! Finds the frames in a log's text: bare, after a prefix, in an array, or spread over lines by a pretty-printer.

use std::{
    io::{self, BufRead},
    sync::LazyLock,
};

use acp_fake_agent::wire::Kind;
use regex::bytes::Regex;
use serde_json::Value;

use super::{prefix::Prefix, zed};
use crate::{conversation::Side, recording::limits::Meter};

static OBJECT_START: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?-u)\{\s*("|$)"#).expect("it is valid"));
/// The start of a frame, also in a JSON string and as Python or Node prints an object.
static FRAME_START: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)jsonrpc\\*["']?\s*:\s*\\*["']2\.0"#).expect("it is valid"));
/// The end of a JSON object whose start is missing.
static OBJECT_END: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?-u)["}\]]\}\s*$"#).expect("it is valid"));

/// What a log holds next.
#[derive(Debug)]
pub(super) enum Entry {
    /// `text` is the frame on one line.
    Frame { json: Value, text: Vec<u8>, direction: Direction },
    /// A line of the agent's stderr.
    Stderr(String),
    /// Text that may have been a frame.
    Lost(Flaw),
    /// A line of the logging program's own.
    Other,
}

/// What a log says about who sent a frame.
#[derive(Debug)]
pub(super) enum Direction {
    Stated(Side),
    /// The words and arrows before the frame, which may be none.
    Marker(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Flaw {
    /// The frame is cut short, over a limit, or not JSON.
    Unreadable,
    /// The frame is inside other text or other JSON.
    Quoted,
}

#[derive(Debug)]
pub(super) struct Entries<R> {
    source: R,
    line: Vec<u8>,
    /// How much of `line` has been used.
    offset: usize,
    /// The number of `line`, from 1.
    number: u64,
}

impl<R: BufRead> Entries<R> {
    pub fn new(source: R) -> Self {
        Self { source, line: Vec::new(), offset: 0, number: 0 }
    }

    /// The next entry, with the number of its first line.
    pub fn read(&mut self) -> io::Result<Option<(u64, Entry)>> {
        while self.offset < self.line.len() || self.read_line()? {
            let (number, rest) = (self.number, &self.line[self.offset..]);
            if let Some(start) = OBJECT_START.find(rest).map(|found| found.start()) {
                let prefix = Prefix::of(&rest[..start]);
                let is_inside_json = rest[..start].trim_ascii_end().ends_with(b"\":");
                self.offset += start;
                let object = self.read_object()?;
                if is_inside_json {
                    return Ok(Some((number, Entry::Lost(Flaw::Unreadable))));
                }
                return Ok(Some((number, classify(prefix, object))));
            }
            // What follows an object on its line, and the punctuation of an array, are no entries.
            let is_entry = self.offset == 0 && !rest.iter().all(|byte| b"[], \t\r\n".contains(byte));
            let entry = if FRAME_START.is_match(rest) {
                Some(Entry::Lost(Flaw::Quoted))
            } else if is_entry && OBJECT_END.is_match(rest) {
                Some(Entry::Lost(Flaw::Unreadable))
            } else {
                is_entry.then_some(Entry::Other)
            };
            self.offset = self.line.len();
            if let Some(entry) = entry {
                return Ok(Some((number, entry)));
            }
        }
        Ok(None)
    }

    fn read_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        self.offset = 0;
        self.number += 1;
        let has_line = self.source.read_until(b'\n', &mut self.line)? > 0;
        if self.line.starts_with("\u{feff}".as_bytes()) {
            self.line.drain(.."\u{feff}".len());
        }
        Ok(has_line)
    }

    /// Takes the object that starts at `offset` as one line of text, or as much of it as there is.
    fn read_object(&mut self) -> io::Result<Vec<u8>> {
        let first_indent = indent(&self.line);
        let (mut text, mut meter) = (Vec::new(), Meter::default());
        loop {
            let rest = &self.line[self.offset..];
            let is_last = |&byte: &u8| {
                meter.add(byte);
                meter.depth == 0
            };
            let length = rest.iter().position(is_last).map_or(rest.len(), |last| last + 1);
            self.offset += length;
            if !meter.is_over_limit() {
                text.extend_from_slice(rest[..length].trim_ascii());
            }
            // JSON has no line break inside a string.
            if meter.depth == 0 || meter.in_string || !self.read_line()? || !continues(&self.line, first_indent) {
                return Ok(text);
            }
        }
    }
}

fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// Whether a line goes on with an unfinished object. If not, that object was cut short and the line is a new entry.
fn continues(line: &[u8], first_indent: usize) -> bool {
    indent(line) > first_indent || line.trim_ascii_start().first().is_none_or(|first| b"\"}],".contains(first))
}

fn classify(prefix: Prefix, text: Vec<u8>) -> Entry {
    match (prefix, serde_json::from_slice::<Value>(&text)) {
        (Prefix::OtherProtocol, _) => Entry::Other,
        (Prefix::Known(_), Ok(json)) if zed::is_message(&json) => zed::entry(json),
        (Prefix::Known(marker), Ok(json)) if is_frame(&json) => {
            Entry::Frame { json, text, direction: Direction::Marker(marker) }
        }
        (Prefix::Known(_), Err(_)) => Entry::Lost(Flaw::Unreadable),
        (Prefix::Unknown, Ok(json)) if is_frame(&json) => Entry::Lost(Flaw::Quoted),
        _ if FRAME_START.is_match(&text) => Entry::Lost(Flaw::Quoted),
        _ => Entry::Other,
    }
}

/// A log may have JSON lines of its own, with an `id` or an `error` in them.
fn is_frame(json: &Value) -> bool {
    let has = |key| json.get(key).is_some();
    match Kind::of(json) {
        Kind::Invalid => false,
        Kind::Response => has("jsonrpc") || (has("id") && (has("result") || has("error"))),
        Kind::Request | Kind::Notification => has("jsonrpc") || has("params"),
    }
}
