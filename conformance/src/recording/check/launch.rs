//! One launch of the agent, or one run of the runner's, judged a window at a time.

use acp_fake_agent::trace::{Event, Record};

use super::{WINDOW, summary::Summary};
use crate::{
    client::profile::Policy,
    judge::judge,
    model::{Model, TraceKind},
};

/// The weight at which a window is judged, however few frames it has.
const HEAVY: usize = 12 << 20;

#[derive(Debug)]
pub(super) struct Launch {
    model: Model,
    window: usize,
    /// The number and the weight of the frames and events that the last window left.
    kept: (usize, usize),
}

impl Launch {
    pub fn new(kind: TraceKind, policy: &Policy, window: usize) -> Self {
        Self { model: Model::new(kind, policy.clone()), window, kept: (0, 0) }
    }

    /// About how many bytes of memory the launch holds.
    pub fn weight(&self) -> usize {
        self.model.weight()
    }

    fn added_weight(&self) -> usize {
        self.weight().saturating_sub(self.kept.1)
    }

    pub fn can_shrink(&self) -> bool {
        self.added_weight() > HEAVY / 32
    }

    pub fn is_closed(&self) -> bool {
        self.model.connections.iter().all(|connection| connection.end.is_some())
    }

    fn entries(&self) -> usize {
        self.model.conversation.frames.len() + self.model.conversation.events.len()
    }

    pub fn push(&mut self, mut record: Record, summary: &mut Summary) {
        // Only the time of a log line matters, and a real agent's log can be long.
        if let Event::Log(_) = record.event {
            record.event = Event::Alive;
        }
        self.model.push(record);
        if self.window < usize::MAX && self.is_full() {
            self.cut(summary);
        }
    }

    /// A window takes in about as much as was kept from the last, so the time stays linear. It ends where nobody owes
    /// anything, if there is such a place soon enough.
    fn is_full(&self) -> bool {
        let added = self.entries() - self.kept.0;
        let full = if self.window < WINDOW { self.window } else { self.window.max(self.kept.0 / 2) };
        (added >= full && (added / 2 >= full || self.model.is_between_turns())) || self.added_weight() > HEAVY
    }

    /// Judges the window so far, and starts the next.
    pub fn cut(&mut self, summary: &mut Summary) {
        summary.add_window(&self.model, judge(&self.model));
        self.model.start_next_window();
        self.kept = (self.entries(), self.weight());
    }

    pub fn finish(mut self, summary: &mut Summary) {
        self.model.finish();
        summary.add_last_window(&self.model, judge(&self.model));
    }
}
