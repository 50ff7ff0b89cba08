//! Generated schedules in process: every legal design survives them, and every flaw is found.
//!
//! With `ACP_EXPLORE=full` these run at full size, which wants a release build.

use std::env;

use acp_conformance::{
    explore::{self, Schedule},
    in_process::{Client, Run},
    judge::{Level, Status},
    profile::Policy,
};
use acp_fake_agent::scenario::Source;
use clap::ValueEnum;
use proptest::{
    strategy::{BoxedStrategy, Strategy},
    test_runner::{Config, RngSeed, TestError, TestRunner},
};
use test_clients::{
    host::{Flaw, Style},
    in_process::{client, declared},
};

#[derive(Clone, Copy, Debug)]
enum Family {
    Busy,
    Wake,
    Quiescence,
    Chunking,
}

impl Family {
    fn strategy(self, client: &Client) -> BoxedStrategy<Schedule> {
        match self {
            Self::Busy => explore::busy(client.scope()).boxed(),
            Self::Wake => explore::wake(client.scope()).boxed(),
            Self::Quiescence => explore::quiescence(client.scope()).boxed(),
            Self::Chunking => client.chunking(&explore::streamed_turn()).boxed(),
        }
    }
}

pub fn size(quick: u64, full: u64) -> u64 {
    if env::var("ACP_EXPLORE").is_ok_and(|size| size == "full") { full } else { quick }
}

pub fn runner(seed: u64, cases: u64) -> TestRunner {
    let (rng_seed, cases) = (RngSeed::Fixed(seed), cases as u32);
    TestRunner::new(Config { rng_seed, cases, max_global_rejects: 0, failure_persistence: None, ..Config::default() })
}

