//! The whole lines in a trace, for a test's assertions.

use std::{collections::BTreeMap, fs::File, io::BufReader, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    trace::{self, Event},
    wire::Lines,
};

/// Who sent a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Sender {
    /// The client.
    Client,
    /// The agent.
    Agent,
}

/// A line that was exchanged.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Frame {
    /// Who sent the line.
    pub from: Sender,
    /// Milliseconds since the first launch.
    pub ms: f64,
    /// The number of the read or write that ended the line. The frames of one write share it.
    pub chunk: usize,
    /// The line without its newline.
    pub text: String,
    /// The line as JSON, if it is an object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Value>,
}

/// The lines that are complete in a trace so far.
pub fn frames(trace: &Path) -> Result<Vec<Frame>, trace::Error> {
    let mut frames = Vec::new();
    let mut streams = BTreeMap::<_, Lines>::new();
    let mut start = None;
    for (chunk, record) in trace::Reader::new(BufReader::new(File::open(trace)?)).enumerate() {
        let record = record?;
        let ms = record.t.saturating_sub(*start.get_or_insert(record.t)) as f64 / 1e6;
        let (from, bytes) = match record.event {
            Event::Read(data) => (Sender::Client, data.0),
            Event::Write { data, .. } => (Sender::Agent, data.0),
            _ => continue,
        };
        streams.entry((record.pid, from)).or_default().feed(&bytes, |line| {
            let message = serde_json::from_slice(line).ok().filter(Value::is_object);
            frames.push(Frame { from, ms, chunk, text: String::from_utf8_lossy(line).into_owned(), message });
        });
    }
    Ok(frames)
}
