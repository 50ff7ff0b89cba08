//! A small correct client, meant to be read.
//!
//! It is one loop that takes one event at a time: a command of the user's, a frame of the agent's, or a deadline. Frames
//! are thus handled in wire order, and no waiter can be set up too late. The user's side is the driver protocol.

mod connection;
mod files;
mod session;

use std::{collections::VecDeque, env, future, io, time::Duration};

use acp_fake_agent::scenario::Span;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    time::{Instant, sleep_until},
};

use self::{
    connection::{Connection, Incoming},
    session::Session,
};
use crate::driver::{Command, Report};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// How long to wait for the idle signal, for a session to open, and for a cancel to be confirmed
    #[arg(long, default_value = "10m")]
    timeout: Span,
    /// The agent's program
    agent: String,
}

type Agent = Connection<Sent>;

/// What a request was for.
enum Sent {
    Initialize,
    Authenticate,
    NewSession { session: u32 },
    Load,
    Prompt { session: u32, turn: u64 },
}

struct Client {
    program: String,
    timeout: Duration,
    agent: Option<Agent>,
    /// The agent's `initialize` result.
    handshake: Option<Value>,
    authenticated: bool,
    /// A request that opens a connection or a session is out, and has to be answered by then.
    opening_until: Option<Instant>,
    /// The session that the user has asked for, and awaits a `done` for.
    requested: Option<u32>,
    sessions: Vec<Session>,
    /// Updates for a session whose id the agent has not told yet.
    early: Vec<Value>,
    /// The permission requests that wait for the user: their ids and params.
    permissions: VecDeque<(Value, Value)>,
}

pub(crate) async fn run(args: Args) -> io::Result<()> {
    let mut client = Client {
        program: args.agent,
        timeout: args.timeout.0,
        agent: None,
        handshake: None,
        authenticated: false,
        opening_until: None,
        requested: None,
        sessions: vec![Session::new(1)],
        early: Vec::new(),
        permissions: VecDeque::new(),
    };
    let mut commands = BufReader::new(tokio::io::stdin()).lines();
    loop {
        let deadline = client.sessions.iter().filter_map(Session::deadline).chain(client.opening_until).min();
        let outcome = tokio::select! {
            line = commands.next_line() => match line? {
                Some(line) => client.obey(serde_json::from_str(&line)?),
                None => break,
            },
            Some(incoming) = when(client.agent.as_mut().map(Agent::next)) => match incoming {
                Some(incoming) => client.receive(incoming),
                None => Err("the agent has gone".into()),
            },
            _ = when(deadline.map(sleep_until)) => Ok(()),
        };
        if let Err(error) = outcome.and_then(|()| client.advance()) {
            client.disconnect(&error).await;
        }
    }
    client.disconnect("the user has left").await;
    Ok(())
}

/// Waits for a future, or for good if there is none.
async fn when<T>(future: Option<impl Future<Output = T>>) -> Option<T> {
    match future {
        Some(future) => Some(future.await),
        None => future::pending().await,
    }
}

/// An `Err` from these methods ends the connection. The next prompt starts a new agent.
impl Client {
    fn session(&mut self, number: u32) -> Result<&mut Session, String> {
        self.sessions.iter_mut().find(|session| session.number == number).ok_or(format!("there is no session {number}"))
    }

    fn obey(&mut self, command: Command) -> Result<(), String> {
        match command {
            Command::Prompt { session, text } => self.session(session)?.typed.push_back(text),
            Command::Cancel { session } => self.cancel(session),
            Command::Allow => self.decide("allow"),
            Command::Deny => self.decide("reject"),
            Command::NewSession => {
                let number = self.sessions.len() as u32 + 1;
                self.sessions.push(Session::new(number));
                self.requested = Some(number);
            }
            Command::Load => self.load(),
        }
        Ok(())
    }

