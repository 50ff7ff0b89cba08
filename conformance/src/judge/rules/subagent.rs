//! Child sessions, for clients that advertise `subagents`.

use acp_fake_agent::{
    scenario::Action,
    trace::Event,
    wire::{self, Kind},
};
use serde_json::Value;

use super::{
    Gap, Rule,
    cancel::{ELICITATION, dismisses, is_dismissal},
};
use crate::{
    conversation::{Frame, Side, notation},
    judge::{
        Level::{Must, Should},
        context::Context,
        results::{RuleResults, violation},
    },
};

const NO_VIEW: &str = "It concerns a subagent view, which a client need not have and no marker can read.";

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "subagent/answers-child-requests",
        level: Must,
        summary: "Serve a request that carries a child's session id as you serve the parent's.",
        why: "The child's tool call fails or hangs, and the parent waits for the child.",
        fix: "Register each child on its first `subagent_update`, and look sessions up among children too.",
        spec: Some("v1/subagents#restricted-methods"),
        check: None,
    },
    Rule {
        id: "subagent/no-requests-to-child",
        level: Must,
        summary: "Send no request for a child session.",
        why: "A child is the agent's own. It cannot be prompted, loaded, configured or closed.",
        fix: "Keep children apart from your own sessions, also in the loop that closes sessions at exit.",
        spec: Some("v1/subagents#restricted-methods"),
        check: Some(no_requests_to_child),
    },
    Rule {
        id: "subagent/cancel-gated",
        level: Must,
        summary: "Cancel a child only while it advertises `cancel`.",
        why: "The agent ignores any other cancel, so the user believes in a stop that did not happen.",
        fix: "Keep each child's `capabilities`. A new value replaces the old one whole.",
        spec: Some("v1/subagents#restricted-methods"),
        check: Some(cancel_gated),
    },
    Rule {
        id: "subagent/resets-on-load",
        level: Must,
        summary: "On loading or resuming a session, forget what its children permit.",
        why: "What is replayed is history. The child may no longer be running.",
        fix: "Clear children's capabilities when you send the request, and again when `session/load` succeeds.",
        spec: Some("v1/subagents#what-the-client-keeps"),
        check: Some(resets_on_load),
    },
    Rule {
        id: "subagent/works-after-turn",
        level: Must,
        summary: "Serve a parent's and its children's requests after the prompt's result.",
        why: "Children outlive the turn, and the parent then works on their results.",
        fix: "Tie handlers to the session, and not to the open prompt.",
        spec: Some("v1/subagents#after-the-parents-prompt-response"),
        check: None,
    },
    Rule {
        id: "subagent/cancel-answers-permission",
        level: Must,
        summary: "On cancelling a child, answer its open permission requests with the outcome `cancelled`.",
        why: "The child waits for those answers before it can stop.",
        fix: "Use one routine to cancel any session.",
        spec: Some("v1/subagents#pending-requests"),
        check: Some(cancel_answers_permission),
    },
    Rule {
        id: "subagent/cancel-dismisses-elicitation",
        level: Should,
        summary: "On cancelling a session, answer its open elicitations with the action `cancel`.",
        why: "Otherwise the user is left with a form that no work needs.",
        fix: "Keep elicitations with the session's permission requests, and dismiss both.",
        spec: Some("v1/subagents#pending-requests"),
        check: Some(cancel_dismisses_elicitation),
    },
    Rule {
        id: "subagent/descendant-requests",
        level: Must,
        summary: "After cancelling a parent, leave a child's permission requests open until the child reports `cancelled`, and then cancel them.",
        why: "A child can outlive its parent's cancel, and then still needs the user's answer.",
        fix: "Dismiss by exact session id, on your own cancel and on a child's `idle` with `stopReason: cancelled`.",
        spec: Some("v1/subagents#pending-requests"),
        check: Some(descendant_requests),
    },
    Rule {
        id: "subagent/dismisses-stale-request",
        level: Should,
        summary: "Cancel a child's open permission request once the child reports that its work was cancelled.",
        why: "Otherwise the user is asked to approve work that has ended.",
        fix: "Dismiss a child's requests on its `idle` with `stopReason: cancelled`.",
        spec: Some("v1/subagents#pending-requests"),
        check: Some(dismisses_stale_request),
    },
    Rule {
        id: "subagent/child-roots",
        level: Must,
        summary: "Run a child's commands in the child's `cwd` unless they name another.",
        why: "A child works in its own worktree. In the parent's folder it changes the wrong files.",
        fix: "Keep `cwd` from `subagent_update`. A child that has none inherits its parent's.",
        spec: Some("v1/subagents#working-directories"),
        check: None,
    },
    Rule {
        id: "subagent/no-message-forwarding",
        level: Must,
        summary: "Send no prompt because of a `session_message`.",
        why: "The agent has delivered the message already, so a prompt does the work twice.",
        fix: "Only show such messages.",
        spec: Some("v1/subagents#messages-between-sessions"),
        check: None,
    },
];

