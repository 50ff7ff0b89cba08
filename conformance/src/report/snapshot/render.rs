//! A conversation as text that does not depend on timing.
//!
//! The agent's frames stand in the order written. A client's frame stands where the script took it, which is the same
//! in every run, and not where it happened to be read.

use acp_fake_agent::{
    trace::Event,
    wire::{self, Kind},
};

use super::symbols::Symbols;
use crate::{
    conversation::{Conversation, Frame, Side, notation},
    model::{Attempt, END, Model, Origin},
};

/// A run of more lines than this, alike but for their numbers, is folded.
const LONGEST_RUN: usize = 8;

pub(super) fn render(model: &Model) -> String {
    let conversation = &model.conversation;
    let (end, mut symbols, mut lines) = (end(model), Symbols::new(conversation), Vec::new());
    let left_out = timing_dependent(model);
    for process in 0..conversation.processes.len() {
        let frames = conversation
            .frames
            .iter()
            .enumerate()
            .filter(|(_, frame)| frame.process == process && !left_out.contains(&frame.pos));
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

/// The last position that every run reaches. After it, timing decides what an exiting client still reads.
fn end(model: &Model) -> usize {
    let (conversation, teardown) = (&model.conversation, model.teardown_pos());
    let exit = conversation.first(|event| matches!(event, Event::ClientExit(_)));
    if model.traits.stays_connected && exit.is_none_or(|exit| exit.pos > teardown) {
        return teardown;
    }

    let is_prompted = model.prompts().next().is_some();
    let responses = conversation.sent_by(Side::Agent).filter(|frame| frame.kind == Kind::Response);
    let responses = responses.filter(|response| !is_prompted || response.method == wire::PROMPT);
    let answers = responses.chain(model.prompts().filter_map(|attempt| attempt.response));
    let end_of_write = |answer: &Frame| {
        let is_joined =
            |frame: &&Frame| frame.side == Side::Agent && !frame.burst && frame.chunks.start() == answer.chunks.end();
        conversation.between(answer.pos, END).iter().take_while(is_joined).last().unwrap_or(answer).pos
    };
    // A client whose turn is over may or may not answer one more request on its way out.
    let is_in_turn = |frame: &Frame| {
        let is_open = |attempt: Attempt| {
            attempt.request.pos < frame.pos && attempt.response.is_none_or(|end| end.pos > frame.pos)
        };
        frame.kind != Kind::Response
            || !is_prompted
            || conversation.peer(frame).is_none()
            || model.prompts().any(is_open)
    };
    let scripted = conversation.sent_by(Side::Client).filter(|frame| frame.line > 0 && is_in_turn(frame));
    let open = conversation.unanswered(Side::Client).chain(model.open_prompts());
    let crashes = open.filter_map(|request| model.agent_crashed(request)).map(|crash| crash.pos);
    let positions = answers.map(end_of_write).chain(scripted.filter_map(|frame| frame.taken)).chain(crashes);
    positions.filter(|&pos| pos < teardown).max().unwrap_or(0)
}

/// The positions of the retries that met a busy state, and of their rejections. Their number depends on the clock.
fn timing_dependent(model: &Model) -> Vec<usize> {
    let retries = model.prompts().filter(|it| it.request.line == 0 && model.origin(it.request) == Origin::Retry);
    retries.filter_map(|retry| Some([retry.request.pos, retry.busy()?.pos])).flatten().collect()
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
