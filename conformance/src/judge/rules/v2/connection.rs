//! v2's transport, handshake, authentication and sessions.

use std::collections::HashSet;

use acp_fake_agent::{
    trace::Event,
    wire::{self, Kind},
};

use super::super::{Gap, Rule, auth::offered};
use crate::{
    conversation::{Frame, Side, items},
    judge::{
        Level::{Must, Should},
        case::Case,
        ruling::{Ending, Rulings, breach},
    },
    notation,
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "stdio/no-batches",
        level: Must,
        summary: "Send each message by itself, never in an array.",
        why: "v2 has no batches. The agent refuses the array, and every request in it is lost.",
        fix: "Turn batching off in your JSON-RPC library.",
        spec: Some("v2/transports#no-batches"),
        check: Some(no_batches),
    },
    Rule {
        id: "stdio/rejects-batch",
        level: Must,
        summary: "Answer an array with one error -32600 under the id null.",
        why: "An agent that sends one would otherwise wait for answers that never come.",
        fix: "Check for an array before you dispatch, and act on nothing in it.",
        spec: Some("v2/transports#no-batches"),
        check: Some(rejects_batch),
    },
    Rule {
        id: "stdio/any-time-traffic",
        level: Must,
        summary: "Serve the agent's requests while no prompt of yours is pending.",
        why: "Background work and turns of the agent's own ask for permission too, and block until they have it.",
        fix: "Install handlers for the life of the connection, not for the length of a prompt.",
        spec: Some("v2/transports#message-timing"),
        check: None,
    },
    Rule {
        id: "stdio/closes-stdin-first",
        level: Must,
        summary: "End the agent by closing its stdin, and signal it only if it does not leave.",
        why: "The end of stdin is the agent's cue to save its sessions and stop its own processes.",
        fix: "Close stdin, wait a moment for the exit, and only then send SIGTERM.",
        spec: Some("v2/transports#shutdown"),
        check: Some(closes_stdin_first),
    },
    Rule {
        id: "stdio/fails-pending-on-eof",
        level: Must,
        summary: "Fail a prompt that has no response when the connection ends.",
        why: "No response can come any more, so the user would wait for good.",
        fix: "On the end of the agent's stdout, reject each pending request. Then resume and retry with its key, or show the error.",
        spec: Some("v2/transports#shutdown"),
        check: Some(fails_pending),
    },
    Rule {
        id: "rpc/id-not-reused",
        level: Must,
        summary: "Do not use a request id again while it still awaits its response.",
        why: "A held prompt can be pending for a long time, and two responses with one id cannot be told apart.",
        fix: "Take ids from one counter for each connection.",
        spec: Some("v2/schema#requestid"),
        check: Some(id_not_reused),
    },
    Rule {
        id: "init/no-late-repeat",
        level: Must,
        summary: "Do not send `initialize` again once you have sent another request.",
        why: "Sessions that are open rely on the version and the capabilities that were agreed.",
        fix: "Keep the first result. To negotiate anew, start a new connection.",
        spec: Some("v2/initialization#repeating-initialization"),
        check: Some(no_late_repeat),
    },
    Rule {
        id: "init/checks-version",
        level: Must,
        summary: "Go on only in a version that you support.",
        why: "From then on the two sides read the same frames differently, and nothing says why.",
        fix: "Compare `protocolVersion` in the result with those that you implement, and close if it is not among them.",
        spec: Some("v2/schema#initializeresponse"),
        check: None,
    },
    Rule {
        id: "init/closes-on-32022",
        level: Should,
        summary: "On error -32022, close the connection and tell the user.",
        why: "The agent has no version at or below yours, and only the user can update one side.",
        fix: "Show the versions in the error's `data`, and end the agent.",
        spec: Some("v2/initialization#version-negotiation"),
        check: Some(closes_on_32022),
    },
    Rule {
        id: "init/session-gated",
        level: Must,
        summary: "Call `session/` methods only if the agent advertises `session`.",
        why: "An agent without the capability has no such methods.",
        fix: "Look at `capabilities.session` in the result of `initialize`, and tell the user if it is absent.",
        spec: Some("v2/initialization#session-capabilities"),
        check: Some(session_gated),
    },
    Rule {
        id: "auth/login-logout-gated",
        level: Must,
        summary: "Call `auth/login` and `auth/logout` only if the agent lists `authMethods`.",
        why: "An agent that lists none has neither method.",
        fix: "Take an absent or empty list as no way to log in, and show the agent's error.",
        spec: Some("v2/schema#initializeresponse"),
        check: Some(login_logout_gated),
    },
    Rule {
        id: "auth/login-known-type",
        level: Must,
        summary: "Pass only a method of type `agent` to `auth/login`.",
        why: "Other types have flows of their own, which a login request does not carry out.",
        fix: "Choose the method by its `type`, and pass over the types that you do not know.",
        spec: Some("v2/schema#authmethod"),
        check: Some(login_known_type),
    },
    Rule {
        id: "mcp/names-unique",
        level: Must,
        summary: "Give each MCP server of a session its own name.",
        why: "The agent refuses to open the session.",
        fix: "When you join the user's and the project's servers, let one of two with the same name win.",
        spec: Some("v2/schema#mcpserverhttp"),
        check: Some(names_unique),
    },
    Rule {
        id: "session/resume-same-cwd",
        level: Must,
        summary: "Resume a session with the `cwd` that it was opened with.",
        why: "The agent may refuse another, and the history's paths belong to the first.",
        fix: "Store the directory with the session's id, or take it from `session/list`.",
        spec: Some("v2/schema#resumesessionrequest"),
        check: None,
    },
];

