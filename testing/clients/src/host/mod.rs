//! A host with a choice of legal retry policies, and of flaws in its handling of busy, wake and quiescence.

mod messages;

use std::{
    collections::{HashMap, HashSet, VecDeque},
    io,
    time::Duration,
};

use acp_conformance::driver::{Command, Report};
use acp_fake_agent::{
    dialect::{Dialect, QUIESCENCE_KEY},
    wire::Lines,
};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::mpsc::{UnboundedReceiver, UnboundedSender},
    time::{Instant, sleep_until},
};

use self::messages::{HELLO, Incoming, NEW_SESSION, Prompt, Request, Text, Update};

/// The retry policies that must all pass.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Style {
    Never,
    OnceAfterIdle,
    /// Up to three times, each after 2 s with no update.
    AfterSilence,
    /// Up to four times, with jittered delays that start at 250 ms.
    Backoff,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Flaw {
    ResendsAtOnce,
    BudgetOffByOne,
    BudgetNeverRenewed,
    BudgetRenewedByIdle,
    RebuildsPrompt,
    RetriesAnyError,
    WaiterArmedLate,
    UsageIsIdle,
    AnySessionsIdle,
    StaleIdle,
    NoTimeout,
    SwallowsError,
    TimerOutlivesCancel,
    IgnoresWake,
    LosesWakeDuringTurn,
    NoBatchMemory,
    WakesLatestSession,
    DropsRejectedWake,
    LeavesAfterTurn,
    IgnoresSubagents,
    IgnoresTerminalFrame,
    CountsOnlyDone,
    WaitsForContinuations,
    WaitsThroughCancel,
    DecodesEachRead,
}

#[derive(Clone, Copy, Debug)]
pub struct Design {
    pub style: Style,
    pub flaw: Option<Flaw>,
    /// How long it waits for an idle signal.
    pub timeout: Duration,
}

#[derive(Default)]
struct Session {
    id: Value,
    typed: VecDeque<String>,
    turn: Option<Turn>,
    retries: u32,
    idle: bool,
    woken: bool,
    batches: HashSet<String>,
}

#[derive(Default)]
struct Turn {
    text: String,
    for_user: bool,
    cancelled: bool,
    /// The rejection, and when the wait after it ends.
    waiting: Option<(Value, Instant)>,
    stop_reason: Option<String>,
    live: u64,
    terminal_due: bool,
}

struct Host {
    design: Design,
    reports: UnboundedSender<Report>,
    out: Vec<u8>,
    /// The method and session of each open request.
    pending: HashMap<u64, (&'static str, usize)>,
    next_id: u64,
    sessions: Vec<Session>,
    finished: bool,
}

/// Talks to one agent until the user's commands end or the agent goes.
pub async fn run(
    design: Design,
    (mut from_agent, mut to_agent): (impl AsyncRead + Unpin, impl AsyncWrite + Unpin),
    (mut commands, reports): (UnboundedReceiver<Command>, UnboundedSender<Report>),
) -> io::Result<()> {
    let (pending, sessions) = (HashMap::new(), vec![Session::default()]);
    let mut host = Host { design, reports, out: Vec::new(), pending, next_id: 0, sessions, finished: false };
    host.request("initialize", 0, *HELLO);
    let (mut lines, mut buffer) = (Lines::default(), vec![0; 4096]);
    while !host.finished && to_agent.write_all(&host.out).await.is_ok() {
        host.out.clear();
        let deadline =
            host.sessions.iter().filter_map(|session| Some(session.turn.as_ref()?.waiting.as_ref()?.1)).min();
        tokio::select! {
            biased;
            read = from_agent.read(&mut buffer) => match read? {
                0 => break,
                length => {
                    let rejected_before: Vec<_> = host.sessions.iter().map(Session::is_waiting).collect();
                    let decoded = host.has(Flaw::DecodesEachRead).then(|| String::from_utf8_lossy(&buffer[..length]));
                    let bytes = decoded.as_ref().map_or(&buffer[..length], |text| text.as_bytes());
                    lines.feed(bytes, |line| host.receive(&serde_json::from_slice(line).unwrap_or_default()));
                    for (session, before) in host.sessions.iter_mut().zip(rejected_before) {
                        session.idle &= before || design.flaw != Some(Flaw::WaiterArmedLate);
                    }
                }
            },
            command = commands.recv() => match command {
                Some(command) => host.obey(command),
                None => return Ok(()),
            },
            () = async { sleep_until(deadline.unwrap_or_else(Instant::now)).await }, if deadline.is_some() => {}
        }
        (0..host.sessions.len()).for_each(|index| host.advance(index));
    }
    (0..host.sessions.len()).for_each(|index| host.finish(index, Err("the agent has gone".into())));
    Ok(())
}

impl Session {
    fn is_waiting(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.waiting.is_some())
    }
}

impl Host {
    fn has(&self, flaw: Flaw) -> bool {
        self.design.flaw == Some(flaw)
    }

