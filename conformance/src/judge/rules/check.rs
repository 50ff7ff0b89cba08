//! How a rule is checked, and the evidence that it needs.

use crate::{
    judge::{context::Context, results::RuleResults},
    model::{Evidence, Owed},
};

type Run = fn(&Context, &mut RuleResults);

#[derive(Clone, Copy, Debug)]
pub(in crate::judge) struct Check {
    pub run: Option<Run>,
    /// Without all of this evidence, `run` is not called.
    pub needs: &'static [Evidence],
    /// The obligations that break the rule when they are overdue.
    pub obligations: &'static [Owed],
    /// A frame breaks the rule by itself, so a missing line elsewhere does not matter.
    pub reads_one_frame: bool,
}

/// The rule has no function. The scenario steps that name it decide it, or a neighbouring rule's function does.
pub(super) const NAMED: Check = Check { run: None, needs: &[], obligations: &[], reads_one_frame: false };

/// A rule that the client breaks by doing something.
pub(super) const fn safety(run: Run) -> Check {
    Check { run: Some(run), ..NAMED }
}

/// A safety rule that one frame breaks, whatever came before it.
pub(super) const fn each_frame(run: Run) -> Check {
    Check { reads_one_frame: true, ..safety(run) }
}

/// A rule that the client breaks by leaving one of these obligations open.
///
/// `run` says when the rule held, and reports a client that leaves or ends its turn with the obligation open.
pub(super) const fn liveness(obligations: &'static [Owed], run: Run) -> Check {
    Check { obligations, ..safety(run) }
}

impl Check {
    pub(super) const fn needs(self, needs: &'static [Evidence]) -> Self {
        Self { needs, ..self }
    }
}