pub(super) const GAPS: &[Gap] = &[
    Gap::Covered {
        id: "stdio/applies-in-order",
        level: Must,
        by: "turn/shows-text",
        how: "`turn/numbered-chunks` sends a burst whose order shows in the output.",
    },
    Gap::Partial {
        id: "stdio/fails-pending-on-eof",
        limit: "It looks at prompts. A hang on another request is reported as `turn/ends`.",
    },
    Gap::Partial {
        id: "mcp/names-unique",
        limit: "The names in a server's `env`, which should be distinct too, pass.",
    },
    Gap::Partial {
        id: "init/closes-on-32022",
        limit: "It reports an error that the user cannot see. A late close cannot be told from none.",
    },
    Gap::Partial {
        id: "stdio/closes-stdin-first",
        limit: "It sees a SIGTERM that comes first. It sees neither a SIGKILL nor how long the client waits.",
    },
    Gap::Unchecked {
        id: "session/replay-no-id-dedupe",
        level: Must,
        why: "A client need not show replayed history at all, so its absence from the output decides nothing.",
    },
    Gap::Unchecked { id: "session/replay-rebuilds", level: Should, why: "Printed output cannot be rebuilt." },
];

fn requests<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a Frame> + use<'a> {
    case.talk.sent_by(Side::Client).filter(|frame| frame.kind == Kind::Request)
}

fn no_batches(case: &Case, rulings: &mut Rulings) {
    for frame in case.talk.sent_by(Side::Client) {
        rulings.require(!frame.json.is_array(), || {
            breach("one message", notation::brief(frame)).at(frame).explains(Ending::AgentBlocked)
        });
    }
}

fn rejects_batch(case: &Case, rulings: &mut Rulings) {
    let Some(batch) = case.talk.sent_by(Side::Agent).find(|frame| frame.json.is_array()) else { return };
    let later = case.talk.between(batch.pos, usize::MAX).iter().filter(|frame| frame.process == batch.process);
    let mut replies = later.filter(|frame| {
        frame.side == Side::Client && (frame.json.is_array() || (frame.kind == Kind::Response && frame.peer.is_none()))
    });
    let is_refusal = |reply: &Frame| reply.json["id"].is_null() && reply.json["error"]["code"] == -32600;
    let expected = "one error -32600 with the id null";
    match replies.clone().find(|reply| !is_refusal(reply)) {
        Some(reply) => rulings.broken(breach(expected, notation::brief(reply)).at(reply).line(batch.line)),
        None if replies.next().is_some() => rulings.held(),
        None if case.has_read(batch, usize::MAX) => rulings.broken(breach(expected, "no reply").at(batch).timed(true)),
        None => {}
    }
}

fn fails_pending(case: &Case, rulings: &mut Rulings) {
    for errand in case.errands.iter().filter(|errand| errand.asked.is_some()) {
        let cut_off = |request: &Frame| {
            let crash = case.crashes().find(|crash| crash.process == Some(request.process) && crash.pos > request.pos);
            crash.filter(|_| request.peer.is_none())
        };
        match (errand.attempts.last().and_then(|last| cut_off(last.request)), case.stalled(errand)) {
            (Some(crash), Some(_)) => {
                let hang = breach("the prompt to fail or be retried once the agent had gone", case.silence());
                rulings.broken(hang.at_pos(crash.pos).timed(true).explains(Ending::Named));
            }
            _ if errand.ended.is_some() && errand.attempts.iter().any(|sent| cut_off(sent.request).is_some()) => {
                rulings.held()
            }
            _ => {}
        }
    }
}

/// A response is in the trace before the client can have read it, so a reuse after it always passes.
fn id_not_reused(case: &Case, rulings: &mut Rulings) {
    let mut pending = HashSet::new();
    for frame in case.talk.frames.iter().filter(|frame| !frame.json["id"].is_null()) {
        let id = (frame.process, frame.json["id"].to_string());
        match (frame.side, frame.kind) {
            (Side::Client, Kind::Request) => rulings.require(pending.insert(id), || {
                let got = format!("`{}` with the pending id {}", frame.method, wire::brief(&frame.json["id"]));
                breach("an id of its own for each open request", got).at(frame).explains(Ending::AgentBlocked)
            }),
            (Side::Agent, Kind::Response) => drop(pending.remove(&id)),
            _ => {}
        }
    }
}

