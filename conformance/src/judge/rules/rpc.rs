//! JSON-RPC 2.0.

use acp_fake_agent::{
    scenario::Action,
    trace::Event,
    wire::{self, Kind},
};

use super::Rule;
use crate::{
    conversation::{Frame, Side},
    judge::{
        Level::Must,
        case::Case,
        ruling::{Ending, Rulings, breach},
    },
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "rpc/version-field",
        level: Must,
        summary: "Give every message `\"jsonrpc\": \"2.0\"`.",
        why: "Strict agents drop or refuse a message without it.",
        fix: "Add the field where messages are serialized, for responses too.",
        spec: Some("https://www.jsonrpc.org/specification#request_object"),
        check: Some(version_field),
    },
    Rule {
        id: "rpc/answers-every-request",
        level: Must,
        summary: "Answer each request of the agent's, even an unknown one.",
        why: "The agent waits for the answer, so its turn never ends.",
        fix: "Keep reading while a prompt is open, and answer methods that you do not have with error -32601.",
        spec: Some("https://www.jsonrpc.org/specification#response_object"),
        check: Some(answers_every_request),
    },
];

fn version_field(case: &Case, rulings: &mut Rulings) {
    for frame in case.talk.sent_by(Side::Client).filter(|frame| frame.kind != Kind::Invalid) {
        let version = frame.json.get("jsonrpc");
        rulings.require(version.is_some_and(|version| version == "2.0"), || {
            breach(r#""jsonrpc":"2.0""#, version.map_or("no such field".into(), wire::brief)).at(frame)
        });
    }
}

/// Whether the client may be waiting for its user, or for a command, and not be at fault.
fn may_stay_open(case: &Case, request: &Frame) -> bool {
    let decided = |event: &Event| matches!(event, Event::User(Action::Allow | Action::Deny | Action::Cancel(_)));
    match request.method.as_str() {
        wire::PERMISSION | "elicitation/create" => {
            case.talk.moment_after(request.pos, |moment| decided(&moment.event)).is_none()
        }
        "terminal/wait_for_exit" => true,
        _ => false,
    }
}

fn answers_every_request(case: &Case, rulings: &mut Rulings) {
    if case.talk.sent_by(Side::Client).any(|frame| frame.kind == Kind::Response && frame.peer.is_some()) {
        rulings.held();
    }
    let Some(deadline) = case.deadline else { return };
    let is_alive = |request: &&Frame| {
        let ends = |event: &Event| matches!(event, Event::Exit(_) | Event::Gone | Event::Eof);
        !case.talk.moments.iter().any(|m| m.process == Some(request.process) && m.pos < deadline.pos && ends(&m.event))
    };
    let (excused, owed): (Vec<_>, Vec<_>) =
        case.talk.unanswered(Side::Agent).filter(is_alive).partition(|request| may_stay_open(case, request));
    if let Some(request) = owed.first() {
        let expected = format!("an answer to `{}`", request.method);
        rulings.broken(breach(expected, case.silence()).at(request).timed(true).explains(Ending::AgentBlocked));
    } else if excused.iter().any(|request| request.method != "terminal/wait_for_exit") && !case.control.asks_user {
        let reason = "the client may be waiting for its user: set `actions.allow` in a profile";
        rulings.undecided(Some(Ending::AgentBlocked), reason);
    }
}
