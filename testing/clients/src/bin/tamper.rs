//! Makes a faulty client of the reference client, by standing between it and the agent and editing frames.
//!
//! `TAMPER_AGENT` is the agent's path, and `TAMPER_EDITS` a JSON list of [`Edit`]. With arguments it is the login
//! of a `terminal` method, and becomes the shell script in `TAMPER_LOGIN`, which gets the agent as `$0`.

use std::{
    collections::HashMap,
    env,
    io::{self, BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpStream},
    os::unix::process::CommandExt,
    process::{Command, Stdio},
    sync::{Arc, Mutex},
    thread,
};

use acp_fake_agent::{scenario::matches, wire};
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Side {
    #[default]
    Client,
    Agent,
}

/// What to do with some frames. In the frames that it adds, `"$id"` and `"$session"` stand for the matched frame's,
/// and `$pid` for something that differs with each launch.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Edit {
    /// Whose frames.
    from: Side,
    /// The frame's method, or for a response its request's.
    method: Option<String>,
    /// A pattern for the frame.
    when: Option<Value>,
    /// Only while the agent advertises this capability.
    if_advertised: Option<String>,
    /// Only the first frame that matches.
    once: bool,
    /// A merge patch over the frame.
    patch: Option<Value>,
    /// In each string of the frame, put the second text in place of the first.
    replace: Option<(String, String)>,
    /// Do not pass the frame on.
    drop: bool,
    /// Print this on stderr.
    stderr: Option<String>,
    /// Fetch the first loopback URL in the frame, as a client with previews would.
    fetches: bool,
    /// Drop the agent, as if the client had closed the connection.
    hangs_up: bool,
    /// Frames to send to the agent, and to the client, after it.
    to_agent: Vec<Value>,
    to_client: Vec<Value>,
}

/// The queues to the client and to the agent. `None` closes one.
type Outlets = [std::sync::mpsc::Sender<Option<Vec<u8>>>; 2];

struct Tamper {
    edits: Vec<Edit>,
    /// The methods of each side's requests, by id.
    methods: [HashMap<String, String>; 2],
    session: Value,
    capabilities: Value,
    outlets: Outlets,
}

impl Tamper {
    fn pass(&mut self, from: Side, line: Vec<u8>) {
        let send = |to: Side, line| drop(self.outlets[to as usize].send(Some(line)));
        let to = if from == Side::Client { Side::Agent } else { Side::Client };
        let Ok(mut frame) = serde_json::from_slice::<Value>(&line) else { return send(to, line) };
        let (id, own) = (frame["id"].to_string(), frame["method"].as_str().map(str::to_owned));
        self.methods[from as usize].extend(own.clone().map(|method| (id.clone(), method)));
        let method = own.or_else(|| self.methods[to as usize].get(&id).cloned());
        if let Some(session) = frame["params"].get("sessionId").or(frame["result"].get("sessionId")) {
            self.session = session.clone();
        }
        if let Some(capabilities) = frame["result"].get("agentCapabilities") {
            self.capabilities = capabilities.clone();
        }
        let applies = |edit: &Edit| {
            edit.from == from
                && (edit.method.is_none() || edit.method == method)
                && edit.if_advertised.iter().all(|path| wire::advertises(&self.capabilities, path))
                && edit.when.iter().all(|when| matches(when, &frame))
        };
        let Some(index) = self.edits.iter().position(applies) else { return send(to, line) };
        let to_line = |frame: &Value| {
            format!("{frame}\n")
                .replace("$pid", &std::process::id().to_string())
                .replace("\"$id\"", &id)
                .replace("\"$session\"", &self.session.to_string())
        };
        let edit = &self.edits[index];
        edit.patch.iter().for_each(|patch| wire::merge(&mut frame, patch));
        if let Some((old, new)) = &edit.replace {
            replace(&mut frame, old, new);
        }
        if !edit.drop {
            send(to, to_line(&frame).into());
        }
        edit.to_agent.iter().for_each(|frame| send(Side::Agent, to_line(frame).into()));
        edit.to_client.iter().for_each(|frame| send(Side::Client, to_line(frame).into()));
        edit.stderr.iter().for_each(|text| eprintln!("{text}"));
        if edit.fetches {
            fetch(&frame.to_string());
        }
        if edit.hangs_up {
            self.outlets.iter().for_each(|outlet| drop(outlet.send(None)));
        }
        if edit.once {
            self.edits.remove(index);
        }
    }
}

fn replace(value: &mut Value, old: &str, new: &str) {
    match value {
        Value::String(text) => *text = text.replace(old, new),
        Value::Array(items) => items.iter_mut().for_each(|item| replace(item, old, new)),
        Value::Object(fields) => fields.values_mut().for_each(|field| replace(field, old, new)),
        _ => {}
    }
}

fn fetch(text: &str) -> Option<()> {
    let (_, url) = text.split_once("http://127.0.0.1:")?;
    let (port, path) = url.split(['"', ')']).next()?.split_once('/')?;
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse().ok()?)).ok()?;
    stream.write_all(format!("GET /{path} HTTP/1.0\r\n\r\n").as_bytes()).ok()?;
    stream.read(&mut [0]).ok().map(drop)
}

fn relay(tamper: &Mutex<Tamper>, from: Side, source: impl Read) {
    for line in BufReader::new(source).split(b'\n').map_while(Result::ok) {
        tamper.lock().unwrap().pass(from, [line, b"\n".into()].concat());
    }
    let _ = tamper.lock().unwrap().outlets[1 - from as usize].send(None);
}

fn outlet(mut sink: impl Write + Send + 'static) -> (std::sync::mpsc::Sender<Option<Vec<u8>>>, thread::JoinHandle<()>) {
    let (sender, lines) = std::sync::mpsc::channel::<Option<Vec<u8>>>();
    let writer = move || {
        drop(lines.iter().map_while(|line| line).try_for_each(|line| sink.write_all(&line).and_then(|()| sink.flush())))
    };
    (sender, thread::spawn(writer))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if env::args().len() > 1 {
        let script = env::var("TAMPER_LOGIN").unwrap_or(r#"exec "$0" "$@""#.into());
        return Err(Command::new("sh")
            .args(["-c", &script, &env::var("TAMPER_AGENT")?])
            .args(env::args().skip(1))
            .exec()
            .into());
    }
    let edits = serde_json::from_str(&env::var("TAMPER_EDITS")?)?;
    let mut agent = Command::new(env::var("TAMPER_AGENT")?).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (stdin, stdout) = agent.stdin.take().zip(agent.stdout.take()).ok_or("no pipes")?;
    let ((to_client, last_words), (to_agent, _)) = (outlet(io::stdout()), outlet(stdin));
    let tamper = Tamper {
        edits,
        methods: Default::default(),
        session: Value::Null,
        capabilities: Value::Null,
        outlets: [to_client, to_agent],
    };
    let tamper = Arc::new(Mutex::new(tamper));
    let shared = tamper.clone();
    thread::spawn(move || relay(&shared, Side::Client, io::stdin()));
    relay(&tamper, Side::Agent, stdout);
    last_words.join().map_err(|_| "the writer panicked")?;
    // The client cannot see this relay close its stdout, so an agent that has closed its own is dismissed.
    let _ = tamper.lock().unwrap().outlets[Side::Agent as usize].send(None);
    Ok(agent.wait().map(drop)?)
}
