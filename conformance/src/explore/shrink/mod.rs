//! Cuts a failing scenario down to what its finding needs. `explore` and `minimize` share this.

mod edit;
mod file;
mod reduce;
mod search;

use std::{collections::BTreeSet, rc::Rc, time::Duration};

use acp_fake_agent::scenario::{Outcome, Scenario};
use tokio::{
    task::JoinSet,
    time::{Instant, timeout_at},
};

pub(crate) use self::file::entry;
use self::search::Search;
use crate::{
    explore::chunking::uncut,
    judge::{Finding, Level, Status, Verdict},
    run::suite::{RunResult, Runner},
};

/// How many reruns must all fail for a failure to count as certain, and how many give the rate of one that is not.
const RERUNS: [usize; 2] = [5, 20];

const EXPECTATION: &str = "scenario/expectation";

/// A failure to shrink.
pub(crate) struct Failure {
    pub scenario: Scenario,
    /// The scenario's run, in which `rule` was broken.
    pub result: RunResult,
    pub rule: String,
}

/// A failing scenario after shrinking.
pub(crate) struct Shrunk {
    pub scenario: Scenario,
    pub rule: String,
    /// A run of [`entry`]`(scenario)` that failed.
    pub result: RunResult,
    pub steps_before: usize,
    /// In how many reruns the scenario failed, and out of how many.
    pub rate: (usize, usize),
    pub oracle: Oracle,
    /// The time ran out before every edit had been tried.
    pub cut_short: bool,
}

/// What shows that a smaller scenario is still fair. Without its `expect`, say, it would fail every client.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Oracle {
    /// The reference client passes the scenario.
    Reference,
    /// The client itself passes the scenario when each frame has a write of its own.
    Uncut,
    /// Neither holds for the original.
    None,
}

/// When a smaller scenario counts as failing.
#[derive(Clone, Copy)]
enum RerunPolicy {
    Once,
    /// A step that was removed has left the race to chance, so the search has to notice that.
    EachOf(usize),
    /// The original fails only sometimes.
    AnyOf(usize),
}

/// The clients that trials are run on.
#[derive(Clone)]
pub(crate) struct Runners {
    pub client: Rc<Runner>,
    pub reference: Rc<Runner>,
}

/// What a smaller scenario has to do.
struct Test {
    runners: Runners,
    finding: Finding,
    /// The rules that the original breaks. Breaking another is a different failure.
    broken: BTreeSet<String>,
    oracle: Oracle,
}

