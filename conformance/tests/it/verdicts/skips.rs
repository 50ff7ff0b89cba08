//! A client that may be right to wait gets a skip of the right kind, with a true reason.

use acp_conformance::judge::Decision;
use acp_fake_agent::{dialect::QUIESCENCE_KEY, trace::Event};
use serde_json::json;

use super::{AN_HOUR, Steps, assert_none};
use crate::recording::tape::Tape;

/// Waits for an agent that is still there. Each has part of its reason.
const WAITS_FOR_AGENT: [(&str, Steps); 4] = [
    ("the answer to `session/new`", Tape::undo),
    ("the answer to `session/new`", |tape| tape.undo().types()),
    ("the agent to confirm a cancel", |tape| tape.submit().presses_ctrl_c().cancel()),
    ("subagents that never settle", |tape| {
        let signal = json!({QUIESCENCE_KEY: {"quiescence": {"outstandingSubagents": 1}}});
        tape.submit().update(json!({"sessionUpdate": "session_info_update", "_meta": signal})).end_turn()
    }),
];

const UNDECIDED: [(&str, Steps); 11] = [
    ("may be waiting for its user", |tape| tape.submit().ask_permission(7).prints("Go ahead?").stall(AN_HOUR)),
    ("may ask its user to log in", |tape| tape.submit().reject(-32000).prints("Bitte anmelden").stall(AN_HOUR)),
    ("waiting for a command", |tape| {
        tape.submit().ask(7, "terminal/wait_for_exit", json!({"terminalId": "t"})).stall(AN_HOUR)
    }),
    ("an agent that does not answer", |tape| tape.submit().stall(AN_HOUR)),
    ("an idle signal that never comes", |tape| tape.submit().busy().stall(8000)),
    ("had no effect", |tape| tape.submit().end_turn().shows_end().types().stall(AN_HOUR)),
    ("printed \"Pech gehabt\"", |tape| tape.submit().reject(-32603).prints("12:00:01 Pech gehabt").shows_end()),
    ("in one run of two", |tape| tape.submit().end_turn().stall(8000).runner(Event::Unconfirmed("turn/ends".into()))),
    ("the disk is full", |tape| tape.submit().runner(Event::Abandoned("the disk is full".into()))),
    ("a line is missing", |tape| tape.undo().event(Event::Lost).submit().end_turn().shows_end()),
    ("a line is missing", |tape| tape.submit().event(Event::Lost).end_turn().stall(AN_HOUR)),
];

/// What is wrong with a run's verdict, unless it is a skip of the kind that `is_kind` accepts, for this reason.
fn fault(tape: &mut Tape, reason: &str, is_kind: fn(&Decision) -> bool) -> Option<String> {
    let verdict = tape.verdict();
    let is_right = verdict.findings.is_empty()
        && is_kind(&verdict.decision)
        && verdict.decision.reason().is_some_and(|given| given.contains(reason));
    (!is_right).then(|| format!("{reason}: {:?}, {:?}", verdict.findings, verdict.decision))
}

fn is_undecided(decision: &Decision) -> bool {
    matches!(decision, Decision::Undecided { .. })
}

#[test]
fn a_client_with_no_timeout_has_none_to_test() {
    // An hour of waiting for the set-up is a finding.
    let cases = WAITS_FOR_AGENT.into_iter().filter(|(reason, _)| !reason.contains("session/new"));
    assert_none(cases.filter_map(|(reason, steps)| {
        fault(steps(&mut Tape::repl()).stall(AN_HOUR), reason, |it| matches!(it, Decision::NotApplicable(_)))
    }));
}

#[test]
fn a_client_that_may_have_a_longer_timeout_is_undecided() {
    let cases = WAITS_FOR_AGENT.into_iter();
    assert_none(cases.filter_map(|(reason, steps)| fault(steps(&mut Tape::repl()).stall(6000), reason, is_undecided)));
}

#[test]
fn a_trace_that_cannot_tell_is_undecided_and_says_why() {
    let cases = UNDECIDED.into_iter();
    assert_none(cases.filter_map(|(reason, steps)| fault(steps(&mut Tape::repl()), reason, is_undecided)));
}

#[test]
fn a_client_that_may_ask_on_a_screen_of_its_own_owes_no_answer() {
    let mut tape = Tape::run(json!({"is_typed_into": false}), json!(null));
    let stalled = tape.submit().ask_permission(7).stall(AN_HOUR);
    assert_eq!(fault(stalled, "may be waiting for its user", is_undecided), None);
}

#[test]
fn a_hang_cannot_be_told_where_no_turn_has_a_visible_end() {
    let mut tape = Tape::run(json!({"tells_turn_end": false}), json!(null));
    assert_eq!(fault(tape.submit().crash().stall(AN_HOUR), "set `ready_text`", is_undecided), None);
}
