//! A trace read as frames: reads and writes cut into lines, and responses paired with their requests.

use std::{ops::RangeInclusive, time::Duration};

use acp_fake_agent::{
    scenario::WakeNames,
    trace::{Event, Expectation, Note, Record},
    wire::{self, Kind, Lines, Version},
};
use serde_json::Value;

/// Who sent a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Side {
    /// The client.
    Client,
    /// The agent.
    Agent,
}

/// One line on the wire.
#[derive(Clone, Debug)]
pub struct Frame {
    /// Its place among all frames and moments.
    pub pos: usize,
    /// When the agent had read it, or began to write it.
    pub at: Duration,
    /// Which of [`Conversation::processes`].
    pub process: usize,
    /// Who sent it.
    pub side: Side,
    /// Null if it is not JSON.
    pub json: Value,
    /// Its bytes, if it is not JSON.
    pub garbage: Option<Vec<u8>>,
    /// The version that was in force: the one offered, until the agent has chosen an older one.
    pub version: Version,
    /// What it is.
    pub kind: Kind,
    /// Its method, or for a response its request's.
    pub method: String,
    /// The index of its response, or of its request.
    pub peer: Option<usize>,
    /// The scenario line that wrote or took it, or 0.
    pub line: u32,
    /// The place at which the agent acted on it.
    pub taken: Option<usize>,
    /// The reads or writes that carried it, numbered for each side of each process.
    pub chunks: RangeInclusive<usize>,
    /// Its length in bytes, without the newline.
    pub size: usize,
    /// The offsets in it at which a new read or write began.
    pub cuts: Vec<usize>,
    /// Its boundaries were left to chance.
    pub burst: bool,
    /// It ended with a newline.
    pub terminated: bool,
}

impl Frame {
    /// Its params, or null.
    pub fn params(&self) -> &Value {
        field(&self.json, "params")
    }

    /// The session that its params name, or "".
    pub fn session(&self) -> &str {
        field(self.params(), "sessionId").as_str().unwrap_or_default()
    }

    /// Whether it is a request or notification of this method. A v2 call also goes by the v1 name of what it asks for.
    pub fn calls(&self, method: &str) -> bool {
        matches!(self.kind, Kind::Request | Kind::Notification)
            && (self.method == method || self.version.intent(&self.method, self.params()) == method)
    }

    /// The update, if this is the agent's `session/update`.
    pub fn update(&self) -> Option<&Value> {
        (self.side == Side::Agent && self.calls(wire::UPDATE)).then(|| field(self.params(), "update"))
    }

    /// Whether this is an update of that kind.
    pub fn is_update(&self, kind: &str) -> bool {
        self.update().is_some_and(|update| field(update, "sessionUpdate") == kind)
    }

    /// Whether it asks or answers something that must succeed before a prompt can be sent.
    pub fn is_setup(&self) -> bool {
        matches!(
            &*self.method,
            "initialize" | "authenticate" | "auth/login" | "session/new" | "session/load" | "session/resume"
        )
    }

    /// The capability that a client must have advertised for the agent to send this.
    pub fn client_capability(&self) -> Option<&'static str> {
        let kind = self.update().and_then(|update| update["sessionUpdate"].as_str());
        Some(match (&*self.method, kind.or(self.params()["mode"].as_str()).unwrap_or_default()) {
            ("fs/read_text_file", _) => "fs.readTextFile",
            ("fs/write_text_file", _) => "fs.writeTextFile",
            (
                "terminal/create" | "terminal/output" | "terminal/wait_for_exit" | "terminal/kill" | "terminal/release",
                _,
            ) => "terminal",
            ("elicitation/create", "form") => "elicitation.form",
            ("elicitation/create", "url") | ("elicitation/complete", _) => "elicitation.url",
            (wire::UPDATE, "plan_update" | "plan_removed") => "plan",
            (wire::UPDATE, "notice") => "session.notices",
            (wire::UPDATE, "compaction_update" | "compaction_summary_chunk") => "session.compaction",
            (wire::UPDATE, "subagent_update" | "session_message" | "session_message_chunk") => "subagents",
            _ => return None,
        })
    }

    /// The error, if this is a response that has one.
    pub fn error(&self) -> Option<&Value> {
        (self.kind == Kind::Response).then(|| field(&self.json, "error")).filter(|error| !error.is_null())
    }
}

