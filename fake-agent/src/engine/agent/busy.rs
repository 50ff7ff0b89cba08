//! Prompts that cannot start at once, and the idle signal that ends a busy spell.

use std::{mem, sync::Arc};

use serde_json::Value;

use super::{Agent, Timer};
use crate::{
    dialect::{IdleSignal, Treatment},
    engine::call::Routed,
    scenario::{Busy, Part},
    wire::{
        Version,
        spelling::{self, TurnEnd},
    },
};

/// Work that no prompt owns.
#[derive(Debug)]
pub(super) struct Spell {
    id: u64,
    /// The sessions that are owed the idle signal: its own, and any that it turned away.
    sessions: Vec<String>,
    terms: Busy,
}

impl Spell {
    fn covers(&self, session: &str) -> bool {
        self.terms.all_sessions || self.sessions.iter().any(|own| own == session)
    }
}

impl Agent {
    pub fn begin_spell(&mut self, session: &str, terms: &Busy) {
        let id = self.next_serial();
        self.spells.push(Spell { id, sessions: vec![session.to_owned()], terms: terms.clone() });
        if let Some(length) = terms.length {
            self.set_timer(length.0, Timer::EndSpell(id));
        }
        self.begin_own_work(session);
        if self.settings.dialect.streams_own_turns {
            self.say(session, "own-turn\n", None);
        }
    }

    pub(super) fn is_in_spell(&self, session: &str) -> bool {
        self.spells.iter().any(|spell| spell.covers(session))
    }

    pub(super) fn end_spell(&mut self, id: u64) {
        let ended: Vec<_> = self.spells.extract_if(.., |spell| spell.id == id).collect();
        for spell in ended {
            for session in &spell.sessions {
                match spell.terms.ends_silently {
                    _ if self.is_in_spell(session) => {}
                    true => self.resume_prompts(session),
                    false => self.go_idle(session),
                }
            }
        }
    }

    pub fn go_idle(&mut self, session: &str) {
        self.drop_spells(session);
        if self.is_v2() {
            self.end_own_work(session, "end_turn");
            return self.resume_prompts(session);
        }
        let signal = self.settings.dialect.idle;
        if signal != IdleSignal::None {
            self.update(session, &spelling::usage());
        }
        if signal == IdleSignal::Pair {
            self.session_info(session);
        }
        self.resume_prompts(session);
    }

    pub(super) fn drop_spells(&mut self, session: &str) {
        let dropped: Vec<_> = self.spells.extract_if(.., |spell| spell.covers(session)).map(|spell| spell.id).collect();
        self.timers.retain(|_, timer| !matches!(timer, Timer::EndSpell(id) if dropped.contains(id)));
    }

    fn resume_prompts(&mut self, id: &str) {
        if let Some(session) = self.sessions.get_mut(id).filter(|session| session.running.is_empty()) {
            mem::take(&mut session.joined).iter().for_each(|deferred| self.echo(deferred));
        }
        self.release_queue(id);
    }

    pub(super) fn release_queue(&mut self, session: &str) {
        if let Some(session) = self.sessions.get_mut(session) {
            self.released.extend(session.queued.drain(..));
        }
    }

    /// Whether a prompt gets past the work that no prompt owns. If not, it has been dealt with.
    pub(super) fn admit_while_busy(&mut self, prompt: &Routed) -> bool {
        let session = prompt.call.session();
        if let Some(spell) = self.spells.iter_mut().find(|spell| spell.covers(session)) {
            if !spell.sessions.iter().any(|known| known == session) {
                spell.sessions.push(session.to_owned());
            }
            self.note_taken(prompt.call.index, None);
            self.turn_away(prompt);
            return false;
        }
        let held = self.holds_prompts_for_subagents(session);
        if held {
            self.treat(prompt, Treatment::Queue);
        }
        !held
    }

    /// Whether a call gets past the turn of an earlier prompt. If not, it has been dealt with.
    pub fn admit_beside_turn(&mut self, routed: &Routed) -> bool {
        let call = &routed.call;
        let overlaps = call.is_prompt() && self.sessions.get(call.session()).is_some_and(|s| !s.running.is_empty());
        if overlaps {
            self.note_taken(call.index, None);
            match self.settings.dialect.overlap {
                // In v2 a prompt is legal at any time.
                Treatment::Reject(_) if self.is_v2() => self.treat(routed, Treatment::Queue),
                treatment => self.treat(routed, treatment),
            }
        }
        !overlaps
    }

    /// Does what the dialect does with a prompt while it is busy.
    pub fn turn_away(&mut self, prompt: &Routed) {
        let treatment = self.settings.dialect.busy;
        self.show_busy(&prompt.call);
        if !matches!(treatment, Treatment::Reject(_)) {
            self.leave_turn(&prompt.call);
        }
        if matches!(treatment, Treatment::Abort(_)) {
            self.drop_spells(prompt.call.session());
        }
        self.treat(prompt, treatment);
    }

    fn treat(&mut self, prompt: &Routed, treatment: Treatment) {
        let call = &prompt.call;
        if let Treatment::Reject(error) = treatment {
            return self.reject(call, &self.busy_error(error));
        }
        let Some(session) = self.sessions.get_mut(call.session()) else { return };
        match treatment {
            Treatment::Abort(stop_reason) => {
                session.running.clone().iter().for_each(|earlier| self.interrupt(earlier, stop_reason));
                self.released.push(prompt.clone());
            }
            Treatment::Merge | Treatment::Defer if self.version == Version::V2 && !session.running.is_empty() => {
                session.joined.push(call.clone());
                self.accept(call, &[Part::Echo, Part::Response]);
            }
            Treatment::Merge if !session.running.is_empty() => session.joined.push(call.clone()),
            Treatment::Defer if self.version == Version::V1 => {
                session.joined.push(call.clone());
                self.say(call.session(), "queued\n", None);
                self.answer(call, &TurnEnd { stop_reason: "end_turn", meta: None });
            }
            _ => session.queued.push_back(prompt.clone()),
        }
    }

    fn busy_error(&self, json: &str) -> Arc<Value> {
        let mut error = self.world.parser.parse(json.as_bytes()).expect("a test parses every dialect's error");
        if let Some(reason) = self.settings.busy_reason.as_deref()
            && let Some(data) = Arc::make_mut(&mut error).get_mut("data").and_then(Value::as_object_mut)
        {
            match reason {
                "none" => data.shift_remove("reason"),
                _ => data.insert("reason".into(), reason.into()),
            };
        }
        error
    }
}
