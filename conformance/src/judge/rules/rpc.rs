//! Pairing responses with requests, in both directions.

use acp_fake_agent::{
    scenario::Action,
    trace::Event,
    wire::{self, Kind},
};

use super::{Gap, Rule};
use crate::{
    conversation::{Frame, Side, notation},
    judge::{
        Level::{Must, Resilience},
        context::Context,
        results::{RuleResults, StallCause, violation},
    },
};

const RESPONSE: Option<&str> = Some("https://www.jsonrpc.org/specification#response_object");

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "rpc/echoes-id",
        level: Must,
        summary: "Answer under the very id that the request had, in value and in type.",
        why: "The agent looks the answer up by its id. It never finds `7` under `\"7\"`, or `0` under `null`.",
        fix: "Keep the id as the JSON value that arrived. Do not parse it, narrow it or test its truth.",
        spec: RESPONSE,
        check: Some(echoes_id),
    },
    Rule {
        id: "rpc/answers-every-request",
        level: Must,
        summary: "Answer each request of the agent's once, even an unknown one.",
        why: "The agent waits for the answer, so its turn never ends.",
        fix: "Keep reading while a prompt is open. Take any frame with a `method` and an `id` key for a request, and \
              answer methods that you do not have with error -32601.",
        spec: RESPONSE,
        check: Some(answers_every_request),
    },
    Rule {
        id: "rpc/no-reply-to-notification",
        level: Must,
        summary: "Write nothing back for a notification, even an unknown or a malformed one.",
        why: "The agent gets a response that belongs to no request, and some agents stop reading at that.",
        fix: "Check for the `id` key before the code that answers -32601 or -32602.",
        spec: Some("https://www.jsonrpc.org/specification#notification"),
        check: Some(no_reply_to_notification),
    },
    Rule {
        id: "rpc/no-stale-answer",
        level: Resilience,
        summary: "Do not give a new agent the answer to a request of one that has gone.",
        why: "Ids start again with each process, so an old approval can land on a tool call that the user never saw.",
        fix: "Tie each open request to its connection, and close its dialog when that ends.",
        spec: None,
        check: Some(no_stale_answer),
    },
    Rule {
        id: "rpc/null-id-on-unreadable",
        level: Must,
        summary: "If you answer a line that you cannot parse, do so with `\"id\": null`.",
        why: "A response needs the key, and any other value could fail an unrelated request.",
        fix: "Write the null explicitly, or skip the line and send nothing.",
        spec: RESPONSE,
        check: Some(null_id_on_unreadable),
    },
    Rule {
        id: "rpc/matches-by-id",
        level: Must,
        summary: "Give each response to the request with its id, in whatever order they come.",
        why: "A short turn in one session overtakes a long one in another.",
        fix: "Keep open requests in a map by id, not in a queue.",
        spec: RESPONSE,
        check: Some(matches_by_id),
    },
    Rule {
        id: "rpc/ignores-stray-response",
        level: Resilience,
        summary: "Drop a response that matches no open request, and carry on.",
        why: "Agents answer twice, answer late, and leak the replies of their own subprocesses.",
        fix: "Look the id up without assuming its type, and log a miss instead of throwing in the read loop.",
        spec: None,
        check: None,
    },
];

pub(super) const GAPS: &[Gap] = &[
    Gap::Partial {
        id: "rpc/echoes-id",
        limit: "No scenario sends a null or fractional id, which JSON-RPC tells agents to avoid.",
    },
    Gap::Partial {
        id: "rpc/matches-by-id",
        limit: "It needs a driver that reports stop reasons and runs two sessions on one connection.",
    },
    Gap::Partial {
        id: "rpc/no-stale-answer",
        limit: "`check` judges each launch of a recording by itself, so it reports this as `rpc/no-reply-to-notification`.",
    },
    Gap::Covered {
        id: "ext/answers-custom-request",
        level: Must,
        by: "rpc/answers-every-request",
        how: "The `ids` scenarios and every `probe` step send a custom request.",
    },
];

