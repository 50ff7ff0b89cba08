//! One launch of the agent, judged a window at a time.

mod hangs;

use std::time::Duration;

use acp_fake_agent::{
    trace::{Event, Record},
    wire::Kind,
};

use super::{
    builder::VerdictBuilder,
    keys::Keys,
    retained::{self, RetainedFrames},
    waits::{PendingPrompts, Script},
};
use crate::{
    conversation::{Conversation, Side},
    judge::{FASTER_THAN_A_PERSON, Verdict},
    recording::vocabulary::{Purpose, is_prompt, purpose},
};

/// The weight at which a window is judged, however few frames it has.
const HEAVY: usize = 12 << 20;
const USER_LEFT: &str = "the user may have closed the client before the scenario was over";

#[derive(Debug)]
pub(super) struct Launch {
    conversation: Conversation,
    retained: RetainedFrames,
    pending: PendingPrompts,
    keys: Keys,
    window: usize,
    /// The number and weight of the frames and events that were carried over, and the weight of those since.
    carried: (usize, usize),
    added: usize,
    /// When something was last exchanged, and the time of the last record of any kind.
    heard: Duration,
    seen: Duration,
    /// When a prompt was last answered, unless the client has made a call since that a person may be behind.
    answered: Option<Duration>,
    is_real: bool,
    is_closed: bool,
}

impl Launch {
    pub fn new(window: usize) -> Self {
        let (conversation, retained, pending, keys, carried, heard, seen) = Default::default();
        let (is_real, is_closed) = (false, false);
        Self {
            conversation,
            retained,
            pending,
            keys,
            window,
            carried,
            added: 0,
            heard,
            seen,
            answered: None,
            is_real,
            is_closed,
        }
    }

    /// About how many bytes of memory it holds.
    pub fn weight(&self) -> usize {
        self.carried.1 + self.added + self.keys.weight()
    }

    pub fn can_shrink(&self) -> bool {
        self.added > HEAVY / 32
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub fn push(&mut self, record: Record, builder: &mut VerdictBuilder) {
        self.seen = record.at();
        let silence = self.silence();
        match &record.event {
            Event::Alive | Event::Log(_) => return,
            Event::Start { .. } => self.heard = self.seen,
            Event::Recording { .. } => self.is_real = true,
            Event::Read(_) | Event::Write { .. } => {
                if self.pending.is_fresh && !self.is_closed && silence >= self.pending.patience(builder.policy) {
                    self.pending.is_fresh = false;
                    self.test_silence(builder, false);
                    self.cut(builder);
                }
                self.heard = self.seen;
            }
            Event::Eof | Event::Signal(_) | Event::WriteFailed => self.close(builder, Some(Side::Client)),
            Event::Exit(_) | Event::ClosedStdout => self.close(builder, Some(Side::Agent)),
            _ => {}
        }
        let (frames, events) = (self.conversation.frames.len(), self.conversation.events.len());
        self.conversation.push(record);
        self.added += (self.conversation.events.len() - events) * retained::MOMENT_WEIGHT;
        for frame in &self.conversation.frames[frames..] {
            self.added += retained::weight(frame);
            if builder.policy.retry.is_some() && silence >= FASTER_THAN_A_PERSON && self.pending.follows_error(frame) {
                let text = "a prompt that follows an error at a person's pace is not counted against the retry policy";
                builder.remark("retyped", Duration::ZERO, text.into());
            }
            self.pending.see(&self.conversation, frame);
            if let Some(finding) = is_prompt(frame).then(|| self.keys.see(frame)).flatten() {
                builder.enter_finding(&self.conversation, finding);
            }
            if frame.state() == Some("idle")
                || (frame.kind == Kind::Response && self.conversation.peer(frame).is_some_and(is_prompt))
            {
                self.answered = self.answered.map(|_| frame.at);
            } else if frame.side == Side::Client && matches!(purpose(&frame.method), Purpose::Prompt | Purpose::Cancel)
            {
                self.answered = is_prompt(frame).then_some(Duration::ZERO);
            }
        }
        self.cut_if_full(builder);
    }

    fn silence(&self) -> Duration {
        self.seen.saturating_sub(self.heard)
    }

    fn is_waiting_for(&self, side: Side) -> bool {
        self.conversation.unanswered(if side == Side::Client { Side::Agent } else { Side::Client }).next().is_some()
            || (side == Side::Agent && self.conversation.open_turns().next().is_some())
    }

    /// A window takes in at least as much as was carried into it, so the time stays linear. It ends where neither
    /// side owes anything, if there is such a place soon enough.
    fn cut_if_full(&mut self, builder: &mut VerdictBuilder) {
        let count = self.conversation.frames.len() + self.conversation.events.len() - self.carried.0;
        let full = self.window.max(self.carried.0 / 2 * usize::from(self.window >= super::WINDOW));
        let is_quiet =
            || self.pending.is_empty() && !self.is_waiting_for(Side::Client) && !self.is_waiting_for(Side::Agent);
        if (count >= full && (count / 2 >= full || is_quiet())) || (self.added > HEAVY && self.window < usize::MAX) {
            self.cut(builder);
        }
    }

    pub fn cut(&mut self, builder: &mut VerdictBuilder) {
        let verdict = self.judge(builder);
        builder.enter(&self.conversation, verdict);
        let weight = self.retained.over(&mut self.conversation);
        (self.carried, self.added) = ((self.conversation.frames.len() + self.conversation.events.len(), weight), 0);
    }

    fn judge(&mut self, builder: &mut VerdictBuilder) -> Verdict {
        let mut verdict = builder.judge(&mut self.conversation);
        let spare = !self.conversation.processes.iter().any(|process| process.scripted);
        verdict.findings.retain(|found| {
            let frame = found.pos.and_then(|pos| self.conversation.frame_at(pos));
            let lacks_context = frame.is_some_and(|frame| self.retained.lacks_context(&self.conversation, frame));
            if lacks_context && frame.is_some_and(|frame| !self.retained.was_judged(frame)) {
                let text = format!("`{}` is not judged where the start of a session is out of reach", found.rule);
                builder.remark(&found.rule, Duration::ZERO, text);
            }
            // A launch that the client never used owes its script nothing.
            let is_unowed = spare && frame.is_none() && found.line.is_some();
            !lacks_context && !is_unowed
        });
        verdict
    }

    pub fn finish(mut self, builder: &mut VerdictBuilder) {
        self.close(builder, None);
        let mut verdict = self.judge(builder);
        let is_scripted = self.conversation.processes.iter().any(|process| process.scripted);
        let is_unfinished = Script::of(&self.conversation) != Script::Nobody;
        // The judge gives the mark for the user's leaving as its reason, in place of any other.
        match verdict.undecided.take().filter(|reason| is_unfinished || reason != USER_LEFT) {
            Some(reason) if is_scripted => builder.undecided(reason),
            Some(reason) if is_unfinished => builder.unbegun(reason),
            Some(reason) => builder.remark("undecided", Duration::ZERO, reason),
            None => {}
        }
        builder.enter(&self.conversation, verdict);
    }
}
