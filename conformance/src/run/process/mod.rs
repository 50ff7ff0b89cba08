//! Runs one client through one scenario, and returns what happened.

mod agents;
mod command;
mod deadlines;
mod display;
pub(crate) mod janitor;
pub(crate) mod scratch;
mod state;
pub(crate) mod supervisor;
mod terminal;
pub(crate) mod turn;
mod user;

use acp_fake_agent::{
    scenario::{Scenario, Source},
    trace::{self, Event, Record, Secrets},
};
use tokio::sync::OwnedSemaphorePermit;

use self::{
    deadlines::Deadlines,
    scratch::Scratch,
    state::RunState,
    user::{Halt, User},
};
use crate::{
    client::{profile::Profile, traits::ClientTraits},
    conversation::Conversation,
};

/// The runner's subcommand that is `acp-fake-agent`, which the runner carries inside it.
pub(crate) const AGENT: &str = "agent";
/// The runner's subcommand that is the [`supervisor`].
pub(crate) const SUPERVISOR: &str = "supervisor";

/// What to run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan<'a> {
    pub name: &'a str,
    pub source: &'a Source,
    /// The parameters that were set to get `scenario` from `source`.
    pub set: &'a [(String, String)],
    pub scenario: &'a Scenario,
    pub profile: &'a Profile,
    /// `None` for the control turn itself.
    pub control: Option<&'a ClientTraits>,
    /// See [`ClientTraits::client_prompts`].
    pub client_prompts: &'a [String],
    /// The factor on every upper bound.
    pub time_scale: f64,
}

/// A trace, as written and as read.
#[derive(Debug, Default)]
pub(crate) struct Trace {
    pub records: Vec<Record>,
    pub conversation: Conversation,
}

impl Trace {
    pub fn push(&mut self, record: Record) {
        self.conversation.push(record.clone());
        self.records.push(record);
    }

    /// The trace as it is judged, reported and stored. This is the only place where the runner masks what it recorded.
    fn masked(mut self, secrets: &Secrets) -> Self {
        if secrets.mask_run(&mut self.records) {
            self.conversation = Conversation::default();
            self.records.iter().for_each(|record| self.conversation.push(record.clone()));
        }
        self
    }
}

/// Must run on a `LocalSet`. Whether it returns or is dropped, it leaves no process or file behind.
pub(crate) async fn launch(plan: &Plan<'_>, slot: Option<OwnedSemaphorePermit>) -> Trace {
    let mut control = plan.control.cloned().unwrap_or_else(|| ClientTraits::assumed(plan.profile));
    control.client_prompts = plan.client_prompts.into();
    control.slack_ms = (plan.time_scale * 1000.0) as u64;
    let run =
        Event::Run { format: trace::FORMAT, scenario: plan.name.into(), control: serde_json::json!(control).into() };
    let state = match Scratch::new(plan).and_then(|scratch| RunState::new(scratch, plan.profile)) {
        Ok(state) => state,
        Err(cause) => {
            let mut trace = Trace::default();
            for event in [run, Event::Trouble(format!("cannot make a scratch folder: {cause}"))] {
                trace.push(Record::new(trace::now(), 0, event));
            }
            return trace;
        }
    };
    let mut user = User { plan, control: &control, state, deadlines: Deadlines::new(plan, slot) };
    user.state.record(0, run);
    let left = match user.play().await {
        Ok(()) if !user.state.abandoned => user.leave().await,
        Ok(()) => user.tear_down().await,
        Err(Halt::Expired(expired)) => {
            user.state.record(0, Event::Deadline(expired.0.as_millis() as u64));
            user.tear_down().await
        }
        Err(Halt::Stuck(reason)) => {
            user.state.record(0, Event::Abandoned(reason));
            user.tear_down().await
        }
        Err(Halt::Trouble(trouble)) => Err(trouble),
    };
    if let Err(trouble) = left {
        user.state.record(0, Event::Trouble(trouble));
    }
    user.stop().await;
    std::mem::take(&mut user.state.trace).masked(&plan.profile.secrets())
}
