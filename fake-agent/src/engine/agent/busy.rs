//! Prompts that cannot start at once, and the idle signal that ends a busy period.

use std::mem;

use serde_json::Value;

use super::{Agent, Timer};
use crate::{
    dialect::OnBusy,
    engine::call::Routed,
    scenario::{Busy, Part},
    wire::{Version, encode::TurnEnd},
};

/// Background work, during which prompts get the dialect's busy treatment.
#[derive(Debug)]
pub(super) struct BusyPeriod {
    id: u64,
    /// The sessions that get the idle signal: the one that started the work, and any that sent a prompt during it.
    sessions: Vec<String>,
    terms: Busy,
}

impl BusyPeriod {
    fn covers(&self, session: &str) -> bool {
        self.terms.all_sessions || self.sessions.iter().any(|own| own == session)
    }
}

impl Agent {
    pub fn begin_busy_period(&mut self, session: &str, terms: &Busy) {
        let id = self.next_serial();
        self.busy_periods.push(BusyPeriod { id, sessions: vec![session.to_owned()], terms: terms.clone() });
        if let Some(length) = terms.length {
            self.set_timer(length.0, Timer::EndBusyPeriod(id));
        }
        self.begin_own_work(session);
        if self.dialect.streams_own_turns {
            self.say(session, "own-turn\n", None);
        }
    }

    pub(super) fn is_in_busy_period(&self, session: &str) -> bool {
        self.busy_periods.iter().any(|period| period.covers(session))
    }

    pub(super) fn end_busy_period(&mut self, id: u64) {
        let ended: Vec<_> = self.busy_periods.extract_if(.., |period| period.id == id).collect();
        for period in ended {
            for session in &period.sessions {
                if self.is_in_busy_period(session) {
                    continue;
                }
                if period.terms.ends_silently {
                    self.resume_prompts(session);
                } else {
                    self.go_idle(session);
                }
            }
        }
    }

    pub fn go_idle(&mut self, session: &str) {
        self.drop_busy_periods(session);
        if self.is_v2() {
            self.end_own_work(session, "end_turn");
            return self.resume_prompts(session);
        }
        for update in self.dialect.idle_updates(&self.timestamp()) {
            self.update(session, &update);
        }
        self.resume_prompts(session);
    }

    pub(super) fn drop_busy_periods(&mut self, session: &str) {
        let dropped: Vec<_> =
            self.busy_periods.extract_if(.., |period| period.covers(session)).map(|period| period.id).collect();
        self.timers.retain(|_, timer| !matches!(timer, Timer::EndBusyPeriod(id) if dropped.contains(id)));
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

    /// Whether a prompt may go on. During background work it may not, and gets the dialect's busy treatment here.
    pub(super) fn admit_while_busy(&mut self, prompt: &Routed) -> bool {
        let session = prompt.call.session();
        if let Some(period) = self.busy_periods.iter_mut().find(|period| period.covers(session)) {
            if !period.sessions.iter().any(|known| known == session) {
                period.sessions.push(session.to_owned());
            }
            self.note_taken(prompt.call.index, None);
            self.treat_as_busy(prompt);
            return false;
        }
        let held = self.holds_prompts_for_subagents(session);
        if held {
            self.treat(prompt, &OnBusy::Queue);
        }
        !held
    }

    /// Whether a call may go on. A prompt during an earlier prompt's turn may not, and gets the dialect's treatment here.
    pub fn admit_beside_turn(&mut self, routed: &Routed) -> bool {
        let call = &routed.call;
        let overlaps = call.is_prompt() && self.sessions.get(call.session()).is_some_and(|s| !s.running.is_empty());
        if overlaps {
            self.note_taken(call.index, None);
            match self.dialect.clone().on_overlap() {
                // In v2 a prompt is legal at any time.
                OnBusy::Reject(_) if self.is_v2() => self.treat(routed, &OnBusy::Queue),
                on_busy => self.treat(routed, on_busy),
            }
        }
        !overlaps
    }

    /// Rejects, queues or otherwise treats a prompt as the dialect does during background work.
    pub fn treat_as_busy(&mut self, prompt: &Routed) {
        let dialect = self.dialect.clone();
        let on_busy = &dialect.busy;
        self.show_busy(&prompt.call);
        if !matches!(on_busy, OnBusy::Reject(_)) {
            self.leave_turn(&prompt.call);
        }
        if let OnBusy::Abort(_) = on_busy {
            self.drop_busy_periods(prompt.call.session());
        }
        self.treat(prompt, on_busy);
    }

    fn treat(&mut self, prompt: &Routed, on_busy: &OnBusy) {
        let call = &prompt.call;
        if let OnBusy::Reject(error) = on_busy {
            return self.reject(call, &self.busy_error(error));
        }
        let Some(session) = self.sessions.get_mut(call.session()) else { return };
        match on_busy {
            OnBusy::Abort(stop_reason) => {
                session.running.clone().iter().for_each(|earlier| self.interrupt(earlier, stop_reason));
                self.released.push(prompt.clone());
            }
            OnBusy::Merge | OnBusy::Defer if self.version == Version::V2 && !session.running.is_empty() => {
                session.joined.push(call.clone());
                self.accept(call, &[Part::Echo, Part::Response]);
            }
            OnBusy::Merge if !session.running.is_empty() => session.joined.push(call.clone()),
            OnBusy::Defer if self.version == Version::V1 => {
                session.joined.push(call.clone());
                self.say(call.session(), "queued\n", None);
                self.answer(call, &TurnEnd { stop_reason: "end_turn", meta: None });
            }
            _ => session.queued.push_back(prompt.clone()),
        }
    }

    /// The dialect's error, with the scenario's `busy_reason` applied.
    fn busy_error(&self, error: &Value) -> Value {
        let mut error = error.clone();
        if let Some(reason) = self.settings.busy_reason.as_deref()
            && let Some(data) = error.get_mut("data").and_then(Value::as_object_mut)
        {
            match reason {
                "none" => data.shift_remove("reason"),
                _ => data.insert("reason".into(), reason.into()),
            };
        }
        error
    }
}
