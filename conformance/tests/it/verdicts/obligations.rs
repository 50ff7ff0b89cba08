//! Each obligation breaks its rule if it is left open, and breaks nothing once it is discharged.

use acp_conformance::{
    Model,
    judge::{Decision, judge},
};
use acp_fake_agent::{
    dialect::QUIESCENCE_KEY,
    scenario::Action,
    trace::{Event, Expectation, Note},
};
use serde_json::{Value, json};

use super::{AN_HOUR, Steps, TYPED, assert_none, broken};
use crate::recording::tape::{CWD, SESSION, Tape, result};

struct Case {
    rule: &'static str,
    /// Part of what the finding says was expected.
    expected: &'static str,
    start: fn() -> Tape,
    open: Steps,
    discharge: Steps,
}

fn driver() -> Tape {
    Tape::run(json!({"is_driver": true, "is_typed_into": false, "asks_user": true}), Value::Null)
}

fn with_retry() -> Tape {
    Tape::run(json!({}), json!({"retry": {"times": 1, "after": "idle", "timeout": "2s"}}))
}

fn with_setup_timeout() -> Tape {
    Tape::run(json!({}), json!({"setup_timeout": "2s"}))
}

fn v2_driver() -> Tape {
    let mut tape = driver();
    tape.records.truncate(2);
    let info = json!({"name": "editor", "version": "1"});
    tape.request("initialize", json!({"protocolVersion": 2, "capabilities": {}, "info": info}));
    tape.respond(json!({"protocolVersion": 2, "capabilities": {"session": {}}, "info": info}));
    tape.request("session/new", json!({"cwd": CWD})).respond(json!({"sessionId": SESSION}));
    tape
}

fn subagents(tape: &mut Tape, live: u64) -> &mut Tape {
    let signal = json!({QUIESCENCE_KEY: {"quiescence": {"outstandingSubagents": live}}});
    tape.update(json!({"sessionUpdate": "session_info_update", "_meta": signal}))
}

const CASES: &[Case] = &[
    Case {
        rule: "rpc/answers-every-request",
        expected: "an answer to `fs/read_text_file`",
        start: Tape::repl,
        open: |tape| tape.submit().read_file(7),
        discharge: |tape| tape.client(result(7, json!({"content": ""}))).end_turn().shows_end(),
    },
    Case {
        rule: "rpc/answers-every-request",
        expected: "an answer to `session/request_permission`",
        start: Tape::repl,
        open: |tape| tape.submit().ask_permission(7).prints("ready 12:00:01"),
        discharge: |tape| {
            let outcome = json!({"outcome": {"outcome": "selected", "optionId": "yes"}});
            tape.client(result(7, outcome)).end_turn().shows_end()
        },
    },
    Case {
        rule: "stdio/tolerates-stderr",
        expected: "to take 99999 bytes",
        start: Tape::repl,
        open: |tape| tape.submit().event(Event::Stderr(99_999)),
        discharge: |tape| tape.event(Event::StderrTaken).end_turn().shows_end(),
    },
    Case {
        rule: "turn/ends",
        expected: "to get ready for a prompt",
        start: Tape::repl,
        open: |tape| tape,
        discharge: |tape| tape.submit().end_turn().shows_end(),
    },
    Case {
        rule: "turn/ends",
        expected: "the user's prompt to be sent",
        start: Tape::repl,
        open: Tape::types,
        discharge: |tape| tape.prompt(TYPED).end_turn().shows_end(),
    },
    Case {
        rule: "turn/ends",
        expected: "the driver's `done`",
        start: driver,
        open: |tape| tape.runner(Event::User(Action::NewSession)).open("second"),
        discharge: |tape| tape.runner(Event::Done { error: None }),
    },
    Case {
        rule: "cancel/takes-effect",
        expected: "`session/cancel`",
        start: Tape::repl,
        open: |tape| tape.submit().presses_ctrl_c(),
        discharge: |tape| tape.cancel().respond(json!({"stopReason": "cancelled"})).shows_end(),
    },
    Case {
        rule: "cancel/takes-effect",
        expected: "`session/cancel`",
        start: Tape::repl,
        open: |tape| tape.submit().presses_ctrl_c().shows_end(),
        discharge: Tape::close,
    },
    Case {
        rule: "turn/ends",
        expected: "after the agent's answer",
        start: Tape::repl,
        open: |tape| tape.submit().end_turn(),
        discharge: Tape::shows_end,
    },
    Case {
        rule: "turn/ends",
        expected: "after the agent's error",
        start: Tape::repl,
        open: |tape| tape.submit().reject(-32603),
        discharge: Tape::shows_error,
    },
    Case {
        rule: "turn/ends",
        expected: "after the agent's error",
        start: Tape::repl,
        open: |tape| tape.submit().reject(-32000),
        discharge: Tape::shows_error,
    },
    Case {
        rule: "turn/ends",
        expected: "after the agent's error",
        start: Tape::repl,
        open: |tape| tape.undo().reject(-32603),
        discharge: |tape| tape.runner(Event::ClientExit(Some(1))),
    },
    Case {
        rule: "turn/ends",
        expected: "after the agent had gone",
        start: Tape::repl,
        open: |tape| tape.submit().crash(),
        discharge: Tape::shows_error,
    },
    Case {
        rule: "turn/ends",
        expected: "after the agent had gone",
        start: Tape::repl,
        open: |tape| tape.undo().crash(),
        discharge: |tape| tape.runner(Event::ClientExit(Some(1))),
    },
    Case {
        rule: "stdio/fails-pending-on-eof",
        expected: "the prompt to fail or be retried",
        start: v2_driver,
        open: |tape| tape.submit().crash(),
        discharge: Tape::shows_error,
    },
    Case {
        rule: "quiescence/no-hang",
        expected: "once its subagents had settled",
        start: Tape::repl,
        open: |tape| subagents(subagents(tape.submit(), 1).end_turn(), 0),
        discharge: Tape::shows_end,
    },
    Case {
        rule: "busy/no-hang",
        expected: "after the idle signal",
        start: Tape::repl,
        open: |tape| tape.submit().busy().idle(),
        discharge: |tape| tape.prompt(TYPED).end_turn().shows_end(),
    },
    Case {
        rule: "busy/no-hang",
        expected: "some agents never signal idle",
        start: Tape::repl,
        open: |tape| tape.submit().busy(),
        discharge: Tape::shows_error,
    },
    Case {
        rule: "policy/retries",
        expected: "retry 1 of 1",
        start: with_retry,
        open: |tape| tape.submit().busy().idle(),
        discharge: |tape| tape.prompt(TYPED).end_turn().shows_end(),
    },
    Case {
        rule: "policy/timeout",
        expected: "the prompt to fail 2s after",
        start: with_retry,
        open: |tape| tape.submit().busy(),
        discharge: |tape| tape.wait(2000).shows_error(),
    },
    Case {
        rule: "policy/setup-timeout",
        expected: "to give up on `session/new`",
        start: with_setup_timeout,
        open: |tape| tape.undo().types(),
        discharge: |tape| tape.wait(2000).close().shows_error(),
    },
    Case {
        rule: "policy/setup-timeout",
        expected: "to give up on `session/new`",
        start: with_setup_timeout,
        open: Tape::undo,
        discharge: |tape| tape.wait(2000).close().runner(Event::ClientExit(Some(1))),
    },
    Case {
        rule: "wake/fetches-work",
        expected: "a prompt for s-recorded",
        start: Tape::repl,
        open: |tape| tape.submit().end_turn().shows_end().wake("b"),
        discharge: |tape| tape.turn("fetch"),
    },
    Case {
        rule: "wake/not-dropped",
        expected: "the wake's prompt again",
        start: Tape::repl,
        open: |tape| tape.submit().end_turn().shows_end().wake("b").prompt("fetch").busy().idle(),
        discharge: |tape| tape.turn("fetch"),
    },
];

