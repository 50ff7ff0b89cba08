//! Races that nobody wrote down: proptest strategies whose values are scenarios.
//!
//! A schedule asks only what every sensible client does, so whatever the judge finds in it is the client's fault. Run
//! schedules with [`in_process`](crate::in_process), or on any client binary with `acp-conformance explore`.

mod busy;
pub(crate) mod chunking;
mod content;
#[cfg(feature = "cli")]
pub(crate) mod coverage;
mod follow_up;
mod quiescence;
mod script;
#[cfg(feature = "cli")]
pub(crate) mod shrink;
mod wake;

use std::{fmt, ops::Deref, time::Duration};

use acp_fake_agent::scenario::{Action, Scenario, Step, Target, steps};
use proptest::{
    strategy::{Strategy, ValueTree},
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

pub use self::{
    busy::busy,
    chunking::streamed_turn,
    content::{Channel, content},
    follow_up::follow_up,
    quiescence::quiescence,
    wake::wake,
};
use crate::client::{profile::Profile, traits::ClientTraits};

/// A generated scenario. Its `Debug` form is the scenario's file, so that is what proptest prints for a failure.
#[derive(Clone, PartialEq)]
pub struct Schedule(pub Scenario);

impl Deref for Schedule {
    type Target = Scenario;

    fn deref(&self) -> &Scenario {
        &self.0
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n{}", self.0.to_yaml())
    }
}

/// What the user can do in a client, beyond sending the first prompt. A schedule asks for nothing else.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scope {
    /// Send further prompts to the same agent.
    pub prompts: bool,
    /// Open a second session.
    pub sessions: bool,
    /// Stop a turn.
    pub cancel: bool,
    /// Wait for hours, which takes no time on a virtual or paused clock.
    pub long_waits: bool,
    /// How long the client waits for the idle signal. Delays are drawn from both sides of it.
    pub timeout: Option<Duration>,
}

impl Scope {
    /// One prompt and nothing more.
    pub const ONE_PROMPT: Self =
        Self { prompts: false, sessions: false, cancel: false, long_waits: false, timeout: None };
    /// Every action.
    pub const ALL: Self = Self { prompts: true, sessions: true, cancel: true, ..Self::ONE_PROMPT };

    pub(crate) fn of(control: &ClientTraits, profile: &Profile) -> Self {
        let can = |step| {
            let scenario = Scenario { steps: steps([step]), ..Scenario::default() };
            control.obstacle(&scenario, profile).is_none()
        };
        let prompts = control.stays_connected && profile.takes_prompt_text() && can(script::user_prompt(1, None));
        Self {
            prompts,
            sessions: prompts && can(Step::User(Action::NewSession)),
            cancel: can(Step::User(Action::Cancel(Target::default()))),
            long_waits: control.virtual_clock || control.paused_clock,
            timeout: profile.policy.retry.as_ref().and_then(|retry| retry.timeout).map(|span| span.0),
        }
    }
}

/// Case `index` of a seed. It depends on no other case, so jobs and shards can take the cases in any order.
pub fn case<S: Strategy>(strategy: &S, seed: u64, index: u64) -> S::Value {
    let key = [seed.to_le_bytes(), index.to_le_bytes(), [0; 8], [0; 8]];
    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, key.as_flattened());
    let mut runner = TestRunner::new_with_rng(Config { failure_persistence: None, ..Config::default() }, rng);
    strategy.new_tree(&mut runner).expect("the strategy rejects too many values").current()
}
