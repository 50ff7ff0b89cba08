//! v2's open unions: what a client does with variants and fields that it does not know, and how it names its own.

use acp_fake_agent::wire;
use serde_json::Value;

use super::super::{Gap, Rule};
use crate::{
    conversation::Side,
    judge::{
        Level::{self, Must, Should},
        context::Context,
        results::{RuleResults, violation},
        rules::check::{NAMED, safety},
    },
};

/// A rule that the scenarios which name it decide.
const fn named(id: &'static str, level: Level, [summary, why, fix, spec]: [&'static str; 4]) -> Rule {
    Rule { id, level, summary, why, fix, spec: Some(spec), check: NAMED }
}

pub(super) const RULES: &[Rule] = &[
    named(
        "permission/unknown-subject",
        Should,
        [
            "Ask in general words, or decline, when a permission request has a subject that you do not know.",
            "An error leaves the agent with no decision, and the user never sees the question.",
            "Fall back on the request's `title`, `description` and options.",
            "v2/schema#requestpermissionsubject",
        ],
    ),
    named(
        "permission/no-blind-auto-approve",
        Should,
        [
            "Do not approve by policy a request whose subject is absent or unknown to you.",
            "An agent that leaves the subject out would get past every rule that the user has set.",
            "Make the default of your policy to ask or to decline.",
            "v2/tool-calls#security",
        ],
    ),
    named(
        "diff/patch-optional",
        Must,
        [
            "Take a diff that has `changes` and no `patch`.",
            "Agents leave the patch out for binary files, moves and large changes.",
            "Show the list of changes, and the patch only if there is one.",
            "v2/schema#diff",
        ],
    ),
    named(
        "content/icon-fetch",
        Must,
        [
            "Load icons from `https:` and `data:` URIs only.",
            "An `http:` address lets the agent's content reach services on the user's own network.",
            "Check the scheme before you hand the URI to an image view.",
            "v2/schema#icon",
        ],
    ),
    named(
        "elicit/unrenderable-form",
        Should,
        [
            "Answer a form that you cannot draw with error -32602.",
            "`decline` and `cancel` tell the agent that the user has seen the form, so it does not try another way.",
            "Check the type of each required field before you show the form.",
            "v2/elicitation#form-mode",
        ],
    ),
    named(
        "ext/ignores-unknown-fields",
        Must,
        [
            "Pass over properties that you do not know, at any depth.",
            "The protocol adds fields without a new version.",
            "Turn off your parser's check for unknown keys.",
            "v2/extensibility#unknown-object-fields",
        ],
    ),
    named(
        "ext/accepts-unknown-variants",
        Must,
        [
            "Take unknown kinds of update, content, tool and status.",
            "The protocol and agents add variants without a new version.",
            "Give each of those unions a variant for everything else.",
            "v2/extensibility#validation",
        ],
    ),
    named(
        "ext/malformed-known-not-fallback",
        Should,
        [
            "Refuse a request in which a variant that you know is malformed.",
            "Taken for an unknown variant, a broken tool call is put to the user with nothing to judge it by.",
            "Choose the variant by its tag, and then fail if its fields do not fit.",
            "v2/extensibility#validation",
        ],
    ),
    named(
        "ext/unfulfillable-variant",
        Must,
        [
            "Answer -32602 to a request that hinges on a variant which you lack.",
            "Any other answer is taken for the user's, and the agent does not fall back on what you have.",
            "Return the error for an elicitation mode that you do not know.",
            "v2/extensibility#validation",
        ],
    ),
    Rule {
        check: safety(underscore_values),
        ..named(
            "ext/underscore-values",
            Must,
            [
                "Start each enum value of your own with `_`.",
                "Other names are reserved, and a later version may give yours another meaning.",
                "Rename the value, or use one of the spec's.",
                "v2/extensibility#enum-and-tagged-union-variants",
            ],
        )
    },
];

