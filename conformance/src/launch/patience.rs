//! How long the runner waits. Every wait is for an event; these bounds only end the ones that never come.

use std::time::Duration;

use acp_fake_agent::{
    stdio::READ_DEADLINE,
    trace::{Activity, Event},
    wire,
};
use tokio::{sync::OwnedSemaphorePermit, time::Instant};

use super::{Plan, stage::Stage};
use crate::{conversation::Side, platform, profile::Trigger};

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
const GLANCE: Duration = Duration::from_millis(10);

pub(super) struct Patience<'a> {
    plan: &'a Plan<'a>,
    began: Instant,
    /// This scenario's share of the CPUs. It is given up when the scenario only waits, so that waits overlap.
    slot: Option<OwnedSemaphorePermit>,
}

/// Nothing happened for this long.
pub(super) struct Expired(pub Duration);

impl<'a> Patience<'a> {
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
    pub async fn until(&mut self, stage: &mut Stage, mut done: impl FnMut(&mut Stage) -> bool) -> Result<(), Expired> {
        let mut glanced = Instant::now();
        while !done(stage) && !stage.abandoned {
            let (quiet, bound) = (stage.moved.elapsed(), self.bound(stage));
            let started = !stage.evidence.talk.processes.is_empty();
            if self.began.elapsed() > self.scaled(WHOLE_RUN) {
                let reason = format!("the run was still going after {}s", self.began.elapsed().as_secs());
                stage.record(0, Event::Abandoned(reason));
            } else if quiet >= bound && !acts_by_itself(stage, quiet) {
                // A client that is short of CPU has not hung, and one that is being built has not failed to start.
                if (started && quiet > bound * 4 + self.backlog(stage)) || !stays_working(stage).await {
                    // The runner itself may have been held up, with the client's news still unread.
                    stage.advance(Instant::now() + GLANCE).await;
                    stage.read_trace();
                    if stage.moved.elapsed() >= bound && !done(stage) {
                        return Err(Expired(bound));
                    }
                }
            } else if self.slot.is_some() && started && quiet >= GLANCE && glanced.elapsed() >= GLANCE {
                self.slot.take_if(|_| !is_working(stage));
                glanced = Instant::now();
            }
            let nap = if self.slot.is_some() && started { GLANCE } else { GLANCE * 10 };
            stage.advance(Instant::now() + nap).await;
        }
        Ok(())
    }

    /// Waits until `done`, and says whether it is. It gives up after `most`, or later if the client is still at work.
    pub async fn briefly(
        &mut self,
        stage: &mut Stage,
        most: Duration,
        mut done: impl FnMut(&mut Stage) -> bool,
    ) -> bool {
        let (start, most) = (Instant::now(), self.scaled(most));
        while !done(stage) && (start.elapsed() < most || (start.elapsed() < most * 4 && is_working(stage))) {
            self.slot.take_if(|_| start.elapsed() > GLANCE * 10 && !is_working(stage));
            stage.advance(Instant::now() + most.saturating_sub(start.elapsed()).clamp(GLANCE, GLANCE * 5)).await;
        }
        done(stage)
    }

    fn backlog(&self, stage: &Stage) -> Duration {
        self.scaled(WORK_FOR_A_FRAME * stage.evidence.talk.sent_by(Side::Agent).count() as u32)
    }

    fn bound(&self, stage: &Stage) -> Duration {
        let talk = &stage.evidence.talk;
        let Some(prompt) = talk.calls(Side::Client, wire::PROMPT).next_back() else {
            let gave_up = talk.first(|event| matches!(event, Event::TurnEnded { .. })).is_some();
            let is_opening = talk.unanswered(Side::Client).any(|request| request.is_setup());
            let timeout = self.plan.profile.policy.setup_timeout.filter(|span| is_opening && span.0 <= LONGEST_TIMEOUT);
            return timeout.map_or(Duration::ZERO, |span| span.0)
                + self.scaled(match self.plan.control {
                    // Its agent has died, and it may be about to start another.
                    Some(_) if !gave_up && !talk.processes.is_empty() && stage.agents.running().next().is_none() => {
                        RETRY + self.startup()
                    }
                    Some(_) => REACTION + self.startup(),
                    None if gave_up => REACTION,
                    None => self.plan.profile.start_timeout.map_or(START, |span| span.0),
                });
        };
        let has_agent = stage.agents.running().next().is_some();
        if has_agent && talk.turn_end(prompt).is_none_or(|end| end.failure().is_none()) {
            let is_starting = stage.turns.iter().any(|turn| turn.command != stage.main && turn.pos > prompt.pos);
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
fn acts_by_itself(stage: &Stage, quiet: Duration) -> bool {
    let mut processes = stage.evidence.talk.processes.iter();
    let is_draining = quiet < READ_DEADLINE + REACTION && stage.agents.writing().next().is_some();
    processes.any(|process| stage.agents.activity(process.pid) == Some(Activity::Timing))
        || is_draining
        || platform::is_working(stage.agents.writing())
}

fn is_working(stage: &Stage) -> bool {
    stage.poured.is_some_and(|at| at.elapsed() < GLANCE * 20)
        || platform::is_working(stage.commands.iter().map(|command| command.keeper_pid()))
}

/// Looks a few times, since a busy process also sleeps now and then.
async fn stays_working(stage: &mut Stage) -> bool {
    for _ in 0..5 {
        if is_working(stage) {
            return true;
        }
        stage.advance(Instant::now() + GLANCE).await;
    }
    false
}
