//! Which error a client gives, and what it makes of the agent's.

use acp_fake_agent::wire::{self, Kind};
use regex::Regex;
use std::sync::LazyLock;

use super::{Gap, Rule, envelope::is_reserved};
use crate::{
    conversation::Side,
    judge::{
        Level::{Must, Should},
        context::Context,
        results::{RuleResults, violation},
        rules::check::{NAMED, safety},
    },
    model::Evidence,
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "error/unknown-method",
        level: Should,
        summary: "Answer a method that you do not know with -32601.",
        why: "Agents try an extension and fall back on that code. An empty result tells them that it worked.",
        fix: "End the method table with a default that returns -32601.",
        spec: Some("v1/error#unknown-methods"),
        check: NAMED,
    },
    Rule {
        id: "error/unadvertised-method",
        level: Should,
        summary: "Answer -32601 to a file or terminal request that you did not advertise.",
        why: "A user who turned the capability off expects it to be off, whatever the agent tries.",
        fix: "Register each handler only when its capability is sent.",
        spec: Some("v1/error#unknown-methods"),
        check: NAMED,
    },
    Rule {
        id: "error/invalid-params",
        level: Should,
        summary: "Answer malformed params with -32602.",
        why: "It tells the agent that its own request is wrong, and that a retry will not help.",
        fix: "Validate params before the handler runs, so that a missing field does not become -32603.",
        spec: Some("v1/error#invalid-parameters"),
        check: NAMED,
    },
    Rule {
        id: "error/unknown-code-is-failure",
        level: Must,
        summary: "Treat an error with a code that you do not know as a failure like any other.",
        why: "Agents have codes of their own. A client that lets one through reports work that never happened.",
        fix: "Branch on the presence of `error` first, and on its code second.",
        spec: Some("v1/error#error-codes"),
        check: safety(unknown_code_is_failure).needs(&[Evidence::Output]),
    },
    Rule {
        id: "init/advertised-methods-work",
        level: Must,
        summary: "Implement each method that your capabilities promise. `terminal` promises all five.",
        why: "An agent that sees the capability drops its own tools and relies on yours.",
        fix: "Derive the capabilities from the handlers that are registered, and let no handler throw. To refuse by policy, say so in the error's message, or use a code of your own.",
        spec: Some("v1/initialization#client-capabilities"),
        check: safety(advertised_methods_work),
    },
];

pub(super) const GAPS: &[Gap] = &[Gap::Partial {
    id: "error/unknown-code-is-failure",
    limit: "Only codes outside the reserved range count as unknown. A prompt for the session that failed to open is \
            reported as `prompt/after-session-setup`.",
}];

/// Whether an error's code is one that only its agent knows.
pub(super) fn has_unknown_code(error: &serde_json::Value) -> bool {
    error["code"].as_i64().is_some_and(|code| !is_reserved(code) && code != -32800)
}

fn unknown_code_is_failure(context: &Context, results: &mut RuleResults) {
    for submission in &context.submissions {
        let failure = match submission.attempts.last() {
            Some(last) => last.response,
            None => context.model.setup_failure(submission),
        };
        let Some(failure) = failure.filter(|failure| failure.error().is_some_and(has_unknown_code)) else { continue };
        let expected = format!("a failure for the code {}", failure.json["error"]["code"]);
        results.require_shown(context.model.shows_failure(submission, failure.pos), &expected, failure.pos);
    }
}

/// Whether an error is a client's decision not to serve a request, as opposed to a failure to.
///
/// A decision says so in its text, or has a code that the client chose. JSON-RPC's own codes say that the request or the
/// client is broken, and so does the text of an uncaught exception.
pub(super) fn is_refusal(error: &serde_json::Value) -> bool {
    static DECISION: LazyLock<Regex> = LazyLock::new(|| {
        let words = "denied|deny|refus|reject|declin|forbid|allow|permi[st]|polic|approv|authori|outside|sandbox|\
                     read-?only|disabled|blocked|restrict|cancel|too (large|big|long)|exceed|limit";
        Regex::new(&format!("(?i){words}")).expect("the pattern is valid")
    });
    static EXCEPTION: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"(Type|Reference|Name|Attribute|Key|Index)Error|NullPointer|Traceback|panicked|is not a function|is not defined|of (undefined|null)|[Nn]ot ?[Ii]mplemented";
        Regex::new(words).expect("the pattern is valid")
    });
    let text = format!("{} {}", error["message"], error["data"]);
    let has_standard_code = error["code"].as_i64().is_some_and(|code| (-32700..=-32600).contains(&code));
    !EXCEPTION.is_match(&text) && (DECISION.is_match(&text) || !has_standard_code)
}

fn advertised_methods_work(context: &Context, results: &mut RuleResults) {
    for request in context.conversation.sent_by(Side::Agent).filter(|frame| frame.kind == Kind::Request) {
        let (Some(capability), Some(answer)) = (request.client_capability(), context.conversation.peer(request)) else {
            continue;
        };
        if wire::advertises(context.conversation.client_capabilities(request.process), capability) {
            if answer.error().is_none() {
                results.held();
            } else if answer.json["error"]["code"] == -32601 {
                let expected = format!("`{}` to exist, since `{capability}` is advertised", request.method);
                results.broken(violation(expected, "error -32601").at(answer).line(request.line));
            }
        }
    }
}
