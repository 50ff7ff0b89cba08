//! What the client showed its user, and in outline what it sent.

use std::ops::RangeBounds;

use acp_fake_agent::{
    trace::{Event, Stream},
    wire::{self, Kind},
};

use super::shown::Shown;
use crate::conversation::{Conversation, Frame, Side};

/// The bytes that the client printed on one stream, between two places.
pub(crate) fn printed(conversation: &Conversation, wanted: Stream, places: &impl RangeBounds<usize>) -> String {
    let mut bytes = Vec::new();
    for timed in conversation.events.iter().filter(|timed| places.contains(&timed.pos)) {
        match &timed.event {
            Event::Output { stream, data } if *stream == wanted => bytes.extend_from_slice(&data.0),
            _ => {}
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The text that a user would have seen, without colours.
pub(crate) fn shown(conversation: &Conversation, places: impl RangeBounds<usize>) -> Shown {
    let within = || conversation.events.iter().filter(|timed| places.contains(&timed.pos));
    let mut text: String = within()
        .filter_map(|timed| match &timed.event {
            Event::Shown { text, .. } => Some(text.as_str()),
            _ => None,
        })
        .collect();
    let has_screen =
        conversation.first(|event| matches!(event, Event::Output { stream: Stream::Screen, .. })).is_some();
    let is_driver = conversation.first(|event| matches!(event, Event::Shown { .. })).is_some();
    let streams: &[_] = match (is_driver, has_screen) {
        (true, _) => &[],
        (_, true) => &[Stream::Screen],
        _ => &[Stream::Stdout, Stream::Stderr],
    };
    for &stream in streams {
        text.extend(anstream::adapter::strip_str(&printed(conversation, stream, &places)));
    }
    if is_driver { Shown::new([&*text]) } else { Shown::new(text.lines()) }
}

/// What a driver reported for one of the user's sessions. `None` for a client that is no driver.
pub(crate) fn reported(conversation: &Conversation, wanted: u32, places: impl RangeBounds<usize>) -> Option<Shown> {
    conversation.first(|event| matches!(event, Event::Shown { .. }))?;
    let texts = conversation.events.iter().filter_map(|timed| match &timed.event {
        Event::Shown { session, text } if *session == wanted && places.contains(&timed.pos) => Some(text.as_str()),
        _ => None,
    });
    Some(Shown::new([&*texts.collect::<String>()]))
}

pub(crate) fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

/// The ways in which `text` can appear in [`shown`]: as it is, or escaped by a client that prints JSON.
pub(super) fn spellings(text: &str) -> [String; 3] {
    let json = serde_json::Value::from(text).to_string();
    let json = &json[1..json.len() - 1];
    let ascii = json.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    [squeeze(text), squeeze(json), squeeze(&ascii.collect::<String>())]
}

/// Each printed line with only its letters, so that times and counters do not make it look new.
pub(crate) fn line_shapes(conversation: &Conversation) -> impl Iterator<Item = String> {
    [Stream::Stdout, Stream::Stderr].into_iter().flat_map(|stream| {
        let text = printed(conversation, stream, &..);
        let shapes = text.lines().map(|line| line.chars().filter(|c| c.is_alphabetic()).take(100).collect::<String>());
        shapes.filter(|shape| !shape.is_empty()).collect::<Vec<_>>()
    })
}

/// The client's messages, as the outcome `sends` names them. What follows the last answer races with the agent's end.
pub(crate) fn sent(conversation: &Conversation) -> Vec<String> {
    let end =
        conversation.calls(Side::Client, wire::PROMPT).next_back().and_then(|prompt| conversation.turn_end(prompt));
    let name = |frame: &Frame| match frame.kind {
        Kind::Response => format!("{} for {}", if frame.error().is_some() { "error" } else { "result" }, frame.method),
        _ => frame.method.clone(),
    };
    conversation.sent_by(Side::Client).filter(|frame| end.is_none_or(|end| frame.pos < end.pos)).map(name).collect()
}
