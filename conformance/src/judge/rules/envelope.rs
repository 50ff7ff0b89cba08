//! The JSON-RPC envelope of each message that the client sends.

use acp_fake_agent::wire::{self, Kind};
use serde_json::Value;

use super::Rule;
use crate::{
    conversation::{Frame, Side, schema::Schemas},
    judge::{
        Level::{Must, Should},
        context::Context,
        results::{RuleResults, violation},
        rules::check::each_frame,
    },
};

const REQUEST: Option<&str> = Some("https://www.jsonrpc.org/specification#request_object");

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "rpc/version-field",
        level: Must,
        summary: "Give every message `\"jsonrpc\": \"2.0\"`.",
        why: "Strict agents drop or refuse a message without it.",
        fix: "Add the field where messages are serialized, for responses too.",
        spec: REQUEST,
        check: each_frame(version_field),
    },
    Rule {
        id: "rpc/request-shape",
        level: Must,
        summary: "Name the method with a string, and wrap its params in an object or an array.",
        why: "An agent refuses anything else before it looks at the method.",
        fix: "Pass the params as a value. A string there usually means that they were serialized twice.",
        spec: REQUEST,
        check: each_frame(request_shape),
    },
    Rule {
        id: "rpc/id-type",
        level: Must,
        summary: "Identify requests by a string or a number.",
        why: "An agent cannot read an id that is a boolean, an array or an object, so it cannot answer.",
        fix: "Use a counter, or turn the UUID object into text.",
        spec: REQUEST,
        check: each_frame(id_type),
    },
    Rule {
        id: "rpc/id-not-null-or-fraction",
        level: Should,
        summary: "Avoid `null` and fractions as request ids.",
        why: "`null` marks an error about an unreadable message, and a fraction may not survive being parsed.",
        fix: "Use a counter.",
        spec: REQUEST,
        check: each_frame(id_is_plain),
    },
    Rule {
        id: "rpc/right-message-kind",
        level: Must,
        summary: "Leave the id off notifications such as `session/cancel`, and put one on each request.",
        why: "Agents route by the id's presence. A cancel that has one is an unknown request, and stops nothing.",
        fix: "Give the connection separate `request` and `notify` calls, and omit the `id` key in the second.",
        spec: Some("v1/overview#communication-model"),
        check: each_frame(right_message_kind),
    },
    Rule {
        id: "rpc/result-xor-error",
        level: Must,
        summary: "Put either `result` or `error` in a response, and omit the other key.",
        why: "Agents tell success from failure by which key is there, even if its value is null.",
        fix: "Skip absent fields when serializing, and answer `{}` where a handler returns nothing.",
        spec: Some("https://www.jsonrpc.org/specification#response_object"),
        check: each_frame(result_xor_error),
    },
    Rule {
        id: "rpc/error-shape",
        level: Must,
        summary: "Give each error a whole-number `code` and a text `message`.",
        why: "A typed agent cannot parse any other error, and goes on waiting for the answer.",
        fix: "Map exceptions to JSON-RPC errors in one place. A name such as `ENOENT` belongs in `data`.",
        spec: Some("https://www.jsonrpc.org/specification#error_object"),
        check: each_frame(error_shape),
    },
    Rule {
        id: "rpc/error-message-short",
        level: Should,
        summary: "Keep stack traces and other long text out of an error's `message`.",
        why: "Agents pass the message on to the model or the user as it is.",
        fix: "Say what failed in a sentence, and move the rest to `data` or a log.",
        spec: Some("https://www.jsonrpc.org/specification#error_object"),
        check: each_frame(error_message_short),
    },
    Rule {
        id: "error/custom-code-range",
        level: Should,
        summary: "Pick your own error codes outside -32768 to -32000 and -32899 to -32800.",
        why: "JSON-RPC and ACP assign meanings in those ranges, now or later.",
        fix: "Use a standard code that fits, or a positive number.",
        spec: Some("v1/error#error-codes"),
        check: each_frame(custom_code_range),
    },
];

/// The codes in the reserved ranges that have a meaning.
const ASSIGNED_CODES: [i64; 8] = [-32800, -32700, -32600, -32601, -32602, -32603, -32000, -32002];

/// Whether a code is in the range that JSON-RPC reserves. ACP reserves a second one.
pub(super) fn is_reserved(code: i64) -> bool {
    (-32768..=-32000).contains(&code)
}

/// Each message of the client's that has this key, and its value.
fn with_key<'a>(context: &Context<'a>, key: &'a str) -> impl Iterator<Item = (&'a Frame, &'a Value)> + use<'a> {
    context.conversation.sent_by(Side::Client).filter_map(move |frame| Some((frame, wire::entry(&frame.json, key)?)))
}

