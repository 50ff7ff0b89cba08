//! A prompt's turn, from its start to its result or its cancellation.

use std::{mem, sync::Arc};

use super::Agent;
use crate::{
    engine::{Fact, call::Call},
    wire::{
        self,
        spelling::{self, Role, TurnEnd},
    },
};

impl Agent {
    pub(super) fn begin_turn(&mut self, prompt: &Arc<Call>) {
        if let Some(session) = self.sessions.get_mut(prompt.session()) {
            session.running.push(prompt.clone());
            session.subagents.begin_turn();
        }
    }

    pub fn echo(&mut self, prompt: &Call) {
        self.deliver_jobs(prompt.session());
        self.say(prompt.session(), &["echo:", &prompt.text].concat(), None);
    }

    /// Sends what the dialect puts before a result, and then the result, unless that has to wait for subagents.
    pub fn end_turn(&mut self, prompt: &Arc<Call>, stop_reason: &str) {
        if !self.unanswered.contains_key(&prompt.index) {
            return;
        }
        let session = prompt.session();
        if stop_reason == "cancelled" {
            return self.send_result(prompt, stop_reason);
        }
        self.deliver_jobs(session);
        for joined in self.sessions.get(session).map(|session| session.joined.clone()).unwrap_or_default() {
            self.echo(&joined);
        }
        if self.settings.dialect.chatty {
            self.update(session, &spelling::usage());
            self.session_info(session);
        }
        self.end_turn_with_quiescence(prompt, stop_reason);
    }

    pub(super) fn send_result(&mut self, prompt: &Call, stop_reason: &str) {
        let id = prompt.session();
        let (joined, reply) = match self.sessions.get_mut(id) {
            Some(session) => (mem::take(&mut session.joined), mem::take(&mut session.reply)),
            None => Default::default(),
        };
        // History is kept first: a client may kill the agent on reading the result, and load the session later.
        for (role, text) in [(Role::User, prompt.text.clone()), (Role::Agent, reply)] {
            if !text.is_empty() {
                self.remember(Fact::Said { session: id.to_owned(), role, text });
            }
        }
        let result = TurnEnd { stop_reason, meta: self.pending_jobs_meta(id) };
        self.answer(prompt, &result);
        joined.iter().for_each(|joined| self.answer(joined, &result));
        self.close_turn(prompt);
    }

    /// Lets whatever waited for this turn go on. Does nothing for a call that has no running turn.
    pub(super) fn close_turn(&mut self, prompt: &Call) {
        if self.leave_turn(prompt) {
            self.announce_settled_jobs(prompt.session());
            self.release_queue(prompt.session());
        }
    }

    pub(super) fn leave_turn(&mut self, prompt: &Call) -> bool {
        let Some(session) = self.sessions.get_mut(prompt.session()) else { return false };
        let at = session.running.iter().position(|running| running.index == prompt.index);
        at.inspect(|&at| {
            session.running.remove(at);
            session.reply.clear();
        })
        .is_some()
    }

    pub(super) fn serve_notification(&mut self, call: &Call) {
        if call.method == wire::CANCEL {
            self.cancel(call.session());
        } else {
            self.prompts_stopped_by(call).iter().for_each(|prompt| self.interrupt(prompt, "cancelled"));
        }
    }

    /// The open prompts that a notification cancels.
    pub(super) fn prompts_stopped_by(&self, call: &Call) -> Vec<Arc<Call>> {
        match call.method.as_str() {
            wire::CANCEL => self.open_prompts(call.session()),
            "$/cancel_request" => {
                let open = self.sessions.keys().flat_map(|session| self.open_prompts(session));
                open.filter(|prompt| prompt.id() == call.params().get("requestId")).collect()
            }
            _ => Vec::new(),
        }
    }

    fn open_prompts(&self, session: &str) -> Vec<Arc<Call>> {
        let Some(session) = self.sessions.get(session) else { return Vec::new() };
        session.running.iter().chain(session.queued.iter().map(|routed| &routed.call)).cloned().collect()
    }

    /// Jobs and hidden turns go on: no prompt owns them.
    pub(super) fn cancel(&mut self, session: &str) {
        let prompts = self.open_prompts(session);
        self.stop_subagents(session);
        prompts.iter().for_each(|prompt| self.interrupt(prompt, "cancelled"));
    }

    pub(super) fn interrupt(&mut self, prompt: &Call, stop_reason: &str) {
        if let Some(session) = self.sessions.get_mut(prompt.session()) {
            session.queued.retain(|routed| routed.call.index != prompt.index);
        }
        self.interrupted.push(prompt.index);
        self.send_result(prompt, stop_reason);
    }
}
