//! What live control costs a test: making an agent, and one command from the test to the agent and back.

use std::{
    io::{self, BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
    thread,
    time::Instant,
};

use serde_json::{Value, json};

struct Server {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Server {
    /// Also returns the path of the agent's executable.
    fn start() -> (Self, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_acp-fake-agent"));
        command.arg("control").env_remove("LD_LIBRARY_PATH").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut server = Self { replies: BufReader::new(child.stdout.take().unwrap()), child };
        let files = server.ask(&json!({"op": "start", "options": {"hold": ["session/prompt"]}}));
        (server, files["path"].as_str().unwrap().to_owned())
    }

    fn ask(&mut self, request: &Value) -> Value {
        self.child.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        line.parse::<Value>().unwrap().get("result").unwrap_or_else(|| panic!("{line}")).clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.stdin = None;
        self.child.wait().unwrap();
    }
}

/// What `work` returns is dropped after its time is taken.
fn row<T>(name: &str, times: usize, mut work: impl FnMut() -> T) {
    let mut timed = |_| {
        let start = Instant::now();
        let _kept = work();
        start.elapsed().as_secs_f64() * 1000.0
    };
    let mut samples: Vec<_> = (0..times).map(&mut timed).collect();
    samples.sort_by(f64::total_cmp);
    println!("| {name} | {:.3} ms | {:.3} ms |", samples[times / 2], samples[times * 9 / 10]);
}

fn main() {
    println!("| | Median | 90th percentile |\n|---|---|---|");
    row("Making an agent", 100, Server::start);

    let (mut server, path) = Server::start();
    let mut agent = Command::new(path).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut frames = agent.stdout.take().unwrap();
    thread::spawn(move || io::copy(&mut frames, &mut io::sink()));
    server.ask(&json!({"op": "next_launch"}));
    let (hold, say) = (json!({"op": "hold", "patterns": []}), json!({"op": "run", "steps": [{"say": "hi"}]}));
    row("A command that writes nothing", 2000, || server.ask(&hold));
    row("A `run` of one `say`, until the client has read it", 2000, || server.ask(&say));
    drop(server);
    agent.wait().unwrap();
}
