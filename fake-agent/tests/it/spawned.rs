//! The agent as a real process.

use std::{
    fs::{self, File},
    io::{Read, Write},
    os::{fd::OwnedFd, unix::net::UnixStream},
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::json;

pub const AGENT: &str = env!("CARGO_BIN_EXE_acp-fake-agent");

#[derive(Clone, Copy, Debug)]
pub enum Channel {
    /// As Python and Rust give a child.
    Pipe,
    /// As Node does.
    Socket,
}

pub struct Spawned {
    pub child: Child,
    pub input: Option<File>,
    pub output: File,
}

/// `initialize`, `session/new` in `cwd`, and these prompts.
pub fn conversation(cwd: &Path, prompts: &[&str]) -> String {
    let server = json!({"name": "m", "command": "/m", "args": [], "env": [{"name": "KEY", "value": "hunter2"}]});
    let opening =
        [("initialize", json!({"protocolVersion": 1})), ("session/new", json!({"cwd": cwd, "mcpServers": [server]}))];
    let prompts = prompts
        .iter()
        .map(|text| ("session/prompt", json!({"sessionId": "session-1", "prompt": [{"type": "text", "text": text}]})));
    let line = |(id, (method, params))| {
        format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
    };
    (1..).zip(opening.into_iter().chain(prompts)).map(line).collect()
}

impl Spawned {
    /// Plays `yaml` in `folder`, with a trace there, and reads up to the answer to `session/new`. One prompt is sent.
    pub fn prompted(folder: &Path, yaml: &str, channel: Channel) -> Self {
        fs::write(folder.join("scenario.yaml"), yaml).unwrap();
        let pair = || -> (OwnedFd, OwnedFd) {
            match channel {
                Channel::Pipe => std::io::pipe().map(|(read, write)| (read.into(), write.into())).unwrap(),
                Channel::Socket => UnixStream::pair().map(|(read, write)| (read.into(), write.into())).unwrap(),
            }
        };
        let ((stdin, input), (output, stdout)) = (pair(), pair());
        let mut command = Command::new(AGENT);
        command.args(["--scenario=scenario.yaml", "--trace=trace.jsonl"]).current_dir(folder);
        let child = command.stdin(stdin).stdout(stdout).stderr(Stdio::piped()).spawn().unwrap();
        drop(command);
        let mut agent = Self { child, input: Some(input.into()), output: output.into() };
        agent.input.as_ref().unwrap().write_all(conversation(folder, &["hi"]).as_bytes()).unwrap();
        assert!(agent.read_text().contains("protocolVersion") && agent.read_text().contains("session-1"));
        agent
    }

    /// One read.
    pub fn read(&mut self) -> Vec<u8> {
        let mut buffer = vec![0; 1 << 16];
        let length = self.output.read(&mut buffer).unwrap();
        buffer[..length].to_vec()
    }

    pub fn read_text(&mut self) -> String {
        String::from_utf8(self.read()).unwrap()
    }
}

impl Drop for Spawned {
    fn drop(&mut self) {
        let _ = self.child.kill().and(self.child.wait());
    }
}
