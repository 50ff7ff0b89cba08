//! The processes of one scenario, and the record of all that they do.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, BufReader},
    time::Duration,
};

use acp_fake_agent::{
    scenario::Action,
    trace::{self, Event, Note, Reader, Record, Stream},
    wire,
};
use tokio::{
    net::{UnixListener, unix::OwnedWriteHalf},
    sync::mpsc,
    time::{Instant, timeout_at},
};

use super::{
    Trace,
    agents::Agents,
    command::{Input, Process},
    display::{Display, Seen, WatchedText},
    scratch::{self, Scratch},
    turn::Turn,
};
use crate::{
    client::{driver::Report, profile::Profile},
    conversation::Side,
};

/// How much a client may send in one scenario, in bytes and in frames.
const MOST_INPUT: (usize, usize) = (128 << 20, 500_000);

/// How many agents a client may start in one scenario. A respawn loop is stopped here, just past what the judge allows.
const MOST_LAUNCHES: usize = crate::judge::MOST_RESTARTS + 2;

/// How often the runner looks at a scenario in which nothing happens. A much longer gap is its own delay.
const WAKE_INTERVAL: Duration = Duration::from_millis(100);
/// A read of this many bytes is no spinner's.
const BULK: usize = 1024;

/// News from a task that watches a process.
#[derive(Debug)]
pub(super) enum ProcessEvent {
    Joined(u32, OwnedWriteHalf),
    Traced,
    Gone(u32),
    Output(usize, Stream, Vec<u8>),
    Exited(usize, Option<i32>),
}

pub(super) struct RunState {
    pub trace: Trace,
    pub agents: Agents,
    pub display: Display,
    pub commands: Vec<Process>,
    /// Which of them the profile's `command` started.
    pub main: Option<usize>,
    pub turns: Vec<Turn>,
    /// The actions that scripts want, with the agent that wants each.
    pub wanted: VecDeque<(u32, Action)>,
    /// Those that are for when that agent has gone.
    pub wanted_once_gone: VecDeque<(u32, Action)>,
    /// How many permission requests a driver has put to the user that are still open.
    pub questions: usize,
    /// How many `done` reports it has sent.
    pub commands_done: usize,
    /// An action that is under way: the count of `done` reports before it, and its command if it has one.
    pub awaited: Option<(usize, Option<usize>)>,
    /// When the conversation last moved. Output alone does not count: a spinner is no progress.
    pub moved: Instant,
    /// When the client last printed in bulk. It may then be waiting for the runner to read on.
    pub last_bulk_output: Option<Instant>,
    /// The run cannot go on, and the trace says why.
    pub abandoned: bool,
    looked: Instant,
    bytes_read: usize,
    reader: Reader<BufReader<File>>,
    supervisors: UnixListener,
    events: (mpsc::Sender<ProcessEvent>, mpsc::Receiver<ProcessEvent>),
    /// Last, so that the folder is removed after the processes have ended.
    pub scratch: Scratch,
}

impl RunState {
    pub fn new(scratch: Scratch, profile: &Profile) -> io::Result<Self> {
        let events = mpsc::channel(64);
        Ok(Self {
            trace: Trace::default(),
            agents: Agents::listen(UnixListener::bind(scratch.path.join(scratch::AGENTS))?, events.0.clone()),
            display: Display::new(profile),
            commands: Vec::new(),
            main: None,
            turns: Vec::new(),
            wanted: VecDeque::new(),
            wanted_once_gone: VecDeque::new(),
            questions: 0,
            commands_done: 0,
            awaited: None,
            moved: Instant::now(),
            last_bulk_output: None,
            abandoned: false,
            looked: Instant::now(),
            bytes_read: 0,
            reader: Reader::new(BufReader::new(File::open(scratch.path.join(scratch::TRACE))?)),
            supervisors: UnixListener::bind(scratch.path.join(scratch::SUPERVISORS))?,
            events,
            scratch,
        })
    }

    /// Starts a command after filling its placeholders, and returns its number.
    pub async fn spawn(&mut self, words: &[String], input: Input) -> Result<usize, String> {
        let words = self.scratch.placeholders.fill_command(words).map_err(|fault| fault.to_string())?;
        let number = self.commands.len();
        let process =
            Process::spawn(&words, input, (&self.scratch, &self.supervisors), (number, self.events.0.clone())).await;
        self.commands.push(process.map_err(|cause| format!("cannot start `{}`: {cause}", words[0]))?);
        self.moved = Instant::now();
        Ok(number)
    }

