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
            builder::VerdictBuilder,
            waits::{REACTION, Script, blocked_log, time_to_answer},
        },
    },
};

impl Launch {
    /// Judges as if the runner had given up after this long.
    fn with_deadline(
        &mut self,
        waited: Duration,
        builder: &mut VerdictBuilder,
        mut enter: impl FnMut(&Self, &mut VerdictBuilder, Verdict),
    ) {
        self.conversation.push(Record::new(self.seen, 0, Event::Deadline(waited.as_millis() as u64)));
        let verdict = self.judge(builder);
        enter(self, builder, verdict);
        self.conversation.events.pop();
    }

    /// Finds what the silence up to now shows. While the agent owes an answer, it is no sign against the client.
    pub(super) fn test_silence(&mut self, builder: &mut VerdictBuilder, is_last: bool) {
        let is_long = self.silence() >= self.pending.patience(builder.policy) && !self.is_waiting_for(Side::Agent);
        let script = Script::of(&self.conversation);
        self.with_deadline(self.silence(), builder, |launch, builder, verdict| {
            for found in verdict.findings.into_iter().filter(|found| found.timed) {
                match found.pos.and_then(|pos| launch.conversation.frame_at(pos)) {
                    Some(frame) if is_unanswered(frame) || !launch.pending.concerns(&launch.conversation, frame) => {}
                    None if !is_last || script != Script::Client => {}
                    _ if is_long => builder.enter_finding(&launch.conversation, found),
                    _ if is_last => {
                        let waited = seconds(launch.silence());
                        let text = format!("`{}` is left open: the launch ends after {waited}", found.rule);
                        builder.remark(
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
    fn test_open_requests(&mut self, builder: &mut VerdictBuilder) {
        let age = |request: &Frame| self.seen.saturating_sub(request.at);
        let is_overdue =
            |request: &&Frame| time_to_answer(request, self.is_real).is_some_and(|most| age(request) >= most);
        let overdue = self.conversation.unanswered(Side::Agent).find(is_overdue).map(age);
        for (asker, owes) in [(Side::Agent, "client"), (Side::Client, "agent")] {
            for request in self.conversation.unanswered(asker) {
                let after = if builder.origin == Origin::Log {
                    String::new()
                } else {
                    format!(" in {}", seconds(age(request)))
                };
                let reading = match (asker, time_to_answer(request, self.is_real)) {
                    (Side::Client, _) => "if something hung there, it was the agent",
                    (_, None) => "it may have been waiting for its user or for a command",
                    _ if is_overdue(&request) => continue,
                    _ => "that does not show whether it would have",
                };
                let method = wire::shorten(&request.method, 60);
                let text = format!("the {owes} had not answered `{method}`{after} when the launch ended: {reading}");
                builder.remark(&format!("{owes} {reading}"), age(request), text);
            }
        }
        if let Some(age) = overdue {
            self.with_deadline(age, builder, |launch, builder, verdict| {
                let open = |pos: Option<usize>| {
                    pos.and_then(|pos| launch.conversation.frame_at(pos)).is_some_and(is_unanswered)
                };
                let found = verdict.findings.into_iter().filter(|found| found.timed && open(found.pos));
                found.for_each(|found| builder.enter_finding(&launch.conversation, found));
            });
        }
    }

    fn test_blocked_log(&mut self, builder: &mut VerdictBuilder) {
        let blocked = blocked_log(&self.conversation).map(|write| (write.pos, self.seen.saturating_sub(write.at)));
        if let Some((pos, age)) = blocked.filter(|(_, age)| *age >= REACTION) {
            self.with_deadline(age, builder, |launch, builder, verdict| {
                let found = verdict.findings.into_iter().filter(|found| found.pos == Some(pos));
                found.for_each(|found| builder.enter_finding(&launch.conversation, found));
            });
        }
    }

    /// With no declared policy, a client that hangs on a busy agent looks like one that has shown the error.
    fn test_rejections(&self, builder: &mut VerdictBuilder) {
        for idle in [true, false].into_iter().filter(|_| builder.policy.retry.is_none()) {
            let Some(waited) = self.pending.busy_since(idle).map(|at| self.seen.saturating_sub(at)) else { continue };
            let since = if idle { "the idle signal" } else { "that" };
            let time = if builder.origin == Origin::Log {
                String::new()
            } else {
                format!(" in the {} after {since}", seconds(waited))
            };
            let text = format!(
                "a prompt was rejected as busy and not sent again{time}; to tell a hang from a visible error, declare a \
                 retry policy with --client, or `import` the trace and `run` it"
            );
            match idle && waited >= self.pending.patience(builder.policy) {
                true => builder.undecided(text),
                false => builder.remark("busy", waited, text),
            }
        }
    }

    /// `by` is who ends it, if the trace tells.
    pub(super) fn close(&mut self, builder: &mut VerdictBuilder, by: Option<Side>) {
        if std::mem::replace(&mut self.is_closed, true) {
            return;
        }
        self.test_open_requests(builder);
        self.test_blocked_log(builder);
        self.test_rejections(builder);
        let is_prompt = |at: Duration| self.seen.saturating_sub(at) < FASTER_THAN_A_PERSON;
        let is_clients = by == Some(Side::Client)
            && self.answered.is_some_and(is_prompt)
            && Script::of(&self.conversation) != Script::User;
        if is_clients || by == Some(Side::Agent) && self.silence() < REACTION {
            return;
        }
        if builder.origin == Origin::Trace
            && (!self.pending.is_empty() || Script::of(&self.conversation) == Script::Client)
        {
            self.test_silence(builder, true);
        }
        self.conversation.push(Record::new(self.seen, 0, Event::Abandoned(USER_LEFT.into())));
    }
}

fn is_unanswered(frame: &Frame) -> bool {
    frame.side == Side::Agent && frame.kind == Kind::Request && frame.peer.is_none()
}

fn seconds(time: Duration) -> String {
    format!("{:.1}s", time.as_secs_f64())
}
