//! Authentication.

use acp_fake_agent::wire;
use serde_json::Value;

use super::{Gap, Rule};
use crate::{
    conversation::{Frame, items},
    judge::{
        Level::{Must, Should},
        context::Context,
        results::{RuleResults, violation},
        rules::check::{NAMED, safety},
    },
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "auth/advertised-method-only",
        level: Must,
        summary: "Call `authenticate` with the id of one of the agent's `authMethods`.",
        why: "Ids are each agent's own, so one that is built in fails with every other agent.",
        fix: "Take the id from the `initialize` result, and skip the call if the list is empty.",
        spec: Some("v1/authentication#protocol-driven-authentication"),
        check: safety(advertised_method_only),
    },
    Rule {
        id: "auth/no-authenticate-for-terminal",
        level: Must,
        summary: "Never pass a method of type `terminal` to `authenticate`.",
        why: "That login runs in a process of its own, on a terminal. The agent cannot do it over the connection.",
        fix: "Branch on the method's `type`. For `terminal`, run the agent's program again with the method's `args`.",
        spec: Some("v1/authentication#terminal-authentication"),
        check: safety(no_authenticate_for_terminal),
    },
    Rule {
        id: "auth/unknown-state",
        level: Must,
        summary: "Take an authentication state that you do not know as `unknown`.",
        why: "The list of states is open, and a new one must not end the session.",
        fix: "Give the enum a fallback variant.",
        spec: Some("v1/schema#authstatusresponse"),
        check: NAMED,
    },
];

pub(super) const GAPS: &[Gap] = &[
    Gap::Unchecked {
        id: "auth/survives-logout-errors",
        level: Should,
        why: "No action logs out. `auth/expired-at-prompt` sends the same error to a live session.",
    },
    Gap::Partial {
        id: "auth/unknown-state",
        limit: "It judges only a client that calls `auth/status`, since any other may not know status updates at all. \
                It sees that the turn survives, and not how the state is shown.",
    },
    Gap::Unchecked {
        id: "auth/launch-safety",
        level: Should,
        why: "The spec's security pages link to a section of this name. Its text was not available, so its level is a guess.",
    },
    Gap::Unchecked {
        id: "auth/status-replaces",
        level: Must,
        why: "Printed output keeps the old status above the new one, so marker text cannot tell replacing from adding.",
    },
    Gap::Unchecked { id: "auth/account-not-identifier", level: Must, why: "It concerns what the client stores." },
    Gap::Unchecked {
        id: "auth/account-not-logged",
        level: Should,
        why: "Showing an account is allowed, and a client's output does not say which lines are logs.",
    },
];

/// The methods that the agent had offered when a frame was sent.
pub(super) fn offered<'a>(context: &Context<'a>, frame: &Frame) -> Option<&'a [Value]> {
    context.conversation.handshake(frame).map(|answer| items(&answer.json["result"]["authMethods"]))
}

fn id_of<'a>(call: &Frame, method: &'a Value) -> &'a Value {
    &method[call.version.pick("id", "methodId")]
}

fn logins<'a>(context: &Context<'a>) -> impl Iterator<Item = &'a Frame> + use<'a> {
    context.calls().filter(|call| call.calls("authenticate") && call.params()["methodId"].is_string())
}

fn advertised_method_only(context: &Context, results: &mut RuleResults) {
    for (call, methods) in logins(context).filter_map(|call| Some((call, offered(context, call)?))) {
        // In v2 an empty list has a rule of its own.
        if call.version == wire::Version::V2 && methods.is_empty() {
            continue;
        }
        let id = &call.params()["methodId"];
        results.require(methods.iter().any(|method| id_of(call, method) == id), || {
            violation("an id from `authMethods`", wire::brief(id)).at(call)
        });
    }
}

fn no_authenticate_for_terminal(context: &Context, results: &mut RuleResults) {
    let terminal =
        |frame: &Frame| offered(context, frame).into_iter().flatten().filter(|method| method["type"] == "terminal");
    for call in logins(context) {
        if let Some(method) = terminal(call).find(|method| *id_of(call, method) == call.params()["methodId"]) {
            let got = format!("one for {}", wire::brief(id_of(call, method)));
            results.broken(violation("no `authenticate` for a terminal method", got).at(call));
        }
    }
    let demands_login = |frame: &&Frame| frame.demands_login();
    if context.model.setup_failures().filter(demands_login).any(|demand| terminal(demand).next().is_some()) {
        results.held();
    }
}
