//! What the user sees besides the agent's message.

use super::Rule;
use crate::judge::{Level::Resilience, rules::check::NAMED};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "display/shows-declared",
        level: Resilience,
        summary: "Show each kind of thing that your profile lists under `displays`, in each form that the agent may send it.",
        why: "The user takes a missing diff, plan entry or command for one that does not exist.",
        fix: "Read `content` in both `tool_call` and `tool_call_update`, show every item of a list, and apply later updates. Keep the updates that come before the `session/new` result.",
        spec: None,
        check: NAMED,
    },
    Rule {
        id: "display/thought-apart",
        level: Resilience,
        summary: "Keep the agent's thoughts out of its answer, or mark them.",
        why: "A user or a script takes the model's notes to itself for part of the answer.",
        fix: "Branch on `sessionUpdate`, and not on whether an update has text. A label, a line break or a colour is enough.",
        spec: None,
        check: NAMED,
    },
    Rule {
        id: "display/error-reason",
        level: Resilience,
        summary: "When you show an agent's error, show the reason in its `data` too.",
        why: "The SDKs put the message `Internal error` on any exception, and the cause only in `data`.",
        fix: "Show `data` if it is a string, and its `details` or `message` if it has one. Otherwise print it as JSON.",
        spec: None,
        check: NAMED,
    },
    Rule {
        id: "display/unknown-session-apart",
        level: Resilience,
        summary: "Keep an update for a session that is not yours out of the answer, and raise no exception over it.",
        why: "An agent that serves several windows may announce their sessions too, and their text is then read as yours.",
        fix: "Look the `sessionId` up, and drop or label an update whose session you do not know.",
        spec: None,
        check: NAMED,
    },
];
