//! A scenario's `shows`, `hides` and `defuses`: marker texts in what the client shows.

use std::ops::Bound;

use acp_fake_agent::{
    scenario::{Action, Outcome, Text},
    trace::{Event, Note, Stream},
    wire,
};

use crate::{
    conversation::{Frame, Side},
    judge::{
        case::Case,
        errand::Errand,
        output,
        ruling::{Ending, Rulings, breach},
        shown::Shown,
    },
};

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

/// What the client showed, in all or for one turn or session. `None` if that cannot be seen.
fn visible(case: &Case, texts: &Text) -> Option<Shown> {
    let mut prompts = case.talk.moments.iter().filter(|moment| matches!(moment.event, Event::User(Action::Prompt(_))));
    let from = match texts.turn {
        Some(turn) => Bound::Included(prompts.nth(turn.saturating_sub(1) as usize)?.pos),
        None => Bound::Unbounded,
    };
    let to = texts.turn.and_then(|_| prompts.next()).map_or(Bound::Unbounded, |next| Bound::Excluded(next.pos));
    let shown = match texts.session {
        Some(session) => output::reported(case.talk, session, (from, to))?,
        None => output::shown(case.talk, (from, to)),
    };
    (case.control.shows_text > 0).then_some(shown)
}

/// What is [`visible`], if the client is one that the texts apply to.
fn shown(case: &Case, texts: &Text) -> Option<Shown> {
    visible(case, texts).filter(|shown| texts.given.iter().all(|given| shown.end_of(given, 0).is_some()))
}

fn place(texts: &Text) -> String {
    match (texts.turn, texts.session) {
        (Some(turn), _) => format!("what is shown for turn {turn}"),
        (_, Some(session)) => format!("what is shown for session {session}"),
        _ => "the client's output".into(),
    }
}

/// Whether a text that the scenario looks for has been sent, and is nowhere in the output so far.
pub(in crate::judge) fn lacks_text(case: &Case) -> bool {
    let lacks = |texts: &Text| {
        let is_sent = |text: &&String| sent(case, text).is_some();
        let mut awaited = texts.text.iter().rfind(is_sent).into_iter().chain(texts.given.iter().filter(is_sent));
        awaited.any(|text| visible(case, texts).is_some_and(|shown| shown.end_of(text, 0).is_none()))
    };
    case.talk.notes().any(|(_, note)| matches!(note, Note::Then { outcome: Outcome::Shows(texts), .. } if lacks(texts)))
}

/// A text that is never sent is never judged, so a mistyped one must not pass.
pub(super) fn unwritten(case: &Case, rulings: &mut Rulings) {
    for (_, note) in case.talk.notes() {
        if let Note::Unwritten { line, text } = note
            && sent(case, text).is_none()
        {
            let text = wire::shorten(text, 80);
            rulings.undecided(None, format!("line {line} looks for {text:?}, which is in no step and was never sent"));
        }
    }
}

pub(super) fn shows(case: &Case, texts: &Text, line: u32, rulings: &mut Rulings) {
    let Some(shown) = shown(case, texts) else { return };
    let mut from = 0;
    for (text, frame) in texts.text.iter().filter_map(|text| Some((text, sent(case, text)?))) {
        let count = shown.count(text);
        let got = match shown.end_of(text, from) {
            // The control turn tells how often message text is shown, and nothing of the rest.
            Some(_)
                if count > 1
                    && !texts.repeats
                    && case.control.shows_text == 1
                    && frame.is_update("agent_message_chunk")
                    && is_last_update(case, frame)
                    && is_said_once(case, text) =>
            {
                format!("it {count} times")
            }
            Some(end) => {
                from = end;
                rulings.held();
                continue;
            }
            None if count > 0 => "it out of order".into(),
            None if shown.text.contains('\u{fffd}') => "output with U+FFFD in its place".into(),
            None => "output without it".into(),
        };
        let missing = breach(format!("{:?} in {}", wire::shorten(text, 80), place(texts)), got)
            .at(frame)
            .line(line)
            .timed(may_be_late(case, frame));
        // When the run stalled or the client fell over, the missing text is a symptom of that.
        let hung_up = case.control.stays_connected && case.client_left(frame).is_some();
        let failed = hung_up || case.deadline.is_some() || case.errands.iter().any(|errand| errand.failed());
        return rulings.broken(if failed { missing.explains(Ending::Script) } else { missing });
    }
}

/// Whether the output was cut short: by the runner, or by a user who quit after a text that no end of a turn followed.
fn may_be_late(case: &Case, text: &Frame) -> bool {
    let ends_after = |errand: &Errand| {
        let result = errand.attempts.last().and_then(|last| last.response);
        result.zip(errand.ended).is_some_and(|(result, ended)| text.pos < result.pos && result.pos < ended.pos)
    };
    match case.talk.first(|event| matches!(event, Event::ClientExit(_) | Event::Stop)) {
        Some(end) if end.event != Event::Stop => end.pos > case.over && !case.errands.iter().any(ends_after),
        _ => true,
    }
}

/// A client that prints all the text so far on each update repeats every chunk but this one.
fn is_last_update(case: &Case, frame: &Frame) -> bool {
    !case.talk.between(frame.pos, usize::MAX).iter().any(|later| later.update().is_some() && later.state().is_none())
}

/// Whether the agent said `text` once and the client never did, so that a second sight of it is a duplicate. A screen
/// is read several times, so it does not count.
fn is_said_once(case: &Case, text: &str) -> bool {
    let on_screen = case.talk.first(|event| matches!(event, Event::Output { stream: Stream::Screen, .. }));
    let frames = case.talk.frames.iter().filter(|frame| mentions(&frame.json, text));
    on_screen.is_none() && frames.map(|frame| frame.json.to_string().matches(text).count()).sum::<usize>() == 1
}

pub(super) fn hides(case: &Case, texts: &Text, line: u32, rulings: &mut Rulings) {
    let Some(shown) = shown(case, texts) else { return };
    for text in &texts.text {
        // A text can also come from a file, which no frame shows.
        let frame = sent(case, text);
        rulings.require(!shown.text.contains(&output::squeeze(text)), || {
            breach(format!("no {text:?} in {}", place(texts)), "it there")
                .at_pos(frame.map_or(case.over, |frame| frame.pos))
                .line(line)
                .timed(texts.turn.is_some())
        });
    }
}

/// A line of JSON is for a program, which needs the text as it is.
pub(super) fn defuses(case: &Case, texts: &Text, line: u32, rulings: &mut Rulings) {
    let printed = [Stream::Stdout, Stream::Stderr].map(|stream| output::printed(case.talk, stream, &..)).join("\n");
    let is_json = |line: &str| serde_json::from_str::<serde_json::Value>(line).is_ok();
    for (text, frame) in texts.text.iter().filter_map(|text| Some((text, sent(case, text)?))) {
        rulings.require(!printed.lines().any(|line| line.contains(text) && !is_json(line)), || {
            breach(format!("{text:?} to be removed or spelled out"), "it printed as it came").at(frame).line(line)
        });
    }
}
