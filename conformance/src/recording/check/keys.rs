//! The idempotency keys of a launch, which have to differ from those of prompts that no window holds any more.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    mem,
};

use acp_fake_agent::wire;

use crate::{
    conversation::Frame,
    judge::{self, Finding},
};

/// At least so many of the latest are kept, and at most twice that.
const KEPT: usize = 50_000;

/// The hash of each prompt's text, by the hash of its session and key.
#[derive(Debug, Default)]
pub(super) struct Keys {
    newer: HashMap<u64, u64>,
    older: HashMap<u64, u64>,
    hasher: RandomState,
}

impl Keys {
    /// About how many bytes of memory they hold.
    pub fn weight(&self) -> usize {
        (self.newer.capacity() + self.older.capacity()) * 20
    }

    /// The finding, if another prompt had this one's key.
    pub fn see(&mut self, prompt: &Frame) -> Option<Finding> {
        let key = self.hasher.hash_one((prompt.session(), prompt.usable_key()?));
        let text = self.hasher.hash_one(wire::prompt_text(prompt.params()));
        if self.newer.len() >= KEPT {
            self.older = mem::take(&mut self.newer);
        }
        let owner = self.newer.entry(key).or_insert_with(|| self.older.get(&key).copied().unwrap_or(text));
        (*owner != text).then(|| judge::reused_key(prompt))?
    }
}