    /// The main command, while it runs.
    pub fn client(&mut self) -> Option<&mut Process> {
        self.commands.get_mut(self.main?).filter(|process| process.exit.is_none())
    }

    /// Adds an event of the runner's. What agents have traced comes first, so that a cause precedes its effect.
    pub fn record(&mut self, pid: u32, event: Event) {
        self.read_trace();
        self.keep(Record::new(trace::now(), pid, event));
    }

    fn keep(&mut self, record: Record) {
        match &record.event {
            Event::Note(note) if self.script_restarted(record.pid, note) => {
                let reason = "the client took a later prompt to a new agent process, in which the script began again";
                self.keep(Record::new(record.at(), 0, Event::Abandoned(reason.into())));
            }
            Event::Note(Note::Wants(action)) => self.wanted.push_back((record.pid, action.clone())),
            Event::Note(Note::WantsOnceGone(action)) => self.wanted_once_gone.push_back((record.pid, action.clone())),
            Event::Abandoned(_) | Event::Trouble(_) => self.abandoned = true,
            Event::Read(bytes) => self.bytes_read += bytes.0.len(),
            _ => {}
        }
        if record.pid != 0 {
            self.agents.observe(&record);
        }
        if !matches!(record.event, Event::Output { .. } | Event::HeldUp(_)) {
            self.moved = Instant::now();
        }
        let known = self.trace.conversation.frames.len();
        self.trace.push(record);
        if self.trace.conversation.processes.len() > MOST_LAUNCHES && !self.abandoned {
            let reason = format!("the client started the agent over {MOST_LAUNCHES} times");
            self.keep(Record::new(trace::now(), 0, Event::Abandoned(reason)));
        }
        if self.questions > 0 {
            self.questions = self.questions.min(self.open_requests());
        }
        // A client that is only now sending the prompt was not ready for the next, whatever it drew on the way.
        if self.trace.conversation.frames[known..].iter().any(|frame| frame.calls(wire::PROMPT))
            && !self.turns.is_empty()
        {
            self.display.forget(WatchedText::Ready);
        }
    }

    /// Whether an agent wants a prompt that another's script has wanted. Each would then bring about the next, for good.
    fn script_restarted(&self, pid: u32, note: &Note) -> bool {
        let conversation = &self.trace.conversation;
        let is_another = |process: usize| conversation.processes[process].pid != pid;
        matches!(note, Note::Wants(Action::Prompt(_)) | Note::WantsOnceGone(Action::Prompt(_)))
            && conversation.notes().any(|(timed, earlier)| earlier == note && timed.process.is_some_and(is_another))
    }

    fn open_requests(&self) -> usize {
        self.trace.conversation.unanswered(Side::Agent).count()
    }

    pub fn read_trace(&mut self) {
        while self.bytes_read <= MOST_INPUT.0 && self.trace.conversation.frames.len() <= MOST_INPUT.1 {
            match self.reader.next() {
                Some(Ok(record)) => self.keep(record),
                Some(Err(cause)) => return self.keep(Record::new(trace::now(), 0, Event::Trouble(cause.to_string()))),
                None => return,
            }
        }
        if !self.abandoned {
            let reason = format!("the conversation outgrew {} MiB or {} frames", MOST_INPUT.0 >> 20, MOST_INPUT.1);
            self.keep(Record::new(trace::now(), 0, Event::Abandoned(reason)));
        }
    }

