//! A conversation as text that does not depend on timing.
//!
//! The agent's frames stand in the order written. A client's frame stands where the script took it, which is the same
//! in every run, and not where it happened to be read.

use acp_fake_agent::{
    dialect::is_busy_error,
    scenario::Action,
    trace::Event,
    wire::{self, Kind},
};

use super::symbols::Symbols;
use crate::{
    client::traits::ClientTraits,
    conversation::{Conversation, Frame, Side, notation},
};

/// A run of more lines than this, alike but for their numbers, is folded.
const LONGEST_RUN: usize = 8;

pub(super) fn render(conversation: &Conversation, control: &ClientTraits) -> String {
    let (end, mut symbols, mut lines) = (end(conversation, control), Symbols::new(conversation), Vec::new());
    let left_out = timing_dependent(conversation);
    for process in 0..conversation.processes.len() {
        let frames = conversation
            .frames
            .iter()
            .enumerate()
            .filter(|(index, frame)| frame.process == process && !left_out.contains(index));
        let mut entries: Vec<(usize, usize, Option<usize>)> = Vec::new();
        // A frame that the agent never acted on stands before the client's next one.
        let mut place = None;
        for (index, frame) in frames.rev() {
            match frame.side {
                Side::Agent => entries.push((frame.pos, frame.pos, Some(index))),
                Side::Client => {
                    let own = frame.taken.or(place.filter(|_| frame.kind != Kind::Response || frame.peer.is_none()));
                    place = frame.taken.or(place);
                    entries.extend(own.map(|place| (place, frame.pos, Some(index))));
                }
            }
        }
        let scripted = |event: &Event| matches!(event, Event::Stderr(_) | Event::ClosedStdout | Event::Exit(_));
        let own = conversation.events.iter().filter(|timed| timed.process == Some(process));
        let events: Vec<_> =
            own.take_while(|timed| timed.event != Event::Eof).filter(|timed| scripted(&timed.event)).collect();
        entries.extend(events.iter().map(|timed| (timed.pos, timed.pos, None)));
        entries.retain(|(place, ..)| *place <= end);
        entries.sort_unstable();

        if process > 0 && !entries.is_empty() {
            lines.push("      (another agent starts)".to_owned());
        }
        lines.extend(entries.into_iter().filter_map(|(pos, _, index)| match index {
            Some(index) => Some(line(conversation, index, &mut symbols)),
            None => notation::event(&events.iter().find(|timed| timed.pos == pos)?.event),
        }));
    }
    fold(lines).join("\n")
}

fn line(conversation: &Conversation, index: usize, symbols: &mut Symbols) -> String {
    let frame = &conversation.frames[index];
    let text = match &frame.garbage {
        Some(bytes) => symbols.text(&notation::garbage(bytes)),
        None => notation::message(&symbols.frame(conversation, frame)),
    };
    notation::line(conversation, index, &text)
}

/// The last place that every run reaches. What a client that is leaving still gets to see is a race.
fn end(conversation: &Conversation, control: &ClientTraits) -> usize {
    let over =
        conversation.first(|event| matches!(event, Event::User(Action::Quit) | Event::Deadline(_) | Event::Stop));
    let over = over.map_or(usize::MAX, |timed| timed.pos);
    let left = conversation.first(|event| matches!(event, Event::ClientExit(_))).is_some_and(|exit| exit.pos < over);
    if control.stays_connected && !left {
        return over;
    }
    let prompted = conversation.calls(Side::Client, wire::PROMPT).next().is_some();
    let answers = conversation
        .sent_by(Side::Agent)
        .filter(|frame| frame.kind == Kind::Response && (!prompted || frame.method == wire::PROMPT));
    let answers = answers
        .chain(conversation.calls(Side::Client, wire::PROMPT).filter_map(|prompt| conversation.turn_end(prompt)));
    let same_write = |answer: &Frame| {
        let later = conversation.between(answer.pos, usize::MAX).iter();
        let joined = later.take_while(|frame| {
            frame.side == Side::Agent && !frame.burst && frame.chunks.start() == answer.chunks.end()
        });
        joined.last().map_or(answer.pos, |frame| frame.pos)
    };
    let scripted = conversation.sent_by(Side::Client).filter(|frame| frame.line > 0).filter_map(|frame| frame.taken);
    let exits = conversation.events.iter().filter(|timed| {
        let after_eof = conversation
            .events
            .iter()
            .any(|other| other.event == Event::Eof && other.process == timed.process && other.pos < timed.pos);
        matches!(timed.event, Event::Exit(_) | Event::ClosedStdout)
            && !after_eof
            && conversation
                .unanswered(Side::Client)
                .chain(conversation.open_turns())
                .any(|open| Some(open.process) == timed.process)
    });
    answers
        .map(same_write)
        .chain(scripted)
        .chain(exits.map(|timed| timed.pos))
        .filter(|&pos| pos < over)
        .max()
        .unwrap_or(0)
}

/// The resends that met a busy spell, and their rejections. How many there are depends on the clock.
fn timing_dependent(conversation: &Conversation) -> Vec<usize> {
    let prompts: Vec<_> = conversation.calls(Side::Client, wire::PROMPT).collect();
    let bounced =
        prompts.windows(2).filter(|pair| pair[1].line == 0 && pair[0].params()["prompt"] == pair[1].params()["prompt"]);
    let rejections = bounced
        .filter_map(|pair| pair[1].peer)
        .filter(|&answer| conversation.frames[answer].error().is_some_and(is_busy_error));
    rejections.flat_map(|answer| [Some(answer), conversation.frames[answer].peer]).flatten().collect()
}

fn fold(lines: Vec<String>) -> Vec<String> {
    let shape = |line: &String| line.replace(|c: char| c.is_ascii_digit(), "");
    let shaped: Vec<_> = lines.into_iter().map(|line| (shape(&line), line)).collect();
    let mut folded = Vec::new();
    for run in shaped.chunk_by(|first, second| first.0 == second.0) {
        let mut lines = run.iter().map(|(_, line)| line.clone());
        if run.len() > LONGEST_RUN {
            folded.extend(lines.by_ref().take(2));
            folded.push(format!("      ({} more like it)", run.len() - 3));
            folded.extend(lines.next_back());
        } else {
            folded.extend(lines);
        }
    }
    folded
}
