//! How long the runner waits. Every wait is for an event; these bounds only end the ones that never come.

use std::time::Duration;

use acp_fake_agent::{
    stdio::READ_DEADLINE,
    trace::{Activity, Event},
    wire,
};
use tokio::{sync::OwnedSemaphorePermit, time::Instant};

use super::{Plan, state::RunState};
use crate::{client::profile::Trigger, conversation::Side, platform};

/// How long a client may take to react to anything.
const REACTION: Duration = Duration::from_secs(3);
/// How long it may take to try again. A backoff of up to 5 s, with half of that in jitter, is within it.
const RETRY: Duration = Duration::from_secs(8);
/// The longest declared timeout that is waited for.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(60);
const START: Duration = Duration::from_secs(20);
/// How long a scenario may go on at all. Twenty attempts, 5 s apart, are within it.
const WHOLE_RUN: Duration = Duration::from_secs(300);
/// How much longer a client that is at work may take for each frame of the agent's, which it may still be drawing.
const WORK_FOR_A_FRAME: Duration = Duration::from_millis(25);
/// A scenario that has been quiet for this long may be waiting, not working.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub(super) struct Deadlines<'a> {
    plan: &'a Plan<'a>,
    began: Instant,
    /// This scenario's share of the CPUs. It is given up when the scenario only waits, so that waits overlap.
    slot: Option<OwnedSemaphorePermit>,
}

/// Nothing happened for this long.
pub(super) struct Expired(pub Duration);

impl<'a> Deadlines<'a> {
    pub fn new(plan: &'a Plan<'a>, slot: Option<OwnedSemaphorePermit>) -> Self {
        Self { plan, began: Instant::now(), slot }
    }

    pub fn scaled(&self, bound: Duration) -> Duration {
        bound.mul_f64(self.plan.time_scale)
    }

    /// How long a command of the client's may take to get going.
    pub fn startup(&self) -> Duration {
        Duration::from_millis(self.plan.control.map_or(0, |control| control.startup_ms * 2))
    }

    /// Waits until `done`, or until the run is abandoned.
    pub async fn until(
        &mut self,
        state: &mut RunState,
        mut done: impl FnMut(&mut RunState) -> bool,
    ) -> Result<(), Expired> {
        let mut polled = Instant::now();
        while !done(state) && !state.abandoned {
            let (quiet, bound) = (state.moved.elapsed(), self.bound(state));
            let started = !state.trace.conversation.processes.is_empty();
            if self.began.elapsed() > self.scaled(WHOLE_RUN) {
                let reason = format!("the run was still going after {}s", self.began.elapsed().as_secs());
                state.record(0, Event::Abandoned(reason));
            } else if quiet >= bound && !acts_by_itself(state, quiet) {
                // A client that is short of CPU has not hung, and one that is being built has not failed to start.
                if (started && quiet > bound * 4 + self.backlog(state)) || !stays_working(state).await {
                    // The runner itself may have been held up, with the client's news still unread.
                    state.advance(Instant::now() + POLL_INTERVAL).await;
                    state.read_trace();
                    if state.moved.elapsed() >= bound && !done(state) {
                        return Err(Expired(bound));
                    }
                }
            } else if self.slot.is_some() && started && quiet >= POLL_INTERVAL && polled.elapsed() >= POLL_INTERVAL {
                self.slot.take_if(|_| !is_working(state));
                polled = Instant::now();
            }
            let nap = if self.slot.is_some() && started { POLL_INTERVAL } else { POLL_INTERVAL * 10 };
            state.advance(Instant::now() + nap).await;
        }
        Ok(())
    }

    /// Waits until `done`, and says whether it is. It gives up after `most`, or later if the client is still at work.
    pub async fn briefly(
        &mut self,
        state: &mut RunState,
        most: Duration,
        mut done: impl FnMut(&mut RunState) -> bool,
    ) -> bool {
        let (start, most) = (Instant::now(), self.scaled(most));
        while !done(state) && (start.elapsed() < most || (start.elapsed() < most * 4 && is_working(state))) {
            self.slot.take_if(|_| start.elapsed() > POLL_INTERVAL * 10 && !is_working(state));
            state
                .advance(Instant::now() + most.saturating_sub(start.elapsed()).clamp(POLL_INTERVAL, POLL_INTERVAL * 5))
                .await;
        }
        done(state)
    }

    fn backlog(&self, state: &RunState) -> Duration {
        self.scaled(WORK_FOR_A_FRAME * state.trace.conversation.sent_by(Side::Agent).count() as u32)
    }

    fn bound(&self, state: &RunState) -> Duration {
        let conversation = &state.trace.conversation;
        let Some(prompt) = conversation.calls(Side::Client, wire::PROMPT).next_back() else {
            let gave_up = conversation.first(|event| matches!(event, Event::TurnEnded { .. })).is_some();
            let is_opening = conversation.unanswered(Side::Client).any(|request| request.is_setup());
            let timeout = self.plan.profile.policy.setup_timeout.filter(|span| is_opening && span.0 <= LONGEST_TIMEOUT);
            return timeout.map_or(Duration::ZERO, |span| span.0)
                + self.scaled(match self.plan.control {
                    // Its agent has died, and it may be about to start another.
                    Some(_)
                        if !gave_up
                            && !conversation.processes.is_empty()
                            && state.agents.running().next().is_none() =>
                    {
                        RETRY + self.startup()
                    }
                    Some(_) => REACTION + self.startup(),
                    None if gave_up => REACTION,
                    None => self.plan.profile.start_timeout.map_or(START, |span| span.0),
                });
        };
        let has_agent = state.agents.running().next().is_some();
        if has_agent && conversation.turn_end(prompt).is_none_or(|end| end.failure().is_none()) {
            let is_starting = state.turns.iter().any(|turn| turn.command != state.main && turn.pos > prompt.pos);
            return self.scaled(REACTION + if is_starting { self.startup() } else { Duration::ZERO });
        }
        let Some(retry) = &self.plan.profile.policy.retry else { return self.scaled(RETRY) };
        let wait = match retry.after {
            Trigger::Idle => Duration::ZERO,
            Trigger::Silence(silence) => silence.0,
            Trigger::Delay(delay) => delay.0.max(RETRY - REACTION),
        };
        let timeout = retry.timeout.map(|span| span.0).filter(|timeout| *timeout <= LONGEST_TIMEOUT);
        wait.max(timeout.unwrap_or_default()) + self.scaled(REACTION)
    }
}

/// Whether an agent has a timer running, is still making a frame, or has yet to give up on a slow reader.
fn acts_by_itself(state: &RunState, quiet: Duration) -> bool {
    let mut processes = state.trace.conversation.processes.iter();
    let is_draining = quiet < READ_DEADLINE + REACTION && state.agents.writing().next().is_some();
    processes.any(|process| state.agents.activity(process.pid) == Some(Activity::Timing))
        || is_draining
        || platform::is_working(state.agents.writing())
}

fn is_working(state: &RunState) -> bool {
    state.last_bulk_output.is_some_and(|at| at.elapsed() < POLL_INTERVAL * 20)
        || platform::is_working(state.commands.iter().map(|command| command.supervisor_pid()))
}

/// Looks a few times, since a busy process also sleeps now and then.
async fn stays_working(state: &mut RunState) -> bool {
    for _ in 0..5 {
        if is_working(state) {
            return true;
        }
        state.advance(Instant::now() + POLL_INTERVAL).await;
    }
    false
}
