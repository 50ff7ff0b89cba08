//! A trace read as frames and moments, in one order.

mod frame;
mod lifecycle;
#[doc(hidden)]
pub mod notation;
mod reading;
pub mod schema;

use std::time::Duration;

use acp_fake_agent::{
    scenario::WakeNames,
    trace::{Event, Expectation, Note},
    wire::{self, Parser, Version},
};
use serde_json::Value;

pub(crate) use self::frame::items;
pub use self::frame::{Frame, Side};
use self::reading::Stream;

/// An event that is not a read or a write.
#[derive(Clone, Debug)]
pub struct TimedEvent {
    /// Its place among all frames and moments.
    pub pos: usize,
    /// When.
    pub at: Duration,
    /// Which of [`Conversation::processes`], if it is about one.
    pub process: Option<usize>,
    /// What.
    pub event: Event,
}

/// One agent process.
#[derive(Debug, Default)]
pub struct Process {
    /// Its id.
    pub pid: u32,
    /// Its names for the wake extension.
    pub wake: WakeNames,
    /// Its script has taken a frame.
    pub scripted: bool,
    /// The client's frames, in order: the number of each, and its index.
    received: Vec<(u64, usize)>,
    lines_received: u64,
    version: Version,
    /// The agent's results for `initialize`.
    handshakes: Vec<usize>,
    streams: [Stream; 2],
}

/// Everything in a trace, in order.
#[derive(Debug, Default)]
pub struct Conversation {
    /// The frames.
    pub frames: Vec<Frame>,
    /// The other events.
    pub events: Vec<TimedEvent>,
    /// The agent processes, in the order that they started.
    pub processes: Vec<Process>,
    /// What the control turn showed the client's own prompts to hold.
    pub(crate) client_prompts: Vec<String>,
    /// How many frames and moments have been let go.
    forgotten: usize,
    parser: Parser,
}

impl Conversation {
    /// The place that the next frame or moment will have.
    pub fn next_pos(&self) -> usize {
        self.forgotten + self.frames.len() + self.events.len()
    }

    /// The frame at a place, if it is a frame's.
    pub fn frame_at(&self, pos: usize) -> Option<&Frame> {
        self.frames.binary_search_by_key(&pos, |frame| frame.pos).ok().map(|index| &self.frames[index])
    }

    /// The index of the frame that a note's `frame` number stands for.
    pub fn received(&self, process: usize, number: u64) -> Option<usize> {
        let received = &self.processes[process].received;
        received.binary_search_by_key(&number, |(own, _)| *own).ok().map(|at| received[at].1)
    }

    /// The frames that one side sent.
    pub fn sent_by(&self, side: Side) -> impl DoubleEndedIterator<Item = &Frame> + Clone {
        self.frames.iter().filter(move |frame| frame.side == side)
    }

    /// The requests and notifications of one method that one side sent.
    pub fn calls<'a>(&'a self, side: Side, method: &'a str) -> impl DoubleEndedIterator<Item = &'a Frame> + Clone {
        self.sent_by(side).filter(move |frame| frame.calls(method))
    }

    /// One side's requests that have no response.
    pub fn unanswered(&self, side: Side) -> impl Iterator<Item = &Frame> {
        self.processes
            .iter()
            .flat_map(move |process| &process.streams[side as usize].open)
            .map(|&index| &self.frames[index])
    }

    /// A request's response, or a response's request.
    pub fn peer(&self, frame: &Frame) -> Option<&Frame> {
        frame.peer.map(|index| &self.frames[index])
    }

    /// The frames whose place is after `from` and before `to`.
    pub fn between(&self, from: usize, to: usize) -> &[Frame] {
        let start = self.frames.partition_point(|frame| frame.pos <= from);
        &self.frames[start..self.frames.partition_point(|frame| frame.pos < to).max(start)]
    }

    /// The first moment after `from` that `fits`.
    pub fn event_after(&self, from: usize, fits: impl Fn(&TimedEvent) -> bool) -> Option<&TimedEvent> {
        self.events[self.events.partition_point(|timed| timed.pos <= from)..].iter().find(|timed| fits(timed))
    }

    /// The first moment whose event `fits`.
    pub fn first(&self, fits: impl Fn(&Event) -> bool) -> Option<&TimedEvent> {
        self.events.iter().find(|timed| fits(&timed.event))
    }

    /// The script's notes.
    pub fn notes(&self) -> impl DoubleEndedIterator<Item = (&TimedEvent, &Note)> {
        self.events.iter().filter_map(|timed| match &timed.event {
            Event::Note(note) => Some((timed, note)),
            _ => None,
        })
    }

    /// The last request that a script has come to wait for and judge, of those that have no answer.
    pub fn awaited(&self) -> Option<(&Frame, &Expectation)> {
        self.notes().rev().find_map(|(timed, note)| {
            let Note::Awaits { id, owed } = note else { return None };
            let is_meant = |request: &&Frame| Some(request.process) == timed.process && request.json["id"] == *id;
            Some((self.unanswered(Side::Agent).find(is_meant)?, owed))
        })
    }

    /// The client's `initialize` in one process.
    pub fn initialize(&self, process: usize) -> Option<&Frame> {
        self.processes[process]
            .received
            .iter()
            .map(|&(_, index)| &self.frames[index])
            .find(|frame| frame.calls("initialize"))
    }

    /// The `initialize` result that was in force when a frame was sent.
    pub fn handshake(&self, frame: &Frame) -> Option<&Frame> {
        let results = self.processes[frame.process].handshakes.iter().map(|&index| &self.frames[index]);
        results.rev().find(|result| result.pos <= frame.pos)
    }

    /// What the client advertised to one process, or null.
    pub fn client_capabilities(&self, process: usize) -> &Value {
        self.initialize(process).map_or(&Value::Null, |request| request.version.client_capabilities(request.params()))
    }

    /// Whether a frame is a wake, whether or not the client has opted in.
    pub fn is_wake(&self, frame: &Frame) -> bool {
        frame.side == Side::Agent && frame.calls(&self.processes[frame.process].wake.method)
    }

    /// Whether it is one, and the client has.
    pub fn is_wanted_wake(&self, frame: &Frame) -> bool {
        self.is_wake(frame) && self.processes[frame.process].wake.opted_in(self.client_capabilities(frame.process))
    }

    /// Whether a process's script counts. A client may start an agent that it hardly uses, as a spare or only to make a
    /// session; that one's script is left waiting through no fault.
    pub fn is_primary(&self, process: usize) -> bool {
        if !self.processes.iter().any(|process| process.scripted) {
            return process + 1 == self.processes.len();
        }
        let is_scripted = |process: usize| self.processes[process].scripted;
        let prompted = || self.calls(Side::Client, wire::PROMPT).map(|prompt| prompt.process);
        is_scripted(process) && (prompted().any(|own| own == process) || !prompted().any(is_scripted))
    }
}
