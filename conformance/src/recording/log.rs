//! A plain log, with one JSON-RPC frame a line, read as records. Who sent each frame is worked out from its method.

use std::{
    collections::VecDeque,
    io::{self, BufRead},
};

use acp_fake_agent::{
    trace::{Bytes, Event, FORMAT, Masker, Record},
    wire::Kind,
};
use serde_json::Value;

use super::vocabulary::{Purpose, answerer, caller, purpose};
use crate::conversation::Side;

/// How many unanswered requests are remembered.
const MOST_OPEN: usize = 1000;

#[derive(Debug)]
pub(super) struct Log<R> {
    source: R,
    /// The frame that follows the `start` record which was just made for it.
    queued: Option<Event>,
    /// Each `initialize` begins a launch, which gets the next number for its pid.
    launch: u32,
    open: VecDeque<(Side, Value)>,
    /// The id of each side's last request.
    last_ids: [Option<i64>; 2],
    masker: Masker,
    pub cut: u64,
    pub foreign: u64,
}

impl<R: BufRead> Log<R> {
    pub fn new(source: R) -> Self {
        let (open, masker) = Default::default();
        Self { source, queued: None, launch: 0, open, last_ids: [None; 2], masker, cut: 0, foreign: 0 }
    }

    fn read(&mut self) -> io::Result<Option<Event>> {
        let mut line = Vec::new();
        while self.source.read_until(b'\n', &mut line)? > 0 {
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            match serde_json::from_slice::<Value>(text) {
                Ok(frame) if is_frame(&frame) => return Ok(Some(self.event(&frame, [text, b"\n"].concat()))),
                Err(cause) if cause.is_eof() => self.cut += u64::from(!text.is_empty()),
                _ => self.foreign += 1,
            }
            line.clear();
        }
        Ok(None)
    }

    fn event(&mut self, frame: &Value, mut bytes: Vec<u8>) -> Event {
        let begins = self.launch == 0 || frame["method"].as_str().map(purpose) == Some(Purpose::Initialize);
        if begins {
            (self.launch, self.last_ids) = (self.launch + 1, [None; 2]);
            self.open.clear();
        }
        self.masker.mask(&mut bytes);
        let event = match self.sender(frame) {
            Side::Client => Event::Read(Bytes(bytes)),
            Side::Agent => Event::Write { data: Bytes(bytes), line: 0, burst: false },
        };
        if !begins {
            return event;
        }
        self.queued = Some(event);
        Event::Start { format: FORMAT, scenario: None, wake: None, dialect: None }
    }

    /// Where nothing tells, it is the agent, so that the client is not blamed for a frame that it may not have sent.
    fn sender(&mut self, frame: &Value) -> Side {
        let Some(method) = frame["method"].as_str() else { return self.responder(frame) };
        let id = frame["id"].as_i64();
        let follows =
            |side: Side| id.is_some() && self.last_ids[side as usize].and_then(|last| last.checked_add(1)) == id;
        let by_id = if follows(Side::Client) && !follows(Side::Agent) { Side::Client } else { Side::Agent };
        let side = caller(method).unwrap_or(by_id);
        if Kind::of(frame) == Kind::Request {
            self.last_ids[side as usize] = id;
            self.open.push_back((side, frame["id"].clone()));
            self.open.drain(..self.open.len().saturating_sub(MOST_OPEN));
        }
        side
    }

    /// Both sides may have a request open under one id. Then the result's shape decides, or else the later request.
    fn responder(&mut self, response: &Value) -> Side {
        let by_shape = answerer(&response["result"]);
        let asked =
            |fits: &dyn Fn(Side) -> bool| self.open.iter().rposition(|(side, id)| *id == response["id"] && fits(*side));
        let request = asked(&|side| Some(side) != by_shape).or_else(|| asked(&|_| true));
        match request.and_then(|at| self.open.remove(at)) {
            Some((Side::Agent, _)) => Side::Client,
            _ => Side::Agent,
        }
    }
}

/// A log may have JSON lines of its own, with an `id` or an `error` in them.
fn is_frame(line: &Value) -> bool {
    let has = |key| line.get(key).is_some();
    match Kind::of(line) {
        Kind::Invalid => false,
        Kind::Response => has("jsonrpc") || (has("id") && (has("result") || has("error"))),
        Kind::Request | Kind::Notification => has("jsonrpc") || has("params"),
    }
}

impl<R: BufRead> Iterator for Log<R> {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let event = self.queued.take().map(Ok).or_else(|| self.read().transpose())?;
        Some(event.map(|event| Record { t: 0, pid: self.launch, event }))
    }
}
