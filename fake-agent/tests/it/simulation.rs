//! The pure engine on a virtual clock.

use std::time::Duration;

use acp_fake_agent::{
    engine::{Effect, Engine, EngineConfig},
    knobs::Knobs,
    scenario::{Scenario, Source},
};
use clap::Parser;
use serde_json::{Value, json};

pub const SESSION: &str = "session-1";

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    knobs: Knobs,
}

pub fn knobs(flags: &str) -> Scenario {
    Flags::parse_from(["agent"].into_iter().chain(flags.split_whitespace())).knobs.to_scenario()
}

pub fn scenario(yaml: &str) -> Scenario {
    Source::new("test", yaml.to_owned()).parse(&[]).unwrap_or_else(|error| panic!("{error}"))
}

pub struct Simulation {
    pub engine: Engine,
    /// Every effect but the writes.
    pub effects: Vec<Effect>,
    now: Duration,
    last_id: u64,
}

/// The writes that something caused.
#[derive(Debug, PartialEq)]
pub struct Writes(pub Vec<Vec<u8>>);

impl Simulation {
    pub fn new(scenario: &Scenario) -> Self {
        Self::within(scenario, EngineConfig::default())
    }

    pub fn within(scenario: &Scenario, config: EngineConfig) -> Self {
        Self { engine: Engine::new(scenario, config), effects: Vec::new(), now: Duration::ZERO, last_id: 0 }
    }

    /// After the handshake and one `session/new`, so that the next request has id 3.
    pub fn ready(scenario: &Scenario) -> Self {
        Self::new(scenario).opened(json!({}))
    }

    pub fn opened(mut self, capabilities: Value) -> Self {
        self.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": capabilities}));
        self.call("session/new", json!({"cwd": "/project", "mcpServers": []}));
        self
    }

    pub fn poll(&mut self) -> Writes {
        let mut writes = Vec::new();
        while let Some(effect) = self.engine.poll(self.now) {
            match effect {
                Effect::Write { bytes, .. } => writes.push(bytes),
                other => self.effects.push(other),
            }
        }
        Writes(writes)
    }

    pub fn send(&mut self, frame: Value) -> Writes {
        self.engine.handle_input(format!("{frame}\n").as_bytes());
        self.poll()
    }

    pub fn call(&mut self, method: &str, params: Value) -> Writes {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}))
    }

    pub fn prompt(&mut self, text: &str) -> Writes {
        self.prompt_in(SESSION, text)
    }

    pub fn prompt_in(&mut self, session: &str, text: &str) -> Writes {
        self.call("session/prompt", json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]}))
    }

    pub fn cancel(&mut self) -> Writes {
        self.send(json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": SESSION}}))
    }

    /// Lets time pass, stopping at each deadline on the way.
    pub fn wait(&mut self, millis: u64) -> Writes {
        let (end, mut writes) = (self.now + Duration::from_millis(millis), self.poll().0);
        while let Some(due) = self.engine.deadline().filter(|due| *due <= end) {
            self.now = due;
            writes.extend(self.poll().0);
        }
        self.now = end;
        Writes(writes)
    }
}

impl Writes {
    pub fn text(&self) -> String {
        String::from_utf8(self.0.concat()).unwrap()
    }

    pub fn frames(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn last(&self) -> Value {
        self.frames().pop().expect("there is a frame")
    }

    /// A word or two for each frame: a chunk's text, an update's kind, a method, or `id:outcome`. A v2
    /// snapshot is `state:stop reason+background items`.
    pub fn gist(&self) -> String {
        let gist = |frame: &Value| {
            let update = &frame["params"]["update"];
            if let Some(state) = update["state"].as_str() {
                let reason = update["stopReason"].as_str().map(|reason| format!(":{reason}"));
                let items = update["background"].as_array().filter(|items| !items.is_empty());
                let items = items.map(|items| format!("+{}", items.len()));
                return format!("{state}{}{}", reason.unwrap_or_default(), items.unwrap_or_default());
            }
            let words = [&update["content"]["text"], &update["sessionUpdate"], &frame["method"]];
            words.into_iter().find_map(Value::as_str).map(|word| word.trim().to_owned()).unwrap_or_else(|| {
                let outcome = frame["result"]["stopReason"].as_str().map_or("ok".into(), str::to_owned);
                format!("{}:{}", frame["id"], frame.get("error").map_or(outcome, |error| error["code"].to_string()))
            })
        };
        self.frames().iter().map(gist).collect::<Vec<_>>().join(" ")
    }
}
