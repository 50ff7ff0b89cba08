//! Turns frames into writes with the boundaries that the script asks for.

use std::{collections::VecDeque, mem, time::Duration};

use super::{Effect, Report};
use crate::{scenario::Pace, trace::Note};

/// The size at which a burst is written: that of a pipe's buffer, less room for one more frame.
const BURST: usize = 60 << 10;

#[derive(Debug)]
enum Entry {
    Effect(Effect),
    /// Time to leave between the pieces of a split.
    Gap(Duration),
}

#[derive(Debug, Default)]
pub(super) struct Outbox {
    ready: VecDeque<Entry>,
    /// The bytes of a burst, or of a `together` or `split` block, that are not yet a write.
    gathered: Vec<u8>,
    gathered_from: u32,
    open_groups: u32,
    gap_ends: Option<Duration>,
    notes: bool,
    /// How the next frames are written, and the line that they come from.
    pub pace: Pace,
    pub line: u32,
}

impl Outbox {
    pub fn new(notes: bool) -> Self {
        Self { notes, ..Self::default() }
    }

    pub fn frame(&mut self, encode: impl FnOnce(&mut Vec<u8>)) {
        let alone = self.open_groups == 0 && self.pace == Pace::Apart;
        if alone {
            self.flush();
        }
        if self.gathered.is_empty() {
            self.gathered_from = self.line;
            self.gathered.reserve(512);
        }
        encode(&mut self.gathered);
        if alone {
            self.write_gathered(Pace::Apart);
        } else if self.gathered.len() >= BURST {
            self.flush();
        }
    }

    /// Queues an effect. Inside a `together` or `split` block, it is carried out before the block's write.
    pub fn effect(&mut self, effect: Effect) {
        self.flush();
        self.ready.push_back(Entry::Effect(effect));
    }

    /// Queues a report ahead of the queued writes, so that it is sent even if the client kills the agent on reading them.
    pub fn report_first(&mut self, report: Report) {
        let first_write = self.ready.iter().position(|entry| matches!(entry, Entry::Effect(Effect::Write { .. })));
        self.ready.insert(first_write.unwrap_or(self.ready.len()), Entry::Effect(Effect::Report(report)));
    }

    /// The cause of a queued [`Effect::Trouble`].
    pub fn trouble(&self) -> Option<String> {
        self.ready.iter().find_map(|entry| match entry {
            Entry::Effect(Effect::Trouble(cause)) => Some(cause.clone()),
            _ => None,
        })
    }

    pub fn note(&mut self, note: impl FnOnce() -> Note) {
        if self.notes {
            self.effect(Effect::Note(note()));
        }
    }

    pub fn takes_notes(&self) -> bool {
        self.notes
    }

    pub fn in_group(&self) -> bool {
        self.open_groups > 0
    }

    pub fn open_group(&mut self) {
        self.flush();
        self.open_groups += 1;
    }

    /// Ends a group. The outermost one is written, cut at the offsets that `cuts` finds in its bytes.
    pub fn close_group(&mut self, cuts: impl FnOnce(&[u8]) -> Vec<usize>, gap: Option<Duration>) {
        self.open_groups -= 1;
        if self.in_group() {
            return;
        }
        let bytes = mem::take(&mut self.gathered);
        let mut cuts = cuts(&bytes);
        cuts.retain(|&cut| cut < bytes.len());
        cuts.extend([0, bytes.len()]);
        cuts.sort_unstable();
        cuts.dedup();
        for piece in cuts.windows(2) {
            self.ready.extend(gap.filter(|_| piece[0] > 0).map(Entry::Gap));
            self.gathered = bytes[piece[0]..piece[1]].to_vec();
            self.write_gathered(Pace::Apart);
        }
    }

    /// Makes a write of the burst so far.
    pub fn flush(&mut self) {
        if !self.in_group() {
            self.write_gathered(Pace::Burst);
        }
    }

    fn write_gathered(&mut self, pace: Pace) {
        if !self.gathered.is_empty() {
            let bytes = mem::take(&mut self.gathered);
            self.ready.push_back(Entry::Effect(Effect::Write { bytes, pace, line: self.gathered_from }));
        }
    }

    /// The next effect, unless a gap holds it back.
    pub fn pop(&mut self, now: Duration) -> Option<Effect> {
        while self.gap_ends.is_none_or(|end| end <= now) {
            self.gap_ends = None;
            match self.ready.pop_front()? {
                Entry::Effect(effect) => return Some(effect),
                Entry::Gap(gap) => self.gap_ends = Some(now + gap),
            }
        }
        None
    }

    /// When the current pause in a split ends. Until then a frame may be half written, so nothing else may run.
    pub fn gap_ends(&self) -> Option<Duration> {
        self.gap_ends
    }
}
