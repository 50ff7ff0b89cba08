//! One part of a run that is split over several machines.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// Part `index` of `count`, written `I/N`. Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Whether the item at this position, from 0, is in this part. Round-robin order spreads the slow areas.
    pub fn takes(self, position: usize) -> bool {
        position % self.count + 1 == self.index
    }

    /// Which part this is.
    pub fn index(self) -> usize {
        self.index
    }

    /// How many parts there are.
    pub fn count(self) -> usize {
        self.count
    }
}

/// A text that names no shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a shard is written I/N, with I from 1 to N, as in 2/4")]
#[non_exhaustive]
pub struct InvalidShard;

impl FromStr for Shard {
    type Err = InvalidShard;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }))
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or(InvalidShard)
    }
}

impl TryFrom<String> for Shard {
    type Error = InvalidShard;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// What a shard's report says of itself, so that `merge` can tell whether reports belong together.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Part {
    /// Which shard wrote the report.
    pub part: Shard,
    /// A fingerprint of the whole run: the release, all that was selected, and the options that change a verdict.
    pub plan: String,
}

impl Part {
    /// `plan` is whatever all shards of one run must agree on.
    pub(crate) fn new(part: Shard, plan: &impl Serialize) -> Self {
        let bytes = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), plan)).expect("a plan is plain data");
        // FNV-1a, which unlike the standard hasher is the same in every build.
        let hash = bytes
            .iter()
            .fold(0xcbf29ce484222325, |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100000001b3));
        Self { part, plan: format!("{hash:016x}") }
    }
}
