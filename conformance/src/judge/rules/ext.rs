//! Extensions: the client's own, and the agent's that it does not know.

use std::sync::LazyLock;

use acp_fake_agent::{
    trace::Stream,
    wire::{self, Kind},
};
use regex::Regex;
use serde_json::Value;

use super::{Gap, Rule, payload::is_of_offered_version};
use crate::{
    conversation::{Frame, Side, schema::Schemas},
    judge::{
        Level::{Must, Resilience, Should},
        context::Context,
        results::{RuleResults, violation},
        rules::check::{NAMED, safety},
    },
    model::{Evidence, display},
};

const META: Option<&str> = Some("v1/extensibility#the-_meta-field");

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "ext/underscore-methods",
        level: Must,
        summary: "Start the name of each method of your own with `_`.",
        why: "All other names are the spec's, and a later version may give yours another meaning.",
        fix: "Rename it to `_yourname/method`. ACP has no `initialized`, `ping` or `shutdown`. For a v1 method that v2 has dropped, call the one that the finding names.",
        spec: Some("v1/extensibility#extension-methods"),
        check: safety(underscore_methods),
    },
    Rule {
        id: "ext/ignores-unknown-notification",
        level: Should,
        summary: "Pass over a notification that you do not know, without an error message.",
        why: "Agents send their own to every client. Complaints about them bury the errors that matter.",
        fix: "Register a handler for extension notifications that does nothing.",
        spec: Some("v1/extensibility#custom-notifications"),
        check: safety(ignores_unknown_notification).needs(&[Evidence::Output]),
    },
    Rule {
        id: "ext/tolerates-unknown",
        level: Resilience,
        summary: "Finish the turn although it has notifications, updates or fields that you do not know.",
        why: "Agents are often newer than your schema. A good answer should not be lost to a frame that you can skip.",
        fix: "Catch parse errors for each notification, and let unknown keys through.",
        spec: None,
        check: NAMED,
    },
    Rule {
        id: "ext/meta-opaque",
        level: Must,
        summary: "Accept any content in `_meta`, wherever it appears.",
        why: "Each agent puts its own data there, perhaps under a key that you use for something else.",
        fix: "Keep `_meta` as untyped JSON, and check the type of whatever you read from it.",
        spec: META,
        check: NAMED,
    },
    Rule {
        id: "ext/trace-keys-reserved",
        level: Should,
        summary: "Use `traceparent`, `tracestate` and `baggage` in `_meta` only for W3C trace context.",
        why: "Agents hand these keys to their tracing library.",
        fix: "Send the header values as strings, and put other data under a key of your own.",
        spec: META,
        check: safety(trace_keys),
    },
    Rule {
        id: "security/no-credentials-in-meta",
        level: Should,
        summary: "Keep API keys, tokens and passwords out of `_meta`.",
        why: "Agents and proxies log and forward `_meta` without knowing what is in it.",
        fix: "Give the secret to the agent's environment, or use one of its `authMethods`.",
        spec: Some("v1/security"),
        check: safety(no_credentials),
    },
];

pub(super) const GAPS: &[Gap] = &[
    Gap::Partial {
        id: "ext/underscore-methods",
        limit: "Methods of the unstable schema pass, present or past. So do its keys, for `ext/no-custom-root-fields`.",
    },
    Gap::Partial {
        id: "security/no-credentials-in-meta",
        limit: "It goes by the key's name, such as `apiKey` or `password`, since a trace has the value masked.",
    },
    Gap::Unchecked {
        id: "ext/advertises-extensions",
        level: Should,
        why: "Nothing ties a key in the capabilities to the methods that it stands for.",
    },
];

/// How the methods start that the unstable schema has had, and the crate's has not.
const UNSTABLE: [&str; 7] = ["session/set_model", "session/stop", "document/did", "nes/", "mcp/", "quota/", "proxy/"];

/// The methods that only v1 has, each with what a v2 client calls.
const REPLACED_IN_V2: [(&str, &str); 4] = [
    ("authenticate", "`auth/login`"),
    ("logout", "`auth/logout`"),
    ("session/load", "`session/resume` with `replayFrom`"),
    ("session/set_mode", "`session/set_config_option`"),
];

