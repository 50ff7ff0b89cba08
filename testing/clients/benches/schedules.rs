//! Schedules a second in process, on one core: `cargo bench --workspace --bench schedules`.
//!
//! Each schedule is generated, played against the host, and judged by every rule. The time is this process's CPU time,
//! so that other work on the machine does not count.

use std::time::Duration;

use acp_conformance::{
    explore::{self, Schedule, Scope},
    in_process::Client,
};
use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngSeed, TestRunner},
};
use rustix::time::{ClockId, clock_gettime};
use test_clients::{
    host::Style,
    in_process::{client, declared},
};

const CASES: u32 = 10_000;

fn cpu_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().expect("CPU time is not negative")
}

fn measure(name: &str, client: &Client, strategy: impl Strategy<Value = Schedule>) {
    let config = Config { cases: CASES, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() };
    let start = cpu_time();
    TestRunner::new(config).run(&strategy, |schedule| client.check(&schedule)).expect("the host is correct");
    println!("{name:<40}{:>8.0} schedules a second", f64::from(CASES) / (cpu_time() - start).as_secs_f64());
}

fn main() {
    let host = client(Style::OnceAfterIdle, None, declared(Style::OnceAfterIdle));
    measure("busy, one prompt", &host, explore::busy(Scope::ONE_PROMPT));
    measure("busy, with prompts, sessions and cancel", &host, explore::busy(Scope::ALL));
    measure("wake", &host, explore::wake(Scope::ALL));
    measure("quiescence", &host, explore::quiescence(Scope::ALL));
    measure("chunking", &host, host.chunking(&explore::streamed_turn()));
}
