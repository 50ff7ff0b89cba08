//! Runs one client through one scenario, and returns what happened.

mod agents;
mod display;
pub(crate) mod keeper;
mod patience;
mod process;
pub(crate) mod scratch;
mod stage;
mod terminal;
pub(crate) mod turn;
mod user;

use acp_fake_agent::{
    scenario::{Scenario, Source},
    trace::{self, Event, Record},
};
use tokio::sync::OwnedSemaphorePermit;

use self::{
    patience::Patience,
    scratch::Scratch,
    stage::Stage,
    user::{Halt, User},
};
use crate::{control::Control, conversation::Conversation, profile::Profile};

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
    pub control: Option<&'a Control>,
    /// See [`Control::asides`].
    pub asides: &'a [String],
    /// The factor on every upper bound.
    pub time_scale: f64,
}

/// A trace, as written and as read.
#[derive(Debug, Default)]
pub(crate) struct Evidence {
    pub records: Vec<Record>,
    pub talk: Conversation,
}

impl Evidence {
    pub fn push(&mut self, record: Record) {
        self.talk.push(record.clone());
        self.records.push(record);
    }
}

/// Must run on a `LocalSet`. Whether it returns or is dropped, it leaves no process or file behind.
pub(crate) async fn launch(plan: &Plan<'_>, slot: Option<OwnedSemaphorePermit>) -> Evidence {
    let mut control = plan.control.cloned().unwrap_or_else(|| Control::assumed(plan.profile));
    control.asides = plan.asides.into();
    control.slack_ms = (plan.time_scale * 1000.0) as u64;
    let run =
        Event::Run { format: trace::FORMAT, scenario: plan.name.into(), control: serde_json::json!(control).into() };
    let stage = match Scratch::new(plan).and_then(|scratch| Stage::new(scratch, plan.profile)) {
        Ok(stage) => stage,
        Err(cause) => {
            let mut evidence = Evidence::default();
            for event in [run, Event::Trouble(format!("cannot make a scratch folder: {cause}"))] {
                evidence.push(Record::new(trace::now(), 0, event));
            }
            return evidence;
        }
    };
    let mut user = User { plan, control: &control, stage, patience: Patience::new(plan, slot) };
    user.stage.record(0, run);
    let left = match user.play().await {
        Ok(()) if !user.stage.abandoned => user.leave().await,
        Ok(()) => user.tear_down().await,
        Err(Halt::Expired(expired)) => {
            user.stage.record(0, Event::Deadline(expired.0.as_millis() as u64));
            user.tear_down().await
        }
        Err(Halt::Stuck(reason)) => {
            user.stage.record(0, Event::Abandoned(reason));
            user.tear_down().await
        }
        Err(Halt::Trouble(trouble)) => Err(trouble),
    };
    if let Err(trouble) = left {
        user.stage.record(0, Event::Trouble(trouble));
    }
    user.stop().await;
    std::mem::take(&mut user.stage.evidence)
}
