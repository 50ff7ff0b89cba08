//! From records to frames: reads and writes are cut into lines, and responses paired with their requests.

use std::{sync::Arc, time::Duration};

use acp_fake_agent::{
    scenario::WakeNames,
    trace::{Event, Note, Record},
    wire::{self, Kind, Lines, Parser, Version, field},
};
use serde::Deserialize;
use serde_json::Value;

use super::{Conversation, Frame, Process, Side, TimedEvent};

/// What one side of one process has sent so far.
#[derive(Debug, Default)]
pub(super) struct Stream {
    lines: Lines,
    chunks: usize,
    /// The chunk in which the unfinished line began.
    began: usize,
    /// The length of that line after each of its chunks.
    cuts: Vec<usize>,
    /// This side's requests that have no response yet.
    pub open: Vec<usize>,
}

impl FromIterator<Record> for Conversation {
    fn from_iter<I: IntoIterator<Item = Record>>(records: I) -> Self {
        let mut conversation = Self::default();
        records.into_iter().for_each(|record| conversation.push(record));
        conversation
    }
}

impl Conversation {
    /// An empty one for a short run.
    pub(crate) fn with_parser(parser: Parser) -> Self {
        Self { frames: Vec::with_capacity(32), events: Vec::with_capacity(64), parser, ..Self::default() }
    }

    /// Takes the trace's next record.
    pub fn push(&mut self, record: Record) {
        let (at, process) = (record.at(), self.process_of(&record));
        match (&record.event, process) {
            (Event::Read(data), Some(process)) => return self.feed(at, process, Side::Client, &data.0, (0, false)),
            (Event::Write { data, line, burst }, Some(process)) => {
                return self.feed(at, process, Side::Agent, &data.0, (*line, *burst));
            }
            (Event::Run { control, .. }, _) => {
                self.client_prompts = Vec::deserialize(&control["asides"]).unwrap_or_default()
            }
            (Event::Eof, Some(process)) => self.finish_line(at, process, Side::Client),
            (Event::Exit(_) | Event::ClosedStdout | Event::Gone, Some(process)) => {
                self.finish_line(at, process, Side::Agent)
            }
            (Event::Note(Note::Took { frame, line }), Some(process)) => {
                let pos = self.next_pos();
                self.processes[process].scripted |= line.is_some();
                if let Some(index) = self.received(process, *frame) {
                    (self.frames[index].taken, self.frames[index].line) = (Some(pos), line.unwrap_or(0));
                }
            }
            _ => {}
        }
        self.events.push(TimedEvent { pos: self.next_pos(), at, process, event: record.event });
    }

