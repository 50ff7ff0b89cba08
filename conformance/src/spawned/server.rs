//! The client's side of `acp-fake-agent control`: numbered requests and their replies, one JSON object a line.

use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdin, Command, Stdio},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread,
};

use acp_fake_agent::control::protocol::Request;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Error, Failure, FailureKind};

/// Where each open request's reply goes. `None` once the server has gone.
type Waiting = Mutex<Option<HashMap<u64, mpsc::Sender<Value>>>>;

#[derive(Debug)]
pub(super) struct Server {
    child: Child,
    requests: Mutex<ChildStdin>,
    last_id: AtomicU64,
    waiting: Arc<Waiting>,
}

impl Server {
    pub fn start(program: &Path) -> io::Result<Self> {
        let mut command = Command::new(program);
        let mut child = command.args(["agent", "control"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, replies) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let waiting: Arc<Waiting> = Arc::new(Mutex::new(Some(HashMap::new())));
        let shared = waiting.clone();
        thread::spawn(move || {
            let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
            for reply in BufReader::new(replies).lines().map_while(|line| line.ok()?.parse::<Value>().ok()) {
                if let Some(sender) = lock().as_mut().and_then(|open| open.remove(&reply["id"].as_u64()?)) {
                    let _ = sender.send(reply);
                }
            }
            *lock() = None;
        });
        Ok(Self { child, requests: Mutex::new(requests), last_id: AtomicU64::new(0), waiting })
    }

    pub fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Error> {
        let gone = || Failure::new(FailureKind::Gone, "the control server has ended");
        let (id, (sender, reply)) = (self.last_id.fetch_add(1, Ordering::Relaxed), mpsc::channel());
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).as_mut().ok_or_else(gone)?.insert(id, sender);
        let mut line = serde_json::to_value(request)?;
        line["id"] = id.into();
        self.send(&line).map_err(|_| gone())?;
        let mut reply = reply.recv().map_err(|_| gone())?;
        match reply["error"].take() {
            Value::Null => Ok(serde_json::from_value(reply["result"].take())?),
            failure => Err(Error::Control(serde_json::from_value(failure)?)),
        }
    }

    fn send(&self, line: &Value) -> io::Result<()> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner).write_all(format!("{line}\n").as_bytes())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Either fails only if the server has gone already.
        let _ = self.send(&serde_json::json!(Request::Stop {}));
        let _ = self.child.wait();
    }
}