    /// Takes in one happening, or none if none comes by `until` or within a [`WAKE_INTERVAL`].
    pub async fn advance(&mut self, until: Instant) {
        let event = timeout_at(until.min(Instant::now() + WAKE_INTERVAL), self.events.1.recv()).await.ok().flatten();
        let gap = std::mem::replace(&mut self.looked, Instant::now()).elapsed();
        if gap > 2 * WAKE_INTERVAL {
            self.record(0, Event::HeldUp(gap.as_millis() as u64));
        }
        match event {
            Some(ProcessEvent::Joined(pid, link)) => self.agents.joined(pid, link),
            Some(ProcessEvent::Traced) | None => self.read_trace(),
            Some(ProcessEvent::Gone(pid)) => self.record(pid, Event::Gone),
            Some(ProcessEvent::Exited(command, code)) => self.exited(command, code),
            Some(ProcessEvent::Output(command, stream, bytes)) => {
                self.read_trace();
                if bytes.len() >= BULK {
                    self.last_bulk_output = Some(Instant::now());
                    // The agent's stderr may be the client's own, and then it is the runner that has yet to take it.
                    if self.agents.is_logging() {
                        self.moved = Instant::now();
                    }
                }
                for seen in self.display.take(self.main == Some(command), stream, bytes) {
                    match seen {
                        Seen::Event(event) => self.record(0, event),
                        Seen::Report(report) => self.reported(report),
                        Seen::Reply(reply) => self.commands[command].write(reply),
                    }
                }
                self.notice_ready_text();
            }
        }
    }

    fn reported(&mut self, report: Report) {
        match report {
            Report::Text { session, text } => self.record(0, Event::Shown { session, text }),
            Report::TurnEnd { session, stop_reason, error } => self.end_turn(session, stop_reason, error),
            Report::Permission => self.questions = (self.questions + 1).min(self.open_requests()),
            Report::Done { error } => {
                self.record(0, Event::Done { error });
                self.commands_done += 1;
            }
        }
    }

    /// Opens the turn of the prompt that the user has just given.
    pub fn begin_turn(&mut self, session: u32, command: Option<usize>) {
        let asked = self.trace.conversation.events.iter().rfind(|timed| matches!(timed.event, Event::User(_)));
        self.turns.push(Turn { session, command, pos: asked.map_or(0, |timed| timed.pos) });
    }

    /// Ends turns if the client shows that it is ready again, and the wire does not gainsay that.
    fn notice_ready_text(&mut self) {
        let (Some(turn), Some(true)) = (self.turns.first(), self.display.shows(WatchedText::Ready)) else { return };
        let conversation = &self.trace.conversation;
        let spoke = conversation.between(turn.pos, usize::MAX).iter().any(|frame| frame.side == Side::Agent);
        let has_agent = conversation.processes.is_empty() || self.agents.running().next().is_some();
        let is_waiting = turn.answer(conversation).is_none()
            && conversation
                .unanswered(Side::Client)
                .chain(conversation.open_turns())
                .any(|request| request.pos > turn.pos);
        if !has_agent || (spoke && !is_waiting) || turn.is_cut_short(conversation) {
            // Prompts that were typed ahead may have been sent and answered by now.
            let sent = conversation.between(turn.pos, usize::MAX).iter().filter(|frame| frame.calls(wire::PROMPT));
            let over =
                self.turns.iter().take(sent.filter(|prompt| conversation.turn_end(prompt).is_some()).count().max(1));
            for session in over.map(|turn| turn.session).collect::<Vec<_>>() {
                self.end_turn(session, None, None);
            }
        }
        if !self.turns.is_empty() {
            self.display.forget(WatchedText::Ready);
        }
    }

    fn end_turn(&mut self, session: u32, stop_reason: Option<String>, error: Option<String>) {
        if let Some(at) = self.turns.iter().position(|turn| turn.session == session) {
            self.turns.remove(at);
        }
        self.record(0, Event::TurnEnded { session, stop_reason, error });
    }

    fn exited(&mut self, command: usize, code: Option<i32>) {
        if self.commands[command].exit.is_some() {
            return;
        }
        self.commands[command].exit = Some(code);
        self.moved = Instant::now();
        let carried = self.turns.iter().filter(|turn| turn.command == Some(command));
        for session in carried.map(|turn| turn.session).collect::<Vec<_>>() {
            let error =
                code.map_or("the client died by a signal".into(), |code| format!("the client exited with code {code}"));
            self.end_turn(session, None, Some(error).filter(|_| code != Some(0)));
        }
        if self.main == Some(command) {
            self.record_screen();
            self.record(0, Event::ClientExit(code));
        }
    }

    pub fn record_screen(&mut self) {
        if let Some(screen) = self.display.screen() {
            self.record(0, screen);
        }
    }
}
