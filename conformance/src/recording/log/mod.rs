//! Another program's log of JSON-RPC frames, read as the records of a trace.

mod entries;
mod prefix;
mod senders;
mod zed;

use std::{
    collections::VecDeque,
    io::{self, BufRead},
};

use acp_fake_agent::trace::{Bytes, Event, FORMAT, Masker, Record};
use serde_json::Value;

use self::{
    entries::{Direction, Entries, Entry, Flaw},
    senders::Senders,
};
use super::{
    Incomplete,
    vocabulary::{Purpose, purpose},
};
use crate::conversation::Side;

/// How many lines of one kind were passed over, and the number of the first.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Skipped {
    pub count: u64,
    pub first: u64,
}

impl Skipped {
    fn add(&mut self, line: u64) {
        if self.count == 0 {
            self.first = line;
        }
        self.count += 1;
    }
}

#[derive(Debug)]
pub(super) struct Log<R> {
    entries: Entries<R>,
    ready: VecDeque<Event>,
    /// Each `initialize` begins a launch, which gets the next number for its pid.
    launch: u32,
    senders: Senders,
    masker: Masker,
    /// The log is Zed's export.
    pub is_from_zed: bool,
    /// Lines that are cut short, over a limit or not JSON.
    pub unreadable: Skipped,
    /// Lines with a frame inside other text or JSON.
    pub quoted: Skipped,
    /// Lines with no frame.
    pub other: Skipped,
}

impl<R: BufRead> Log<R> {
    pub fn new(source: R) -> Self {
        Self {
            entries: Entries::new(source),
            ready: VecDeque::new(),
            launch: 0,
            senders: Senders::default(),
            masker: Masker::default(),
            is_from_zed: false,
            unreadable: Skipped::default(),
            quoted: Skipped::default(),
            other: Skipped::default(),
        }
    }

    /// Why the frames that have been read are no conversation.
    pub fn incomplete(&self) -> Option<Incomplete> {
        self.senders.incomplete()
    }

    fn read(&mut self) -> io::Result<Option<Event>> {
        while self.ready.is_empty()
            && let Some((line, entry)) = self.entries.read()?
        {
            match entry {
                Entry::Frame { json, text, direction } => self.add_frame(&json, text, direction),
                Entry::Stderr(text) if self.launch > 0 => {
                    let line = self.masked_line(text.into());
                    self.ready.push_back(Event::Log(line));
                }
                Entry::Stderr(_) | Entry::Other => self.other.add(line),
                Entry::Lost(flaw) => {
                    match flaw {
                        Flaw::Unreadable => self.unreadable.add(line),
                        Flaw::Quoted => self.quoted.add(line),
                    }
                    if self.launch > 0 {
                        self.ready.push_back(Event::Lost);
                    }
                }
            }
        }
        Ok(self.ready.pop_front())
    }

    fn add_frame(&mut self, json: &Value, text: Vec<u8>, direction: Direction) {
        self.is_from_zed |= matches!(direction, Direction::Stated(_));
        let is_initialize = json["method"].as_str().map(purpose) == Some(Purpose::Initialize);
        if is_initialize || self.launch == 0 {
            self.launch += 1;
            self.senders.start_launch(is_initialize);
            self.ready.push_back(Event::Start { format: FORMAT, scenario: None, wake: None, dialect: None });
            // What was lost before the first frame was a part of this launch.
            if !is_initialize && self.unreadable.count + self.quoted.count > 0 {
                self.ready.push_back(Event::Lost);
            }
        }
        let data = self.masked_line(text);
        match self.senders.sender(json, direction) {
            Some(Side::Client) => self.ready.push_back(Event::Read(data)),
            Some(Side::Agent) => self.ready.push_back(Event::Write { data, line: 0, burst: false }),
            None => {}
        }
    }

    fn masked_line(&mut self, mut text: Vec<u8>) -> Bytes {
        text.push(b'\n');
        self.masker.mask(&mut text);
        Bytes(text)
    }
}

impl<R: BufRead> Iterator for Log<R> {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let event = self.read().transpose()?;
        Some(event.map(|event| Record { t: 0, pid: self.launch, event }))
    }
}
