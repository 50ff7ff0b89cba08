//! What the scenario itself expects. A step or an outcome that names a rule is ruled on for that rule.

use acp_fake_agent::{
    scenario::Outcome,
    trace::{Event, Note, Ruling},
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
        case::Case,
        output,
        ruling::{Ending, Rulings, breach},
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

fn check(case: &Case, rulings: &mut Rulings) {
    assertions(case, rulings);
    expectations(case, rulings);
    // Every agent process notes the same outcomes.
    for (_, note) in case.talk.notes().filter(|(moment, _)| moment.process == Some(0)) {
        let Note::Then { line, outcome } = note else { continue };
        match outcome {
            Outcome::Shows(text) => {
                rulings.on_behalf(outcome.rule().or(Some(SHOWS_TEXT)), |r| shows(case, text, *line, r))
            }
            Outcome::Hides(text) => {
                rulings.on_behalf(outcome.rule().or(Some(SHOWS_TEXT)), |r| hides(case, text, *line, r))
            }
            Outcome::Defuses(text) => rulings.on_behalf(outcome.rule(), |rulings| defuses(case, text, *line, rulings)),
            Outcome::Completes(rule) => rulings.on_behalf(Some(rule), |rulings| completes(case, *line, rulings)),
            Outcome::Stays(rule) => rulings.on_behalf(Some(rule), |rulings| stays(case, *line, rulings)),
            Outcome::Sends(messages) => sends(case, messages, *line, rulings),
        }
    }
    awaited(case, rulings);
    unwritten(case, rulings);
}

/// The answer that the script was left waiting for. Without it, the rest of the script has put nothing to the test.
fn awaited(case: &Case, rulings: &mut Rulings) {
    let Some((request, owed)) = case.talk.awaited() else { return };
    let has_gone = case.client_left(request).is_some() || case.agent_crashed(request);
    let is_overdue = case.deadline.is_some() && !has_gone;
    match (&owed.rule, &owed.or_skip) {
        (Some(rule), _) if is_overdue => rulings.on_behalf(Some(rule), |rulings| {
            let unmet = breach(&owed.what, case.silence()).at(request).line(owed.line);
            rulings.broken(unmet.timed(true).explains(Ending::Diagnosed));
        }),
        (_, Some(reason)) if is_overdue => rulings.undecided(Some(Ending::Diagnosed), reason),
        _ => rulings.undecided(Some(Ending::Script), format!("the run ended without {}", owed.what)),
    }
}

fn stays(case: &Case, line: u32, rulings: &mut Rulings) {
    for prompt in case.talk.calls(Side::Client, wire::PROMPT) {
        match case.client_left(prompt) {
            Some(left) => {
                let gone = breach("the client to keep the agent", "the end of the connection");
                rulings.broken(gone.at_pos(left.pos).line(line).explains(Ending::Named));
            }
            None => rulings.held(),
        }
    }
}

fn assertions(case: &Case, rulings: &mut Rulings) {
    for (moment, note) in case.talk.notes() {
        if let Note::Awaits { id, owed } = note
            && case
                .talk
                .sent_by(Side::Client)
                .any(|frame| frame.peer.is_some() && frame.json["id"] == *id && frame.kind == wire::Kind::Response)
        {
            owed.rule.iter().for_each(|rule| rulings.on_behalf(Some(rule), Rulings::held));
        }
        let Note::Checked { line, rule, frame, ruling } = note else { continue };
        let frame = moment.process.zip(*frame).and_then(|(process, frame)| case.talk.received(process, frame));
        let pos = frame.map_or(moment.pos, |index| case.talk.frames[index].pos);
        rulings.on_behalf(rule.as_deref(), |rulings| match ruling {
            Ruling::Held => rulings.held(),
            Ruling::Broken { expected, got } => rulings.broken(breach(expected, got).at_pos(pos).line(*line)),
            Ruling::Refused(error) => {
                rulings.undecided(None, format!("the client refused the request on line {line}: {error}"))
            }
        });
    }
}

/// The `expect` steps that were never met.
fn expectations(case: &Case, rulings: &mut Rulings) {
    for process in (0..case.talk.processes.len()).filter(|&process| case.talk.is_principal(process)) {
        let last = case.talk.notes().rev().find_map(|(moment, note)| match note {
            Note::Expects(expectation) if moment.process == Some(process) => Some(expectation),
            _ => None,
        });
        let Some(Some(owed)) = last else { continue };
        // A client may start one agent to open a session or to read its capabilities, and another for the prompt.
        let first_prompted = case.talk.calls(Side::Client, wire::PROMPT).map(|prompt| prompt.process).min();
        if first_prompted.is_some_and(|next| next > process) {
            let reason = "the client took its prompt to a later agent process, in which the script did not begin";
            return rulings.undecided(Some(Ending::Named), reason);
        }
        let is_over = case.talk.first(|event| *event == Event::Stop).is_some()
            || case
                .talk
                .moments
                .iter()
                .any(|m| m.process == Some(process) && matches!(m.event, Event::Eof | Event::Signal(_)));
        let ending = if owed.rule.is_some() { Ending::Named } else { Ending::Script };
        let never = format!("the client never sent {}", owed.what);
        rulings.on_behalf(owed.rule.as_deref(), |rulings| match &owed.or_skip {
            Some(reason) => rulings.undecided(Some(Ending::Named), reason),
            None if !is_over || case.talk.first(|event| matches!(event, Event::Abandoned(_))).is_some() => {
                rulings.undecided(Some(Ending::Script), format!("the trace ends early: {never}"));
            }
            // A script that has not begun has put the client to no test.
            None if !case.talk.processes[process].scripted && owed.rule.is_none() => {
                rulings.undecided(Some(ending), never)
            }
            None => {
                let got = case.deadline.map_or("the end of the conversation".into(), |_| case.silence());
                let unmet = breach(&owed.what, got).at_pos(case.over).line(owed.line);
                rulings.broken(unmet.timed(case.deadline.is_some()).explains(ending));
            }
        });
    }
}

fn sends(case: &Case, expected: &[String], line: u32, rulings: &mut Rulings) {
    let got = output::sent(case.talk);
    let count = |list: &[String], message: &String| list.iter().filter(|own| *own == message).count();
    rulings.require(
        expected.iter().chain(&got).all(|message| count(expected, message) == count(&got, message)),
        || {
            let differs = breach(expected.join(", "), got.join(", ")).at_pos(case.over).line(line);
            differs.timed(case.deadline.is_some()).explains(Ending::Script)
        },
    );
}

fn completes(case: &Case, line: u32, rulings: &mut Rulings) {
    for errand in case.errands.iter().filter(|errand| errand.asked.is_some()) {
        let last = errand.attempts.last();
        let stalled = case.stalled(errand).is_some();
        let got = match (last, errand.ended.map(|ended| &ended.event)) {
            _ if stalled => case.silence(),
            (Some(last), _) if last.error().is_some() => continue,
            (_, Some(Event::TurnEnded { error: Some(error), .. }))
                if case.control.succeeds && errand.ends_normally() =>
            {
                format!("a failure: {}", wire::shorten(error, 200))
            }
            (Some(last), _) if last.succeeded() => {
                rulings.held();
                continue;
            }
            (_, Some(_)) => "the client's leaving before the result".into(),
            (_, None) => continue,
        };
        let pos = last.and_then(|last| last.response).map_or(case.over, |response| response.pos);
        rulings
            .broken(breach("the turn to complete", got).at_pos(pos).line(line).timed(stalled).explains(Ending::Named));
    }
}
