//! The in-process API with a client of ACP v2.

use acp_conformance::{
    explore,
    in_process::{Client, Stream},
    profile::{Policy, Retry, Trigger},
    scenario::Span,
};
use serde_json::{Value, json};
use test_clients::in_process::TIMEOUT;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    time::timeout,
};

use crate::properties::{runner, size};

struct Agent {
    stream: BufReader<Stream>,
    last_id: u64,
    session: Value,
    /// The session has gone idle since the last request, and not been active since.
    idle: bool,
    /// The error that the last turn ended in.
    failure: Option<String>,
}

impl Agent {
    async fn call(&mut self, method: &str, params: Value) -> Value {
        (self.last_id, self.idle) = (self.last_id + 1, false);
        let request = json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.stream.write_all(format!("{request}\n").as_bytes()).await.unwrap();
        loop {
            let frame = self.read().await;
            if frame.get("method").is_none() && frame["id"] == self.last_id {
                return frame;
            }
        }
    }

    async fn until_idle(&mut self) {
        while !self.idle {
            self.read().await;
        }
    }

    async fn read(&mut self) -> Value {
        let mut line = String::new();
        self.stream.read_line(&mut line).await.unwrap();
        let frame: Value = serde_json::from_str(&line).unwrap();
        let update = &frame["params"]["update"];
        if frame["params"]["sessionId"] == self.session && update["sessionUpdate"] == "state_update" {
            self.idle = update["state"] == "idle";
            if update.get("stopReason").is_some() {
                self.failure = update.get("error").map(Value::to_string);
            }
        }
        frame
    }
}

async fn prompt(stream: Stream, text: String, mut retries: u32) -> Result<(), String> {
    let mut agent =
        Agent { stream: BufReader::new(stream), last_id: 0, session: Value::Null, idle: false, failure: None };
    let info = json!({"name": "test", "version": "1"});
    agent.call("initialize", json!({"protocolVersion": 2, "capabilities": {}, "info": info})).await;
    agent.session = agent.call("session/new", json!({"cwd": "/"})).await["result"]["sessionId"].take();
    let params = json!({"sessionId": agent.session, "prompt": [{"type": "text", "text": text}]});
    while let Some(error) = agent.call("session/prompt", params.clone()).await.get("error") {
        if error["data"]["reason"] != "session_busy" || retries == 0 {
            return Err(error.to_string());
        }
        retries -= 1;
        timeout(TIMEOUT, agent.until_idle()).await.map_err(|_| "the agent stayed busy")?;
    }
    agent.until_idle().await;
    agent.failure.map_or(Ok(()), Err)
}

/// Holds a client that makes this many retries to a declared budget of one.
fn property(retries: u32) -> Result<(), String> {
    let retry = Retry { timeout: Some(Span(TIMEOUT)), ..Retry::new(1, Trigger::Idle) };
    let policy = Policy { retry: Some(retry), ..Policy::default() };
    let client = Client::one_prompt(policy, move |stream, text| prompt(stream, text, retries));
    let outcome = runner(0, size(150, 20_000)).run(&explore::busy(client.scope()), |schedule| client.check(&schedule));
    outcome.map_err(|failure| failure.to_string())
}

#[test]
fn the_declared_budget_holds() {
    property(1).unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn a_retry_too_many_or_too_few_is_found() {
    assert!(property(2).unwrap_err().contains("policy/budget"));
    assert!(property(0).unwrap_err().contains("policy/retries"));
}
