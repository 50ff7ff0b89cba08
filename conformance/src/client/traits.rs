//! What a plain turn shows of a client. Output checks, deadlines and skips follow from it.

use std::collections::BTreeSet;

use acp_fake_agent::{
    scenario::{Action, Need, Scenario},
    trace::Event,
    wire::{self, Version},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    client::profile::{Delivery, Profile},
    conversation::{Conversation, Side},
    judge::{self, output},
};

/// The scenario that runs first.
pub const SCENARIO: &str = "control/plain-turn";
/// What the agent says in it.
const MARKER: &str = "PLAIN-ANSWER";

/// The traits of a client. The default assumes nothing, so that no output is judged.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct ClientTraits {
    /// The version of ACP that it and the agent agree on.
    pub protocol: Version,
    /// The params of its `initialize`.
    pub initialize: Value,
    /// From its launch to its prompt.
    pub startup_ms: u64,
    /// In a trace, how late its timers may fire, if that is over a second. It grows with `--time-scale`.
    #[serde(skip_serializing_if = "is_zero")]
    pub slack_ms: u64,
    /// How many prompts it sends for the user's one.
    pub prompts: usize,
    /// A piece of each prompt that it sends of its own accord, such as for a title. Those are no part of any scenario.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[serde(rename = "asides")]
    pub client_prompts: Vec<String>,
    /// It exits by itself when its turn is over.
    pub exits: bool,
    /// It keeps the agent when its turn is over.
    pub stays_connected: bool,
    /// How often it shows the agent's text.
    pub shows_text: usize,
    /// It exits when the user quits.
    pub quits: bool,
    /// The end of its turn can be seen: a driver says so, a command exits, or a text appears.
    pub tells_turn_end: bool,
    /// It reports a plain turn as a success.
    pub succeeds: bool,
    /// The profile has a way to answer permission requests.
    pub asks_user: bool,
    /// It runs on a terminal, or is a driver and so stands for a client with a screen of its own.
    pub has_screen: bool,
    /// The methods that it calls.
    pub methods: BTreeSet<String>,
    /// The agent's capabilities that it makes use of.
    pub capabilities_used: BTreeSet<String>,
    /// The shapes of the lines that it prints when nothing is wrong.
    pub usual_lines: BTreeSet<String>,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

/// A piece of each prompt in a plain turn that is not the user's. The user's is the shortest that holds what was typed.
pub(crate) fn client_prompts(conversation: &Conversation, typed: &str) -> Vec<String> {
    let texts = || conversation.calls(Side::Client, wire::PROMPT).map(|prompt| wire::prompt_text(prompt.params()));
    let Some(users) = texts().filter(|text| text.contains(typed)).min_by_key(|text| text.len()) else {
        return Vec::new();
    };
    // Only its start, since a date or a path may follow.
    let piece = |text: &str| {
        let lines = text.split(typed).flat_map(|part| part.split(char::is_control));
        let starts = lines.map(|line| line.trim().chars().take(24).collect::<String>());
        starts.into_iter().find(|start| start.len() >= 8 && !users.contains(start))
    };
    texts().filter_map(|text| piece(&text)).collect()
}

impl ClientTraits {
    /// What is known of a client before it has run.
    pub(crate) fn assumed(profile: &Profile) -> Self {
        let tells_turn_end = profile.ready_text.is_some()
            || matches!(profile.actions.prompt, Some(Delivery::Driver | Delivery::Command(_)));
        Self {
            protocol: profile.protocol.unwrap_or_default(),
            quits: true,
            tells_turn_end,
            has_screen: profile.terminal || profile.is_driver(),
            asks_user: profile.actions.allow.is_some(),
            ..Self::default()
        }
    }

