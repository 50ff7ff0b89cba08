//! Command-line knobs. Each is shorthand for part of a scenario.

use std::str::FromStr;

use crate::{
    dialect::{Dialect, Quiescence},
    scenario::{
        Busy, Count, Echo, EndTurn, Expect, Handler, Pace, Scenario, Span, Step, ValueError, WakeNames, Work, steps,
    },
    wire, yaml,
};

const SOON: Span = Span::millis(100);

/// Behaviour that can be asked for without a scenario file.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Knobs {
    /// Reject N prompts as busy; a retry counts as a prompt [env: FAKE_ACP_SESSION_BUSY_PROMPTS]
    #[arg(long, value_name = "N", help_heading = "Busy")]
    pub busy_prompts: Option<Count>,
    /// Let N prompts through before being busy [env: FAKE_ACP_SESSION_BUSY_SKIP]
    #[arg(long, value_name = "N", help_heading = "Busy")]
    pub busy_skip: Option<Count>,
    /// Replace `data.reason` in the busy error, or drop it [env: FAKE_ACP_SESSION_BUSY_REASON]
    #[arg(long, value_name = "TEXT|none", help_heading = "Busy")]
    pub busy_reason: Option<String>,
    /// From each rejection to the idle signal [default: 100ms] [env: FAKE_ACP_SESSION_BUSY_IDLE_DELAY_MS, 0 = never]
    #[arg(long, value_name = "DURATION|never", help_heading = "Busy")]
    pub idle_delay: Option<IdleDelay>,
    /// Put the rejection and the idle signal in one write [env: FAKE_ACP_SESSION_BUSY_SAME_CHUNK=1]
    #[arg(long, help_heading = "Busy")]
    pub same_chunk: bool,
    /// From the first prompt on, reject whatever comes for this long, then signal idle
    #[arg(long, value_name = "DURATION", help_heading = "Busy")]
    pub busy_for: Option<Span>,

    /// Start N background jobs in each session's first turn
    #[arg(long, value_name = "N", help_heading = "Wake")]
    pub pending_jobs: Option<Count>,
    /// When those jobs settle and the client is woken [default: 100ms]
    #[arg(long, value_name = "DURATION", help_heading = "Wake")]
    pub wake_after: Option<Span>,
    /// How long settled jobs keep the agent busy if the client did not opt in to wakes [default: 1s]
    #[arg(long, value_name = "DURATION", help_heading = "Wake")]
    pub hidden_turn: Option<Span>,
    /// Other names for the wake extension, such as '{method: _acme/wake, client_key: acme, agent_key: acme}'
    #[arg(long, value_name = "YAML", help_heading = "Wake", value_parser = wake_names)]
    pub wake_names: Option<WakeNames>,

    /// Answer prompts that contain this text unscripted: they are the client's own
    #[arg(long, hide = true)]
    pub aside: Vec<String>,

    /// Start N subagents in each turn, and report them
    #[arg(long, value_name = "N", help_heading = "Quiescence")]
    pub subagents: Option<Count>,
    /// When those subagents settle [default: 100ms]
    #[arg(long, value_name = "DURATION", help_heading = "Quiescence")]
    pub settle_after: Option<Span>,
    /// Which generation of the signal reports them [default: the dialect's, or else report]
    #[arg(long, value_name = "GENERATION", help_heading = "Quiescence")]
    pub quiescence: Option<Quiescence>,

    /// Speak only this version of ACP; 2 is a preview [default: the newest that the client offers]
    #[arg(long, value_name = "1|2")]
    pub protocol: Option<wire::Version>,
    /// Whose busy, idle and quiescence frames to use: a built-in name, such as kimi-code, or your own file [default: bb]
    #[arg(long, value_name = "NAME|FILE", value_parser = Dialect::find)]
    pub dialect: Option<Dialect>,
    /// Serve faulty requests where that is possible, such as one with a relative cwd, and do not refuse them
    #[arg(long)]
    pub lenient: bool,
    /// Answer each prompt with N chunks
    #[arg(long, value_name = "N")]
    pub chunks: Option<Count>,
}

fn on_prompt() -> Handler {
    Handler { when: Expect { method: Some(wire::PROMPT.into()), ..Expect::default() }, ..Handler::default() }
}

fn wake_names(text: &str) -> Result<WakeNames, yaml::Error> {
    yaml::parse(text, "--wake-names")
}

/// The time from a rejection to the idle signal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IdleDelay {
    /// The idle signal follows after this time.
    After(Span),
    /// There is no idle signal.
    Never,
}

/// Why a knob's value was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The value is no duration or count.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// The value is no [`IdleDelay`].
    #[error("{0}, or `never`")]
    IdleDelay(ValueError),
    /// The value of a switch is neither 0 nor 1.
    #[error("`{0}` is neither 0 nor 1")]
    Switch(String),
    /// The environment variable with this name has a bad value.
    #[error("{0}: {1}")]
    Variable(String, Box<Error>),
}

impl FromStr for IdleDelay {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "never" => Ok(Self::Never),
            _ => text.parse().map(Self::After).map_err(Error::IdleDelay),
        }
    }
}

