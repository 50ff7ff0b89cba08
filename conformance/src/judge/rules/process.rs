//! The agent as a process: its pipes, its death, and the end of its life.

use std::time::Duration;

use acp_fake_agent::{
    scenario::Action,
    trace::{Event, Note},
};

use super::{Gap, Rule};
use crate::{
    conversation::Moment,
    judge::{
        Level::{Must, Resilience},
        case::Case,
        ruling::{Ending, Rulings, breach},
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
fn later<'a>(case: &Case<'a>, from: &Moment, fits: fn(&Event) -> bool) -> Option<&'a Moment> {
    case.talk.moment_after(from.pos, |moment| moment.process == from.process && fits(&moment.event))
}

fn tolerates_stderr(case: &Case, rulings: &mut Rulings) {
    for write in &case.talk.moments {
        let Event::Stderr(length) = write.event else { continue };
        let end = later(case, write, |event| matches!(event, Event::StderrTaken | Event::Gone));
        match (end, case.deadline) {
            (end, Some(deadline)) if write.pos < deadline.pos && end.is_none_or(|end| end.pos > deadline.pos) => {
                let blocked = breach(format!("the client to take {length} bytes of stderr"), case.silence());
                rulings.broken(blocked.at_pos(write.pos).timed(true).explains(Ending::Diagnosed));
            }
            (Some(Moment { event: Event::StderrTaken, .. }), _) => rulings.held(),
            _ => {}
        }
    }
}

fn closes_on_exit(case: &Case, rulings: &mut Rulings) {
    /// An agent that has run on for this long after the end of its stdin means to.
    const LINGERS: Duration = Duration::from_secs(1);

    let talk = case.talk;
    let Some(stop) = talk.first(|event| *event == Event::Stop) else { return };
    if let Some(orphan) = talk.first(|event| *event == Event::Orphan) {
        let left = breach("the agent to be gone once the client is", "an agent that still runs");
        return rulings.broken(left.at_pos(orphan.pos).timed(true));
    }
    let quit = talk.first(|event| matches!(event, Event::User(Action::Quit) | Event::ClientExit(_)));
    // An agent that is only slow to go does not come to rest first.
    let ignores = |told: &Moment| {
        told.event == Event::Eof
            && later(case, told, |event| matches!(event, Event::Note(Note::Paused(_)))).is_some()
            && later(case, told, |event| matches!(event, Event::Exit(_))).is_none()
    };
    for told in talk.moments.iter().filter(|moment| matches!(moment.event, Event::Eof | Event::Signal(_))) {
        match later(case, told, |event| matches!(event, Event::Exit(_) | Event::Gone)) {
            _ if quit.is_none_or(|quit| quit.pos > stop.pos) => {}
            Some(gone) if gone.pos < stop.pos => rulings.held(),
            _ if ignores(told) && stop.at.saturating_sub(told.at) > LINGERS => {
                rulings.undecided(Some(Ending::Script), "the client had not exited, and may yet end the agent");
            }
            _ => {}
        }
    }
}

fn failure_visible(case: &Case, rulings: &mut Rulings) {
    let unanswered = case.errands.iter().filter(|errand| errand.attempts.iter().all(|sent| sent.response.is_none()));
    for errand in unanswered {
        let Some(ended) = errand.ended else { continue };
        let Some(crash) = case.crashes().find(|crash| crash.pos < ended.pos) else { continue };
        if let Some(visible) = case.shows_failure(errand) {
            rulings.require(visible, || {
                breach("an error that the user can see", "what looks like a normal turn").at_pos(crash.pos)
            });
        }
    }
}

fn restarts_run_out(case: &Case, rulings: &mut Rulings) {
    // In a recording, each restart may be the user's own.
    if case.talk.first(|event| matches!(event, Event::Run { .. })).is_none() {
        return;
    }
    match case.crashes().nth(MOST_RESTARTS) {
        Some(crash) => {
            let endless = breach(format!("at most {MOST_RESTARTS} restarts"), "more, with no end in sight");
            rulings.broken(endless.at_pos(crash.pos).explains(Ending::Diagnosed));
        }
        None if case.crashes().next().is_some() => rulings.held(),
        None => {}
    }
}