/// `value[key]`. Rules ask a frame for the same few keys thousands of times, and hashing costs more than a short search.
fn field<'a>(value: &'a Value, key: &str) -> &'a Value {
    match value {
        Value::Object(fields) if fields.len() <= 8 => {
            fields.iter().find(|(own, _)| *own == key).map_or(&Value::Null, |(_, field)| field)
        }
        _ => &value[key],
    }
}

/// The items of a JSON array, or none if it is something else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An event that is not a read or a write.
#[derive(Clone, Debug)]
pub struct Moment {
    /// Its place among all frames and moments.
    pub pos: usize,
    /// When.
    pub at: Duration,
    /// Which of [`Conversation::processes`], if it is about one.
    pub process: Option<usize>,
    /// What.
    pub event: Event,
}

/// One agent process.
#[derive(Debug, Default)]
pub struct Process {
    /// Its id.
    pub pid: u32,
    /// Its names for the wake extension.
    pub wake: WakeNames,
    /// Its script has taken a frame.
    pub scripted: bool,
    /// The client's frames, in order: the number of each, and its index.
    received: Vec<(u64, usize)>,
    lines_received: u64,
    version: Version,
    /// The agent's results for `initialize`.
    handshakes: Vec<usize>,
    streams: [Stream; 2],
}

#[derive(Debug, Default)]
struct Stream {
    lines: Lines,
    chunks: usize,
    /// The chunk in which the unfinished line began.
    began: usize,
    /// The length of that line after each of its chunks.
    cuts: Vec<usize>,
    /// This side's requests that have no response yet.
    open: Vec<usize>,
}

/// Everything in a trace, in order.
#[derive(Debug, Default)]
pub struct Conversation {
    /// The frames.
    pub frames: Vec<Frame>,
    /// The other events.
    pub moments: Vec<Moment>,
    /// The agent processes, in the order that they started.
    pub processes: Vec<Process>,
    /// How many frames and moments have been let go.
    forgotten: usize,
}

impl FromIterator<Record> for Conversation {
    fn from_iter<I: IntoIterator<Item = Record>>(records: I) -> Self {
        let mut conversation = Self::default();
        records.into_iter().for_each(|record| conversation.push(&record));
        conversation
    }
}