fn no_late_repeat(case: &Case, rulings: &mut Rulings) {
    let mut under_way = HashSet::new();
    for request in requests(case) {
        if !request.calls("initialize") {
            // A request ahead of the first handshake is the fault of `init/first`.
            under_way.extend(case.talk.handshake(request).map(|_| request.process));
            continue;
        }
        rulings.require(!under_way.contains(&request.process), || {
            breach("no `initialize` after another request", "one more").at(request)
        });
    }
}

fn closes_on_32022(case: &Case, rulings: &mut Rulings) {
    let Some(refusal) = case.setup_failures().rfind(|failure| failure.json["error"]["code"] == -32022) else { return };
    let is_over = |request: &Frame| request.pos < refusal.pos;
    let Some(errand) = case.errands.first().filter(|errand| errand.ended.is_some() && requests(case).all(is_over))
    else {
        return;
    };
    match (case.shows_failure(errand), case.client_left(refusal)) {
        (Some(false), _) => {
            rulings.broken(breach("an error that the user can see", "what looks like a normal turn").at(refusal))
        }
        (Some(true), Some(_)) => rulings.held(),
        // The user may have left before the client had closed the agent.
        _ => {}
    }
}

fn session_gated(case: &Case, rulings: &mut Rulings) {
    let is_lacking = |result: &Frame| !wire::advertises(&result.json["result"], "capabilities.session");
    let lacking = |frame: &Frame| case.talk.handshake(frame).is_some_and(is_lacking);
    match requests(case).find(|request| request.method.starts_with("session/") && lacking(request)) {
        Some(call) => {
            let expected = "no `session/` call, since the agent does not advertise `session`";
            rulings.broken(breach(expected, format!("`{}`", call.method)).at(call).explains(Ending::Named));
        }
        None if case.deadline.is_none() && case.talk.frames.iter().any(lacking) => rulings.held(),
        None => {}
    }
}

/// The agent's demands for a login, each with the methods that it had offered.
fn demands<'a>(case: &'a Case) -> impl Iterator<Item = &'a [serde_json::Value]> {
    let demands = case.setup_failures().filter(|failure| failure.demands_login());
    demands.filter_map(|demand| offered(case, demand))
}

fn login_logout_gated(case: &Case, rulings: &mut Rulings) {
    let mut calls = requests(case).filter(|call| call.calls("auth/login") || call.calls("auth/logout"));
    match calls.find(|call| offered(case, call).is_some_and(<[_]>::is_empty)) {
        Some(call) => {
            let expected = "no login or logout, since the agent lists no `authMethods`";
            rulings.broken(breach(expected, format!("`{}`", call.method)).at(call).explains(Ending::Named));
        }
        None if demands(case).any(<[_]>::is_empty) => rulings.held(),
        None => {}
    }
}

/// A method of type `terminal` has a rule of its own.
fn login_known_type(case: &Case, rulings: &mut Rulings) {
    let is_foreign = |method: &serde_json::Value| method["type"] != "agent" && method["type"] != "terminal";
    for call in requests(case).filter(|call| call.calls("auth/login")) {
        let mut methods = offered(case, call).into_iter().flatten();
        // In a recording, the client may know an extension's type.
        let chosen = methods.find(|method| method["methodId"] == call.params()["methodId"] && case.attended);
        if let Some(method) = chosen.filter(|method| is_foreign(method)) {
            let got = format!("one of type {}", wire::brief(&method["type"]));
            rulings.broken(breach("a login with a method of type `agent`", got).at(call));
        }
    }
    if demands(case).flatten().any(is_foreign) {
        rulings.held();
    }
}

fn names_unique(case: &Case, rulings: &mut Rulings) {
    for call in requests(case).filter(|call| call.method.starts_with("session/")) {
        let mut seen = HashSet::new();
        for name in items(&call.params()["mcpServers"]).iter().filter_map(|server| server["name"].as_str()) {
            rulings.require(seen.insert(name), || {
                breach("a name of its own for each MCP server", format!("{:?} twice", wire::shorten(name, 80))).at(call)
            });
        }
    }
}

/// The agent reads its stdin before it looks at signals, so a signal
/// comes first only if stdin was still open, or had bytes ahead of its end.
fn closes_stdin_first(case: &Case, rulings: &mut Rulings) {
    let stop = case.talk.first(|event| matches!(event, Event::Stop | Event::Deadline(_))).map_or(0, |stop| stop.pos);
    for process in (0..case.talk.processes.len()).map(Some) {
        let mut own = case.talk.moments.iter().filter(|moment| moment.process == process && moment.pos < stop);
        let Some(first) = own.find(|moment| matches!(moment.event, Event::Eof | Event::Signal(_))) else { continue };
        let read = case.talk.between(first.pos.saturating_sub(2), first.pos).iter().any(|f| f.side == Side::Client);
        if first.event == Event::Eof {
            rulings.held();
        } else if first.event == Event::Signal("SIGTERM".into()) && !read {
            rulings
                .broken(breach("the agent's stdin to be closed before any signal", "SIGTERM first").at_pos(first.pos));
        }
    }
}
