//! Traces written by hand, with any times.

use std::time::Duration;

use acp_conformance::conversation::{Conversation, Side};
use acp_fake_agent::trace::{Bytes, Event, FORMAT, Reader, Record};
use serde_json::{Value, json};

pub const SESSION: &str = "s-recorded";
pub const CWD: &str = "/home/ada/secret-project";

#[derive(Clone)]
pub struct Tape {
    pub records: Vec<Record>,
    pub session: String,
    now: Duration,
    pid: u32,
    /// The id of the client's last request.
    pub id: u64,
}

pub fn call(id: Option<Value>, method: &str, params: Value) -> Value {
    let mut frame = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
    frame.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    frame
}

pub fn result(id: impl Into<Value>, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "result": result})
}

pub fn lines(frames: &[Value]) -> String {
    frames.iter().map(|frame| format!("{frame}\n")).collect()
}

pub fn conversation(trace: &str) -> Conversation {
    Reader::new(trace.as_bytes()).map(Result::unwrap).collect()
}

/// The agent's frames, each with the first and last write that carried it.
pub fn agent_frames(trace: &str) -> Vec<(Value, usize, usize)> {
    let conversation = conversation(trace);
    conversation
        .sent_by(Side::Agent)
        .map(|frame| ((*frame.json).clone(), *frame.chunks.start(), *frame.chunks.end()))
        .collect()
}

impl Tape {
    /// A launch with a session open, by a client that has opted in to wakes.
    pub fn new() -> Self {
        let mut tape = Self { records: Vec::new(), session: String::new(), now: Duration::ZERO, pid: 6, id: 0 };
        tape.launch();
        tape
    }

    pub fn launch(&mut self) -> &mut Self {
        (self.pid, self.id) = (self.pid + 1, 0);
        self.event(Event::Start { format: FORMAT, scenario: None, wake: None, dialect: None });
        self.event(Event::Recording { command: vec!["agent".into()], began: "2027-01-01T00:00:00Z".into() });
        let capabilities = json!({
            "fs": {"readTextFile": true, "writeTextFile": true}, "terminal": true, "_meta": {"bb.dev": {"agentWake": 1}},
        });
        let info = json!({"name": "editor", "version": "1"});
        self.request(
            "initialize",
            json!({"protocolVersion": 1, "clientCapabilities": capabilities, "clientInfo": info}),
        );
        self.respond(json!({"protocolVersion": 1, "agentCapabilities": {}})).open(SESSION)
    }

    pub fn open(&mut self, session: &str) -> &mut Self {
        self.session = session.into();
        self.request("session/new", json!({"cwd": CWD, "mcpServers": []})).respond(json!({"sessionId": session}))
    }

    pub fn event(&mut self, event: Event) -> &mut Self {
        self.now += Duration::from_micros(100);
        self.records.push(Record::new(self.now, self.pid, event));
        self
    }

    pub fn wait(&mut self, millis: u64) -> &mut Self {
        self.now += Duration::from_millis(millis);
        self
    }

    pub fn client(&mut self, frame: Value) -> &mut Self {
        self.event(Event::Read(Bytes(lines(&[frame]).into())))
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.event(Event::Write { data: Bytes(bytes.as_ref().into()), line: 0, burst: false })
    }

    pub fn agent(&mut self, frame: Value) -> &mut Self {
        self.write(lines(&[frame]))
    }

    pub fn request(&mut self, method: &str, params: Value) -> &mut Self {
        self.id += 1;
        self.client(call(Some(self.id.into()), method, params))
    }

    pub fn respond(&mut self, value: Value) -> &mut Self {
        self.agent(result(self.id, value))
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.request("session/prompt", json!({"sessionId": self.session, "prompt": [{"type": "text", "text": text}]}))
    }

    pub fn cancel(&mut self) -> &mut Self {
        self.client(call(None, "session/cancel", json!({"sessionId": self.session})))
    }

    pub fn update_frame(&self, update: Value) -> Value {
        call(None, "session/update", json!({"sessionId": self.session, "update": update}))
    }

    pub fn chunk(&self, text: &str) -> Value {
        self.update_frame(json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}))
    }

    pub fn update(&mut self, update: Value) -> &mut Self {
        self.agent(self.update_frame(update))
    }

    pub fn say(&mut self, text: &str) -> &mut Self {
        self.agent(self.chunk(text))
    }

    pub fn end_turn(&mut self) -> &mut Self {
        self.respond(json!({"stopReason": "end_turn"}))
    }

    pub fn turn(&mut self, text: &str) -> &mut Self {
        self.prompt(text).say(&format!("answer to {text}")).end_turn()
    }

    pub fn busy(&mut self) -> &mut Self {
        let error = json!({"code": -32003, "message": "busy", "data": {"reason": "session_busy"}});
        self.agent(json!({"jsonrpc": "2.0", "id": self.id, "error": error}))
    }

    pub fn idle(&mut self) -> &mut Self {
        self.update(json!({"sessionUpdate": "session_info_update"}))
    }

    pub fn wake(&mut self, batch: &str) -> &mut Self {
        self.agent(call(None, "_omp/session/wake", json!({"sessionId": self.session, "batchId": batch})))
    }

    /// A request of the agent's.
    pub fn ask(&mut self, id: u64, method: &str, mut params: Value) -> &mut Self {
        params["sessionId"] = self.session.as_str().into();
        self.agent(call(Some(id.into()), method, params))
    }

    pub fn read_file(&mut self, id: u64) -> &mut Self {
        self.ask(id, "fs/read_text_file", json!({"path": format!("{CWD}/notes.txt")}))
    }

    pub fn ask_permission(&mut self, id: u64) -> &mut Self {
        let options = json!([{"optionId": "yes", "name": "Yes", "kind": "allow_once"}]);
        self.ask(id, "session/request_permission", json!({"toolCall": {"toolCallId": "c"}, "options": options}))
    }

    pub fn close(&mut self) -> &mut Self {
        self.event(Event::Eof).event(Event::Exit(Some(0)))
    }

    pub fn text(&self) -> String {
        self.records.iter().map(|record| serde_json::to_string(record).unwrap() + "\n").collect()
    }

    /// The frames alone, as a client would log them.
    pub fn log(&self) -> String {
        conversation(&self.text()).frames.iter().map(|frame| format!("{}\n", frame.json)).collect()
    }
}