fn underscore_methods(context: &Context, results: &mut RuleResults) {
    for call in context
        .conversation
        .sent_by(Side::Client)
        .filter(|frame| matches!(frame.kind, Kind::Request | Kind::Notification))
    {
        let Some(version) = call.schema_version() else { continue };
        let is_the_specs = version.has_method(Side::Client, &call.method)
            || UNSTABLE.iter().any(|start| call.method.starts_with(start))
            || is_of_offered_version(context, call);
        if !is_the_specs {
            results.require(call.method.starts_with('_'), || {
                let got = format!("`{}`", wire::shorten(&call.method, 80));
                let expected = match REPLACED_IN_V2.iter().find(|(old, _)| *old == call.method) {
                    Some((_, new)) => format!("{new}, which v2 has in its place"),
                    None => "a method of the spec's, or one that starts with `_`".into(),
                };
                violation(expected, got).at(call)
            });
        }
    }
}

fn ignores_unknown_notification(context: &Context, results: &mut RuleResults) {
    let agents = || context.conversation.sent_by(Side::Agent);
    let Some(unknown) = agents().find(|frame| frame.kind == Kind::Notification && frame.method.starts_with("_fake/"))
    else {
        return;
    };
    // Any error on the wire may be printed with good reason.
    if agents().any(|frame| frame.kind == Kind::Request)
        || context.conversation.frames.iter().any(|f| f.error().is_some())
    {
        return;
    }
    let printed = display::printed(context.conversation, Stream::Stderr, &(unknown.pos..)).to_lowercase();
    results.require(!printed.contains("method not found"), || {
        violation(format!("`{}` to be passed over", unknown.method), "\"Method not found\" on stderr").at(unknown)
    });
}

/// The `_meta` objects in the client's frames, at any depth.
fn metas<'a>(context: &Context<'a>) -> Vec<(&'a Frame, &'a Value)> {
    let mut metas = Vec::new();
    for frame in context.conversation.sent_by(Side::Client) {
        each_entry(&frame.json, &mut |key, value| {
            metas.extend((key == "_meta" && value.is_object()).then_some((frame, value)))
        });
    }
    metas
}

/// Visits each key and its value, at any depth.
fn each_entry<'a>(value: &'a Value, visit: &mut impl FnMut(&'a str, &'a Value)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| each_entry(item, visit)),
        Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            visit(key, field);
            each_entry(field, visit);
        }),
        _ => {}
    }
}

fn trace_keys(context: &Context, results: &mut RuleResults) {
    static PARENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}(-|$)").expect("it is valid"));
    let is_list = |text: &str| text.split(',').all(|member| member.trim().is_empty() || member.contains('='));
    for (frame, meta) in metas(context) {
        for key in ["traceparent", "tracestate", "baggage"].into_iter().filter(|key| !meta[key].is_null()) {
            let fits = |text| if key == "traceparent" { PARENT.is_match(text) } else { is_list(text) };
            results.require(meta[key].as_str().is_some_and(fits), || {
                violation(format!("W3C trace context in `{key}`"), wire::brief(&meta[key])).at(frame)
            });
        }
    }
}

fn no_credentials(context: &Context, results: &mut RuleResults) {
    /// A bare `token` is not among them: it as often counts progress or pages.
    const ENDINGS: [&str; 9] = [
        "apikey",
        "accesstoken",
        "authtoken",
        "refreshtoken",
        "secret",
        "secretkey",
        "privatekey",
        "password",
        "authorization",
    ];
    let is_credential = |key: &str, value: &Value| {
        value.as_str().is_some_and(|text| text.len() >= 8) && {
            let letters = key.to_lowercase().replace(['_', '-'], "");
            ENDINGS.iter().any(|ending| letters.ends_with(ending))
        }
    };
    for (frame, meta) in metas(context) {
        let mut found = None;
        each_entry(meta, &mut |key, value| found = found.or(is_credential(key, value).then_some(key)));
        match found {
            Some(key) => {
                results.broken(violation("no credential in `_meta`", format!("a value under `{key}`")).at(frame))
            }
            None => results.held(),
        }
    }
}
