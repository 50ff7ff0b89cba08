//! The agent's process and its pipes.

use std::{
    io::{self, Read, Write},
    os::unix::process::CommandExt,
    process::{ChildStderr, Command, Stdio},
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use super::{Fault, Input, Options, Trait};

/// How long an agent has to exit after the end of its stdin, and its last output has to arrive after its exit.
const GRACE: Duration = Duration::from_millis(500);

/// A running agent. Dropping it ends the agent.
#[derive(Debug)]
pub(super) struct Agent {
    pub pid: u32,
    stdin: Option<Sender<String>>,
    exited: Receiver<()>,
    _stderr: Option<ChildStderr>,
}

impl Agent {
    /// Starts the agent. Its lines and its end are sent to `inputs`.
    pub fn start(options: &Options, inputs: &Sender<Input>) -> io::Result<Self> {
        let mut command = Command::new(&options.agent);
        if options.is(Trait::AgentUnderShell) {
            command = Command::new("sh");
            command.args(["-c", r#""$0"; exit $?"#, &options.agent]);
        }
        let stderr = if options.has(Fault::NeverReadsStderr) { Stdio::piped() } else { Stdio::null() };
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr).process_group(0).spawn()?;
        let pid = child.id();

        let (stdin, lines) = mpsc::channel::<String>();
        let mut pipe = child.stdin.take().expect("stdin is piped");
        thread::spawn(move || lines.iter().try_for_each(|line| pipe.write_all(line.as_bytes())));

        let stdout = child.stdout.take().expect("stdout is piped");
        let (to_client, keeps_rest) = (inputs.clone(), !options.has(Fault::KeepsNoPartialLine));
        thread::spawn(move || {
            read_lines(stdout, keeps_rest, |line| to_client.send(Input::AgentLine(pid, line)).is_ok());
            to_client.send(Input::AgentGone(pid))
        });

        let (on_exit, exited) = mpsc::channel::<()>();
        let (to_client, stderr) = (inputs.clone(), child.stderr.take());
        thread::spawn(move || {
            child.wait().expect("the agent is a child");
            drop(on_exit);
            // A child of the agent's may keep stdout open.
            thread::sleep(GRACE);
            to_client.send(Input::AgentGone(pid))
        });
        Ok(Self { pid, stdin: Some(stdin), exited, _stderr: stderr })
    }

    /// Queues a message. If the agent has gone, the end of its stdout says so.
    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        if let Some(stdin) = &self.stdin {
            let _ = stdin.send(format!("{message}\n"));
        }
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.stdin = None;
        let _ = self.exited.recv_timeout(GRACE);
        if let Some(group) = Pid::from_raw(self.pid as i32) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

fn read_lines(mut stdout: impl Read, keeps_rest: bool, mut take: impl FnMut(Vec<u8>) -> bool) {
    let (mut buffer, mut line) = (vec![0; 1 << 16], Vec::new());
    while let Ok(length @ 1..) = stdout.read(&mut buffer) {
        for piece in buffer[..length].split_inclusive(|byte| *byte == b'\n') {
            line.extend_from_slice(piece);
            if (piece.ends_with(b"\n") || !keeps_rest) && !take(std::mem::take(&mut line)) {
                return;
            }
        }
    }
    if !line.is_empty() {
        take(line);
    }
}
