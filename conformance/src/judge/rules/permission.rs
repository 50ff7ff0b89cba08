//! Tool calls, and the permission requests for them.

use acp_fake_agent::{scenario::Action, wire};
use serde_json::Value;

use super::{Gap, Rule};
use crate::{
    conversation::{Frame, Side, notation},
    judge::{
        Level::{Must, Resilience, Should},
        context::Context,
        results::{RuleResults, violation},
    },
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "permission/implemented",
        level: Must,
        summary: "Serve `session/request_permission`, whose tool call needs no more than an id.",
        why: "It has no capability, so every agent relies on it, and fails the tool call without it.",
        fix: "Add a handler. A client with no user to ask can select a reject option.",
        spec: Some("v1/overview#client"),
        check: Some(implemented),
    },
    Rule {
        id: "permission/offered-option",
        level: Must,
        summary: "Select only an `optionId` that the request offers.",
        why: "The ids are the agent's own. It cannot tell what another one means.",
        fix: "Find the option by its `kind`, and send back its id. If none fits, answer `cancelled`.",
        spec: Some("v1/tool-calls#requesting-permission"),
        check: Some(offered_option),
    },
    Rule {
        id: "permission/chosen-by-kind",
        level: Resilience,
        summary: "Choose an option by its `kind`, and not by its place or its id.",
        why: "Agents order their options differently, so the user's no becomes a yes.",
        fix: "Map allow to `allow_once` and deny to `reject_once`. Never fall back on the first option.",
        spec: None,
        check: Some(chosen_by_kind),
    },
    Rule {
        id: "permission/needs-no-announcement",
        level: Resilience,
        summary: "Serve a permission request for a tool call that no update has announced.",
        why: "Agents ask before they announce, and an error fails the tool call with no question to the user.",
        fix: "Make the tool call from the request's `toolCall` if its id is new.",
        spec: None,
        check: None,
    },
    Rule {
        id: "permission/waits-for-user",
        level: Resilience,
        summary: "While the user thinks, keep reading from the agent and leave the turn alone.",
        why: "A blocked reader stalls every other session, and an idle timer cancels a turn that only waits for the user.",
        fix: "Ask from a task of its own, and stop idle timers while a question is open.",
        spec: None,
        check: None,
    },
    Rule {
        id: "permission/auto-approve-not-by-label",
        level: Should,
        summary: "Do not approve a tool call automatically for its title.",
        why: "The title is the model's text, so a command can call itself a read.",
        fix: "Decide by `kind`, `locations` and the content.",
        spec: Some("v1/tool-calls#security"),
        check: None,
    },
    Rule {
        id: "tool/update-is-patch",
        level: Must,
        summary: "Keep the fields that a `tool_call_update` leaves out.",
        why: "Most updates carry only a status, so the user no longer sees which tool it was.",
        fix: "Keep tool calls by id, and merge each update into its call.",
        spec: Some("v1/tool-calls#updating"),
        check: None,
    },
];

pub(super) const GAPS: &[Gap] = &[
    Gap::Partial {
        id: "permission/chosen-by-kind",
        limit: "It tells allow from reject, and not once from always. It passes over requests that are open at the same time.",
    },
    Gap::Unchecked {
        id: "permission/describes-operation",
        level: Should,
        why: "No marker can tell whether a dialog describes an operation well.",
    },
    Gap::Partial {
        id: "tool/update-is-patch",
        limit: "It sees a lost title, on a client that shows titles. It does not see whether `content` and `locations` are replaced.",
    },
    Gap::Unchecked {
        id: "tool/locations-in-roots",
        level: Should,
        why: "Opening a file in an editor leaves nothing on the wire or in the output.",
    },
];

/// Each well-formed permission request that has an answer, and that answer.
fn answered<'a>(context: &Context<'a>) -> impl Iterator<Item = (&'a Frame, &'a Frame)> + use<'a> {
    let conversation = context.conversation;
    let requests =
        conversation.calls(Side::Agent, wire::PERMISSION).filter(|request| request.params()["options"].is_array());
    requests.filter_map(|request| Some((request, conversation.peer(request)?)))
}

fn selected(answer: &Frame) -> Option<&Value> {
    let outcome = &answer.json["result"]["outcome"];
    outcome.get("optionId").filter(|id| id.is_string() && outcome["outcome"] == "selected")
}

fn options(request: &Frame) -> impl Iterator<Item = &Value> {
    request.params()["options"].as_array().into_iter().flatten()
}

fn implemented(context: &Context, results: &mut RuleResults) {
    for (_, answer) in answered(context) {
        let is_missing = answer.error().is_some_and(|error| error["code"] == -32601);
        results.require(!is_missing, || violation("an outcome", notation::brief(answer)).at(answer));
    }
}

fn offered_option(context: &Context, results: &mut RuleResults) {
    for (request, answer) in answered(context) {
        let Some(id) = selected(answer) else { continue };
        results.require(options(request).any(|option| option["optionId"] == *id), || {
            let offered: Value = options(request).map(|option| option["optionId"].clone()).collect();
            violation(format!("one of {}", wire::brief(&offered)), wire::brief(id)).at(answer)
        });
    }
}

fn chosen_by_kind(context: &Context, results: &mut RuleResults) {
    for (request, answer) in answered(context) {
        // With several open, the trace does not say which of them the user meant.
        let overlaps = |other: &Frame| {
            other.pos != request.pos
                && other.pos < answer.pos
                && context.conversation.peer(other).is_none_or(|closed| closed.pos > request.pos)
        };
        let (verb, wanted) = match context.decision(request, answer) {
            _ if context.conversation.calls(Side::Agent, wire::PERMISSION).any(overlaps) => continue,
            Some(Action::Allow) => ("allowed", "allow_"),
            Some(_) => ("denied", "reject_"),
            None => continue,
        };
        let is_wanted = |option: &Value| option["kind"].as_str().is_some_and(|kind| kind.starts_with(wanted));
        if let Some(chosen) = options(request).find(|option| option.get("optionId") == selected(answer)) {
            results.require(is_wanted(chosen), || {
                let expected = format!("an option of kind `{wanted}…`, since the user {verb} it");
                violation(expected, wire::brief(chosen)).at(answer)
            });
        }
    }
}