    /// Starts the agent and opens sessions as they are needed, and lets each session do what is due.
    fn advance(&mut self) -> Result<(), String> {
        if self.opening_until.is_some_and(|until| until <= Instant::now()) {
            return Err("the agent did not answer in time".into());
        }
        let is_wanted = |session: &&Session| {
            session.id.is_none() && (!session.typed.is_empty() || self.requested == Some(session.number))
        };
        if let Some(session) =
            self.sessions.iter().find(is_wanted).map(|session| session.number).filter(|_| self.opening_until.is_none())
        {
            if self.agent.is_some() {
                self.open("session/new", json!({"cwd": cwd(), "mcpServers": []}), Sent::NewSession { session });
            } else {
                self.agent =
                    Some(Agent::start(&self.program).map_err(|cause| format!("cannot start the agent: {cause}"))?);
                self.open("initialize", initialize_params(), Sent::Initialize);
            }
        }
        if let Some(agent) = &mut self.agent {
            self.sessions.iter_mut().for_each(|session| session.advance(agent));
        }
        Ok(())
    }

    fn open(&mut self, method: &str, params: Value, sent: Sent) {
        if let Some(agent) = &mut self.agent {
            agent.request(method, params, sent);
            self.opening_until = Some(Instant::now() + self.timeout);
        }
    }

    fn load(&mut self) {
        let can_load = self.handshake.as_ref().is_some_and(|result| result["agentCapabilities"]["loadSession"] == true);
        match self.sessions[0].id.clone().filter(|_| can_load) {
            Some(id) => {
                self.sessions[0].replaying = true;
                self.open("session/load", json!({"sessionId": id, "cwd": cwd(), "mcpServers": []}), Sent::Load);
            }
            None => report(&Report::Done { error: Some("the agent cannot load this session".into()) }),
        }
    }

    fn receive(&mut self, incoming: Incoming<Sent>) -> Result<(), String> {
        match incoming {
            Incoming::Request { id, method, params } => self.serve(id, &method, params),
            Incoming::Notification { method, params } => self.notified(&method, params),
            Incoming::Answer(Sent::Prompt { session, turn }, outcome) => {
                let timeout = self.timeout;
                self.session(session)?.answered(turn, outcome, timeout);
            }
            Incoming::Answer(sent, outcome) => {
                self.opening_until = None;
                return self.opened(sent, outcome);
            }
        }
        Ok(())
    }

    fn opened(&mut self, sent: Sent, outcome: Result<Value, Value>) -> Result<(), String> {
        match (sent, outcome) {
            (Sent::Initialize, Ok(result)) if result["protocolVersion"] != 1 => {
                return Err(format!(
                    "the agent speaks protocol version {}, and this client 1",
                    result["protocolVersion"]
                ));
            }
            (Sent::Initialize, Ok(result)) => self.handshake = Some(result),
            (Sent::NewSession { .. }, Err(error)) if error["code"] == -32000 && !self.authenticated => {
                // A terminal method is for running the agent by hand, not for `authenticate`.
                let methods = self.handshake.iter().filter_map(|result| result["authMethods"].as_array()).flatten();
                let method =
                    methods.into_iter().find(|method| method["type"] != "terminal").ok_or_else(|| describe(&error))?;
                self.authenticated = true;
                self.open("authenticate", json!({"methodId": method["id"]}), Sent::Authenticate);
            }
            (Sent::NewSession { session }, outcome) => {
                let id = outcome.map_err(|error| describe(&error));
                let id = id.and_then(|result| {
                    result["sessionId"].as_str().map(str::to_owned).ok_or("the session has no id".into())
                });
                match &id {
                    Ok(id) => self.session(session)?.id = Some(id.clone()),
                    Err(error) => self.session(session)?.fail(error),
                }
                std::mem::take(&mut self.early).into_iter().for_each(|params| self.notified("session/update", params));
                if self.requested.take_if(|requested| *requested == session).is_some() {
                    report(&Report::Done { error: id.err() });
                }
            }
            (Sent::Load, outcome) => {
                self.sessions[0].replaying = false;
                report(&Report::Done { error: outcome.err().map(|error| describe(&error)) });
            }
            (_, outcome) => drop(outcome.map_err(|error| describe(&error))?),
        }
        Ok(())
    }