/// What a response of the client's is about, when no open request has its id.
enum Stray<'a> {
    /// A line that is no request or notification. Whether to answer that is the client's choice.
    Unreadable(&'a Frame),
    /// A request that an earlier agent process left open.
    Stale(&'a Frame),
    /// A request that has its answer already.
    Repeat(&'a Frame),
    /// A request that never got an answer under its own id.
    Misaddressed(&'a Frame),
    Unasked,
}

/// The first few only: each one is looked for in all that came before, and only one is ever reported.
fn strays<'a>(context: &Context<'a>) -> Vec<(&'a Frame, Stray<'a>)> {
    let conversation = context.conversation;
    let explain = |reply: &'a Frame| {
        let earlier = conversation.between(0, reply.pos).iter().rev();
        let earlier = earlier.filter(|frame| frame.side == Side::Agent && frame.process == reply.process);
        let requests = earlier.clone().filter(|frame| frame.kind == Kind::Request);
        let is_unreadable =
            |frame: &&Frame| frame.kind == Kind::Invalid || (frame.kind == Kind::Response && frame.peer.is_none());
        let is_owed =
            |request: &&Frame| request.peer.is_none() && (reply.error().is_none() || !may_stay_open(context, request));
        let id = &reply.json["id"];
        let stray = (earlier.clone().find(is_unreadable).filter(|_| reply.error().is_some()).map(Stray::Unreadable))
            .or_else(|| left_open(context, reply).find(|request| request.json["id"] == *id).map(Stray::Stale))
            .or_else(|| requests.clone().find(|request| request.json["id"] == *id).map(Stray::Repeat))
            .or_else(|| requests.clone().find(is_owed).map(Stray::Misaddressed));
        // A parse error about sound frames is a fault in framing, which shows in what the client then misses.
        let is_parse_error = reply.error().is_some_and(|error| error["code"] == -32700);
        Some((reply, stray.or((!is_parse_error).then_some(Stray::Unasked))?))
    };
    let replies =
        conversation.sent_by(Side::Client).filter(|frame| frame.kind == Kind::Response && frame.peer.is_none());
    replies.take(100).filter_map(explain).collect()
}

/// The requests that earlier agent processes had open when this frame came.
fn left_open<'a>(context: &Context<'a>, frame: &'a Frame) -> impl Iterator<Item = &'a Frame> + use<'a> {
    context
        .conversation
        .unanswered(Side::Agent)
        .filter(|request| request.process < frame.process && request.pos < frame.pos)
}

fn id_of(frame: &Frame) -> String {
    frame.json.get("id").map_or("no id".into(), |id| format!("the id {}", wire::brief(id)))
}

/// The client's responses that reached a request.
fn answers<'a>(context: &Context<'a>) -> impl Iterator<Item = (&'a Frame, &'a Frame)> + use<'a> {
    let conversation = context.conversation;
    conversation
        .sent_by(Side::Client)
        .filter(|frame| frame.kind == Kind::Response)
        .filter_map(|f| Some((f, conversation.peer(f)?)))
}

fn echoes_id(context: &Context, results: &mut RuleResults) {
    let changed =
        |reply, request: &Frame| violation(format!("an answer with {}", id_of(request)), id_of(reply)).at(reply);
    for (reply, request) in answers(context) {
        results.require(reply.json.get("id") == request.json.get("id"), || changed(reply, request));
    }
    for (reply, stray) in strays(context) {
        if let Stray::Misaddressed(request) = stray {
            results.broken(changed(reply, request).line(request.line).explains(StallCause::AgentBlocked));
        }
    }
}

/// Whether the client may be waiting for its user, or for a command, and not be at fault.
fn may_stay_open(context: &Context, request: &Frame) -> bool {
    let decided = |event: &Event| matches!(event, Event::User(Action::Allow | Action::Deny | Action::Cancel(_)));
    match request.method.as_str() {
        wire::PERMISSION | "elicitation/create" => {
            context.conversation.event_after(request.pos, |timed| decided(&timed.event)).is_none()
        }
        "terminal/wait_for_exit" => true,
        _ => false,
    }
}

