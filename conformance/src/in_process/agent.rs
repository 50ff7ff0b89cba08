//! Runs the engine on the in-memory stream, and traces it as the agent process does.

use std::{task::Waker, time::Duration};

use acp_fake_agent::{
    engine::{Effect, Engine, EngineConfig, Pacer, Pacing},
    scenario::{Pace, Scenario},
    trace::{Bytes, Event, Record},
    wire,
};

use super::stream::AgentEnd;
use crate::{model::Model, run::user::AgentMessage};

pub(super) const PID: u32 = 1;

pub(super) struct Agent {
    engine: Engine,
    end: AgentEnd,
    /// A write that waits for the client to read the one before, and the time at which it is made anyway.
    held: Option<(Effect, Duration)>,
    pacer: Pacer,
    stdin_closed: bool,
    gone: bool,
}

impl Agent {
    pub fn start(scenario: &Scenario, end: AgentEnd, model: &mut Model) -> Self {
        model.push(Record::new(Duration::ZERO, PID, Event::start(None, &scenario.agent)));
        Self {
            engine: Engine::new(scenario, EngineConfig { attended: true, judged: true, ..EngineConfig::default() }),
            end,
            held: None,
            pacer: Pacer::default(),
            stdin_closed: false,
            gone: false,
        }
    }

    /// When the agent will next act without input.
    pub fn deadline(&self) -> Option<Duration> {
        self.held.as_ref().map(|(_, until)| *until).or_else(|| self.engine.deadline()).filter(|_| !self.gone)
    }

    pub fn watch(&self, waker: &Waker) {
        self.end.watch(waker);
    }

    pub fn tell(&mut self, message: AgentMessage) {
        match message {
            AgentMessage::Acted => self.engine.handle_acted(),
            AgentMessage::GiveUpProbes => self.engine.give_up_probes(),
        }
    }

    /// Takes what the client has sent.
    pub fn read(&mut self, now: Duration, model: &mut Model) {
        let (bytes, closed) = self.end.read();
        if !bytes.is_empty() && !self.gone {
            self.engine.handle_input(&bytes);
            self.record(now, model, Event::Read(Bytes(bytes)));
        }
        if closed && !self.gone && !std::mem::replace(&mut self.stdin_closed, true) {
            self.engine.handle_eof();
            self.record(now, model, Event::Eof);
        }
    }

    /// Carries out the effects that are due, until the conversation has grown to `most` entries.
    pub fn work(&mut self, now: Duration, model: &mut Model, most: usize) {
        while !self.gone && model.conversation.next_pos() < most {
            let held = self.held.take().map(|(effect, _)| effect);
            let Some(effect) = held.or_else(|| self.engine.poll(now)) else { return };
            if let Effect::Write { pace, .. } = effect {
                match self.pacer.poll(pace, now, self.end.has_unread()) {
                    Pacing::Write => {}
                    Pacing::WriteUnread => self.record(now, model, Event::Unread),
                    Pacing::WaitUntil(deadline) => {
                        self.held = Some((effect, deadline));
                        return;
                    }
                }
            }
            self.apply(effect, now, model);
        }
    }

    fn apply(&mut self, effect: Effect, now: Duration, model: &mut Model) {
        match effect {
            Effect::Write { bytes, pace, line } => {
                let has_reader = self.end.write(&bytes);
                self.record(now, model, Event::Write { data: Bytes(bytes), line, burst: pace == Pace::Burst });
                if !has_reader {
                    self.record(now, model, Event::WriteFailed);
                }
            }
            Effect::Note(note) => self.record(now, model, Event::Note(note)),
            Effect::Remember(_) | Effect::Prompt(_) | Effect::Stderr(_) => {}
            Effect::CloseStdout => {
                self.end.close();
                self.record(now, model, Event::ClosedStdout);
            }
            Effect::Exit(code) => self.exit(Some(code), now, model),
            Effect::DieBy(_) => self.exit(None, now, model),
            effect => {
                self.gone = true;

                let what = wire::shorten(&format!("{effect:?}"), 80);
                let reason = format!("the scenario needs a real agent process for {what}");
                self.record(now, model, Event::Abandoned(reason));
            }
        }
    }

    fn exit(&mut self, code: Option<u8>, now: Duration, model: &mut Model) {
        self.gone = true;
        self.end.close();
        self.record(now, model, Event::Exit(code));
        self.record(now, model, Event::Gone);
    }

    fn record(&self, now: Duration, model: &mut Model, event: Event) {
        model.push(Record::new(now, PID, event));
    }
}