    pub(crate) fn observe(conversation: &Conversation, profile: &Profile) -> Self {
        let prompt = conversation.calls(Side::Client, wire::PROMPT).next();
        let over = conversation
            .first(|event| matches!(event, Event::User(Action::Quit) | Event::Stop))
            .map_or(usize::MAX, |m| m.pos);
        let before_the_end = |fits: fn(&Event) -> bool, process: Option<usize>| {
            conversation.events.iter().any(|timed| timed.pos < over && timed.process == process && fits(&timed.event))
        };
        let agent_left =
            before_the_end(|event| matches!(event, Event::Eof | Event::Gone), prompt.map(|prompt| prompt.process));
        let exits = before_the_end(|event| matches!(event, Event::ClientExit(_)), None);
        let calls = conversation.sent_by(Side::Client).filter(|frame| frame.calls(&frame.method));
        let started = conversation.events.first().zip(prompt).map(|(start, prompt)| prompt.at.saturating_sub(start.at));
        Self {
            protocol: profile.protocol.unwrap_or(conversation.version()),
            initialize: prompt
                .and_then(|prompt| conversation.initialize(prompt.process))
                .map(|frame| frame.params().clone())
                .into(),
            startup_ms: started.unwrap_or_default().as_millis() as u64,
            prompts: conversation.calls(Side::Client, wire::PROMPT).count(),
            client_prompts: conversation.client_prompts.clone(),
            exits,
            stays_connected: !agent_left && (!exits || profile.actions.prompt.is_some()),
            shows_text: output::shown(conversation, ..).count(MARKER),
            succeeds: conversation.first(|event| matches!(event, Event::TurnEnded { error: None, .. })).is_some(),
            quits: conversation
                .first(|event| matches!(event, Event::ClientExit(_) | Event::Stop))
                .is_some_and(|m| m.event != Event::Stop),
            tells_turn_end: conversation
                .first(|event| matches!(event, Event::TurnEnded { .. }))
                .is_some_and(|ended| ended.pos < over),
            methods: calls.map(|call| call.method.clone()).collect(),
            capabilities_used: judge::capabilities_used(conversation),
            usual_lines: output::line_shapes(conversation).take(200).collect(),
            ..Self::assumed(profile)
        }
    }

    /// How the client introduced itself, or null.
    pub fn info(&self) -> &Value {
        &self.initialize[Version::offered(&self.initialize).pick("clientInfo", "info")]
    }

    /// Why this client cannot be judged by a scenario, if it cannot.
    pub(crate) fn obstacle(&self, scenario: &Scenario, profile: &Profile) -> Option<String> {
        if let Some(version) = scenario.protocol.filter(|version| *version != self.protocol) {
            return Some(format!("the scenario is about ACP v{version}, and the client speaks v{}", self.protocol));
        }
        let unmet = scenario.needs.iter().find_map(|need| self.lacks(need, profile));
        // A client that cannot be told to allow decides by itself, and one that reads lines may not read `quit` until its turn is over.
        let can = |action: &&Action| match action {
            Action::Allow => true,
            Action::Quit => {
                profile.is_driver()
                    || profile.actions.quit.as_ref().is_some_and(|delivery| !matches!(delivery, Delivery::Line(_)))
            }
            _ => profile.actions.delivery(action).is_some(),
        };
        let steps = scenario.all_steps();
        let undrivable = steps.iter().filter_map(|step| step.action()).find(|action| !can(action));
        unmet
            .or_else(|| {
                undrivable.map(|action| format!("a user has to act: set `actions.{}` in a profile", action.name()))
            })
            .or_else(|| {
                let needs_text = scenario.prompt.is_some() && !profile.takes_prompt_text();
                needs_text.then(|| "the scenario has its own prompt: put {prompt} in the client's command".into())
            })
            .or_else(|| profile.cannot_convey(scenario.first_prompt(), steps.iter().filter_map(|step| step.action())))
    }

    fn lacks(&self, need: &Need, profile: &Profile) -> Option<String> {
        let has = |path| self.protocol.client_has(&self.initialize, path);
        let wakes = self.protocol == Version::V1 && profile.wake.opted_in(&self.initialize["clientCapabilities"]);
        let (met, reason) = match need {
            Need::Capability(path) => (has(path), &*format!("the client does not advertise `{path}`")),
            Need::NoCapability(path) => (!has(path), &*format!("the client advertises `{path}`")),
            Need::Calls(method) => {
                (self.methods.contains(method), &*format!("the client does not call `{method}` in a plain turn"))
            }
            Need::Wake => (wakes, "the client does not opt in to wakes"),
            Need::NoWake => (!wakes, "the client opts in to wakes"),
            Need::Quiescence => (profile.policy.waits_for_quiescence, "no profile sets `policy.waits_for_quiescence`"),
            Need::StaysConnected => (self.stays_connected, "the client leaves the agent when its turn is over"),
            Need::StaysOpen => (
                self.stays_connected && !self.exits && !matches!(profile.actions.prompt, Some(Delivery::Command(_))),
                "the client does not keep running when its turn is over",
            ),
            Need::Console => (self.shows_text > 0 && !profile.is_driver(), "the client prints no text of its own"),
            Need::Output => (self.shows_text > 0, "the client does not print the agent's text"),
            Need::AsksUser => (self.asks_user, "a user has to be asked: set `actions.allow` in a profile"),
        };
        (!met).then(|| reason.to_owned())
    }
}