    fn report(&self, report: Report) {
        let _ = self.reports.send(report);
    }

    fn send(&mut self, frame: impl Serialize) {
        serde_json::to_writer(&mut self.out, &frame).expect("a Vec takes any write");
        self.out.push(b'\n');
    }

    fn request(&mut self, method: &'static str, session: usize, params: impl Serialize) {
        self.next_id += 1;
        self.pending.insert(self.next_id, (method, session));
        self.send(Request { id: self.next_id, method, params });
    }

    fn open(&mut self, session: usize) {
        self.request("session/new", session, *NEW_SESSION);
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Prompt { session, text } => self.sessions[session as usize - 1].typed.push_back(text),
            Command::Cancel { session } => self.cancel(session as usize - 1),
            Command::NewSession => {
                self.sessions.push(Session::default());
                self.open(self.sessions.len() - 1);
            }
            _ => {}
        }
    }

    fn cancel(&mut self, index: usize) {
        let (keeps_timer, keeps_waiting) = (self.has(Flaw::TimerOutlivesCancel), self.has(Flaw::WaitsThroughCancel));
        let session = &mut self.sessions[index];
        let (id, Some(turn)) = (session.id.clone(), &mut session.turn) else { return };
        turn.cancelled = !(keeps_timer && turn.waiting.is_some());
        if !turn.cancelled {
            turn.for_user = false;
            self.report(Report::TurnEnd {
                session: index as u32 + 1,
                stop_reason: Some("cancelled".into()),
                error: None,
            });
        } else if turn.waiting.is_some() || (turn.stop_reason.is_some() && !keeps_waiting) {
            self.finish(index, Ok("cancelled".into()));
        }
        self.send(json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": id}}));
    }

    fn receive(&mut self, frame: &Incoming) {
        let params = &frame.params;
        let named = self.sessions.iter().position(|session| session.id == params.session_id);
        match (frame.method.as_deref(), &frame.id) {
            (Some(_), Some(id)) => {
                self.send(json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "Method not found"}}))
            }
            (Some("session/update"), _) => self.updated(named, &params.update),
            (Some("_omp/session/wake"), _) if !self.has(Flaw::IgnoresWake) => {
                let (forgets, loses) = (self.has(Flaw::NoBatchMemory), self.has(Flaw::LosesWakeDuringTurn));
                let latest = self.has(Flaw::WakesLatestSession).then(|| self.sessions.len() - 1);
                if let Some(session) = latest.or(named).map(|index| &mut self.sessions[index]) {
                    let is_new = session.batches.insert(params.batch_id.to_string()) || forgets;
                    session.woken |= is_new && !(loses && session.turn.is_some());
                }
            }
            (None, Some(id)) => match id.as_u64().and_then(|id| self.pending.remove(&id)) {
                Some(("initialize", _)) => self.open(0),
                Some(("session/new", 0)) if frame.error.is_some() => {
                    self.report(Report::TurnEnd {
                        session: 1,
                        stop_reason: None,
                        error: frame.error.as_ref().map(Value::to_string),
                    });
                }
                Some(("session/new", index)) => {
                    self.sessions[index].id = frame.result.session_id.clone();
                    if index > 0 {
                        self.report(Report::Done { error: frame.error.as_ref().map(Value::to_string) });
                    }
                }
                Some((_, index)) => self.answered(index, frame),
                None => {}
            },
            _ => {}
        }
    }

    fn updated(&mut self, named: Option<usize>, update: &Update) {
        let kind = update.kind.as_str();
        let is_idle = kind == "session_info_update" || (kind == "usage_update" && self.has(Flaw::UsageIsIdle));
        if self.has(Flaw::AnySessionsIdle) {
            self.sessions.iter_mut().for_each(|session| session.idle |= is_idle);
        }
        let Some(index) = named else { return };
        if let Some(text) = update.content["text"].as_str().filter(|_| kind == "agent_message_chunk") {
            self.report(Report::Text { session: index as u32 + 1, text: text.into() });
        }
        let Design { style, flaw, .. } = self.design;
        let session = &mut self.sessions[index];
        session.idle |= is_idle;
        if is_idle && flaw == Some(Flaw::BudgetRenewedByIdle) {
            session.retries = 0;
        }
        let Some(turn) = &mut session.turn else { return };
        if let (Style::AfterSilence, Some((_, until))) = (style, &mut turn.waiting) {
            *until = Instant::now() + Duration::from_secs(2);
        }
        let Some(signal) = update.meta.get(QUIESCENCE_KEY) else { return };
        let ends: &[_] = if flaw == Some(Flaw::CountsOnlyDone) { &["done"] } else { &["done", "error", "cancelled"] };
        let ended = signal["subagents"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|child| ends.iter().any(|end| child["status"] == *end));
        let counted = signal["quiescence"]["outstandingSubagents"].as_u64();
        turn.live = counted.unwrap_or(turn.live.saturating_sub(ended.count() as u64));
        if flaw == Some(Flaw::WaitsForContinuations) {
            turn.live += signal["quiescence"]["remainingAutonomousContinuations"].as_u64().unwrap_or(0);
        }
        turn.terminal_due |= signal["terminalQuiescenceExpected"] == true && flaw != Some(Flaw::IgnoresTerminalFrame);
        turn.terminal_due &= signal["phase"] != "terminalQuiescence";
    }

    fn answered(&mut self, index: usize, frame: &Incoming) {
        let Design { style, flaw, timeout } = self.design;
        let session = &mut self.sessions[index];
        let Some(turn) = &mut session.turn else { return };
        let Some(error) = &frame.error else {
            turn.stop_reason = frame.result.stop_reason.clone();
            if turn.cancelled || flaw == Some(Flaw::IgnoresSubagents) {
                (turn.live, turn.terminal_due) = (0, false);
            }
            return;
        };
        // The jitter is a fixed sequence, so that a run can be repeated.
        let jitter = Duration::from_millis(self.next_id * 37 % 100);
        let (budget, wait, covered) = match style {
            // A wake has no user to try again, so even this style retries it.
            Style::Never => (u32::from(!turn.for_user), timeout, error["data"]["reason"] == "session_busy"),
            Style::OnceAfterIdle => (1, timeout, error["data"]["reason"] == "session_busy"),
            Style::AfterSilence => (3, Duration::from_secs(2), Dialect::recognises_busy(error)),
            Style::Backoff => {
                (4, Duration::from_millis(250 << session.retries.min(4)) + jitter, Dialect::recognises_busy(error))
            }
        };
        let (budget, wait) = match flaw {
            Some(Flaw::BudgetOffByOne | Flaw::BudgetRenewedByIdle) => (budget + 1, wait),
            Some(Flaw::ResendsAtOnce) => (8, Duration::ZERO),
            Some(Flaw::NoTimeout) => (budget, Duration::from_secs(365 * 24 * 3600)),
            Some(Flaw::DropsRejectedWake) if !turn.for_user => (0, wait),
            _ => (budget, wait),
        };
        match (covered || flaw == Some(Flaw::RetriesAnyError)) && session.retries < budget {
            _ if turn.cancelled => self.finish(index, Ok("cancelled".into())),
            true => turn.waiting = Some((error.clone(), Instant::now() + wait)),
            false => self.finish(index, Err(error.to_string())),
        }
    }

    fn advance(&mut self, index: usize) {
        let Design { style, flaw, .. } = self.design;
        let on_idle = matches!(style, Style::Never | Style::OnceAfterIdle) && flaw != Some(Flaw::ResendsAtOnce);
        let session = &mut self.sessions[index];
        match &mut session.turn {
            Some(Turn { waiting: Some((error, until)), text, .. }) => match (on_idle, *until <= Instant::now()) {
                (true, true) if !session.idle => {
                    let error = error.to_string();
                    self.finish(index, Err(error));
                }
                (_, due) if if on_idle { session.idle } else { due } => {
                    session.retries += 1;
                    *text = text.replace("[instructions] ", "");
                    self.prompt(index);
                }
                _ => {}
            },
            Some(Turn { stop_reason: Some(reason), live: 0, terminal_due: false, .. }) => {
                let reason = reason.clone();
                self.finish(index, Ok(reason));
            }
            _ => {}
        }
        let session = &mut self.sessions[index];
        if session.turn.is_none()
            && !self.finished
            && !session.id.is_null()
            && (session.woken || !session.typed.is_empty())
        {
            let typed = session.typed.pop_front();
            let preamble = if flaw == Some(Flaw::RebuildsPrompt) { "[instructions] " } else { "" };
            let text = format!("{preamble}{}", typed.as_deref().unwrap_or("Go on."));
            session.turn = Some(Turn { text, for_user: typed.is_some(), ..Turn::default() });
            if flaw != Some(Flaw::BudgetNeverRenewed) {
                session.retries = 0;
            }
            self.prompt(index);
        }
    }

    fn prompt(&mut self, index: usize) {
        let keeps_idle = self.has(Flaw::StaleIdle);
        let session = &mut self.sessions[index];
        let Some(turn) = &mut session.turn else { return };
        session.idle &= keeps_idle;
        (session.woken, turn.waiting) = (false, None);
        let params = Prompt { session_id: session.id.clone(), prompt: [Text { text: turn.text.clone() }] };
        self.request("session/prompt", index, params);
    }

    fn finish(&mut self, index: usize, outcome: Result<String, String>) {
        let outcome = if self.has(Flaw::SwallowsError) { outcome.or(Ok("end_turn".into())) } else { outcome };
        if self.sessions[index].turn.take().is_some_and(|turn| turn.for_user) {
            self.report(Report::TurnEnd {
                session: index as u32 + 1,
                stop_reason: outcome.clone().ok(),
                error: outcome.err(),
            });
            self.finished |= self.has(Flaw::LeavesAfterTurn);
        }
    }
}
