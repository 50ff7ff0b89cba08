//! What a turn can hold, how it can end, and what can come after it.

use acp_fake_agent::trace::{Event, Stream};

use super::{Gap, Rule};
use crate::judge::{
    Level::{Must, Resilience, Should},
    context::Context,
    output,
    results::{RuleResults, violation},
};

const HISTORY: &str = "It concerns how a transcript is laid out, which no marker can read.";

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "prompt/accepts-baseline-updates",
        level: Must,
        summary: "Take every kind of update and content that has no capability.",
        why: "Agents send them to any client.",
        fix: "Pass over what you do not show, and do not fail on it.",
        spec: Some("v1/prompt-turn#3-agent-reports-output"),
        check: None,
    },
    Rule {
        id: "prompt/accepts-advertised-updates",
        level: Must,
        summary: "Take every kind of update and content that your capabilities promise.",
        why: "The agent sends plans, compaction and messages between sessions because you advertised them.",
        fix: "Advertise `plan`, `session.compaction` and `subagents` only once your parser knows all of their variants.",
        spec: Some("v1/initialization#client-capabilities"),
        check: None,
    },
    Rule {
        id: "prompt/accepts-stop-reasons",
        level: Must,
        summary: "End the turn on any of the five stop reasons.",
        why: "No other result follows.",
        fix: "Treat any result as the end, and branch on `stopReason` afterwards.",
        spec: Some("v1/prompt-turn#stop-reasons"),
        check: None,
    },
    Rule {
        id: "prompt/shows-refusal",
        level: Should,
        summary: "Tell the user when the agent has refused.",
        why: "The refused prompt and all after it leave the agent's context, so the next prompt cannot build on them.",
        fix: "Show a message on the stop reason `refusal`.",
        spec: Some("v1/schema#stopreason"),
        check: Some(shows_refusal),
    },
    Rule {
        id: "prompt/shows-stop-reason",
        level: Resilience,
        summary: "Tell the user when a turn stops short: at a limit, or cancelled by the agent.",
        why: "Half an answer otherwise looks like a whole one, to a user and to a script.",
        fix: "Print or return any stop reason other than `end_turn`. A driver reports it as `stopReason`.",
        spec: None,
        check: Some(shows_stop_reason),
    },
    Rule {
        id: "prompt/updates-outside-turn",
        level: Resilience,
        summary: "Stay with the agent when it sends updates while no prompt is open.",
        why: "Agents announce commands and report background work between turns. Dropping the agent ends that work.",
        fix: "Read for as long as the session lives, and not only during a prompt.",
        spec: None,
        check: None,
    },
    Rule {
        id: "prompt/shows-late-text",
        level: Resilience,
        summary: "In a client that stays open, show the text that comes between turns.",
        why: "Real agents send the end of an answer after its result, and the results of background work much later.",
        fix: "Give the session a listener of its own, apart from any prompt.",
        spec: None,
        check: None,
    },
    Rule {
        id: "prompt/late-text-stays-out",
        level: Resilience,
        summary: "Do not show text from between two turns as part of the second.",
        why: "The user reads the end of the last answer as the start of the new one.",
        fix: "Show such text when it comes. At least empty the queue before sending a prompt.",
        spec: None,
        check: None,
    },
    Rule {
        id: "prompt/keeps-sessions-apart",
        level: Resilience,
        summary: "Show each session's text in that session only.",
        why: "With two turns running, each answer otherwise gets the other's text.",
        fix: "Route updates by `sessionId`, and not to the latest prompt.",
        spec: None,
        check: None,
    },
    Rule {
        id: "notice/presents",
        level: Must,
        summary: "Take a notice at any time, with any severity.",
        why: "Severities are open, and notices also come between turns.",
        fix: "Show an unknown severity as you show `info`.",
        spec: Some("v1/prompt-turn#session-notices"),
        check: None,
    },
    Rule {
        id: "notice/not-a-failure",
        level: Resilience,
        summary: "Let the turn go on after a notice of severity `error`.",
        why: "A notice only informs. The prompt's own answer says whether the turn failed.",
        fix: "Show it, and do nothing else.",
        spec: Some("v1/prompt-turn#session-notices"),
        check: None,
    },
];

pub(super) const GAPS: &[Gap] = &[
    Gap::Partial {
        id: "prompt/updates-outside-turn",
        limit: "It weighs as resilience: v1 allows such updates, and does not say what a client owes them.",
    },
    Gap::Partial {
        id: "notice/presents",
        limit: "It sees that the turn survives. Agents may not rely on a notice being shown.",
    },
    Gap::Unchecked {
        id: "prompt/ui-follows-capabilities",
        level: Must,
        why: "No action attaches an image or a file. What is sent is checked by `prompt/content-gated`.",
    },
    Gap::Covered {
        id: "prompt/groups-by-message-id",
        level: Must,
        by: "turn/shows-text",
        how: "Text that is lost or moved when the id changes is reported. Where one message ends cannot be seen.",
    },
    Gap::Unchecked {
        id: "content/markdown",
        level: Should,
        why: "Plain text is a fair rendering for a pipe, and the two cannot be told apart.",
    },
    Gap::Unchecked { id: "compaction/patch-order", level: Must, why: HISTORY },
    Gap::Unchecked { id: "compaction/position-and-status", level: Must, why: HISTORY },
];

fn shows_refusal(context: &Context, results: &mut RuleResults) {
    shows(context, &["refusal"], results);
}

fn shows_stop_reason(context: &Context, results: &mut RuleResults) {
    shows(context, &["max_tokens", "max_turn_requests", "cancelled"], results);
}

/// A turn is faulted only if nothing at all tells it from a plain one.
fn shows(context: &Context, reasons: &[&str], results: &mut RuleResults) {
    for submission in &context.submissions {
        let Some((result, ended)) = submission.attempts.last().and_then(|last| last.response).zip(submission.ended)
        else {
            continue;
        };
        let Some(reason) = result.stop_reason().filter(|reason| reasons.contains(reason)) else {
            continue;
        };
        // Lines are compared by their first letters, which miss a colour, a symbol or the end of a long line.
        let may_differ = || {
            let printed = [Stream::Stdout, Stream::Stderr]
                .map(|stream| output::printed(context.conversation, stream, &..))
                .concat();
            !printed.is_ascii() || printed.contains('\x1b') || printed.lines().any(|line| line.len() > 100)
        };
        let is_named = matches!(ended.event, Event::TurnEnded { stop_reason: Some(_), .. });
        match context.shows_failure(submission).filter(|_| ended.pos > result.pos) {
            Some(true) => results.held(),
            Some(false) if is_named || !may_differ() => {
                let expected = format!("a sign that the turn stopped with `{reason}`");
                results.broken(violation(expected, "what looks like a normal turn").at(result));
            }
            _ => {}
        }
    }
}