impl Conversation {
    /// Takes the trace's next record.
    pub fn push(&mut self, record: &Record) {
        let (at, process) = (record.at(), self.process_of(record));
        match (&record.event, process) {
            (Event::Read(data), Some(process)) => return self.feed(at, process, Side::Client, &data.0, (0, false)),
            (Event::Write { data, line, burst }, Some(process)) => {
                return self.feed(at, process, Side::Agent, &data.0, (*line, *burst));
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
        self.moments.push(Moment { pos: self.next_pos(), at, process, event: record.event.clone() });
    }

    /// The place that the next frame or moment will have.
    pub fn next_pos(&self) -> usize {
        self.forgotten + self.frames.len() + self.moments.len()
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
        self.moments.retain(|moment| keep(moment.pos));
        self.forgotten = places - self.frames.len() - self.moments.len();
    }

    /// The frame at a place, if it is a frame's.
    pub fn frame_at(&self, pos: usize) -> Option<&Frame> {
        self.frames.binary_search_by_key(&pos, |frame| frame.pos).ok().map(|index| &self.frames[index])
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
        let (json, garbage) = match serde_json::from_slice(text) {
            Ok(json) => (json, None),
            Err(_) => (Value::Null, Some(text.to_vec())),
        };
        let kind = Kind::of(&json);
        let peer = (kind == Kind::Response).then(|| self.close_request(process, side, &json["id"])).flatten();
        let method = match peer {
            Some(request) => {
                self.frames[request].peer = Some(index);
                self.frames[request].method.clone()
            }
            None => json["method"].as_str().unwrap_or_default().to_owned(),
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
        });
        &mut self.frames[index]
    }

    fn close_request(&mut self, process: usize, answerer: Side, id: &Value) -> Option<usize> {
        let open = &mut self.processes[process].streams[1 - answerer as usize].open;
        let at = wire::find_request(id, open.iter().map(|&index| &self.frames[index].json["id"]))?;
        Some(open.remove(at))
    }

    /// The index of the frame that a note's `frame` number stands for.
    pub fn received(&self, process: usize, number: u64) -> Option<usize> {
        let received = &self.processes[process].received;
        received.binary_search_by_key(&number, |(own, _)| *own).ok().map(|at| received[at].1)
    }

    /// The frames that one side sent.
    pub fn sent_by(&self, side: Side) -> impl DoubleEndedIterator<Item = &Frame> + Clone {
        self.frames.iter().filter(move |frame| frame.side == side)
    }

    /// The requests and notifications of one method that one side sent.
    pub fn calls<'a>(&'a self, side: Side, method: &'a str) -> impl DoubleEndedIterator<Item = &'a Frame> + Clone {
        self.sent_by(side).filter(move |frame| frame.calls(method))
    }

    /// One side's requests that have no response.
    pub fn unanswered(&self, side: Side) -> impl Iterator<Item = &Frame> {
        self.processes
            .iter()
            .flat_map(move |process| &process.streams[side as usize].open)
            .map(|&index| &self.frames[index])
    }

    /// A request's response, or a response's request.
    pub fn peer(&self, frame: &Frame) -> Option<&Frame> {
        frame.peer.map(|index| &self.frames[index])
    }

    /// The frames whose place is after `from` and before `to`.
    pub fn between(&self, from: usize, to: usize) -> &[Frame] {
        let start = self.frames.partition_point(|frame| frame.pos <= from);
        &self.frames[start..self.frames.partition_point(|frame| frame.pos < to).max(start)]
    }

    /// The first moment after `from` that `fits`.
    pub fn moment_after(&self, from: usize, fits: impl Fn(&Moment) -> bool) -> Option<&Moment> {
        self.moments[self.moments.partition_point(|moment| moment.pos <= from)..].iter().find(|moment| fits(moment))
    }

    /// The first moment whose event `fits`.
    pub fn first(&self, fits: impl Fn(&Event) -> bool) -> Option<&Moment> {
        self.moments.iter().find(|moment| fits(&moment.event))
    }

    /// The script's notes.
    pub fn notes(&self) -> impl DoubleEndedIterator<Item = (&Moment, &Note)> {
        self.moments.iter().filter_map(|moment| match &moment.event {
            Event::Note(note) => Some((moment, note)),
            _ => None,
        })
    }

    /// The last request that a script has come to wait for and judge, of those that have no answer.
    pub fn awaited(&self) -> Option<(&Frame, &Expectation)> {
        self.notes().rev().find_map(|(moment, note)| {
            let Note::Awaits { id, owed } = note else { return None };
            let is_meant = |request: &&Frame| Some(request.process) == moment.process && request.json["id"] == *id;
            Some((self.unanswered(Side::Agent).find(is_meant)?, owed))
        })
    }

    /// The client's `initialize` in one process.
    pub fn initialize(&self, process: usize) -> Option<&Frame> {
        self.processes[process]
            .received
            .iter()
            .map(|&(_, index)| &self.frames[index])
            .find(|frame| frame.calls("initialize"))
    }

    /// The `initialize` result that was in force when a frame was sent.
    pub fn handshake(&self, frame: &Frame) -> Option<&Frame> {
        let results = self.processes[frame.process].handshakes.iter().map(|&index| &self.frames[index]);
        results.rev().find(|result| result.pos <= frame.pos)
    }

    /// What the client advertised to one process, or null.
    pub fn client_capabilities(&self, process: usize) -> &Value {
        self.initialize(process).map_or(&Value::Null, |request| request.version.client_capabilities(request.params()))
    }

    /// Whether a process's script counts. A client may start an agent that it hardly uses, as a spare or only to make a
    /// session; that one's script is left waiting through no fault.
    pub fn is_principal(&self, process: usize) -> bool {
        match self.processes.iter().any(|process| process.scripted) {
            true => self.processes[process].scripted,
            false => process + 1 == self.processes.len(),
        }
    }
}