fn request_ids<'a>(context: &Context<'a>) -> impl Iterator<Item = (&'a Frame, &'a Value)> + use<'a> {
    with_key(context, "id").filter(|(frame, _)| frame.kind == Kind::Request)
}

fn errors<'a>(context: &Context<'a>) -> impl Iterator<Item = (&'a Frame, &'a Value)> + use<'a> {
    with_key(context, "error").filter(|(frame, _)| frame.error().is_some())
}

fn version_field(context: &Context, results: &mut RuleResults) {
    for frame in context.conversation.sent_by(Side::Client).filter(|frame| frame.kind != Kind::Invalid) {
        let version = wire::entry(&frame.json, "jsonrpc");
        results.require(version.is_some_and(|version| version == "2.0"), || {
            violation(r#""jsonrpc":"2.0""#, version.map_or("no such field".into(), wire::brief)).at(frame)
        });
    }
}

/// ACP's schema lets `params` be null, so that passes.
fn request_shape(context: &Context, results: &mut RuleResults) {
    for (frame, method) in with_key(context, "method") {
        results.require(method.is_string(), || violation("a string as `method`", wire::brief(method)).at(frame));
        results.require(matches!(frame.params(), Value::Null | Value::Object(_) | Value::Array(_)), || {
            violation("an object or an array as `params`", wire::brief(frame.params())).at(frame)
        });
    }
}

fn id_type(context: &Context, results: &mut RuleResults) {
    for (frame, id) in request_ids(context) {
        results.require(matches!(id, Value::Null | Value::Number(_) | Value::String(_)), || {
            violation("a string or a number as `id`", wire::brief(id)).at(frame)
        });
    }
}

fn id_is_plain(context: &Context, results: &mut RuleResults) {
    for (frame, id) in request_ids(context).filter(|(frame, _)| wrong_kind(frame).is_none()) {
        results.require(!id.is_null() && id.as_f64().is_none_or(|id| id.fract() == 0.0), || {
            violation("a string or a whole number as `id`", wire::brief(id)).at(frame)
        });
    }
}

/// What a call should have been, if its method exists only as the other kind.
fn wrong_kind(frame: &Frame) -> Option<&'static str> {
    let (other, name) = match frame.kind {
        Kind::Request => (Kind::Notification, "a notification, with no id"),
        Kind::Notification => (Kind::Request, "a request, with an id"),
        _ => return None,
    };
    let version = frame.schema_version()?;
    let exists_as = |kind| version.payload(Side::Client, &frame.method, kind).is_some();
    (!exists_as(frame.kind) && exists_as(other)).then_some(name)
}

fn right_message_kind(context: &Context, results: &mut RuleResults) {
    for (frame, _) in with_key(context, "method") {
        match wrong_kind(frame) {
            Some(kind) => {
                let got = frame.json.get("id").map_or("no id".into(), |id| format!("the id {}", wire::brief(id)));
                let wrong = violation(format!("`{}` as {kind}", frame.method), got).at(frame);
                results.blocked(wrong);
            }
            None => results.held(),
        }
    }
}

fn result_xor_error(context: &Context, results: &mut RuleResults) {
    for frame in context.conversation.sent_by(Side::Client).filter(|frame| frame.kind == Kind::Response) {
        let (has_result, has_error) = (frame.json.get("result").is_some(), frame.json.get("error").is_some());
        results.require(if has_result { !has_error } else { frame.error().is_some() }, || {
            violation("either `result` or `error`", if has_result { "both keys" } else { "neither" }).at(frame)
        });
    }
}

fn error_shape(context: &Context, results: &mut RuleResults) {
    for (frame, error) in errors(context) {
        let is_whole = error["code"].as_f64().is_some_and(|code| code.fract() == 0.0);
        results.require(is_whole && error["message"].is_string(), || {
            violation("an error with an integer `code` and a string `message`", wire::brief(error)).at(frame)
        });
    }
}

/// The limits are loose, since a sentence can hold a long path or two.
fn error_message_short(context: &Context, results: &mut RuleResults) {
    for (frame, message) in errors(context).filter_map(|(frame, error)| Some((frame, error["message"].as_str()?))) {
        let lines = message.lines().count();
        results.require(lines <= 2 && message.len() <= 1000, || {
            violation("a sentence as the error's message", format!("{} bytes on {lines} lines", message.len()))
                .at(frame)
        });
    }
}

fn custom_code_range(context: &Context, results: &mut RuleResults) {
    for (frame, code) in errors(context).filter_map(|(frame, error)| Some((frame, error["code"].as_i64()?))) {
        let is_free = !is_reserved(code) && !(-32899..=-32800).contains(&code);
        results.require(is_free || ASSIGNED_CODES.contains(&code), || {
            violation("a standard error code, or one outside the reserved ranges", code.to_string()).at(frame)
        });
    }
}