impl Knobs {
    /// Fills the knobs that no flag has set from the variables of bb's fake agent. An empty variable is an unset one.
    pub fn read_environment(&mut self, variable: impl Fn(&str) -> Option<String>) -> Result<(), Error> {
        fn read<T>(
            variable: &impl Fn(&str) -> Option<String>,
            suffix: &str,
            parse: impl Fn(&str) -> Result<T, Error>,
        ) -> Result<Option<T>, Error> {
            let name = format!("FAKE_ACP_SESSION_BUSY_{suffix}");
            let text = variable(&name).filter(|text| !text.is_empty());
            text.map(|text| parse(text.trim()).map_err(|cause| Error::Variable(name, cause.into()))).transpose()
        }
        self.busy_prompts = self.busy_prompts.or(read(&variable, "PROMPTS", |text| Ok(text.parse()?))?);
        self.busy_skip = self.busy_skip.or(read(&variable, "SKIP", |text| Ok(text.parse()?))?);
        self.busy_reason = self.busy_reason.take().or(read(&variable, "REASON", |text| Ok(text.to_owned()))?);
        self.idle_delay = self.idle_delay.or(read(&variable, "IDLE_DELAY_MS", |text| match text.parse()? {
            Count(0) => Ok(IdleDelay::Never),
            Count(millis) => Ok(IdleDelay::After(Span::millis(millis))),
        })?);
        let same_chunk = read(&variable, "SAME_CHUNK", |text| match text {
            "0" | "1" => Ok(text == "1"),
            _ => Err(Error::Switch(text.into())),
        })?;
        self.same_chunk |= same_chunk.unwrap_or(false);
        Ok(())
    }

    /// The scenario that the knobs stand for. Unless they ask for a race, its frames are a burst.
    pub fn to_scenario(&self) -> Scenario {
        let mut scenario = Scenario::default();
        if self.busy_handlers().is_empty() && self.work().iter().all(Option::is_none) {
            scenario.agent.pace = Pace::Burst;
        }
        self.add_to(&mut scenario);
        scenario
    }

    /// Changes the scenario's settings, and adds handlers for the prompts that it does not script.
    pub fn add_to(&self, scenario: &mut Scenario) {
        scenario.protocol = scenario.protocol.or(self.protocol);
        let agent = &mut scenario.agent;
        agent.dialect = self.dialect.clone().or(agent.dialect.take());
        agent.busy_reason = self.busy_reason.clone().or(agent.busy_reason.take());
        agent.hidden_turn = self.hidden_turn.or(agent.hidden_turn);
        agent.quiescence = self.quiescence.or(agent.quiescence);
        if let Some(names) = &self.wake_names {
            agent.wake.clone_from(names);
        }
        agent.client_prompts.clone_from(&self.aside);
        if self.lenient {
            agent.strict = Some(false);
        }

        let [jobs, subagents] = self.work();
        if subagents.is_some() && agent.dialect.as_ref().is_none_or(|dialect| dialect.quiescence.is_none()) {
            agent.quiescence.get_or_insert(Quiescence::Report);
            agent.single_session.get_or_insert(true);
        }
        let echo = Step::Echo(Echo { chunks: self.chunks });
        let echo = if self.chunks.is_some() { Step::Burst(steps([echo])) } else { echo };
        let turn = subagents.map(Step::StartSubagents).into_iter().chain([echo, Step::EndTurn(EndTurn::default())]);
        let turn: Vec<_> = turn.collect();

        let mut handlers = self.busy_handlers();
        if let Some(jobs) = jobs {
            let steps = steps([Step::StartJobs(jobs)].into_iter().chain(turn.clone()));
            handlers.push(Handler { times: Some(Count(1)), per_session: true, steps, ..on_prompt() });
        }
        if turn.len() > 2 || self.chunks.is_some() {
            handlers.push(Handler { steps: steps(turn), ..on_prompt() });
        }
        scenario.on.extend(handlers.into_iter().map(Into::into));
    }

    /// The jobs and the subagents to start. A settling time without a count asks for one job or subagent.
    fn work(&self) -> [Option<Work>; 2] {
        [(self.pending_jobs, self.wake_after), (self.subagents, self.settle_after)].map(|(count, after)| {
            (count.is_some() || after.is_some()).then(|| Work { count, settle_after: after.or(Some(SOON)) })
        })
    }

    fn busy_handlers(&self) -> Vec<Handler> {
        let handler = |times, script: Vec<Step>| Handler {
            skip: self.busy_skip.unwrap_or_default(),
            times: Some(times),
            steps: steps(script),
            ..on_prompt()
        };
        let delay = self.idle_delay.unwrap_or(IdleDelay::After(SOON));
        let counted = self.busy_prompts.filter(|count| count.0 > 0).map(|count| {
            handler(
                count,
                match delay {
                    _ if self.same_chunk => vec![Step::Together(steps([Step::reject_busy(), Step::Idle]))],
                    IdleDelay::After(delay) => vec![Step::reject_busy(), Step::Wait(delay), Step::Idle],
                    IdleDelay::Never => vec![Step::reject_busy()],
                },
            )
        });
        let timed = self.busy_for.map(|length| {
            let busy = Busy { length: Some(length), ends_silently: delay == IdleDelay::Never, all_sessions: true };
            handler(Count(1), vec![Step::Busy(busy), Step::reject_busy()])
        });
        counted.into_iter().chain(timed).collect()
    }
}
