//! The runner's part in a verdict, worked out from the times.
//!
//! The runner knows when its user leaves, and waits out a deadline before it calls anything a hang. Here, a long
//! silence stands for the deadline. A close counts as the client's own doing only if it follows the answer to a prompt
//! faster than a person could. Whatever a short silence or a person's close leaves open is remarked on, not found.

use std::time::Duration;

use acp_fake_agent::{
    trace::{Event, Record},
    wire::{self, Kind},
};

use super::{Launch, USER_LEFT};
use crate::{
    conversation::{Frame, Side},
    judge::{FASTER_THAN_A_PERSON, Verdict},
    recording::{
        Origin,
        check::{
            docket::Docket,
            waits::{REACTION, Script, blocked_log, time_to_answer},
        },
    },
};

impl Launch {
    /// Judges as if the runner had given up after this long.
    fn with_deadline(
        &mut self,
        waited: Duration,
        docket: &mut Docket,
        mut enter: impl FnMut(&Self, &mut Docket, Verdict),
    ) {
        self.talk.push(Record::new(self.seen, 0, Event::Deadline(waited.as_millis() as u64)));
        let verdict = self.judge(docket);
        enter(self, docket, verdict);
        self.talk.moments.pop();
    }

    /// Finds what the silence up to now shows. While the agent owes an answer, it is no sign against the client.
    pub(super) fn test_silence(&mut self, docket: &mut Docket, is_last: bool) {
        let is_long = self.silence() >= self.debts.patience(docket.policy) && !self.is_waiting_for(Side::Agent);
        let script = Script::of(&self.talk);
        self.with_deadline(self.silence(), docket, |launch, docket, verdict| {
            for found in verdict.findings.into_iter().filter(|found| found.timed) {
                match found.pos.and_then(|pos| launch.talk.frame_at(pos)) {
                    Some(frame) if is_unanswered(frame) || !launch.debts.concerns(&launch.talk, frame) => {}
                    None if !is_last || script != Script::Client => {}
                    _ if is_long => docket.enter_finding(&launch.talk, found),
                    _ if is_last => {
                        let waited = seconds(launch.silence());
                        let text = format!("`{}` is left open: the launch ends after {waited}", found.rule);
                        docket.remark(
                            &found.rule,
                            launch.silence(),
                            format!("{text}, still expecting {}", found.expected),
                        );
                    }
                    _ => {}
                }
            }
        });
    }

    /// An answer that comes late is still an answer, so open requests are judged only at the end.
    fn test_open_requests(&mut self, docket: &mut Docket) {
        let age = |request: &Frame| self.seen.saturating_sub(request.at);
        let is_overdue =
            |request: &&Frame| time_to_answer(request, self.is_real).is_some_and(|most| age(request) >= most);
        let overdue = self.talk.unanswered(Side::Agent).find(is_overdue).map(age);
        for (asker, owes) in [(Side::Agent, "client"), (Side::Client, "agent")] {
            for request in self.talk.unanswered(asker) {
                let after =
                    if docket.origin == Origin::Log { String::new() } else { format!(" in {}", seconds(age(request))) };
                let reading = match (asker, time_to_answer(request, self.is_real)) {
                    (Side::Client, _) => "if something hung there, it was the agent",
                    (_, None) => "it may have been waiting for its user or for a command",
                    _ if is_overdue(&request) => continue,
                    _ => "that does not show whether it would have",
                };
                let method = wire::shorten(&request.method, 60);
                let text = format!("the {owes} had not answered `{method}`{after} when the launch ended: {reading}");
                docket.remark(&format!("{owes} {reading}"), age(request), text);
            }
        }
        if let Some(age) = overdue {
            self.with_deadline(age, docket, |launch, docket, verdict| {
                let open =
                    |pos: Option<usize>| pos.and_then(|pos| launch.talk.frame_at(pos)).is_some_and(is_unanswered);
                let found = verdict.findings.into_iter().filter(|found| found.timed && open(found.pos));
                found.for_each(|found| docket.enter_finding(&launch.talk, found));
            });
        }
    }

    fn test_blocked_log(&mut self, docket: &mut Docket) {
        let blocked = blocked_log(&self.talk).map(|write| (write.pos, self.seen.saturating_sub(write.at)));
        if let Some((pos, age)) = blocked.filter(|(_, age)| *age >= REACTION) {
            self.with_deadline(age, docket, |launch, docket, verdict| {
                let found = verdict.findings.into_iter().filter(|found| found.pos == Some(pos));
                found.for_each(|found| docket.enter_finding(&launch.talk, found));
            });
        }
    }

    /// With no declared policy, a client that hangs on a busy agent looks like one that has shown the error.
    fn test_rejections(&self, docket: &mut Docket) {
        for idle in [true, false].into_iter().filter(|_| docket.policy.retry.is_none()) {
            let Some(waited) = self.debts.busy_since(idle).map(|at| self.seen.saturating_sub(at)) else { continue };
            let since = if idle { "the idle signal" } else { "that" };
            let time = if docket.origin == Origin::Log {
                String::new()
            } else {
                format!(" in the {} after {since}", seconds(waited))
            };
            let text = format!(
                "a prompt was rejected as busy and not sent again{time}; to tell a hang from a visible error, declare a \
                 retry policy with --client, or `import` the trace and `run` it"
            );
            match idle && waited >= self.debts.patience(docket.policy) {
                true => docket.undecided(text),
                false => docket.remark("busy", waited, text),
            }
        }
    }

    /// `by` is who ends it, if the trace tells.
    pub(super) fn close(&mut self, docket: &mut Docket, by: Option<Side>) {
        if std::mem::replace(&mut self.is_closed, true) {
            return;
        }
        self.test_open_requests(docket);
        self.test_blocked_log(docket);
        self.test_rejections(docket);
        let is_prompt = |at: Duration| self.seen.saturating_sub(at) < FASTER_THAN_A_PERSON;
        let is_clients =
            by == Some(Side::Client) && self.answered.is_some_and(is_prompt) && Script::of(&self.talk) != Script::User;
        if is_clients || by == Some(Side::Agent) && self.silence() < REACTION {
            return;
        }
        if docket.origin == Origin::Trace && (!self.debts.is_empty() || Script::of(&self.talk) == Script::Client) {
            self.test_silence(docket, true);
        }
        self.talk.push(Record::new(self.seen, 0, Event::Abandoned(USER_LEFT.into())));
    }
}

fn is_unanswered(frame: &Frame) -> bool {
    frame.side == Side::Agent && frame.kind == Kind::Request && frame.peer.is_none()
}

fn seconds(time: Duration) -> String {
    format!("{:.1}s", time.as_secs_f64())
}
