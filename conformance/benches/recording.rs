//! What recording adds to a round trip.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
    time::Instant,
};

use serde_json::{Value, json};

/// The median and the 99th percentile of a turn with one chunk, in milliseconds.
fn round_trip(prefix: &[&str]) -> (f64, f64) {
    let runner = env!("CARGO_BIN_EXE_acp-conformance");
    let mut command = Command::new(runner);
    command.args(prefix).args(prefix.first().map(|_| runner)).arg("agent");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut exchange = |method: &str, params: Value, lines: usize| {
        let line = format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let start = Instant::now();
        stdin.write_all(line.as_bytes()).unwrap();
        stdout.nth(lines - 1).unwrap().unwrap();
        start.elapsed().as_secs_f64() * 1e3
    };
    exchange("initialize", json!({"protocolVersion": 1}), 1);
    exchange("session/new", json!({"cwd": "/", "mcpServers": []}), 1);
    let prompt = json!({"sessionId": "session-1", "prompt": [{"type": "text", "text": "hello"}]});
    let mut times: Vec<_> = (0..5000).map(|_| exchange("session/prompt", prompt.clone(), 2)).collect();
    drop(stdin);
    child.wait().unwrap();
    times.sort_by(f64::total_cmp);
    (times[times.len() / 2], times[times.len() * 99 / 100])
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("trace.jsonl");
    let (direct, recorded) = (round_trip(&[]), round_trip(&["record", "--out", trace.to_str().unwrap(), "--"]));
    for (name, (median, tail)) in [("direct", direct), ("recorded", recorded)] {
        println!("round trip, {name:<9} median {median:.3} ms, 99th percentile {tail:.3} ms");
    }
    println!("recording adds {:.3} ms", recorded.0 - direct.0);
}
