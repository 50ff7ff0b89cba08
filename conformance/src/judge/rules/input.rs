//! What the user picks, attaches and enters has to reach the agent.

use super::Rule;
use crate::judge::{Level::Resilience, rules::check::NAMED};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "config/choice-reaches-agent",
        level: Resilience,
        summary: "Tell the agent of the mode or the value that the user picked, before the next prompt.",
        why: "The user believes that the agent is in a careful mode, or on another model, and it is not.",
        fix: "Send `session/set_mode` or `session/set_config_option` with the ids that the agent gave.",
        spec: None,
        check: NAMED,
    },
    Rule {
        id: "prompt/carries-attachment",
        level: Resilience,
        summary: "Send an attachment with the next prompt, whole or as a link, and with no later one.",
        why: "The agent answers about a file that it never got, or gets an old one again.",
        fix: "Use an `image`, `resource` or `resource_link` block, and clear the attachments when you send them.",
        spec: None,
        check: NAMED,
    },
    Rule {
        id: "elicit/keeps-answers",
        level: Resilience,
        summary: "Submit a form with the values that the user entered, each in its field's type.",
        why: "The agent acts on a default or a changed value as if the user had chosen it.",
        fix: "Let an entered value replace the default, also when it is `false`, 0 or empty.",
        spec: None,
        check: NAMED,
    },
    Rule {
        id: "command/stays-first",
        level: Resilience,
        summary: "Keep a slash command at the start of the prompt's text.",
        why: "Agents look for a command only there. Behind your context it goes to the model as ordinary words.",
        fix: "Put context after the user's text, or leave it out of a prompt that starts with `/`.",
        spec: None,
        check: NAMED,
    },
];
