//! From a recording to a scenario that replays the agent's side.

mod filler;
mod pauses;
mod plan;
mod script;
mod scrub;
mod shown;
mod step_builder;

use std::{collections::HashMap, ops::RangeInclusive};

use acp_fake_agent::{
    scenario::{self, Scenario},
    trace::Event,
};

pub use self::pauses::Pauses;
use self::{plan::ReplayPlan, script::Writer, scrub::Scrubber};
use super::{Error, Source, vocabulary::is_prompt};
use crate::conversation::{Conversation, Side};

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

/// Makes a scenario of one launch.
pub fn import(mut source: Source, options: &Options) -> Result<Import, Error> {
    let (number, launches, conversation) = choose_launch(&mut source, options.launch)?;
    let mut remarks = source.remarks();
    if launches > 1 && options.launch.is_none() {
        remarks.push(format!("this is launch {number} of {launches}; --launch picks another"));
    }
    let plan =
        ReplayPlan::new(&conversation, options.turns.as_ref(), &mut remarks).map_err(|cause| source.error(cause))?;
    let mut scenario =
        Writer::new(&conversation, &plan, Scrubber::new(&conversation, options.redact), options.pauses).write();
    scenario.format = Some(scenario::FORMAT);
    // A v1 recording needs no pin: its handshake names the version to any client.
    scenario.protocol = Some(conversation.version()).filter(|version| *version > Default::default());
    scenario.about = "The agent's side of a recorded conversation.".into();
    scenario.agent.wake = conversation.processes[0].wake.clone();
    Ok(Import { scenario, remarks })
}

/// The launch's number, how many there are, and its conversation. Only launches that may yet be chosen are held.
fn choose_launch(source: &mut Source, wanted: Option<usize>) -> Result<(usize, usize, Conversation), Error> {
    let (mut launches, mut numbers) = (0, HashMap::new());
    let mut candidates = std::collections::BTreeMap::<usize, Conversation>::new();
    for record in source.by_ref() {
        let record = record?;
        if let Event::Start { .. } = record.event {
            launches += 1;
            numbers.insert(record.pid, launches);
            candidates.extend(wanted.is_none_or(|wanted| wanted == launches).then(|| (launches, Default::default())));
        }
        let Some((number, conversation)) = numbers.get(&record.pid).and_then(|at| Some((*at, candidates.get_mut(at)?)))
        else {
            continue;
        };
        let known = conversation.frames.len();
        conversation.push(record);
        if conversation.frames[known..].iter().any(is_prompt) {
            candidates = candidates.split_off(&number);
        }
    }
    let rank = |conversation: &Conversation| {
        (conversation.frames.iter().any(is_prompt), conversation.sent_by(Side::Client).next().is_some())
    };
    match candidates.into_iter().max_by_key(|(number, conversation)| (rank(conversation), *number)) {
        Some((number, conversation)) => Ok((number, launches, conversation)),
        None => Err(source.error(format!("there is no launch {}; it has {launches}", wanted.unwrap_or(1)))),
    }
}
