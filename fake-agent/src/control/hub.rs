//! The server's state: the launches, the calls that they have reported, and the test's requests that wait.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{
    protocol::{Call, Failure, FailureKind, Launch, Request},
    setup::Setup,
};
use crate::{
    engine::{Command, Report, describe},
    scenario::{Expect, Source, is_gate_name, matches},
    stdio::channel::{ToAgent, ToServer},
    wire,
};

const DEFAULT_TIMEOUT_MS: u64 = 10_000;
/// How many of the client's last calls a timeout lists.
const CALLS_LISTED: usize = 8;

pub(super) enum Outgoing {
    Reply(Value, Result<Value, Failure>),
    Commands(usize, ToAgent),
}

pub(super) struct Hub {
    setup: Setup,
    processes: Vec<Process>,
    launches_returned: usize,
    /// The calls that `next` has not returned yet, oldest first, each with its method's name in v1.
    unreturned: Vec<(String, Call)>,
    /// Every call, in words.
    history: Vec<String>,
    /// The test's handlers, and how many calls each has matched.
    handlers: Vec<(Value, u64)>,
    open_gates: BTreeSet<String>,
    reached_gates: BTreeSet<String>,
    /// The waiting requests, by the id that their commands carry. The ids begin at 1.
    waiting: BTreeMap<u64, Waiting>,
    last_id: u64,
    outgoing: Vec<Outgoing>,
}

struct Process {
    launch: Launch,
    /// `None` once the process has gone.
    connection: Option<usize>,
}

struct Waiting {
    /// The test's id for the request.
    id: Value,
    timeout: Duration,
    since: Instant,
    wanted: Wanted,
}

enum Wanted {
    Call(Expect),
    Launch,
    Exit(usize),
    Gate(String),
    /// The end of a command in one launch. The result is known before the client has read the last write.
    Command {
        launch: usize,
        result: Option<Value>,
    },
    /// Each of these launches is to confirm a command.
    Confirmations(BTreeSet<usize>),
    Settled(Result<Value, Failure>),
}

