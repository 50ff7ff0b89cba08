//! Traces of any size, in several shapes.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use acp_fake_agent::trace::{Bytes, Event, FORMAT, Record};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    LongTurns,
    SmallTurns,
    ManySessions,
    /// Each is killed, so that nothing marks its end.
    ManyLaunches,
}

fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn initialize() -> Value {
    request(0, "initialize", json!({"protocolVersion": 1, "clientInfo": {"name": "bench", "version": "1"}}))
}

fn new_session(id: u64) -> Value {
    request(id, "session/new", json!({"cwd": "/", "mcpServers": []}))
}

fn prompt(id: u64, session: &str) -> Value {
    request(
        id,
        "session/prompt",
        json!({"sessionId": session, "prompt": [{"type": "text", "text": format!("step {id}")}]}),
    )
}

struct Tape {
    file: BufWriter<File>,
    bytes: usize,
    t: u64,
    pid: u32,
}

impl Tape {
    fn event(&mut self, event: Event) {
        self.t += 1_000_000;
        let line = serde_json::to_string(&Record { t: self.t, pid: self.pid, event }).unwrap();
        self.bytes += line.len() + 1;
        writeln!(self.file, "{line}").unwrap();
    }

    fn exchange(&mut self, request: Value, updates: impl Iterator<Item = String>, result: Value) {
        self.event(Event::Read(Bytes(format!("{request}\n").into())));
        for frame in updates.chain([json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string()]) {
            self.event(Event::Write { data: Bytes((frame + "\n").into()), line: 0, burst: false });
        }
    }
}

pub fn generate(path: &Path, shape: Shape, bytes: usize) {
    let mut tape = Tape { file: BufWriter::new(File::create(path).unwrap()), bytes: 0, t: 0, pid: 0 };
    let (chunks, mut session) = (if shape == Shape::LongTurns { bytes / 900 } else { 5 }, String::new());
    for turn in 1.. {
        if turn == 1 || shape == Shape::ManyLaunches {
            tape.pid += 1;
            tape.event(Event::Start { format: FORMAT, scenario: None, wake: None, dialect: None });
            tape.exchange(initialize(), None.into_iter(), json!({"protocolVersion": 1}));
        }
        if turn == 1 || matches!(shape, Shape::ManyLaunches | Shape::ManySessions) {
            session = format!("session-{turn}");
            tape.exchange(new_session(turn * 2), None.into_iter(), json!({"sessionId": session}));
        }
        let update = json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "@ "}});
        let chunk =
            json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": session, "update": update}});
        let chunk = chunk.to_string();
        let updates = (0..chunks).map(|number| chunk.replace('@', &number.to_string()));
        tape.exchange(prompt(turn * 2 + 1, &session), updates, json!({"stopReason": "end_turn"}));
        if tape.bytes >= bytes {
            return tape.file.flush().unwrap();
        }
    }
}
