//! What the rules leave out. Each area lists its own in a `GAPS` beside its `RULES`, and `docs/coverage.md` shows them.

use crate::judge::Level;

/// An obligation of the spec that has no rule of its own, or that its rule checks only in part.
#[derive(Debug)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Gap {
    /// Nothing checks the obligation `id`, for the reason `why`.
    Unchecked { id: &'static str, level: Level, why: &'static str },
    /// A breach of the obligation `id` is reported as one of the rule `by`. `how` says when.
    Covered { id: &'static str, level: Level, by: &'static str, how: &'static str },
    /// The rule `id` checks less than the spec asks, or weighs it differently. `limit` says how.
    Partial { id: &'static str, limit: &'static str },
}