#[test]
fn each_legal_policy_survives_declared_and_undeclared() {
    use Family::*;
    let mut failures = Vec::new();
    for (seed, &style) in (0..).zip(Style::value_variants()) {
        for policy in [declared(style), Policy::default()] {
            let client = client(style, None, policy);
            let shares = [
                (Busy, size(120, 100_000)),
                (Wake, size(40, 20_000)),
                (Quiescence, size(20, 10_000)),
                (Chunking, size(5, 2000)),
            ];
            for (family, cases) in shares {
                // No case may be rejected either: each one is decided.
                let outcome = runner(seed, cases).run(&family.strategy(&client), |schedule| client.check(&schedule));
                failures.extend(outcome.err().map(|failure| format!("{style:?}, {family:?}, {client:?}: {failure}")));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

/// Each flaw, the family that finds it in a host that retries once after idle and says so, and a rule that it breaks.
const FLAWS: [(Flaw, Family, &str); 25] = [
    (Flaw::ResendsAtOnce, Family::Busy, "policy/waits"),
    (Flaw::BudgetOffByOne, Family::Busy, "policy/budget"),
    (Flaw::BudgetNeverRenewed, Family::Busy, "policy/retries"),
    (Flaw::BudgetRenewedByIdle, Family::Busy, "policy/budget"),
    (Flaw::RebuildsPrompt, Family::Busy, "busy/same-content"),
    (Flaw::RetriesAnyError, Family::Busy, "policy/errors"),
    (Flaw::WaiterArmedLate, Family::Busy, "policy/retries"),
    (Flaw::UsageIsIdle, Family::Busy, "policy/waits"),
    (Flaw::AnySessionsIdle, Family::Busy, "policy/waits"),
    (Flaw::StaleIdle, Family::Busy, "policy/waits"),
    (Flaw::NoTimeout, Family::Busy, "policy/timeout"),
    (Flaw::SwallowsError, Family::Busy, "busy/failure-visible"),
    (Flaw::TimerOutlivesCancel, Family::Busy, "busy/no-resend-after-cancel"),
    (Flaw::IgnoresWake, Family::Wake, "wake/fetches-work"),
    (Flaw::LosesWakeDuringTurn, Family::Wake, "wake/fetches-work"),
    (Flaw::NoBatchMemory, Family::Wake, "wake/once-per-batch"),
    (Flaw::WakesLatestSession, Family::Wake, "wake/right-session"),
    (Flaw::DropsRejectedWake, Family::Wake, "policy/retries"),
    (Flaw::LeavesAfterTurn, Family::Wake, "wake/waits-for-jobs"),
    (Flaw::IgnoresSubagents, Family::Quiescence, "quiescence/waits"),
    (Flaw::IgnoresTerminalFrame, Family::Quiescence, "quiescence/waits"),
    (Flaw::CountsOnlyDone, Family::Quiescence, "quiescence/no-hang"),
    (Flaw::WaitsForContinuations, Family::Quiescence, "quiescence/no-hang"),
    (Flaw::WaitsThroughCancel, Family::Quiescence, "quiescence/no-hang"),
    (Flaw::DecodesEachRead, Family::Chunking, "turn/shows-text"),
];

/// The number of the first case that breaks `rule`, if one of the first 200 does.
fn first_failure(client: &Client, family: Family, rule: &str, seed: u64) -> Option<u64> {
    let strategy = family.strategy(client);
    (0..200).find(|&index| client.run(&explore::case(&strategy, seed, index)).verdict.broke(rule))
}

#[test]
fn each_flaw_is_found_within_200_cases_for_every_seed() {
    assert_eq!(FLAWS.map(|(flaw, ..)| flaw), Flaw::value_variants());
    let mut missed = Vec::new();
    for (flaw, family, rule) in FLAWS {
        let client = client(Style::OnceAfterIdle, Some(flaw), declared(Style::OnceAfterIdle));
        let firsts: Vec<_> = (0..size(3, 20)).map(|seed| first_failure(&client, family, rule, seed)).collect();
        println!("{flaw:?}: by case {:?} at the latest", firsts.iter().flatten().max());
        missed.extend(firsts.contains(&None).then(|| format!("{flaw:?}: {firsts:?}")));
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn flaws_that_harm_the_user_are_found_with_no_declared_policy() {
    for (style, flaw, family, rule) in [
        (Style::OnceAfterIdle, Flaw::ResendsAtOnce, Family::Busy, "busy/no-tight-loop"),
        (Style::OnceAfterIdle, Flaw::BudgetRenewedByIdle, Family::Busy, "busy/budget-runs-out"),
        // It gives up after ten minutes, which a run in process sits through.
        (Style::OnceAfterIdle, Flaw::WaiterArmedLate, Family::Busy, "busy/no-hang"),
        (Style::OnceAfterIdle, Flaw::RetriesAnyError, Family::Busy, "turn/no-duplicate-work"),
        (Style::AfterSilence, Flaw::TimerOutlivesCancel, Family::Busy, "busy/no-resend-after-cancel"),
        (Style::Backoff, Flaw::DropsRejectedWake, Family::Wake, "wake/not-dropped"),
    ] {
        let client = client(style, Some(flaw), Policy::default());
        for seed in 0..size(1, 20) {
            assert!(first_failure(&client, family, rule, seed).is_some(), "{flaw:?} with seed {seed}");
        }
    }
}

#[test]
fn a_failure_shrinks_to_a_short_file_that_fails_alone() {
    for (flaw, family, _) in FLAWS.into_iter().step_by(size(4, 1) as usize) {
        let client = client(Style::OnceAfterIdle, Some(flaw), declared(Style::OnceAfterIdle));
        let fails = |run: Run| run.verdict.status(&Level::FAILING) == Status::Fail;
        let outcome = runner(0, 200).run(&family.strategy(&client), |schedule| {
            proptest::prop_assert!(!fails(client.run(&schedule)));
            Ok(())
        });
        let Err(TestError::Fail(_, schedule)) = outcome else { panic!("{flaw:?}: {outcome:?}") };
        assert!(schedule.all_steps().len() <= 15, "{flaw:?}: {schedule:?}");
        let file = Source::new("printed", format!("{schedule:?}")).parse(&[]).unwrap();
        assert!(fails(client.run(&file)), "{flaw:?}: {schedule:?}");
    }
}

#[test]
fn every_schedule_is_a_valid_file_and_runs_the_same_each_time() {
    let client = client(Style::Backoff, None, Policy::default());
    for family in [Family::Busy, Family::Wake, Family::Quiescence, Family::Chunking] {
        let strategy = family.strategy(&client);
        for index in 0..size(25, 2000) {
            let schedule = explore::case(&strategy, 7, index);
            let file = Source::new("case", schedule.to_yaml()).parse(&[]).unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(file, schedule.0);
            let wire = |run: Run| {
                run.model.conversation().frames.iter().map(|frame| (frame.at, frame.json.clone())).collect::<Vec<_>>()
            };
            assert_eq!(wire(client.run(&file)), wire(client.run(&explore::case(&strategy, 7, index))));
        }
    }
}

#[test]
fn the_built_in_races_pass_in_process_as_they_do_under_run() {
    let client = client(Style::OnceAfterIdle, None, declared(Style::OnceAfterIdle));
    let areas = ["busy/", "wake/", "quiescence/", "control/"];
    let sources = Source::built_in().filter(|source| areas.iter().any(|area| source.origin.starts_with(area)));
    let mut passed = 0;
    for source in sources {
        let run = client.run(&source.parse(&[]).unwrap());
        let status = run.verdict.status(&Level::FAILING);
        assert!(matches!(status, Status::Pass | Status::Skip), "{}: {run}", source.origin);
        passed += usize::from(status == Status::Pass);
    }
    assert!(passed > 50, "{passed}");
}
