//! What the scenario itself expects. A step or an outcome that names a rule is ruled on for that rule.

use std::ops::Bound;

use acp_fake_agent::{
    scenario::{Action, Outcome, Text},
    trace::{Event, Note, Ruling},
    wire,
};

use super::Rule;
use crate::{
    conversation::{Frame, Side},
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
            Outcome::Completes(rule) => rulings.on_behalf(Some(rule), |rulings| completes(case, *line, rulings)),
        }
    }
}

fn assertions(case: &Case, rulings: &mut Rulings) {
    for (moment, note) in case.talk.notes() {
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
        match case.talk.calls(Side::Client, wire::PROMPT).map(|prompt| prompt.process).min() {
            Some(next) if next > process && case.talk.is_principal(next) => continue,
            Some(next) if next > process => {
                let reason = "the client took its prompt to a later agent process, in which the script did not begin";
                return rulings.undecided(Some(Ending::Named), reason);
            }
            _ => {}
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

/// The frame that completed `text` on the wire, if the agent sent it.
fn sent<'a>(case: &Case<'a>, text: &str) -> Option<&'a Frame> {
    let mut said = String::new();
    case.talk.sent_by(Side::Agent).find(|frame| {
        match frame.update().and_then(|update| update["content"]["text"].as_str()) {
            Some(chunk) => {
                let keep = said.len().saturating_sub(text.len());
                said.drain(..(0..=keep).rev().find(|&at| said.is_char_boundary(at)).unwrap_or(0));
                said.push_str(chunk);
                said.contains(text)
            }
            None => mentions(&frame.json, text),
        }
    })
}

fn mentions(value: &serde_json::Value, text: &str) -> bool {
    match value {
        serde_json::Value::String(own) => own.contains(text),
        serde_json::Value::Array(items) => items.iter().any(|item| mentions(item, text)),
        serde_json::Value::Object(fields) => fields.values().any(|field| mentions(field, text)),
        _ => false,
    }
}

/// What the client showed, in all or for one turn. `None` if that cannot be seen.
fn shown(case: &Case, texts: &Text) -> Option<String> {
    let mut prompts = case.talk.moments.iter().filter(|moment| matches!(moment.event, Event::User(Action::Prompt(_))));
    let from = match texts.turn {
        Some(turn) => Bound::Included(prompts.nth(turn.saturating_sub(1) as usize)?.pos),
        None => Bound::Unbounded,
    };
    let to = texts.turn.and_then(|_| prompts.next()).map_or(Bound::Unbounded, |next| Bound::Excluded(next.pos));
    (case.control.shows_text > 0).then(|| output::shown(case.talk, (from, to)))
}

fn shows(case: &Case, texts: &Text, line: u32, rulings: &mut Rulings) {
    let Some(shown) = shown(case, texts) else { return };
    // Output that was cut short by the runner may only be late.
    let exited = case
        .talk
        .first(|event| matches!(event, Event::ClientExit(_) | Event::Stop))
        .is_some_and(|m| m.event != Event::Stop);
    let mut from = 0;
    for (text, frame) in texts.text.iter().filter_map(|text| Some((text, sent(case, text)?))) {
        let spellings = output::spellings(text);
        let end_after = |from: usize| {
            spellings.iter().find_map(|spelling| Some(from + shown[from..].find(spelling)? + spelling.len()))
        };
        let count = spellings.iter().map(|spelling| shown.matches(spelling).count()).max().unwrap_or(0);
        let got = match end_after(from) {
            Some(_) if !texts.repeats && count > 1 && case.control.shows_text == 1 && is_said_once(case, text) => {
                format!("it {count} times")
            }
            Some(end) => {
                from = end;
                rulings.held();
                continue;
            }
            None if count > 0 => "it out of order".into(),
            None if shown.contains('\u{fffd}') => "output with U+FFFD in its place".into(),
            None => "output without it".into(),
        };
        let missing = breach(format!("{:?} in the client's output", wire::shorten(text, 80)), got)
            .at(frame)
            .line(line)
            .timed(!exited);
        // When the run stalled or the client fell over, the missing text is a symptom of that.
        let failed = case.deadline.is_some() || case.errands.iter().any(|errand| errand.failed());
        return rulings.broken(if failed { missing.explains(Ending::Script) } else { missing });
    }
}

/// Whether the agent said `text` once and the client never did, so that a second sight of it is a duplicate. A screen
/// is read several times, so it does not count.
fn is_said_once(case: &Case, text: &str) -> bool {
    let on_screen =
        case.talk.first(|event| matches!(event, Event::Output { stream: acp_fake_agent::trace::Stream::Screen, .. }));
    let frames = case.talk.frames.iter().filter(|frame| mentions(&frame.json, text));
    on_screen.is_none() && frames.map(|frame| frame.json.to_string().matches(text).count()).sum::<usize>() == 1
}

fn hides(case: &Case, texts: &Text, line: u32, rulings: &mut Rulings) {
    let Some(shown) = shown(case, texts) else { return };
    for (text, frame) in texts.text.iter().filter_map(|text| Some((text, sent(case, text)?))) {
        rulings.require(!shown.contains(&output::squeeze(text)), || {
            let place =
                texts.turn.map_or("the client's output".into(), |turn| format!("what is shown for turn {turn}"));
            breach(format!("no {text:?} in {place}"), "it there").at(frame).line(line).timed(texts.turn.is_some())
        });
    }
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