/// Runs futures side by side, and returns their results in order.
pub(crate) async fn all<T: 'static>(work: impl IntoIterator<Item = impl Future<Output = T> + 'static>) -> Vec<T> {
    let mut running = JoinSet::new();
    for (index, future) in work.into_iter().enumerate() {
        running.spawn_local(async move { (index, future.await) });
    }
    let mut results = running.join_all().await;
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

impl Runners {
    /// The search ends after `budget`. The reruns that confirm its result come on top.
    pub async fn shrink(self, Failure { scenario: mut original, result, rule }: Failure, budget: Duration) -> Shrunk {
        // The reference client need not send what this one does, so `sends` is kept only if the finding is about it.
        original.then.retain(|outcome| rule == EXPECTATION || !matches!(outcome.value, Outcome::Sends(_)));
        let (until, findings) = (Instant::now() + budget, &result.verdict.findings);
        let test = Rc::new(Test {
            finding: findings.iter().find(|finding| finding.rule == rule).expect("the rule was broken").clone(),
            broken: findings.iter().map(|finding| finding.rule.clone()).collect(),
            oracle: self.oracle_for(&original).await,
            runners: self,
        });
        let (mut scenario, mut runs) = (original.clone(), RERUNS[0]);
        let mut cut_short = !test.search(&mut scenario, RerunPolicy::Once, until).await;
        let mut failures = test.rerun(&scenario, runs).await;
        // With no time for a second search, starting over would only lose what the first has achieved.
        if failures.len() < runs && Instant::now() < until {
            let is_certain = test.rerun(&original, runs).await.len() == runs;
            if is_certain || failures.is_empty() {
                scenario = original.clone();
            }
            let reruns = if is_certain { RerunPolicy::EachOf(4) } else { RerunPolicy::AnyOf(4) };
            cut_short = !test.search(&mut scenario, reruns, until).await;
            runs = RERUNS[1];
            failures = test.rerun(&scenario, runs).await;
        }
        if failures.is_empty() && scenario != original {
            scenario = original.clone();
            failures = test.rerun(&scenario, runs).await;
        }
        let (rate, steps_before) = ((failures.len(), runs), original.all_steps().len());
        let result = failures.into_iter().next().unwrap_or(result);
        Shrunk { scenario, rule, result, steps_before, rate, oracle: test.oracle, cut_short }
    }

    async fn oracle_for(&self, scenario: &Scenario) -> Oracle {
        // `sends` lists this client's own messages, which the reference client need not send.
        let has_sends = scenario.then.iter().any(|outcome| matches!(outcome.value, Outcome::Sends(_)));
        if !has_sends && self.is_fair(scenario, Oracle::Reference).await {
            Oracle::Reference
        } else if self.is_fair(scenario, Oracle::Uncut).await {
            Oracle::Uncut
        } else {
            Oracle::None
        }
    }

    async fn is_fair(&self, scenario: &Scenario, oracle: Oracle) -> bool {
        let (runner, entry) = match oracle {
            Oracle::Reference => (&self.reference, entry("oracle", scenario)),
            Oracle::Uncut => (&self.client, entry("oracle", &uncut(scenario))),
            Oracle::None => return true,
        };
        let Ok(entry) = entry else { return false };
        runner.run_unconfirmed(&entry).await.verdict.status(&Level::FAILING) == Status::Pass
    }
}

impl Test {
    /// Says whether the search got to its end in time.
    async fn search(self: &Rc<Self>, scenario: &mut Scenario, reruns: RerunPolicy, until: Instant) -> bool {
        let test = async |smaller: Vec<Scenario>| all(smaller.into_iter().map(|s| self.clone().fails(s, reruns))).await;
        timeout_at(until, Search::new(scenario, test).run()).await.is_ok()
    }

    async fn fails(self: Rc<Self>, scenario: Scenario, reruns: RerunPolicy) -> bool {
        let Ok(entry) = entry("smaller", &scenario) else { return false };
        // The reference client is the cheaper one to start.
        if !self.runners.is_fair(&scenario, self.oracle).await {
            return false;
        }
        let (runs, decisive) = match reruns {
            RerunPolicy::Once => (1, true),
            RerunPolicy::EachOf(runs) => (runs, false),
            RerunPolicy::AnyOf(runs) => (runs, true),
        };
        for _ in 0..runs {
            if self.is_same(&self.runners.client.run_unconfirmed(&entry).await.verdict) == decisive {
                return decisive;
            }
        }
        !decisive
    }

    /// The runs that failed in the same way.
    async fn rerun(&self, scenario: &Scenario, runs: usize) -> Vec<RunResult> {
        let entry = Rc::new(entry("shrunk", scenario).expect("it has been run"));
        let mut failures = Vec::new();
        let keep = |_, result: RunResult| {
            if result.verdict.broke(&self.finding.rule) {
                failures.push(result);
            }
        };
        self.runners.client.run_all(&vec![entry; runs], keep).await;
        failures
    }

    fn is_same(&self, verdict: &Verdict) -> bool {
        // One rule stands for whatever a scenario expects, so there the expectation has to be the same too.
        let is_it = |found: &Finding| {
            found.rule == self.finding.rule && (found.rule != EXPECTATION || found.expected == self.finding.expected)
        };
        let is_old = |found: &Finding| found.level == Level::Should || self.broken.contains(&found.rule);
        verdict.status(&Level::FAILING) != Status::Error
            && verdict.findings.iter().any(is_it)
            && verdict.findings.iter().all(is_old)
    }
}
