//! From a line to its JSON.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use serde_json::Value;

const MOST_LINES: usize = 4096;
const LONGEST_LINE: usize = 2048;

type Known = HashMap<Box<[u8]>, Arc<Value>>;

/// Parses lines as JSON, optionally through a cache. The default has no cache.
#[derive(Clone, Debug, Default)]
pub struct Parser(Option<Arc<Mutex<Known>>>);

impl Parser {
    /// A parser that caches short lines, and shares the cache with its clones. Property tests repeat the same few lines.
    #[doc(hidden)]
    pub fn remembering() -> Self {
        Self(Some(Arc::default()))
    }

    /// `None` if the line is not JSON.
    pub fn parse(&self, line: &[u8]) -> Option<Arc<Value>> {
        let parse = || serde_json::from_slice(line).ok().map(Arc::new);
        let Some(known) = self.0.as_ref().filter(|_| line.len() <= LONGEST_LINE) else { return parse() };
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(json) = known.get(line) {
            return Some(json.clone());
        }
        let json = parse()?;
        if known.len() < MOST_LINES {
            known.insert(line.into(), json.clone());
        }
        Some(json)
    }
}
