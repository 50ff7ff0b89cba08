//! Runs scenarios against one client: the control turn first, then the rest side by side.

use std::{
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use acp_fake_agent::{trace::Event, wire};
use tokio::{sync::Semaphore, task::JoinSet};

use super::select::Entry;
use crate::{
    client::{
        profile::Profile,
        traits::{self, ClientTraits},
    },
    conversation::Side,
    judge::{Level, Verdict, judge},
    run::process::{Plan, Trace, launch},
};

/// How many scenarios may be open at once, counting those that only wait, unless `--jobs` says otherwise.
pub(crate) const MOST_OPEN: usize = 32;
/// How much longer the second run waits, when a finding or a skip rests on time.
const CONFIRMATION: f64 = 2.0;

/// One scenario's run.
#[derive(Debug, Default)]
pub(crate) struct RunResult {
    pub verdict: Verdict,
    /// `None` if the client was not launched.
    pub trace: Option<Trace>,
    pub duration: Duration,
}

/// A client, and what is known of it.
#[derive(Debug)]
pub(crate) struct Runner {
    pub profile: Profile,
    pub control: ClientTraits,
    /// The control turn's verdict. A rule that it breaks is broken everywhere, and is reported only there.
    control_verdict: Verdict,
    /// Why no other scenario can be run.
    blocked: Option<Verdict>,
    time_scale: f64,
    /// Scenarios that are open, and those among them that are using the CPUs.
    open: Arc<Semaphore>,
    working: Arc<Semaphore>,
}

impl Runner {
    /// Runs the control turn. With `jobs`, no more scenarios than that are ever open.
    pub async fn start(profile: Profile, jobs: Option<usize>, time_scale: f64) -> (Self, Entry, RunResult) {
        let cores = std::thread::available_parallelism().map_or(1, Into::into);
        let mut runner = Self {
            control: ClientTraits::default(),
            control_verdict: Verdict::default(),
            blocked: None,
            profile,
            time_scale,
            open: Arc::new(Semaphore::new(jobs.unwrap_or(MOST_OPEN.max(cores)))),
            working: Arc::new(Semaphore::new(cores)),
        };
        let entry = Entry::find(traits::SCENARIO).expect("a test loads every built-in scenario");
        let mut result = runner.confirmed(&entry, None).await;
        let client_prompts = result
            .trace
            .as_ref()
            .map(|trace| traits::client_prompts(&trace.conversation, entry.scenario.first_prompt()));
        if let Some(client_prompts) = client_prompts.filter(|client_prompts| !client_prompts.is_empty()) {
            runner.control.client_prompts = client_prompts;
            result = runner.confirmed(&entry, None).await;
        }
        if let Some(Trace { conversation, .. }) = &result.trace {
            runner.control = ClientTraits::observe(conversation, &runner.profile);
            let answered = conversation
                .calls(Side::Client, wire::PROMPT)
                .any(|prompt| conversation.peer(prompt).is_some_and(|r| r.error().is_none()));
            let verdict = &mut result.verdict;
            if !answered
                && verdict.findings.iter().all(|finding| finding.level == Level::Should)
                && verdict.trouble.is_none()
            {
                let cause = conversation.events.iter().find_map(|timed| match &timed.event {
                    Event::TurnEnded { error: Some(cause), .. } | Event::Abandoned(cause) => Some(format!(": {cause}")),
                    _ => None,
                });
                let offer = conversation.calls(Side::Client, "initialize").next_back().map(|offer| offer.version);
                verdict.trouble =
                    Some(match offer.zip(runner.profile.protocol).filter(|(offer, forced)| offer < forced) {
                        Some((offer, forced)) => {
                            format!("the client offers ACP v{offer}, and the agent was told to speak only v{forced}")
                        }
                        None => format!(
                            "the client reached the agent, but completed no prompt{}",
                            cause.unwrap_or_default()
                        ),
                    });
            }
            let reason = Some(format!("blocked by {}", traits::SCENARIO));
            runner.blocked = match &verdict.trouble {
                Some(_) => Some(Verdict { trouble: reason, ..Verdict::default() }),
                None => (!answered || verdict.broke("turn/ends"))
                    .then(|| Verdict { undecided: reason, ..Verdict::default() }),
            };
        }
        runner.control_verdict = result.verdict.clone();
        (runner, entry, result)
    }

    /// Whether the control turn failed so badly that no other scenario is run.
    pub fn is_blocked(&self) -> bool {
        self.blocked.is_some()
    }

    /// Runs one scenario, once there is room for it.
    pub async fn run(&self, entry: &Entry) -> RunResult {
        let obstacle = || self.control.obstacle(&entry.scenario, &self.profile);
        if let Some(verdict) =
            self.blocked.clone().or_else(|| Some(Verdict { undecided: Some(obstacle()?), ..Verdict::default() }))
        {
            return RunResult { verdict, ..RunResult::default() };
        }
        self.confirmed(entry, Some(&self.control)).await
    }

    /// Runs a scenario once, even if a finding rests on time. It is for a caller that confirms by its own reruns.
    pub async fn run_unconfirmed(&self, entry: &Entry) -> RunResult {
        if self.is_blocked() || self.control.obstacle(&entry.scenario, &self.profile).is_some() {
            return self.run(entry).await;
        }
        let _open = self.open.acquire().await;
        self.once(entry, Some(&self.control), self.time_scale).await
    }

    /// Runs scenarios side by side, and calls `done` with each one's index and trial as it ends.
    pub async fn run_all(self: &Rc<Self>, entries: &[Rc<Entry>], mut done: impl FnMut(usize, RunResult)) {
        let mut running = JoinSet::new();
        // Slow ones go first, so that their waits overlap the work of the others.
        let (slow, quick): (Vec<_>, Vec<_>) = entries.iter().enumerate().partition(|(_, entry)| entry.is_slow());
        for (index, entry) in slow.into_iter().chain(quick) {
            let (runner, entry) = (self.clone(), entry.clone());
            running.spawn_local(async move { (index, runner.run(&entry).await) });
        }
        while let Some(joined) = running.join_next().await {
            let (index, result) = joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            done(index, result);
        }
    }

    /// A finding that rests on time is reported only if a second, more patient run has it too. So is such a skip.
    async fn confirmed(&self, entry: &Entry, control: Option<&ClientTraits>) -> RunResult {
        let _open = self.open.acquire().await;
        let mut first = self.once(entry, control, self.time_scale).await;
        if !first.verdict.timing_dependent && !first.verdict.findings.iter().any(|finding| finding.timed) {
            return first;
        }
        let mut second = self.once(entry, control, self.time_scale * CONFIRMATION).await;
        (first.duration, second.duration) = (first.duration + second.duration, first.duration + second.duration);
        let first_says_more =
            first.verdict.findings.iter().any(|finding| !finding.timed && !second.verdict.broke(&finding.rule));
        let (mut kept, other) = if first_says_more { (first, second) } else { (second, first) };
        for timing_dependent in
            kept.verdict.findings.extract_if(.., |finding| finding.timed && !other.verdict.broke(&finding.rule))
        {
            kept.verdict.undecided = Some(format!(
                "`{}` was broken in one run of two, which may be the machine's load",
                timing_dependent.rule
            ));
            kept.verdict.timing_dependent = true;
        }
        kept
    }

    async fn once(&self, entry: &Entry, control: Option<&ClientTraits>, time_scale: f64) -> RunResult {
        let slot = self.working.clone().acquire_owned().await.ok();
        let Entry { name, source, set, scenario } = entry;
        let start = Instant::now();
        let (profile, client_prompts) = (&self.profile, &self.control.client_prompts);
        let trace =
            launch(&Plan { name, source, set, scenario, profile, control, client_prompts, time_scale }, slot).await;
        let mut verdict = judge(&trace.conversation, &self.profile.policy);
        let everywhere = if name == traits::SCENARIO { &[][..] } else { &self.control_verdict.findings };
        verdict.findings.retain(|finding| {
            !everywhere.iter().any(|known| known.rule == finding.rule && known.expected == finding.expected)
        });
        RunResult { verdict, trace: Some(trace), duration: start.elapsed() }
    }
}
