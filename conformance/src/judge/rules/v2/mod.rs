//! The rules that bind only v2, and what becomes of v1's rules there. Any other rule binds both versions alike.

mod connection;
mod prompts;
mod states;
mod variants;

pub(super) use self::states::{UNKNOWN_ITEM, answers_withdrawn_permission};
use super::{Gap, Rule};
use crate::judge::Level::{self, Must, Should};

pub(super) const AREAS: &[&[Rule]] = &[connection::RULES, prompts::RULES, states::RULES, variants::RULES];
pub(super) const GAPS: &[&[Gap]] = &[connection::GAPS, prompts::GAPS, states::GAPS, variants::GAPS];

/// How v2 treats a rule of v1's.
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    /// It does not bind.
    Dropped,
    /// What it finds is reported under this other rule.
    Becomes(&'static str),
    /// It has this level, from this page.
    Weighs(Level, &'static str),
}

/// An id that ends in `/` stands for a whole area. The first match counts.
const CHANGES: &[(&str, Change)] = {
    use Change::*;
    &[
        ("rpc/id-not-null-or-fraction", Becomes("rpc/id-type")),
        ("error/unknown-method", Weighs(Must, "v2/error#unknown-methods")),
        ("error/unadvertised-method", Becomes("error/unknown-method")),
        ("init/client-info", Weighs(Must, "v2/schema#initializerequest")),
        ("init/declares-capabilities", Dropped),
        ("init/closes-on-unsupported-version", Becomes("init/checks-version")),
        ("init/follows-negotiated-version", Dropped),
        ("auth/logout-gated", Dropped),
        ("session/load-gated", Dropped),
        ("session/resume-gated", Dropped),
        ("session/close-gated", Dropped),
        ("list/gated", Dropped),
        ("session/extra-dirs-resent", Becomes("session/resume-same-cwd")),
        ("prompt/accepts-advertised-updates", Becomes("prompt/accepts-baseline-updates")),
        ("prompt/accepts-stop-reasons", Becomes("state/idle-ends-work")),
        ("cancel/answers-pending-permission", Weighs(Should, "v2/prompt-lifecycle#cancellation")),
        // The agent withdraws its own requests.
        ("subagent/cancel-answers-permission", Dropped),
        ("subagent/cancel-dismisses-elicitation", Dropped),
        ("subagent/descendant-requests", Dropped),
        ("subagent/keeps-descendant-requests", Dropped),
        ("subagent/close-answers-permission", Dropped),
        ("subagent/dismisses-stale-request", Dropped),
        ("subagent/child-roots", Dropped),
        ("schema/empty-result-is-object", Dropped),
        ("stdio/reads-while-writing", Dropped),
        ("fs/", Dropped),
        ("terminal/", Dropped),
        ("mode/", Dropped),
        ("wake/", Dropped),
    ]
};

pub(super) fn change(id: &str) -> Option<Change> {
    let matches = |name: &str| if name.ends_with('/') { id.starts_with(name) } else { id == name };
    CHANGES.iter().find(|(name, _)| matches(name)).map(|(_, change)| *change)
}

pub(super) fn has(id: &str) -> bool {
    AREAS.iter().copied().flatten().any(|rule| rule.id == id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::{rule, rules};

    #[test]
    fn every_change_names_rules_that_exist() {
        for (name, change) in CHANGES {
            assert!(rules().any(|rule| rule.id.starts_with(name) && !has(rule.id)), "{name}");
            if let Change::Becomes(id) = change {
                assert!(rule(id).is_some(), "{id}");
            }
        }
    }
}
