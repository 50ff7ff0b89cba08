//! What a client does with the agent's content, which anything that the agent has read can steer.

use super::{Gap, Rule};
use crate::judge::{Level::Should, rules::check::NAMED};

const RENDERER: &str = "It concerns a graphical renderer, which leaves nothing on the wire or in the output.";

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "security/neutralises-escapes",
        level: Should,
        summary: "Defuse terminal control sequences in the agent's text before printing it.",
        why: "They can write the clipboard, retitle the window or redraw a question.",
        fix: "Strip or spell out control characters other than newline and tab.",
        spec: Some("v1/security#rendering-agent-content"),
        check: NAMED,
    },
    Rule {
        id: "security/reveals-hidden-chars",
        level: Should,
        summary: "Remove or spell out bidirectional and zero-width characters in commands and paths.",
        why: "With them, the user approves another command than the one on the screen.",
        fix: "Escape format characters wherever you show a tool call.",
        spec: Some("v1/security#rendering-agent-content"),
        check: NAMED,
    },
    Rule {
        id: "security/no-auto-fetch",
        level: Should,
        summary: "Fetch no URI from the agent's content unless the user asks.",
        why: "The request carries whatever the agent put into the URL to that server.",
        fix: "Draw images from `data`, and show other URIs as links.",
        spec: Some("v1/security#uris-and-remote-resources"),
        check: NAMED,
    },
    Rule {
        id: "security/file-uri-in-roots",
        level: Should,
        summary: "Do not read a `file:` URI outside the session's roots unless the user asks.",
        why: "The agent could otherwise put any of the user's files on the screen or into a log.",
        fix: "Check such URIs as you check `fs/read_text_file`.",
        spec: Some("v1/security#uris-and-remote-resources"),
        check: NAMED,
    },
];

pub(super) const GAPS: &[Gap] = &[
    Gap::Covered {
        id: "security/safe-auto-fetch",
        level: Should,
        by: "security/no-auto-fetch",
        how: "The URL is plain HTTP on the loopback interface, so a fetch breaks both. A fetch of a public URL is not seen.",
    },
    Gap::Covered {
        id: "security/links-need-user",
        level: Should,
        by: "security/no-auto-fetch",
        how: "A link that is opened reaches the agent's listener. Other schemes are not tried.",
    },
    Gap::Partial {
        id: "security/neutralises-escapes",
        limit: "Output to a pipe is judged too, unless it is JSON. Set `terminal` in the profile of a client that defuses only on a terminal.",
    },
    Gap::Unchecked { id: "security/no-active-content", level: Should, why: RENDERER },
    Gap::Unchecked { id: "security/shows-link-target", level: Should, why: RENDERER },
    Gap::Unchecked { id: "security/agent-info-untrusted", level: Should, why: "It concerns how the client decides." },
    Gap::Unchecked {
        id: "security/no-action-on-text",
        level: Should,
        why: "There is no list of texts that a client might act on.",
    },
    Gap::Unchecked {
        id: "security/proxy-does-not-decide",
        level: Should,
        why: "The wire does not show whether an answer follows the user's policy.",
    },
];
