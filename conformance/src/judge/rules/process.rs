//! The agent as a process: its pipes, its death, and the end of its life.

use std::time::Duration;

use acp_fake_agent::{
    scenario::Action,
    trace::{Event, Note},
};

use super::{Gap, Rule};
use crate::{
    conversation::TimedEvent,
    judge::{
        Level::{Must, Resilience},
        context::Context,
        results::{RuleResults, StallCause, violation},
    },
};

/// How often a client may start an agent again that keeps dying.
pub(crate) const MOST_RESTARTS: usize = 20;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "stdio/tolerates-stderr",
        level: Must,
        summary: "Carry on however much the agent writes to stderr.",
        why: "Agents log there. A pipe that nobody reads fills up, and the agent stops in the middle of a write.",
        fix: "Read stderr all the time and in chunks, or inherit it, or send it to a file.",
        spec: Some("v1/transports#stdio"),
        check: Some(tolerates_stderr),
    },
    Rule {
        id: "stdio/long-lines",
        level: Resilience,
        summary: "Read frames of a megabyte.",
        why: "One file or image in a tool call makes such a frame, and many line readers stop at 64 KiB.",
        fix: "Raise your reader's limit. Past it, fail the turn with an error.",
        spec: None,
        check: None,
    },
    Rule {
        id: "stdio/keeps-up",
        level: Resilience,
        summary: "Stay connected when updates come faster than you can show them.",
        why: "Agents send thousands in a burst.",
        fix: "When your queue is full, stop reading until it has room.",
        spec: None,
        check: None,
    },
    Rule {
        id: "stdio/reads-while-writing",
        level: Resilience,
        summary: "Keep reading while a write to the agent is blocked.",
        why: "An agent that is writing may not be reading. If both wait for room, neither ever gets it.",
        fix: "Write from a task of its own.",
        spec: None,
        check: None,
    },
    Rule {
        id: "stdio/closes-on-exit",
        level: Resilience,
        summary: "Leave no agent running when you exit.",
        why: "Some agents outlive their stdin, or run under a wrapper that forwards no signals. Each run then leaks a process.",
        fix: "Start the agent in a process group. Close its stdin, then send the group SIGTERM, then SIGKILL.",
        spec: Some("v1/transports#stdio"),
        check: Some(closes_on_exit),
    },
    Rule {
        id: "crash/failure-visible",
        level: Resilience,
        summary: "Tell the user when the agent dies before it has answered.",
        why: "Otherwise half an answer, or none, passes for success.",
        fix: "Fail every open request when the agent's stdout ends or its process exits, even with code 0.",
        spec: None,
        check: Some(failure_visible),
    },
    Rule {
        id: "crash/restarts-run-out",
        level: Resilience,
        summary: "Stop restarting an agent that keeps dying.",
        why: "A broken install otherwise costs a CPU for good, and the user is never told.",
        fix: "Count restarts, wait longer before each, and show an error after a few.",
        spec: None,
        check: Some(restarts_run_out),
    },
];

pub(super) const GAPS: &[Gap] = &[Gap::Partial {
    id: "stdio/closes-on-exit",
    limit: "The spec has it only in a diagram. It weighs as resilience, and is judged on agents that ignore the end of stdin.",
}];

/// The next moment of the same agent's that `fits`.
fn later<'a>(context: &Context<'a>, from: &TimedEvent, fits: fn(&Event) -> bool) -> Option<&'a TimedEvent> {
    context.conversation.event_after(from.pos, |timed| timed.process == from.process && fits(&timed.event))
}

fn tolerates_stderr(context: &Context, results: &mut RuleResults) {
    for write in &context.conversation.events {
        let Event::Stderr(length) = write.event else { continue };
        let end = later(context, write, |event| matches!(event, Event::StderrTaken | Event::Gone));
        match (end, context.deadline) {
            (end, Some(deadline)) if write.pos < deadline.pos && end.is_none_or(|end| end.pos > deadline.pos) => {
                let blocked = violation(format!("the client to take {length} bytes of stderr"), context.silence());
                results.broken(blocked.at_pos(write.pos).timed(true).explains(StallCause::Diagnosed));
            }
            (Some(TimedEvent { event: Event::StderrTaken, .. }), _) => results.held(),
            _ => {}
        }
    }
}

fn closes_on_exit(context: &Context, results: &mut RuleResults) {
    /// An agent that has run on for this long after the end of its stdin means to.
    const LINGERS: Duration = Duration::from_secs(1);

    let conversation = context.conversation;
    let Some(stop) = conversation.first(|event| *event == Event::Stop) else { return };
    if let Some(orphan) = conversation.first(|event| *event == Event::Orphan) {
        let left = violation("the agent to be gone once the client is", "an agent that still runs");
        return results.broken(left.at_pos(orphan.pos).timed(true));
    }
    let quit = conversation.first(|event| matches!(event, Event::User(Action::Quit) | Event::ClientExit(_)));
    // An agent that is only slow to go does not come to rest first.
    let ignores = |told: &TimedEvent| {
        told.event == Event::Eof
            && later(context, told, |event| matches!(event, Event::Note(Note::Paused(_)))).is_some()
            && later(context, told, |event| matches!(event, Event::Exit(_))).is_none()
    };
    for told in conversation.events.iter().filter(|timed| matches!(timed.event, Event::Eof | Event::Signal(_))) {
        match later(context, told, |event| matches!(event, Event::Exit(_) | Event::Gone)) {
            _ if quit.is_none_or(|quit| quit.pos > stop.pos) => {}
            Some(gone) if gone.pos < stop.pos => results.held(),
            _ if ignores(told) && stop.at.saturating_sub(told.at) > LINGERS => {
                results.undecided(Some(StallCause::Script), "the client had not exited, and may yet end the agent");
            }
            _ => {}
        }
    }
}

fn failure_visible(context: &Context, results: &mut RuleResults) {
    let unanswered =
        context.submissions.iter().filter(|submission| submission.attempts.iter().all(|sent| sent.response.is_none()));
    for submission in unanswered {
        let Some(ended) = submission.ended else { continue };
        let Some(crash) = context.crashes().find(|crash| crash.pos < ended.pos) else { continue };
        if let Some(visible) = context.shows_failure(submission) {
            results.require(visible, || {
                violation("an error that the user can see", "what looks like a normal turn").at_pos(crash.pos)
            });
        }
    }
}

fn restarts_run_out(context: &Context, results: &mut RuleResults) {
    // In a recording, each restart may be the user's own.
    if context.conversation.first(|event| matches!(event, Event::Run { .. })).is_none() {
        return;
    }
    match context.crashes().nth(MOST_RESTARTS) {
        Some(crash) => {
            let endless = violation(format!("at most {MOST_RESTARTS} restarts"), "more, with no end in sight");
            results.broken(endless.at_pos(crash.pos).explains(StallCause::Diagnosed));
        }
        None if context.crashes().next().is_some() => results.held(),
        None => {}
    }
}
