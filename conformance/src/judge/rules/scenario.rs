//! What the scenario itself expects. A step or an outcome that names a rule is ruled on for that rule.

use acp_fake_agent::{
    scenario::Outcome,
    trace::{AssertionResult, Event, Note},
    wire,
};

use super::{
    Rule,
    markers::{defuses, hides, shows, unwritten},
};
use crate::{
    conversation::Side,
    judge::{
        Level::Resilience,
        context::Context,
        output,
        results::{RuleResults, StallCause, violation},
    },
};

pub(super) const RULES: &[Rule] = &[Rule {
    id: "scenario/expectation",
    level: Resilience,
    summary: "Do what the scenario expects, where it names no other rule.",
    why: "The scenario's author holds the client to this.",
    fix: "Read the scenario line in the report. If what the client did is acceptable, put the step under `optional`.",
    spec: None,
    check: Some(check),
}];

const SHOWS_TEXT: &str = "turn/shows-text";

fn check(context: &Context, results: &mut RuleResults) {
    assertions(context, results);
    expectations(context, results);
    // Every agent process notes the same outcomes.
    for (_, note) in context.conversation.notes().filter(|(timed, _)| timed.process == Some(0)) {
        let Note::Then { line, outcome } = note else { continue };
        match outcome {
            Outcome::Shows(text) => {
                results.report_as(outcome.rule().or(Some(SHOWS_TEXT)), |r| shows(context, text, *line, r))
            }
            Outcome::Hides(text) => {
                results.report_as(outcome.rule().or(Some(SHOWS_TEXT)), |r| hides(context, text, *line, r))
            }
            Outcome::Defuses(text) => {
                results.report_as(outcome.rule(), |results| defuses(context, text, *line, results))
            }
            Outcome::Completes(rule) => results.report_as(Some(rule), |results| completes(context, *line, results)),
            Outcome::Stays(rule) => results.report_as(Some(rule), |results| stays(context, *line, results)),
            Outcome::Sends(messages) => sends(context, messages, *line, results),
        }
    }
    awaited(context, results);
    unwritten(context, results);
}

/// The answer that the script was left waiting for. Without it, the rest of the script has put nothing to the test.
fn awaited(context: &Context, results: &mut RuleResults) {
    let Some((request, owed)) = context.conversation.awaited() else { return };
    let has_gone = context.client_left(request).is_some() || context.agent_crashed(request);
    let is_overdue = context.deadline.is_some() && !has_gone;
    match (&owed.rule, &owed.or_skip) {
        (Some(rule), _) if is_overdue => results.report_as(Some(rule), |results| {
            let unmet = violation(&owed.what, context.silence()).at(request).line(owed.line);
            results.broken(unmet.timed(true).explains(StallCause::Diagnosed));
        }),
        (_, Some(reason)) if is_overdue => results.undecided(Some(StallCause::Diagnosed), reason),
        _ => results.undecided(Some(StallCause::Script), format!("the run ended without {}", owed.what)),
    }
}

fn stays(context: &Context, line: u32, results: &mut RuleResults) {
    for prompt in context.conversation.calls(Side::Client, wire::PROMPT) {
        match context.client_left(prompt) {
            Some(left) => {
                let gone = violation("the client to keep the agent", "the end of the connection");
                results.broken(gone.at_pos(left.pos).line(line).explains(StallCause::Named));
            }
            None => results.held(),
        }
    }
}

fn assertions(context: &Context, results: &mut RuleResults) {
    for (timed, note) in context.conversation.notes() {
        if let Note::Awaits { id, owed } = note
            && context
                .conversation
                .sent_by(Side::Client)
                .any(|frame| frame.peer.is_some() && frame.json["id"] == *id && frame.kind == wire::Kind::Response)
        {
            owed.rule.iter().for_each(|rule| results.report_as(Some(rule), RuleResults::held));
        }
        let Note::Checked { line, rule, frame, ruling } = note else { continue };
        let frame =
            timed.process.zip(*frame).and_then(|(process, frame)| context.conversation.received(process, frame));
        let pos = frame.map_or(timed.pos, |index| context.conversation.frames[index].pos);
        results.report_as(rule.as_deref(), |results| match ruling {
            AssertionResult::Held => results.held(),
            AssertionResult::Broken { expected, got } => {
                results.broken(violation(expected, got).at_pos(pos).line(*line))
            }
            AssertionResult::Refused(error) => {
                results.undecided(None, format!("the client refused the request on line {line}: {error}"))
            }
        });
    }
}

