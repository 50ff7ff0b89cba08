//! Runs the engine on the in-memory stream, and traces it as the agent process does.

use std::{collections::VecDeque, task::Waker, time::Duration};

use acp_fake_agent::{
    engine::{Effect, Engine, EngineConfig},
    scenario::{Action, Pace, Scenario},
    stdio::READ_DEADLINE,
    trace::{Activity, Bytes, Event, Note, Record},
    wire,
};

use super::stream::AgentEnd;
use crate::conversation::Conversation;

const PID: u32 = 1;

pub(super) struct Agent {
    engine: Engine,
    end: AgentEnd,
    /// A write that waits for the client to read the one before, and when it stops waiting.
    held: Option<(Effect, Duration)>,
    last_was_apart: bool,
    stdin_closed: bool,
    gone: bool,
    activity: Option<Activity>,
    /// The actions that the script wants of the user.
    pub wanted: VecDeque<Action>,
    /// The run cannot go on, and the trace says why.
    pub abandoned: bool,
}

impl Agent {
    pub fn start(scenario: &Scenario, parser: wire::Parser, end: AgentEnd, conversation: &mut Conversation) -> Self {
        conversation.push(Record::new(Duration::ZERO, PID, Event::start(None, &scenario.agent)));
        Self {
            engine: Engine::new(
                scenario,
                EngineConfig { attended: true, judged: true, parser, ..EngineConfig::default() },
            ),
            end,
            held: None,
            last_was_apart: false,
            stdin_closed: false,
            gone: false,
            activity: None,
            wanted: VecDeque::new(),
            abandoned: false,
        }
    }

    /// Whether the script is over or could end here. An agent that is out of the conversation rests too.
    pub fn rests(&self) -> bool {
        self.gone || self.stdin_closed || self.activity == Some(Activity::Resting)
    }

    /// When it will act by itself.
    pub fn deadline(&self) -> Option<Duration> {
        self.held.as_ref().map(|(_, until)| *until).or_else(|| self.engine.deadline()).filter(|_| !self.gone)
    }

    pub fn watch(&self, waker: &Waker) {
        self.end.watch(waker);
    }

    /// Tells the script that the action it wanted has been done.
    pub fn confirm(&mut self) {
        self.activity = None;
        self.engine.handle_acted();
    }

    /// Takes what the client has sent.
    pub fn read(&mut self, now: Duration, conversation: &mut Conversation) {
        let (bytes, closed) = self.end.read();
        if !bytes.is_empty() && !self.gone {
            self.engine.handle_input(&bytes);
            self.record(now, conversation, Event::Read(Bytes(bytes)));
        }
        if closed && !self.gone && !std::mem::replace(&mut self.stdin_closed, true) {
            self.engine.handle_eof();
            self.record(now, conversation, Event::Eof);
        }
    }

    /// Does what is due, until the conversation has grown to `most` entries.
    pub fn work(&mut self, now: Duration, conversation: &mut Conversation, most: usize) {
        while !self.gone && conversation.next_pos() < most {
            let Some((effect, until)) =
                self.held.take().or_else(|| Some((self.engine.poll(now)?, now + READ_DEADLINE)))
            else {
                return;
            };
            let is_apart = matches!(effect, Effect::Write { pace, .. } if pace == Pace::Apart || self.last_was_apart);
            if is_apart && self.end.has_unread() {
                if now < until {
                    return self.held = Some((effect, until));
                }
                self.record(now, conversation, Event::Unread);
            }
            self.apply(effect, now, conversation);
        }
    }

    fn apply(&mut self, effect: Effect, now: Duration, conversation: &mut Conversation) {
        let events = match effect {
            Effect::Write { bytes, pace, line } => {
                self.last_was_apart = pace == Pace::Apart;
                let failed = (!self.end.write(&bytes)).then_some(Event::WriteFailed);
                (Event::Write { data: Bytes(bytes), line, burst: !self.last_was_apart }, failed)
            }
            Effect::Note(note) => {
                if let Note::Wants(action) = &note {
                    self.wanted.push_back(action.clone());
                }
                (Event::Note(note), None)
            }
            Effect::Remember(_) | Effect::Prompt(_) | Effect::Stderr(_) => return,
            Effect::CloseStdout => {
                self.end.close();
                (Event::ClosedStdout, None)
            }
            Effect::Exit(code) => (self.exit(Some(code)), Some(Event::Gone)),
            Effect::DieBy(_) => (self.exit(None), Some(Event::Gone)),
            effect => {
                (self.gone, self.abandoned) = (true, true);
                let what = wire::shorten(&format!("{effect:?}"), 80);
                (Event::Abandoned(format!("the scenario needs a real agent process for {what}")), None)
            }
        };
        self.record(now, conversation, events.0);
        events.1.into_iter().for_each(|event| self.record(now, conversation, event));
    }

    fn exit(&mut self, code: Option<u8>) -> Event {
        self.gone = true;
        self.end.close();
        Event::Exit(code)
    }

    fn record(&mut self, now: Duration, conversation: &mut Conversation, event: Event) {
        self.activity = match event {
            Event::Note(Note::Paused(activity)) => Some(activity),
            _ => None,
        };
        conversation.push(Record::new(now, PID, event));
    }
}
