//! From a recording to a scenario that replays the agent's side.

mod filler;
mod launch;
mod pauses;
mod plan;
mod script;
mod scrub;
mod shown;
mod step_builder;

use std::ops::RangeInclusive;

use acp_fake_agent::scenario::{self, Scenario};

pub use self::pauses::Pauses;
use self::{launch::ChosenLaunch, plan::ReplayPlan, script::Writer, scrub::Scrubber};
use super::{Error, Source};

/// What to import, and how.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Which launch of the agent, from 1. The default is the last one that had a prompt.
    pub launch: Option<usize>,
    /// Which of its prompts, from 1. The default is all.
    pub turns: Option<RangeInclusive<usize>>,
    /// What becomes of the agent's pauses.
    pub pauses: Pauses,
    /// Replace everything that is not ACP's own vocabulary with filler of the same shape.
    pub redact: bool,
}

/// An imported recording.
#[derive(Debug)]
pub struct Import {
    /// The scenario. Its YAML loads.
    pub scenario: Scenario,
    /// What was left out or changed, in sentences.
    pub remarks: Vec<String>,
}

/// Why a file that was read makes no scenario.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("there is no launch {wanted}; it has {total}")]
    NoSuchLaunch { wanted: usize, total: usize },
    #[error("there is no turn {wanted}; the launch has {total}")]
    NoSuchTurn { wanted: usize, total: usize },
    #[error("the agent sent nothing in it, so there is nothing to replay")]
    NothingSent,
    #[error(
        "launch {launch} is too large to import: in turn {turn} it passes 24 MiB or 500,000 JSON values, which is \
         about 50,000 chunks. Pick a part with --turns and --launch."
    )]
    TooLarge { launch: usize, turn: usize },
}

/// Makes a scenario of one launch.
pub fn import(mut source: Source, options: &Options) -> Result<Import, Error> {
    let ChosenLaunch { number, total, model } = launch::choose(&mut source, options)?;
    let conversation = &model.conversation;
    let mut remarks = source.remarks();
    if total > 1 && options.launch.is_none() {
        remarks.push(format!("this is launch {number} of {total}; --launch picks another"));
    }
    let plan = ReplayPlan::new(&model, options.turns.as_ref(), &mut remarks).map_err(|cause| source.error(cause))?;
    let mut scenario = Writer::new(&model, &plan, Scrubber::new(conversation, options.redact), options.pauses).write();
    scenario.format = Some(scenario::FORMAT);
    // A v1 recording needs no pin: its handshake names the version to any client.
    scenario.protocol = Some(conversation.version()).filter(|version| *version > Default::default());
    scenario.about = "The agent's side of a recorded conversation.".into();
    scenario.agent.wake = conversation.processes[0].wake.clone();
    Ok(Import { scenario, remarks })
}
