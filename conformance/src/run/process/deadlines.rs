//! How long the runner waits. Every wait is for an event, and these bounds only end the ones that never come.

use std::{cell::Cell, time::Duration};

use acp_fake_agent::{stdio::READ_DEADLINE, trace::Event, wire};
use tokio::{sync::OwnedSemaphorePermit, time::Instant};

use super::{Plan, state::RunState};
use crate::{
    conversation::Side,
    model::{Model, Owed, REACTION},
    platform,
};

/// A scenario's first run gives the client half of the time that it is allowed, and at most this.
///
/// A finding that rests on time is confirmed by a second run, which gives the client all of it.
const FIRST_RUN_ALLOWANCE: Duration = Duration::from_secs(8);
/// The longest declared timeout that is waited for.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a client may sit idle before its first prompt in the control turn.
const START: Duration = Duration::from_secs(20);
/// How long a scenario may go on at all. Twenty attempts, 5 s apart, are within it.
const WHOLE_RUN: Duration = Duration::from_secs(300);
/// The factor by which a deadline grows for a client that wants the processor all the time.
const STARVED: u32 = 4;
/// How much longer a client that is at work may take for each frame of the agent's, which it may still be drawing.
const WORK_FOR_A_FRAME: Duration = Duration::from_millis(25);
/// The same for each command that it runs for the agent, whose output the runner does not see.
const WORK_FOR_A_COMMAND: Duration = Duration::from_secs(60);
/// How often the runner looks at whether a client is at work.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// How many looks it takes to tell work from a spinner.
const LOOKS: usize = 20;

pub(super) struct Deadlines<'a> {
    plan: &'a Plan<'a>,
    began: Instant,
    polled: Instant,
    /// This scenario's share of the processors. It is given up when the scenario only waits, so that waits overlap.
    slot: Option<OwnedSemaphorePermit>,
    /// The client was using the processor all the time when its last deadline passed.
    pub was_working: bool,
}

/// A wait that is given up without a finding.
pub(super) struct Window {
    start: Cell<Instant>,
    length: Duration,
}

impl Window {
    pub fn restart(&self) {
        self.start.set(Instant::now());
    }
}

impl<'a> Deadlines<'a> {
    pub fn new(plan: &'a Plan<'a>, slot: Option<OwnedSemaphorePermit>) -> Self {
        Self { plan, began: Instant::now(), polled: Instant::now(), slot, was_working: false }
    }

    fn scaled(&self, bound: Duration) -> Duration {
        bound.mul_f64(self.plan.scale())
    }

    /// How long a command of the client's may take to get going.
    pub fn startup(&self) -> Duration {
        Duration::from_millis(self.plan.traits.startup_ms * 2)
    }

    /// Takes in what happens next. Returns how long the conversation has stood still, if that is too long.
    pub async fn wait_a_little(&mut self, state: &mut RunState) -> Option<Duration> {
        let quiet = state.quiet();
        let has_agent = !state.model().connections.is_empty();
        if self.began.elapsed() > self.scaled(WHOLE_RUN) {
            let reason = format!("the run was still going after {}s", self.began.elapsed().as_secs());
            state.record(0, Event::Abandoned(reason));
        } else if quiet >= self.scaled(REACTION / 2).min(self.start_timeout()) && self.has_run_out(state).await {
            return Some(state.quiet());
        } else if has_agent && quiet >= POLL_INTERVAL && self.polled.elapsed() >= POLL_INTERVAL {
            self.slot.take_if(|_| !is_working(state));
            self.polled = Instant::now();
        }
        let nap = if self.slot.is_some() && has_agent { POLL_INTERVAL } else { POLL_INTERVAL * 10 };
        state.advance(Instant::now() + nap).await;
        None
    }

