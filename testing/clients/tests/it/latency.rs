//! Between processes, frames cross on the wire. The judge must not take that for a fault, nor a long sleep for none.

use std::time::Duration;

use acp_conformance::{
    driver::Report,
    explore::{self, Scope},
    in_process::{Client, Reports},
    profile::{Policy, Retry, Trigger},
};
use acp_fake_agent::{
    scenario::{Action, Scenario, Source},
    trace::Event,
};
use clap::ValueEnum;
use test_clients::{
    host::{self, Design, Flaw, Style},
    in_process::{TIMEOUT, declared},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, duplex, split},
    sync::mpsc::unbounded_channel,
    time::sleep,
};

use crate::properties::{runner, size};

async fn relay(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin, millis: u64) {
    let mut buffer = vec![0; 4096];
    while let Ok(length @ 1..) = from.read(&mut buffer).await {
        sleep(Duration::from_millis(millis)).await;
        let _ = to.write_all(&buffer[..length]).await;
    }
    let _ = to.shutdown().await;
}

/// The host, with this many milliseconds on what it reads and on what it writes.
fn distant(style: Style, flaw: Option<Flaw>, policy: Policy, (reads, writes): (u64, u64)) -> Client<'static> {
    Client::driver(policy, move |stream, commands, reports| async move {
        let ((from_agent, to_agent), (near, far)) = (split(stream), duplex(1 << 16));
        let (from_host, to_host) = split(far);
        tokio::spawn(relay(from_agent, to_host, reads));
        tokio::spawn(relay(from_host, to_agent, writes));
        host::run(Design { style, flaw, timeout: TIMEOUT }, split(near), (commands, reports)).await
    })
}

fn scenario(text: &'static str) -> Scenario {
    Source::new("test", text).parse(&[]).unwrap()
}

#[test]
fn each_legal_policy_survives_when_frames_cross() {
    let mut failures = Vec::new();
    for &style in Style::value_variants() {
        for (seed, lag) in (0..).zip([(1, 1), (30, 1), (1, 30), (130, 70)]) {
            let client = distant(style, None, if seed % 3 == 0 { Policy::default() } else { declared(style) }, lag);
            let check = |schedule: explore::Schedule| client.check(&schedule);
            let outcomes = [
                runner(seed, size(15, 5000)).run(&explore::busy(Scope::ALL), check),
                runner(seed, size(5, 2000)).run(&explore::wake(Scope::ALL), check),
                runner(seed, size(3, 1000)).run(&explore::quiescence(Scope::ALL), check),
            ];
            failures
                .extend(outcomes.into_iter().filter_map(Result::err).map(|why| format!("{style:?} {lag:?}: {why}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn an_answer_for_another_session_does_not_make_an_idle_signal_stale() {
    // The second signal and the answer to `session/new` both cross the first resend.
    let crossing = scenario(
        "steps: [expect, reject: busy, user: new_session, expect: session/new, wait: 1s,
  for_session: {id: session-1, steps: [idle, wait: 10ms, idle]}, respond]
on: [{when: session/prompt, times: 1, steps: [reject: busy]}]",
    );
    let policy = Policy { retry: Some(Retry::new(2, Trigger::Idle)), ..Policy::default() };
    let run = distant(Style::OnceAfterIdle, Some(Flaw::BudgetOffByOne), policy, (1, 100)).run(&crossing);
    assert_eq!(run.model.conversation().frames.iter().filter(|frame| frame.calls("session/prompt")).count(), 3);
    assert!(run.verdict.held.contains("policy/waits"), "{run}");
}

#[test]
fn a_turn_that_only_a_timeout_ends_has_hung_on_its_subagents() {
    let after = |delay: Duration| {
        let client = Client::driver(Policy::default(), move |stream, commands, reports: Reports| async move {
            let (early, mut held) = unbounded_channel();
            tokio::spawn(async move {
                while let Some(report) = held.recv().await {
                    if matches!(report, Report::TurnEnd { .. }) {
                        sleep(delay).await;
                    }
                    let _ = reports.send(report);
                }
            });
            let design = Design { style: Style::Never, flaw: None, timeout: TIMEOUT };
            host::run(design, split(stream), (commands, early)).await
        });
        client.run(&Source::find("quiescence/terminal-frame").unwrap().parse(&[]).unwrap()).verdict
    };
    assert!(after(TIMEOUT).broke("quiescence/no-hang"));
    assert!(after(Duration::from_secs(2)).held.contains("quiescence/no-hang"));
}

#[test]
fn a_resend_in_flight_does_not_make_the_user_type_ahead() {
    let held = scenario(
        "steps: [expect, reject: busy, idle, user: {prompt: second-prompt}]
on: [{when: {keyword: first-prompt}, steps: [wait: 1s, end_turn]}]",
    );
    let model = distant(Style::OnceAfterIdle, None, Policy::default(), (30, 30)).run(&held).model;
    let conversation = model.conversation();
    let second =
        conversation.first(|event| matches!(event, Event::User(Action::Prompt(own)) if own.text == "second-prompt"));
    assert!(second.unwrap().pos > conversation.first(|event| matches!(event, Event::TurnEnded { .. })).unwrap().pos);
}