/// The `expect` steps that were never met.
fn expectations(context: &Context, results: &mut RuleResults) {
    for process in (0..context.conversation.processes.len()).filter(|&process| context.conversation.is_primary(process))
    {
        let last = context.conversation.notes().rev().find_map(|(timed, note)| match note {
            Note::Expects(expectation) if timed.process == Some(process) => Some(expectation),
            _ => None,
        });
        let Some(Some(owed)) = last else { continue };
        // A client may start one agent to open a session or to read its capabilities, and another for the prompt.
        let first_prompted = context.conversation.calls(Side::Client, wire::PROMPT).map(|prompt| prompt.process).min();
        if first_prompted.is_some_and(|next| next > process) {
            let reason = "the client took its prompt to a later agent process, in which the script did not begin";
            return results.undecided(Some(StallCause::Named), reason);
        }
        let is_over = context.conversation.first(|event| *event == Event::Stop).is_some()
            || context
                .conversation
                .events
                .iter()
                .any(|m| m.process == Some(process) && matches!(m.event, Event::Eof | Event::Signal(_)));
        let ending = if owed.rule.is_some() { StallCause::Named } else { StallCause::Script };
        let never = format!("the client never sent {}", owed.what);
        results.report_as(owed.rule.as_deref(), |results| match &owed.or_skip {
            Some(reason) => results.undecided(Some(StallCause::Named), reason),
            None if !is_over || context.conversation.first(|event| matches!(event, Event::Abandoned(_))).is_some() => {
                results.undecided(Some(StallCause::Script), format!("the trace ends early: {never}"));
            }
            // A script that has not begun has put the client to no test.
            None if !context.conversation.processes[process].scripted && owed.rule.is_none() => {
                results.undecided(Some(ending), never)
            }
            None => {
                let got = context.deadline.map_or("the end of the conversation".into(), |_| context.silence());
                let unmet = violation(&owed.what, got).at_pos(context.teardown_pos).line(owed.line);
                results.broken(unmet.timed(context.deadline.is_some()).explains(ending));
            }
        });
    }
}

fn sends(context: &Context, expected: &[String], line: u32, results: &mut RuleResults) {
    let got = output::sent(context.conversation);
    let count = |list: &[String], message: &String| list.iter().filter(|own| *own == message).count();
    results.require(
        expected.iter().chain(&got).all(|message| count(expected, message) == count(&got, message)),
        || {
            let differs = violation(expected.join(", "), got.join(", ")).at_pos(context.teardown_pos).line(line);
            differs.timed(context.deadline.is_some()).explains(StallCause::Script)
        },
    );
}

fn completes(context: &Context, line: u32, results: &mut RuleResults) {
    for submission in context.submissions.iter().filter(|submission| submission.asked.is_some()) {
        let last = submission.attempts.last();
        let stalled = context.stalled(submission).is_some();
        let got = match (last, submission.ended.map(|ended| &ended.event)) {
            _ if stalled => context.silence(),
            (Some(last), _) if last.error().is_some() => continue,
            (_, Some(Event::TurnEnded { error: Some(error), .. }))
                if context.traits.succeeds && submission.ends_normally() =>
            {
                format!("a failure: {}", wire::shorten(error, 200))
            }
            (Some(last), _) if last.succeeded() => {
                results.held();
                continue;
            }
            (_, Some(_)) => "the client's leaving before the result".into(),
            (_, None) => continue,
        };
        let pos = last.and_then(|last| last.response).map_or(context.teardown_pos, |response| response.pos);
        results.broken(
            violation("the turn to complete", got).at_pos(pos).line(line).timed(stalled).explains(StallCause::Named),
        );
    }
}