impl Hub {
    pub fn new(setup: Setup) -> Self {
        Self {
            setup,
            processes: Vec::new(),
            launches_returned: 0,
            unreturned: Vec::new(),
            history: Vec::new(),
            handlers: Vec::new(),
            open_gates: BTreeSet::new(),
            reached_gates: BTreeSet::new(),
            waiting: BTreeMap::new(),
            last_id: 0,
            outgoing: Vec::new(),
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.waiting.values().filter_map(|waiting| waiting.since.checked_add(waiting.timeout)).min()
    }

    pub fn handle_request(&mut self, id: Value, request: Request, timeout_ms: Option<u64>) {
        self.last_id += 1;
        let wanted = self.begin(request).unwrap_or_else(|failure| Wanted::Settled(Err(failure)));
        let timeout = Duration::from_millis(timeout_ms.or(self.setup.options.timeout_ms).unwrap_or(DEFAULT_TIMEOUT_MS));
        self.waiting.insert(self.last_id, Waiting { id, timeout, since: Instant::now(), wanted });
    }

    fn begin(&mut self, request: Request) -> Result<Wanted, Failure> {
        let fragments = &self.setup.fragments;
        Ok(match request {
            Request::Start { .. } | Request::Stop {} => return Err(Failure::usage("the agent is made already")),
            Request::Next { pattern } => {
                Wanted::Call(fragments.patterns(&[pattern]).map_err(Failure::usage)?.remove(0))
            }
            Request::NextLaunch {} => Wanted::Launch,
            Request::Exited { launch } => Wanted::Exit(launch.unwrap_or(self.processes.len()).max(1)),
            Request::Reached { gate } => Wanted::Gate(checked_gate(gate)?),
            Request::Run { steps, .. } if !steps.is_array() => return Err(Failure::usage("`steps` must be a list")),
            Request::Run { steps, launch, call, session } => {
                if self.processes.is_empty() {
                    fragments.steps(&Source::of_json("steps", &steps), &[]).map_err(Failure::usage)?;
                }
                self.command(launch, Command::Run { steps, call, session })?
            }
            Request::Release { launch, call } => self.command(Some(launch), Command::Release { call })?,
            Request::Hold { patterns } => {
                fragments.patterns(&patterns).map_err(Failure::usage)?;
                self.setup.options.hold.clone_from(&patterns);
                self.broadcast(&Command::Hold(patterns))
            }
            Request::On { handler } => {
                fragments.handler(&handler).map_err(Failure::usage)?;
                self.handlers.push((handler.clone(), 0));
                self.broadcast(&Command::On { handler, number: self.handlers.len() - 1, seen: 0 })
            }
            Request::Open { gate } => {
                self.open_gates.insert(checked_gate(gate.clone())?);
                self.broadcast(&Command::Open(gate))
            }
            Request::Forget { request } => {
                self.waiting.retain(|_, waiting| waiting.id != request);
                Wanted::Settled(Ok(json!({})))
            }
        })
    }

    /// The number and the connection of each launch that is running.
    fn running(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.processes.iter().filter_map(|process| Some((process.launch.launch, process.connection?)))
    }

    fn command(&mut self, launch: Option<usize>, command: Command) -> Result<Wanted, Failure> {
        let chosen = self.running().rfind(|(number, _)| launch.is_none_or(|launch| launch == *number));
        let Some((launch, connection)) = chosen else {
            let which = launch.map_or("no agent is running".into(), |launch| format!("launch {launch} is not running"));
            return Err(Failure::new(FailureKind::Gone, format!("{which}. {}", self.what_came())));
        };
        self.outgoing.push(Outgoing::Commands(connection, vec![(self.last_id, command)]));
        Ok(Wanted::Command { launch, result: None })
    }

    fn broadcast(&mut self, command: &Command) -> Wanted {
        let running: BTreeMap<_, _> = self.running().collect();
        for &connection in running.values() {
            self.outgoing.push(Outgoing::Commands(connection, vec![(self.last_id, command.clone())]));
        }
        Wanted::Confirmations(running.into_keys().collect())
    }

    /// What the test has set up so far, for a new launch.
    fn standing_commands(&self) -> ToAgent {
        let hold = Some(self.setup.options.hold.clone()).filter(|patterns| !patterns.is_empty()).map(Command::Hold);
        let handlers = self.handlers.iter().cloned().enumerate();
        let handlers = handlers.map(|(number, (handler, seen))| Command::On { handler, number, seen });
        let gates = self.open_gates.iter().cloned().map(Command::Open);
        hold.into_iter().chain(handlers).chain(gates).map(|command| (0, command)).collect()
    }

    pub fn handle_message(&mut self, connection: usize, message: ToServer) {
        match message {
            ToServer::Launched { pid, invocation } => {
                let (argv, cwd, env) = (invocation.argv, invocation.cwd, invocation.variables);
                let launch = Launch { launch: self.processes.len() + 1, pid, argv, cwd, env };
                self.processes.push(Process { launch, connection: Some(connection) });
                self.outgoing.push(Outgoing::Commands(connection, self.standing_commands()));
            }
            ToServer::Report(report) => {
                let sender = self.running().find(|(_, own)| *own == connection);
                if let Some((launch, _)) = sender {
                    self.handle_report(launch, report);
                }
            }
        }
    }

    fn handle_report(&mut self, launch: usize, report: Report) {
        match report {
            Report::Call { call, held, intent, message } => self.add_call(launch, call, held, intent, message),
            Report::Matched(number) => self.handlers[number].1 += 1,
            Report::AtGate(name) => {
                self.reached_gates.insert(name);
            }
            Report::Result { id, result: known } => {
                if let Some(Waiting { wanted: Wanted::Command { result, .. }, .. }) = self.waiting.get_mut(&id) {
                    *result = Some(known);
                }
            }
            Report::Done { id, .. } => {
                if let Some(waiting) = self.waiting.get_mut(&id) {
                    waiting.wanted.finish_in(launch);
                }
            }
            Report::Refused { id, message } => self.fail(id, Failure::usage(message)),
            Report::Unread { id } => {
                let message = "the steps have run, but the client has stopped reading what the agent writes";
                self.fail(id, Failure::new(FailureKind::Timeout, message));
            }
        }
    }

    fn add_call(&mut self, launch: usize, call: u64, held: bool, intent: String, message: Value) {
        let method = message["method"].as_str().unwrap_or_default().to_owned();
        let params = message["params"].clone();
        let (text, summary) = if method == wire::PROMPT {
            let text = wire::prompt_text(&params);
            let summary = format!("{method} {:?}", wire::shorten(&text, 80));
            (text, summary)
        } else {
            (String::new(), method.clone())
        };
        self.history.push(if held { format!("{summary} (held)") } else { summary });
        let session = params["sessionId"].as_str().map(str::to_owned);
        self.unreturned.push((intent, Call { launch, call, held, method, params, session, text, message }));
    }

    fn fail(&mut self, id: u64, failure: Failure) {
        if let Some(waiting) = self.waiting.get_mut(&id) {
            waiting.wanted = Wanted::Settled(Err(failure));
        }
    }

    pub fn handle_disconnect(&mut self, connection: usize) {
        let Some(process) = self.processes.iter_mut().find(|process| process.connection == Some(connection)) else {
            return;
        };
        process.connection = None;
        for waiting in self.waiting.values_mut() {
            waiting.wanted.finish_in(process.launch.launch);
        }
    }

    /// Settles the requests that can be settled, oldest first, and returns what is to be sent.
    pub fn poll(&mut self) -> Vec<Outgoing> {
        for (key, waiting) in mem::take(&mut self.waiting) {
            let mut outcome = self.outcome(&waiting.wanted);
            if outcome.is_none() && waiting.since.elapsed() >= waiting.timeout {
                let (wanted, came) = (waiting.wanted.describe(), self.what_came());
                let message = format!("waited {} for {wanted}. {came}", humantime::format_duration(waiting.timeout));
                outcome = Some(Err(Failure::new(FailureKind::Timeout, message)));
            }
            match outcome {
                Some(outcome) => self.outgoing.push(Outgoing::Reply(waiting.id, outcome)),
                None => {
                    self.waiting.insert(key, waiting);
                }
            }
        }
        mem::take(&mut self.outgoing)
    }

    fn outcome(&mut self, wanted: &Wanted) -> Option<Result<Value, Failure>> {
        let result = match wanted {
            Wanted::Call(pattern) => {
                let index = self.unreturned.iter().position(|(intent, call)| fits(pattern, intent, call))?;
                json!(self.unreturned.remove(index).1)
            }
            Wanted::Launch => {
                let launch = json!(self.processes.get(self.launches_returned)?.launch);
                self.launches_returned += 1;
                launch
            }
            Wanted::Exit(launch) if self.processes.get(launch - 1)?.connection.is_none() => json!({}),
            Wanted::Gate(name) if self.reached_gates.contains(name) => json!({}),
            Wanted::Confirmations(launches) if launches.is_empty() => json!({}),
            Wanted::Settled(outcome) => return Some(outcome.clone()),
            _ => return None,
        };
        Some(Ok(result))
    }

    /// What has happened so far, for the message of a failure.
    fn what_came(&self) -> String {
        if self.processes.is_empty() {
            return format!("The client has not launched {}.", self.setup.files.path.display());
        }
        let launches = format!("Launches: {}, still running: {}.", self.processes.len(), self.running().count());
        if self.history.is_empty() {
            return format!("{launches} The client has sent no request or notification.");
        }
        let skipped = self.history.len().saturating_sub(CALLS_LISTED);
        let earlier = if skipped > 0 { format!("{skipped} earlier calls, ") } else { String::new() };
        format!("{launches} The client has sent: {earlier}{}.", self.history[skipped..].join(", "))
    }
}

impl Wanted {
    /// Takes in that a launch will report nothing more about this request.
    fn finish_in(&mut self, finished: usize) {
        match self {
            Self::Command { launch, result } if *launch == finished => {
                let message = format!("launch {launch} ended before it had carried out the request");
                *self = Self::Settled(result.take().ok_or_else(|| Failure::new(FailureKind::Gone, message)));
            }
            Self::Confirmations(launches) => {
                launches.remove(&finished);
            }
            _ => {}
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Call(pattern) => format!("the next {}", describe(pattern)),
            Self::Launch => "the next launch".into(),
            Self::Exit(launch) => format!("launch {launch} to end"),
            Self::Gate(name) => format!("a script to reach the gate `{name}`"),
            Self::Command { result: None, .. } => {
                "the steps to finish. They may be waiting for an answer or a frame from the client, or at a gate".into()
            }
            Self::Command { .. } => "the client to read what the agent wrote".into(),
            Self::Confirmations(_) | Self::Settled(_) => "the agent, which may be blocked in a write".into(),
        }
    }
}

fn fits(pattern: &Expect, intent: &str, call: &Call) -> bool {
    [intent, &call.method].contains(&pattern.method())
        && pattern.keyword.as_ref().is_none_or(|keyword| call.text.contains(keyword))
        && (pattern.regex.is_none() || pattern.captures(&call.text).is_some())
        && pattern.params.as_ref().is_none_or(|params| matches(params, &call.params))
}

fn checked_gate(name: String) -> Result<String, Failure> {
    if !is_gate_name(&name) {
        return Err(Failure::usage(format!("`{name}`: a gate's name has only letters, digits, `-` and `_`")));
    }
    Ok(name)
}
