//! Runs the engine on the in-memory stream, and traces it as the agent process does.

use std::{collections::VecDeque, task::Waker, time::Duration};

use acp_fake_agent::{
    engine::{Effect, Engine, EngineConfig, Pacer, Pacing},
    scenario::{Action, Pace, Scenario},
    trace::{Activity, Bytes, Event, Note, Record},
    wire,
};

use super::stream::AgentEnd;
use crate::conversation::Conversation;

const PID: u32 = 1;

pub(super) struct Agent {
    engine: Engine,
    end: AgentEnd,
    /// A write that waits for the client to read the one before, and the time at which it is made anyway.
    held: Option<(Effect, Duration)>,
    pacer: Pacer,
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
            pacer: Pacer::default(),
            stdin_closed: false,
            gone: false,
            activity: None,
            wanted: VecDeque::new(),
            abandoned: false,
        }
    }

    /// Whether the script is over or could end here, or the agent has exited or lost its stdin.
    pub fn rests(&self) -> bool {
        self.gone || self.stdin_closed || self.activity == Some(Activity::Resting)
    }

    /// When the agent will next act without input.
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

    /// Carries out the effects that are due, until the conversation has grown to `most` entries.
    pub fn work(&mut self, now: Duration, conversation: &mut Conversation, most: usize) {
        while !self.gone && conversation.next_pos() < most {
            let held = self.held.take().map(|(effect, _)| effect);
            let Some(effect) = held.or_else(|| self.engine.poll(now)) else { return };
            if let Effect::Write { pace, .. } = effect {
                match self.pacer.poll(pace, now, self.end.has_unread()) {
                    Pacing::Write => {}
                    Pacing::WriteUnread => self.record(now, conversation, Event::Unread),
                    Pacing::WaitUntil(deadline) => {
                        self.held = Some((effect, deadline));
                        return;
                    }
                }
            }
            self.apply(effect, now, conversation);
        }
    }

    fn apply(&mut self, effect: Effect, now: Duration, conversation: &mut Conversation) {
        match effect {
            Effect::Write { bytes, pace, line } => {
                let has_reader = self.end.write(&bytes);
                self.record(now, conversation, Event::Write { data: Bytes(bytes), line, burst: pace == Pace::Burst });
                if !has_reader {
                    self.record(now, conversation, Event::WriteFailed);
                }
            }
            Effect::Note(note) => {
                if let Note::Wants(action) = &note {
                    self.wanted.push_back(action.clone());
                }
                self.record(now, conversation, Event::Note(note));
            }
            Effect::Remember(_) | Effect::Prompt(_) | Effect::Stderr(_) => {}
            Effect::CloseStdout => {
                self.end.close();
                self.record(now, conversation, Event::ClosedStdout);
            }
            Effect::Exit(code) => self.exit(Some(code), now, conversation),
            Effect::DieBy(_) => self.exit(None, now, conversation),
            effect => {
                self.gone = true;
                self.abandoned = true;
                let what = wire::shorten(&format!("{effect:?}"), 80);
                let reason = format!("the scenario needs a real agent process for {what}");
                self.record(now, conversation, Event::Abandoned(reason));
            }
        }
    }

    fn exit(&mut self, code: Option<u8>, now: Duration, conversation: &mut Conversation) {
        self.gone = true;
        self.end.close();
        self.record(now, conversation, Event::Exit(code));
        self.record(now, conversation, Event::Gone);
    }

    fn record(&mut self, now: Duration, conversation: &mut Conversation, event: Event) {
        self.activity = match event {
            Event::Note(Note::Paused(activity)) => Some(activity),
            _ => None,
        };
        conversation.push(Record::new(now, PID, event));
    }
}
