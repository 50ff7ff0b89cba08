//! How long the replay waits where the agent did.

use std::{collections::HashMap, time::Duration};

use acp_fake_agent::scenario::Span;

use crate::conversation::{Conversation, Side};

/// A shrunk pause is still long enough for a client to react in.
const LONGEST_SHRUNK: Duration = Duration::from_millis(300);
/// A shorter gap is the machine's doing. The replay waits for each write to be read in any case.
const SHORTEST: Duration = Duration::from_millis(20);
const MOST_SHRUNK: usize = 20;

/// What becomes of the agent's pauses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Pauses {
    /// Keep the 20 longest, at 300 ms at most.
    #[default]
    Shrink,
    /// Keep each of 20 ms or more as it was.
    Keep,
    /// Leave them out.
    Drop,
}

impl Pauses {
    /// The pause before each of the agent's frames that has one, by its index.
    pub(super) fn before_frames(
        self,
        conversation: &Conversation,
        is_sent: impl Fn(usize) -> bool,
    ) -> HashMap<usize, Span> {
        let gaps = conversation
            .frames
            .windows(2)
            .zip(1..)
            .filter(|(pair, index)| pair[1].side == Side::Agent && is_sent(*index));
        let gaps = gaps.map(|(pair, index)| (pair[1].at.saturating_sub(pair[0].at), index));
        let mut gaps: Vec<_> = gaps.filter(|(gap, _)| *gap >= SHORTEST).collect();
        gaps.sort_unstable_by(|a, b| b.cmp(a));
        let (most, longest) = match self {
            Self::Shrink => (MOST_SHRUNK, LONGEST_SHRUNK),
            Self::Keep => (usize::MAX, Duration::from_secs(24 * 3600)),
            Self::Drop => (0, Duration::ZERO),
        };
        gaps.into_iter()
            .take(most)
            .map(|(gap, index)| (index, Span::millis(gap.min(longest).as_millis() as u64)))
            .collect()
    }
}