const TRANSCRIPT: &str = "It concerns how a transcript is kept and redrawn, which printed output does not show.";
const TERMINAL: &str = "A client need not show a terminal's output.";
const INTERNAL: &str = "It concerns what the client stores, which never reaches the wire.";

pub(super) const GAPS: &[Gap] = &[
    Gap::Partial {
        id: "ext/malformed-known-not-fallback",
        limit: "The spec requires this of a client that reads the variant. It is only a warning, since a client that \
                never reads a permission request's `subject` gives the same answer.",
    },
    Gap::Partial {
        id: "content/icon-fetch",
        limit: "It sees a fetch over `http:`. Credentials and redirects over `https:` are not seen.",
    },
    Gap::Unchecked { id: "permission/applies-subject", level: Must, why: "A client need not show tool calls." },
    Gap::Unchecked { id: "permission/no-scope-from-kind", level: Should, why: INTERNAL },
    Gap::Unchecked { id: "entity/keyed-by-type-and-id", level: Must, why: TRANSCRIPT },
    Gap::Covered {
        id: "entity/chunk-creates",
        level: Must,
        by: "turn/shows-text",
        how: "Each of the agent's messages begins with a chunk for an id that is new.",
    },
    Gap::Unchecked { id: "entity/upsert", level: Must, why: TRANSCRIPT },
    Gap::Unchecked { id: "entity/meta-patch", level: Must, why: INTERNAL },
    Gap::Unchecked { id: "terminal/decodes-per-chunk", level: Must, why: TERMINAL },
    Gap::Unchecked { id: "terminal/snapshot-replaces", level: Must, why: TERMINAL },
    Gap::Unchecked { id: "terminal/ignores-bad-base64", level: Should, why: TERMINAL },
    Gap::Unchecked { id: "tool/status-display", level: Should, why: "It concerns a status display." },
    Gap::Unchecked { id: "diff/changes-win", level: Should, why: "A client need not show diffs." },
    Gap::Unchecked { id: "content/joins-text", level: Should, why: "White space is not compared in the output." },
    Gap::Unchecked { id: "command/unknown-type-hidden", level: Must, why: "No action opens the list of commands." },
    Gap::Unchecked { id: "elicit/bad-default", level: Should, why: "No action reads a form as it is shown." },
    Gap::Unchecked { id: "elicit/dismisses-stale", level: Should, why: "No action reads a form as it is shown." },
    Gap::Unchecked { id: "ext/preserves-unknown", level: Should, why: INTERNAL },
];

/// The open unions that a client sends: where the tag is, with `*` for each item of a list, and the spec's values.
/// An elicitation's `action` has a rule of its own.
const UNIONS: [(&str, &[&str]); 7] = [
    ("params/prompt/*/type", &["text", "image", "audio", "resource_link", "resource"]),
    ("params/prompt/*/annotations/audience/*", &["assistant", "user"]),
    ("params/mcpServers/*/type", &["http", "stdio", "acp"]),
    ("params/systemPrompt/mode", &["append", "override"]),
    ("params/replayFrom/type", &["start"]),
    ("params/type", &["id", "boolean"]),
    ("result/outcome/outcome", &["cancelled", "selected"]),
];

fn values_at<'a>(root: &'a Value, path: &str) -> Vec<&'a Value> {
    path.split('/').fold(vec![root], |found, key| match key {
        "*" => found.into_iter().flat_map(crate::conversation::items).collect(),
        _ => found.into_iter().filter_map(|value| value.get(key)).collect(),
    })
}

fn underscore_values(context: &Context, results: &mut RuleResults) {
    for frame in context.conversation.sent_by(Side::Client).filter(|frame| frame.method.starts_with("session/")) {
        for (path, known) in UNIONS {
            for value in values_at(&frame.json, path).into_iter().filter_map(Value::as_str) {
                results.require(known.contains(&value) || value.starts_with('_'), || {
                    let expected = format!("a value of the spec's at `{path}`, or one that starts with `_`");
                    violation(expected, format!("{:?}", wire::shorten(value, 80))).at(frame)
                });
            }
        }
    }
}