pub(super) const GAPS: &[Gap] = &[
    Gap::Unchecked {
        id: "subagent/registers-child",
        level: Must,
        why: "A client may show a child's output inside its parent's. Its requests are checked by `subagent/answers-child-requests`.",
    },
    Gap::Partial {
        id: "subagent/child-roots",
        limit: "It checks the default `cwd`. A refused path may always be the client's own policy.",
    },
    Gap::Unchecked { id: "subagent/marks-cancelled-tools", level: Should, why: NO_VIEW },
    Gap::Unchecked { id: "subagent/no-stale-activity", level: Must, why: NO_VIEW },
    Gap::Unchecked { id: "subagent/unknown-state-not-end", level: Must, why: NO_VIEW },
    Gap::Unchecked { id: "subagent/no-child-commands", level: Must, why: NO_VIEW },
    Gap::Unchecked { id: "subagent/no-invented-config", level: Must, why: NO_VIEW },
    Gap::Unchecked { id: "subagent/config-read-only", level: Should, why: NO_VIEW },
    Gap::Unchecked { id: "subagent/no-inference-from-message", level: Must, why: NO_VIEW },
    Gap::Unchecked { id: "subagent/no-double-cost", level: Must, why: NO_VIEW },
];

/// Each `subagent_update`, with its `update`.
fn updates<'a>(context: &Context<'a>) -> impl DoubleEndedIterator<Item = (&'a Frame, &'a Value)> + use<'a> {
    let frames = context.conversation.sent_by(Side::Agent).filter(|frame| frame.is_update("subagent_update"));
    frames.map(|frame| (frame, &frame.params()["update"]))
}

/// Whether a frame is for a session that the agent had announced as a child.
pub(super) fn names_child(context: &Context, frame: &Frame) -> bool {
    updates(context).any(|(earlier, update)| earlier.pos < frame.pos && update["sessionId"] == frame.session())
}

fn child_cancels<'a>(context: &'a Context) -> impl Iterator<Item = &'a Frame> {
    context.conversation.calls(Side::Client, wire::CANCEL).filter(|cancel| names_child(context, cancel))
}

fn no_requests_to_child(context: &Context, results: &mut RuleResults) {
    if updates(context).next().is_none() {
        return;
    }
    // What an extension's request does is unknown, and only those that change a child are barred.
    let mut requests = context.conversation.sent_by(Side::Client).filter(|frame| frame.kind == Kind::Request);
    match requests.find(|request| request.method.starts_with("session/") && names_child(context, request)) {
        Some(request) => results.broken(violation("no request for a child", notation::brief(request)).at(request)),
        None => results.held(),
    }
}

/// What stands behind a child's cancel.
#[derive(PartialEq)]
enum Grant {
    Current,
    /// It is from before the last load or resume, or from a replay.
    Historical,
    None,
}

fn grant(context: &Context, cancel: &Frame) -> Grant {
    let conversation = context.conversation;
    let patches = || {
        updates(context).filter(|(frame, update)| {
            frame.pos < cancel.pos && update["sessionId"] == cancel.session() && update.get("capabilities").is_some()
        })
    };
    let Some((granted, _)) = patches().rfind(|(_, update)| update["capabilities"]["cancel"].is_object()) else {
        return Grant::None;
    };
    // A cancel can cross the update that withdraws it, so that counts only once the client has answered a later request.
    let answered = conversation
        .between(granted.pos, cancel.pos)
        .iter()
        .filter(|f| f.side == Side::Client && f.kind == Kind::Response);
    let read_up_to =
        answered.filter_map(|answer| conversation.peer(answer)).map(|request| request.pos).max().unwrap_or(0);
    let voids = |request: &Frame| {
        let boundary = match request.method.as_str() {
            "session/load" => conversation.peer(request).map_or(usize::MAX, |answer| answer.pos),
            "session/resume" => request.pos,
            _ => 0,
        };
        request.pos < cancel.pos && request.session() == granted.session() && granted.pos < boundary
    };
    match patches().any(|(frame, _)| granted.pos < frame.pos && frame.pos < read_up_to) {
        true => Grant::None,
        false if conversation.sent_by(Side::Client).any(voids) => Grant::Historical,
        false => Grant::Current,
    }
}

