//! A trace file's records, with an [`Event::Lost`] wherever something is missing.

use std::{
    collections::{HashMap, VecDeque},
    io::BufRead,
};

use acp_fake_agent::trace::{Error, Event, Reader, Record};

use super::limits::{MAX_BYTES, MAX_VALUES, Meter};
use crate::conversation::Side;

/// How many launches are taken to be running. One that is killed leaves no record of its end.
const MAX_RUNNING: usize = 200;
/// The most bytes in the unfinished frames of all launches together.
const MAX_UNFINISHED: usize = 3 * MAX_BYTES;

#[derive(Debug)]
pub(super) struct TraceFile<R> {
    reader: Reader<R>,
    ready: VecDeque<Record>,
    /// The pids of the launches that a cut line may have been about.
    running: VecDeque<u32>,
    /// The time and the pid of the last record.
    last: Option<(u64, u32)>,
    /// The frame that each side of each launch has begun, and whether the rest of it is being dropped.
    unfinished: HashMap<(u32, Side), (Meter, bool)>,
    unfinished_bytes: usize,
    /// How many lines were cut short.
    pub cut_lines: u64,
    /// How many frames were over a limit.
    pub oversized_frames: u64,
}

impl<R: BufRead> TraceFile<R> {
    pub fn new(source: R) -> Self {
        Self {
            reader: Reader::new(source),
            ready: VecDeque::new(),
            running: VecDeque::new(),
            last: None,
            unfinished: HashMap::new(),
            unfinished_bytes: 0,
            cut_lines: 0,
            oversized_frames: 0,
        }
    }

    fn read(&mut self) -> Result<(), Error> {
        let record = self.reader.next().transpose()?;
        if self.reader.cut_lines() > self.cut_lines {
            self.cut_lines = self.reader.cut_lines();
            self.mark_cut_line();
        }
        let Some(mut record) = record else { return Ok(()) };
        if matches!(record.event, Event::Start { .. } | Event::Exit(_)) {
            self.running.retain(|&pid| pid != record.pid);
        }
        let is_oversized = match &mut record.event {
            Event::Start { .. } => {
                self.running.push_back(record.pid);
                self.running.drain(..self.running.len().saturating_sub(MAX_RUNNING));
                false
            }
            Event::Read(data) => self.limit_frames((record.pid, Side::Client), &mut data.0),
            Event::Write { data, .. } => self.limit_frames((record.pid, Side::Agent), &mut data.0),
            _ => false,
        };
        if is_oversized {
            self.oversized_frames += 1;
            self.ready.push_back(Record { t: record.t, pid: record.pid, event: Event::Lost });
        }
        self.last = Some((record.t, record.pid));
        self.ready.push_back(record);
        Ok(())
    }

    /// A cut line does not say which launch it was about, so every running launch gets an [`Event::Lost`].
    fn mark_cut_line(&mut self) {
        let Some((t, last_pid)) = self.last else { return };
        let pids = if self.running.is_empty() { vec![last_pid] } else { self.running.iter().copied().collect() };
        self.ready.extend(pids.into_iter().map(|pid| Record { t, pid, event: Event::Lost }));
    }

    /// Drops the bytes of each frame that are over a limit, and says whether a frame has just gone over.
    fn limit_frames(&mut self, stream: (u32, Side), data: &mut Vec<u8>) -> bool {
        if data.len() <= MAX_VALUES && data.ends_with(b"\n") && !self.unfinished.contains_key(&stream) {
            return false;
        }
        let (mut meter, mut is_dropping) = self.unfinished.remove(&stream).unwrap_or_default();
        let others = self.unfinished_bytes - meter.bytes;
        let mut went_over = false;
        data.retain(|&byte| {
            if byte == b'\n' {
                (meter, is_dropping) = (Meter::default(), false);
            } else if !is_dropping {
                meter.add(byte);
                is_dropping = meter.is_over_limit() || others + meter.bytes > MAX_UNFINISHED;
                went_over |= is_dropping;
            }
            !is_dropping
        });
        self.unfinished_bytes = others + meter.bytes;
        if meter.bytes > 0 {
            self.unfinished.insert(stream, (meter, is_dropping));
        }
        went_over
    }
}

impl<R: BufRead> Iterator for TraceFile<R> {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty()
            && let Err(cause) = self.read()
        {
            return Some(Err(cause));
        }
        self.ready.pop_front().map(Ok)
    }
}