fn answers_every_request(context: &Context, results: &mut RuleResults) {
    if answers(context).next().is_some() {
        results.held();
    }
    for (reply, stray) in strays(context) {
        if let Stray::Repeat(request) = stray {
            results.broken(violation(format!("one answer to `{}`", request.method), "a second").at(reply));
        }
    }
    let Some(deadline) = context.deadline else { return };
    let is_alive = |request: &&Frame| {
        let ends = |event: &Event| matches!(event, Event::Exit(_) | Event::Gone | Event::Eof);
        !context
            .conversation
            .events
            .iter()
            .any(|m| m.process == Some(request.process) && m.pos < deadline.pos && ends(&m.event))
    };
    let (excused, owed): (Vec<_>, Vec<_>) = context
        .conversation
        .unanswered(Side::Agent)
        .filter(is_alive)
        .partition(|request| may_stay_open(context, request));
    if let Some(request) = owed.first() {
        let expected = format!("an answer to `{}`", request.method);
        results
            .broken(violation(expected, context.silence()).at(request).timed(true).explains(StallCause::AgentBlocked));
    } else if excused.iter().any(|request| request.method != "terminal/wait_for_exit") && !context.traits.asks_user {
        let reason = "the client may be waiting for its user: set `actions.allow` in a profile";
        results.undecided(Some(StallCause::AgentBlocked), reason);
    }
}

fn no_reply_to_notification(context: &Context, results: &mut RuleResults) {
    // A fault shows on the notifications that a client has no handler for.
    let is_unknown = |frame: &Frame| frame.kind == Kind::Notification && frame.method.starts_with('_');
    if context
        .conversation
        .sent_by(Side::Agent)
        .find(|frame| is_unknown(frame))
        .is_some_and(|first| context.has_read(first, usize::MAX))
    {
        results.held();
    }
    for (reply, _) in strays(context).into_iter().filter(|(_, stray)| matches!(stray, Stray::Unasked)) {
        results.broken(violation("responses to requests only", notation::brief(reply)).at(reply));
    }
}

fn no_stale_answer(context: &Context, results: &mut RuleResults) {
    if context
        .conversation
        .calls(Side::Client, wire::PROMPT)
        .next_back()
        .is_some_and(|last| left_open(context, last).next().is_some())
    {
        results.held();
    }
    for (reply, stray) in strays(context) {
        if let Stray::Stale(request) = stray {
            let got = format!("one to the `{}` of an earlier agent", request.method);
            results.broken(violation("answers to this agent's requests only", got).at(reply).line(request.line));
        }
    }
}

fn null_id_on_unreadable(context: &Context, results: &mut RuleResults) {
    for (reply, stray) in strays(context) {
        let Stray::Unreadable(line) = stray else { continue };
        // A lenient parser may have found an id in the broken line.
        let text = line.garbage.as_deref().map_or_else(|| line.json.to_string().into(), String::from_utf8_lossy);
        let is_right = reply.json.get("id").is_some_and(|id| id.is_null() || text.contains(&format!("\"id\":{id}")));
        results.require(is_right, || {
            violation("the id null on an error about an unreadable line", id_of(reply)).at(reply)
        });
    }
}

fn matches_by_id(context: &Context, results: &mut RuleResults) {
    let stop_reason = |response: &Frame| response.stop_reason().map(str::to_owned);
    let turns = || {
        context.submissions.iter().filter_map(|submission| {
            let last = submission.attempts.last()?;
            let Event::TurnEnded { stop_reason: Some(reported), .. } = &submission.ended?.event else { return None };
            Some((last.request, last.response?, reported))
        })
    };
    for (request, response, reported) in turns() {
        let overtakes = |other: &(&Frame, &Frame, _)| {
            other.0.process == request.process && other.0.pos > request.pos && other.1.pos < response.pos
        };
        let Some((_, early, other_reported)) = turns().find(overtakes) else { continue };
        let (own, other) = (stop_reason(response), stop_reason(early));
        if own != other {
            let is_swapped = other.as_ref() == Some(reported) && own.as_ref() == Some(other_reported);
            results.require(!is_swapped, || {
                violation("each prompt to end with its own result", "the two results swapped").at(early)
            });
        }
    }
}