    async fn has_run_out(&mut self, state: &mut RunState) -> bool {
        let (quiet, bound) = (state.quiet(), self.bound(state));
        if quiet < bound || agent_acts_by_itself(state, quiet) {
            return false;
        }
        let mut looks_at_work = 0;
        for _ in 0..LOOKS {
            looks_at_work += usize::from(is_working(state));
            state.advance_until(Instant::now() + POLL_INTERVAL).await;
        }
        // A spinner sleeps between its frames. A client that is short of processor time does not.
        self.was_working = looks_at_work >= LOOKS * 9 / 10;
        let extension = if state.model().connections.is_empty() && looks_at_work > 0 {
            // A client that is being built has not failed to start.
            WHOLE_RUN
        } else if state.model().is_output_cut() || looks_at_work == 0 {
            Duration::ZERO
        } else if self.was_working {
            self.scaled(REACTION / 2).max(bound.min(self.scaled(FIRST_RUN_ALLOWANCE))) * (STARVED - 1)
                + self.backlog(state.model())
        } else {
            self.backlog(state.model())
        };
        // The runner itself may have been held up, with the client's frames still unread.
        state.read_trace();
        state.quiet() >= bound.saturating_add(extension)
    }

    pub fn window(&self, most: Duration) -> Window {
        Window { start: Cell::new(Instant::now()), length: self.scaled(most) }
    }

    /// Takes in what happens next, unless the window is over. It lasts longer while the client is at work.
    pub async fn wait_within(&mut self, state: &mut RunState, window: &Window) -> bool {
        let elapsed = window.start.get().elapsed();
        if elapsed >= window.length && (elapsed >= window.length * STARVED || !is_working(state)) {
            return false;
        }
        self.slot.take_if(|_| elapsed > POLL_INTERVAL * 10 && !is_working(state));
        let nap = window.length.saturating_sub(elapsed).clamp(POLL_INTERVAL, POLL_INTERVAL * 5);
        state.advance(Instant::now() + nap).await;
        true
    }

    /// The time that the client may need for what the agent has given it.
    fn backlog(&self, model: &Model) -> Duration {
        let scripted = model.conversation.sent_by(Side::Agent).filter(|frame| frame.line > 0);
        let mut commands = model.conversation.calls(Side::Agent, wire::TERMINAL_CREATE);
        let commands = if commands.next().is_some() { WORK_FOR_A_COMMAND } else { Duration::ZERO };
        self.scaled(WORK_FOR_A_FRAME * scripted.count() as u32 + commands)
    }

    fn start_timeout(&self) -> Duration {
        self.scaled(self.plan.profile.start_timeout.map_or(START, |span| span.0))
    }

    /// How long the conversation may stand still, given what is owed.
    fn bound(&self, state: &RunState) -> Duration {
        let model = state.model();
        let share = |allowance: Duration| {
            self.scaled(if self.plan.is_second_run { allowance / 2 } else { (allowance / 2).min(FIRST_RUN_ALLOWANCE) })
        };
        let has_failed = model.submissions().any(|submission| submission.ended.is_some());
        if self.plan.traits.is_control && model.prompts().next().is_none() && !has_failed {
            return self.start_timeout();
        }
        if model.awaited_probe().is_some() {
            return share(REACTION);
        }
        let obligations = model.obligations();
        let bounds = obligations.iter().map(|obligation| {
            let limit = model.limit(obligation);
            let is_timeout = matches!(obligation.owed, Owed::RetryTimeout | Owed::SetupTimeout);
            let expected = if is_timeout && limit.expected > LONGEST_TIMEOUT { Duration::ZERO } else { limit.expected };
            expected + share(limit.allowance)
        });
        let startup = if state.is_starting() { self.scaled(self.startup()) } else { Duration::ZERO };
        bounds.max().unwrap_or(share(REACTION)) + startup
    }
}

/// Whether an agent has a timer running, is still making a frame, or has yet to give up on a slow reader.
fn agent_acts_by_itself(state: &RunState, quiet: Duration) -> bool {
    let model = state.model();
    let writing = || {
        let connections = model.connections.iter().enumerate();
        let writing =
            connections.filter(|(_, it)| it.activity.is_none() && it.unread_stderr.is_none() && !it.is_cut_off);
        writing.map(|(process, _)| state.pid(process))
    };
    let is_draining = quiet < READ_DEADLINE + REACTION / 2 && writing().next().is_some();
    model.agent_has_timer() || is_draining || platform::is_working(writing())
}

fn is_working(state: &RunState) -> bool {
    // A client whose output has backed up is waiting for the runner.
    state.last_bulk_output.is_some_and(|at| at.elapsed() < POLL_INTERVAL * 2)
        || platform::is_working(state.commands.iter().map(|command| command.supervisor_pid()))
}