    /// A notification that is not known is ignored, and none is ever answered.
    fn notified(&mut self, method: &str, params: Value) {
        let session =
            self.sessions.iter_mut().find(|session| session.id.as_ref().is_some_and(|id| params["sessionId"] == *id));
        match (method, session) {
            ("session/update", Some(session)) => session.updated(&params["update"]),
            ("session/update", None) if self.opening_until.is_some() => self.early.push(params),
            ("_omp/session/wake", Some(session)) => session.wake(&params["batchId"]),
            _ => {}
        }
    }

    /// Every request gets an answer, whether or not a turn is running.
    fn serve(&mut self, id: Value, method: &str, params: Value) {
        let is_cancelling = |session: &Session| session.is_cancelling() && params["sessionId"] == json!(session.id);
        let outcome = match method {
            "session/request_permission" if !params["options"].is_array() => Err(invalid_params()),
            "session/request_permission" if self.sessions.iter().any(is_cancelling) => Ok(cancelled()),
            "session/request_permission" => {
                self.permissions.push_back((id, params));
                return report(&Report::Permission);
            }
            "fs/read_text_file" => files::read(&params),
            "fs/write_text_file" => files::write(&params),
            _ => Err(error(-32601, "Method not found")),
        };
        self.agent.iter().for_each(|agent| agent.answer(&id, outcome.clone()));
    }

    /// Options are chosen by their kind: ids, names and order are the agent's own.
    fn decide(&mut self, choice: &str) {
        let (Some(agent), Some((id, params))) = (&self.agent, self.permissions.pop_front()) else { return };
        let of_kind = |kind: String| params["options"].as_array()?.iter().find(|option| option["kind"] == kind);
        let option = of_kind(format!("{choice}_once")).or_else(|| of_kind(format!("{choice}_always")));
        let selected = option.map(|option| json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}}));
        agent.answer(&id, Ok(selected.unwrap_or_else(cancelled)));
    }

    fn cancel(&mut self, number: u32) {
        let (Some(agent), Some(session)) =
            (&self.agent, self.sessions.iter_mut().find(|session| session.number == number))
        else {
            return;
        };
        session.cancel(agent, self.timeout);
        self.permissions.retain(|(id, params)| {
            let is_own = params["sessionId"] == json!(session.id);
            if is_own {
                agent.answer(id, Ok(cancelled()));
            }
            !is_own
        });
    }

    /// Nothing is sent again: the agent may have begun on it.
    async fn disconnect(&mut self, error: &str) {
        if let Some(agent) = self.agent.take() {
            agent.close().await;
        }
        if self.requested.take().is_some() || self.sessions[0].replaying {
            report(&Report::Done { error: Some(error.into()) });
        }
        for session in &mut self.sessions {
            session.fail(error);
            *session = Session::new(session.number);
        }
        (self.handshake, self.authenticated, self.opening_until) = (None, false, None);
        self.permissions.clear();
    }
}

fn initialize_params() -> Value {
    json!({
        "protocolVersion": 1,
        "clientCapabilities": {"fs": {"readTextFile": true, "writeTextFile": true}, "_meta": {"bb.dev": {"agentWake": 1}}},
        "clientInfo": {"name": "reference", "version": env!("CARGO_PKG_VERSION")},
    })
}

fn cwd() -> String {
    env::current_dir().unwrap_or_default().display().to_string()
}

fn report(report: &Report) {
    println!("{}", json!(report));
}

fn cancelled() -> Value {
    json!({"outcome": {"outcome": "cancelled"}})
}

fn error(code: i64, message: &str) -> Value {
    json!({"code": code, "message": message})
}

fn invalid_params() -> Value {
    error(-32602, "Invalid params")
}

fn describe(error: &Value) -> String {
    format!("{} ({})", error["message"].as_str().unwrap_or("error"), error["code"])
}