    /// Lets go of all but the frames and moments at some places, which stay what they were. A request and its response
    /// stay together if either does.
    pub(crate) fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let (places, mut count) = (self.next_pos(), 0);
        let renumber = |frame: &Frame| {
            let stays = keep(frame.pos) || self.peer(frame).is_some_and(|peer| keep(peer.pos));
            count += usize::from(stays);
            stays.then(|| count - 1)
        };
        let indexes: Vec<_> = self.frames.iter().map(renumber).collect();
        let mut stays = indexes.iter();
        self.frames.retain(|_| stays.next().is_some_and(Option::is_some));
        self.frames.iter_mut().for_each(|frame| frame.peer = frame.peer.and_then(|peer| indexes[peer]));
        let follow = |index: &mut usize| indexes[*index].map(|new| *index = new).is_some();
        for process in &mut self.processes {
            process.handshakes.retain_mut(follow);
            process.received.retain_mut(|(_, index)| follow(index));
            process.streams.iter_mut().for_each(|stream| stream.open.retain_mut(follow));
        }
        self.events.retain(|timed| keep(timed.pos));
        self.forgotten = places - self.frames.len() - self.events.len();
    }

    fn process_of(&mut self, record: &Record) -> Option<usize> {
        let known = || self.processes.iter().rposition(|process| process.pid == record.pid);
        let wake = match &record.event {
            Event::Start { wake, .. } => wake.as_deref().cloned().unwrap_or_default(),
            Event::Read(_) | Event::Write { .. } if known().is_none() => WakeNames::default(),
            _ => return known().filter(|_| record.pid != 0),
        };
        self.processes.push(Process { pid: record.pid, wake, ..Process::default() });
        Some(self.processes.len() - 1)
    }

    fn feed(&mut self, at: Duration, process: usize, side: Side, bytes: &[u8], (line, burst): (u32, bool)) {
        let stream = &mut self.processes[process].streams[side as usize];
        stream.chunks += 1;
        let chunk = stream.chunks;
        let mut began = if stream.lines.is_mid_line() { stream.began } else { chunk };
        let (mut lines, mut cuts) = (std::mem::take(&mut stream.lines), std::mem::take(&mut stream.cuts));
        lines.feed(bytes, |text| {
            let frame = self.add(at, process, side, text);
            (frame.chunks, frame.line, frame.burst) = (began..=chunk, line, burst);
            frame.cuts = std::mem::take(&mut cuts);
            began = chunk;
        });
        if lines.is_mid_line() {
            let unfinished = bytes.iter().rev().take_while(|&&byte| byte != b'\n').count();
            cuts.push(cuts.last().unwrap_or(&0) + unfinished);
        }
        let stream = &mut self.processes[process].streams[side as usize];
        (stream.lines, stream.began, stream.cuts) = (lines, began, cuts);
    }

    fn finish_line(&mut self, at: Duration, process: usize, side: Side) {
        let stream = &mut self.processes[process].streams[side as usize];
        let (chunks, mut cuts) = (stream.began..=stream.chunks, std::mem::take(&mut stream.cuts));
        cuts.pop();
        if let Some(text) = stream.lines.finish() {
            let frame = self.add(at, process, side, &text);
            (frame.chunks, frame.cuts, frame.terminated) = (chunks, cuts, false);
        }
    }

    fn add(&mut self, at: Duration, process: usize, side: Side, text: &[u8]) -> &mut Frame {
        let index = self.frames.len();
        let (json, garbage) = match self.parser.parse(text) {
            Some(json) => (json, None),
            None => (Arc::default(), Some(text.to_vec())),
        };
        let kind = Kind::of(&json);
        let peer = (kind == Kind::Response).then(|| self.close_request(process, side, field(&json, "id"))).flatten();
        let method = match peer {
            Some(request) => {
                self.frames[request].peer = Some(index);
                self.frames[request].method.clone()
            }
            None => field(&json, "method").as_str().unwrap_or_default().to_owned(),
        };
        if kind == Kind::Request {
            self.processes[process].streams[side as usize].open.push(index);
        }
        if side == Side::Client {
            let Process { received, lines_received, .. } = &mut self.processes[process];
            received.push((*lines_received, index));
            *lines_received += 1;
        } else if method == "initialize" && json["result"].is_object() {
            self.processes[process].handshakes.push(index);
        }
        let version = &mut self.processes[process].version;
        match (method.as_str(), side) {
            ("initialize", Side::Client) if kind == Kind::Request => *version = Version::offered(&json["params"]),
            ("initialize", Side::Agent) if json["result"]["protocolVersion"] == 1 => *version = Version::V1,
            _ => {}
        }
        let version = *version;
        let holds = |text: &String| method == wire::PROMPT && wire::prompt_text(&json["params"]).contains(text);
        let is_client_prompt = self.client_prompts.iter().any(holds);
        let (pos, line, taken, chunks, burst, terminated) = (self.next_pos(), 0, None, 0..=0, false, true);
        self.frames.push(Frame {
            pos,
            at,
            process,
            side,
            json,
            garbage,
            version,
            kind,
            method,
            peer,
            line,
            taken,
            chunks,
            size: text.len(),
            cuts: Vec::new(),
            burst,
            terminated,
            is_client_prompt,
        });
        &mut self.frames[index]
    }

    fn close_request(&mut self, process: usize, answerer: Side, id: &Value) -> Option<usize> {
        let open = &mut self.processes[process].streams[1 - answerer as usize].open;
        let at = wire::find_request(id, open.iter().map(|&index| field(&self.frames[index].json, "id")))?;
        Some(open.remove(at))
    }
}