#[test]
fn an_obligation_that_is_left_open_breaks_its_rule_alone() {
    assert_none(CASES.iter().filter_map(|case| {
        let verdict = (case.open)(&mut (case.start)()).stall(AN_HOUR).verdict();
        let is_right = broken(&verdict) == [case.rule].into()
            && verdict.findings[0].expected.contains(case.expected)
            && verdict.decision == Decision::Decided;
        (!is_right).then(|| format!("{}: {:?}, {:?}", case.expected, verdict.findings, verdict.decision))
    }));
}

#[test]
fn an_obligation_that_is_discharged_breaks_nothing_however_long_the_run_goes_on() {
    assert_none(CASES.iter().filter_map(|case| {
        let verdict = (case.discharge)((case.open)(&mut (case.start)())).stall(AN_HOUR).verdict();
        (!verdict.findings.is_empty()).then(|| format!("{}: {:?}", case.expected, verdict.findings))
    }));
}

#[test]
fn a_client_that_only_goes_on_at_a_timeout_of_its_own_is_late() {
    let after = |millis| {
        let mut tape = Tape::repl();
        tape.submit().crash().wait(millis).runner(Event::Jump(millis)).shows_error().verdict()
    };
    assert_eq!(broken(&after(1000)), [].into());
    assert_eq!(broken(&after(600_000)), ["turn/ends"].into());
}

#[test]
fn a_client_that_is_still_at_work_breaks_no_must() {
    let verdict = Tape::repl().submit().read_file(7).runner(Event::StillWorking).stall(30_000).verdict();
    assert_eq!(broken(&verdict), ["turn/ends"].into());
    assert!(verdict.findings[0].got.contains("kept the processor busy"), "{verdict:?}");
}

#[test]
fn a_recording_owes_the_script_its_frame_once_there_has_been_time_for_it() {
    let after = |millis| {
        let mut tape = Tape::new();
        let expects = Expectation { line: 3, what: "a second prompt".into(), rule: None, or_skip: None };
        tape.records.retain(|record| !matches!(record.event, Event::Recording { .. }));
        tape.prompt("one").event(Event::Note(Note::Took { frame: 2, line: Some(1) })).end_turn();
        tape.event(Event::Note(Note::Expects(Some(expects)))).wait(millis).close();
        judge(&tape.records.into_iter().collect::<Model>())
    };
    assert_eq!(broken(&after(2000)), [].into());
    assert_eq!(broken(&after(60_000)), ["scenario/expectation"].into());
}
