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
    conversation::{Frame, Side},
    judge::{
        Level::{Must, Should},
        case::Case,
        ruling::{Rulings, breach},
    },
    notation,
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
fn updates<'a>(case: &Case<'a>) -> impl DoubleEndedIterator<Item = (&'a Frame, &'a Value)> + use<'a> {
    let frames = case.talk.sent_by(Side::Agent).filter(|frame| frame.is_update("subagent_update"));
    frames.map(|frame| (frame, &frame.params()["update"]))
}

/// Whether a frame is for a session that the agent had announced as a child.
pub(super) fn names_child(case: &Case, frame: &Frame) -> bool {
    updates(case).any(|(earlier, update)| earlier.pos < frame.pos && update["sessionId"] == frame.session())
}

fn child_cancels<'a>(case: &'a Case) -> impl Iterator<Item = &'a Frame> {
    case.talk.calls(Side::Client, wire::CANCEL).filter(|cancel| names_child(case, cancel))
}

fn no_requests_to_child(case: &Case, rulings: &mut Rulings) {
    if updates(case).next().is_none() {
        return;
    }
    // What an extension's request does is unknown, and only those that change a child are barred.
    let mut requests = case.talk.sent_by(Side::Client).filter(|frame| frame.kind == Kind::Request);
    match requests.find(|request| request.method.starts_with("session/") && names_child(case, request)) {
        Some(request) => rulings.broken(breach("no request for a child", notation::brief(request)).at(request)),
        None => rulings.held(),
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

fn grant(case: &Case, cancel: &Frame) -> Grant {
    let talk = case.talk;
    let patches = || {
        updates(case).filter(|(frame, update)| {
            frame.pos < cancel.pos && update["sessionId"] == cancel.session() && update.get("capabilities").is_some()
        })
    };
    let Some((granted, _)) = patches().rfind(|(_, update)| update["capabilities"]["cancel"].is_object()) else {
        return Grant::None;
    };
    // A cancel can cross the update that withdraws it, so that counts only once the client has answered a later request.
    let answered =
        talk.between(granted.pos, cancel.pos).iter().filter(|f| f.side == Side::Client && f.kind == Kind::Response);
    let read_up_to = answered.filter_map(|answer| talk.peer(answer)).map(|request| request.pos).max().unwrap_or(0);
    let voids = |request: &Frame| {
        let boundary = match request.method.as_str() {
            "session/load" => talk.peer(request).map_or(usize::MAX, |answer| answer.pos),
            "session/resume" => request.pos,
            _ => 0,
        };
        request.pos < cancel.pos && request.session() == granted.session() && granted.pos < boundary
    };
    match patches().any(|(frame, _)| granted.pos < frame.pos && frame.pos < read_up_to) {
        true => Grant::None,
        false if talk.sent_by(Side::Client).any(voids) => Grant::Historical,
        false => Grant::Current,
    }
}

/// Rules on the cancels for which `lack` is what is wrong. `tempted` says that there was cause to send one.
fn gate(case: &Case, lack: Grant, tempted: bool, expected: &str, rulings: &mut Rulings) {
    match child_cancels(case).find(|cancel| grant(case, cancel) == lack) {
        Some(cancel) => rulings.broken(breach(expected, notation::brief(cancel)).at(cancel)),
        None if tempted && case.talk.calls(Side::Client, wire::CANCEL).next().is_some() => rulings.held(),
        None => {}
    }
}

fn cancel_gated(case: &Case, rulings: &mut Rulings) {
    let expected = "no cancel for a child that does not advertise it";
    gate(case, Grant::None, updates(case).next().is_some(), expected, rulings);
}

fn resets_on_load(case: &Case, rulings: &mut Rulings) {
    let loaded = case.talk.calls(Side::Client, "session/load").next().is_some() && updates(case).next().is_some();
    gate(case, Grant::Historical, loaded, "no cancel for a child until it advertises that anew", rulings);
}

fn cancel_answers_permission(case: &Case, rulings: &mut Rulings) {
    child_cancels(case).for_each(|cancel| dismisses(case, (cancel, cancel.session()), wire::PERMISSION, rulings));
}

fn cancel_dismisses_elicitation(case: &Case, rulings: &mut Rulings) {
    let cancels = case.talk.calls(Side::Client, wire::CANCEL);
    for cancel in cancels.filter(|cancel| case.talk.client_capabilities(cancel.process)["subagents"].is_object()) {
        dismisses(case, (cancel, cancel.session()), ELICITATION, rulings);
    }
}

/// Each report that a child's work was cancelled, with the child's id and the client's earlier cancel of its parent.
fn stops<'a>(case: &'a Case) -> impl Iterator<Item = (&'a Frame, &'a str, Option<&'a Frame>)> {
    updates(case).filter_map(|(report, update)| {
        let child = update["sessionId"].as_str()?;
        let cancel_of = |session: &str| {
            case.talk.calls(Side::Client, wire::CANCEL).rfind(|f| f.pos < report.pos && f.session() == session)
        };
        let is_stop = update["state"]["state"] == "idle" && update["state"]["stopReason"] == "cancelled";
        (is_stop && cancel_of(child).is_none()).then(|| (report, child, cancel_of(report.session())))
    })
}

fn descendant_requests(case: &Case, rulings: &mut Rulings) {
    for (report, child, _) in stops(case).filter(|(.., cancel)| cancel.is_some()) {
        dismisses(case, (report, child), wire::PERMISSION, rulings);
        let requests = case.talk.calls(Side::Agent, wire::PERMISSION).filter(|request| request.session() == child);
        for (request, answer) in requests.filter_map(|request| Some((request, case.talk.peer(request)?))) {
            // Only a trace with the user's actions shows that the user did not dismiss it.
            let acted = case.talk.moment_after(request.pos, |moment| matches!(moment.event, Event::User(_)));
            let on_cancel =
                acted.is_some_and(|m| matches!(m.event, Event::User(Action::Cancel(_))) && m.pos < answer.pos);
            if on_cancel && answer.pos < report.pos && is_dismissal(answer) {
                let expected = "the request to stay open until the child reports its end";
                rulings.broken(breach(expected, "`cancelled` on the parent's cancel").at(answer));
            }
        }
    }
}

fn dismisses_stale_request(case: &Case, rulings: &mut Rulings) {
    for (report, child, _) in stops(case).filter(|(.., cancel)| cancel.is_none()) {
        dismisses(case, (report, child), wire::PERMISSION, rulings);
    }
}