/// Rules on the cancels for which `lack` is what is wrong. `tempted` says that there was cause to send one.
fn gate(context: &Context, lack: Grant, tempted: bool, expected: &str, results: &mut RuleResults) {
    match child_cancels(context).find(|cancel| grant(context, cancel) == lack) {
        Some(cancel) => results.broken(violation(expected, notation::brief(cancel)).at(cancel)),
        None if tempted && context.conversation.calls(Side::Client, wire::CANCEL).next().is_some() => results.held(),
        None => {}
    }
}

fn cancel_gated(context: &Context, results: &mut RuleResults) {
    let expected = "no cancel for a child that does not advertise it";
    gate(context, Grant::None, updates(context).next().is_some(), expected, results);
}

fn resets_on_load(context: &Context, results: &mut RuleResults) {
    let loaded =
        context.conversation.calls(Side::Client, "session/load").next().is_some() && updates(context).next().is_some();
    gate(context, Grant::Historical, loaded, "no cancel for a child until it advertises that anew", results);
}

fn cancel_answers_permission(context: &Context, results: &mut RuleResults) {
    child_cancels(context).for_each(|cancel| dismisses(context, (cancel, cancel.session()), wire::PERMISSION, results));
}

fn cancel_dismisses_elicitation(context: &Context, results: &mut RuleResults) {
    let cancels = context.conversation.calls(Side::Client, wire::CANCEL);
    for cancel in
        cancels.filter(|cancel| context.conversation.client_capabilities(cancel.process)["subagents"].is_object())
    {
        dismisses(context, (cancel, cancel.session()), ELICITATION, results);
    }
}

/// Each report that a child's work was cancelled, with the child's id and the client's earlier cancel of its parent.
fn stops<'a>(context: &'a Context) -> impl Iterator<Item = (&'a Frame, &'a str, Option<&'a Frame>)> {
    updates(context).filter_map(|(report, update)| {
        let child = update["sessionId"].as_str()?;
        let cancel_of = |session: &str| {
            context
                .conversation
                .calls(Side::Client, wire::CANCEL)
                .rfind(|f| f.pos < report.pos && f.session() == session)
        };
        let is_stop = update["state"]["state"] == "idle" && update["state"]["stopReason"] == "cancelled";
        (is_stop && cancel_of(child).is_none()).then(|| (report, child, cancel_of(report.session())))
    })
}

fn descendant_requests(context: &Context, results: &mut RuleResults) {
    for (report, child, _) in stops(context).filter(|(.., cancel)| cancel.is_some()) {
        dismisses(context, (report, child), wire::PERMISSION, results);
        let requests =
            context.conversation.calls(Side::Agent, wire::PERMISSION).filter(|request| request.session() == child);
        for (request, answer) in requests.filter_map(|request| Some((request, context.conversation.peer(request)?))) {
            // Only a trace with the user's actions shows that the user did not dismiss it.
            let acted = context.conversation.event_after(request.pos, |timed| matches!(timed.event, Event::User(_)));
            let on_cancel =
                acted.is_some_and(|m| matches!(m.event, Event::User(Action::Cancel(_))) && m.pos < answer.pos);
            if on_cancel && answer.pos < report.pos && is_dismissal(answer) {
                let expected = "the request to stay open until the child reports its end";
                results.broken(violation(expected, "`cancelled` on the parent's cancel").at(answer));
            }
        }
    }
}

fn dismisses_stale_request(context: &Context, results: &mut RuleResults) {
    for (report, child, _) in stops(context).filter(|(.., cancel)| cancel.is_none()) {
        dismisses(context, (report, child), wire::PERMISSION, results);
    }
}
