//! Subagents that outlive their turn. A client that ignores the signal is conformant, unless it declares otherwise.

use acp_fake_agent::{
    dialect::QUIESCENCE_KEY,
    wire::{self, Kind, Version},
};
use serde_json::Value;

use super::{Rule, v2::UNKNOWN_ITEM};
use crate::{
    conversation::{Frame, Side},
    judge::{
        Level::Resilience,
        context::Context,
        results::{RuleResults, StallCause, violation},
        submission::{Submission, reacted_late},
    },
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "quiescence/waits",
        level: Resilience,
        summary: "With `waits_for_quiescence`, neither end the turn nor close the agent while subagents are live.",
        why: "Their work is cut off, or a result is scored before it is complete.",
        fix: "Count `outstandingSubagents` down as each one ends. If `terminalQuiescenceExpected` is set, wait for the \
              `terminalQuiescence` frame whatever the count. Both ride on `session_info_update`, not on the result. \
              In v2, wait for an idle `state_update` with an empty `background`.",
        spec: None,
        check: Some(waits),
    },
    Rule {
        id: "quiescence/no-hang",
        level: Resilience,
        summary: "End the turn once the subagents have settled, or the user has stopped them.",
        why: "The last signal can come before the result or in the same read, and none follows a cancel.",
        fix: "Track the signal from the start of the turn. Count `error` and `cancelled` as ends, and do not wait for \
              `remainingAutonomousContinuations`, which is unspent budget.",
        spec: None,
        check: Some(no_hang),
    },
];

/// A turn that reported its subagents.
struct Turn<'a, 'b> {
    submission: &'b Submission<'a>,
    result: &'a Frame,
    /// The frame that proves completion. It is the result if nothing was live by then.
    settled: Option<&'a Frame>,
}

fn signal(frame: &Frame) -> Option<&Value> {
    frame.update()?["_meta"].get(QUIESCENCE_KEY)
}

fn turns<'a, 'b>(context: &'b Context<'a>) -> impl Iterator<Item = Turn<'a, 'b>> {
    context.submissions.iter().filter_map(|submission| {
        let attempt = submission.attempts.last().filter(|attempt| attempt.succeeded())?;
        let (request, result) = (attempt.request, attempt.response?);
        if result.version == Version::V2 {
            // Quiet is idle with no background work. An agent that lists none has promised nothing.
            let mut later =
                context.conversation.between(result.pos - 1, usize::MAX).iter().filter(|f| f.is_beside(request));
            let settled = later.find(|frame| frame.is_idle_signal() && frame.background().is_empty());
            return (!result.background().is_empty()).then_some(Turn { submission, result, settled });
        }
        let (mut reported, mut live, mut owes_terminal) = (false, 0, false);
        let later = context
            .conversation
            .between(request.pos, usize::MAX)
            .iter()
            .filter(|frame| frame.process == request.process);
        for frame in later.filter(|frame| frame.pos == result.pos || frame.session() == request.session()) {
            if let Some(signal) = signal(frame) {
                let ended = signal["subagents"].as_array().into_iter().flatten();
                let ended = ended
                    .filter(|child| !matches!(child["status"].as_str(), Some("queued" | "running")))
                    .count() as u64;
                let count = signal["quiescence"]["outstandingSubagents"].as_u64();
                reported |= count.is_some();
                live = count.unwrap_or(u64::saturating_sub(live, ended));
                owes_terminal = signal["terminalQuiescenceExpected"] == true
                    || (owes_terminal && signal["phase"] != "terminalQuiescence");
            }
            if frame.pos >= result.pos && live == 0 && !owes_terminal {
                return reported.then_some(Turn { submission, result, settled: Some(frame) });
            }
        }
        Some(Turn { submission, result, settled: None })
    })
}

fn waits(context: &Context, results: &mut RuleResults) {
    for turn in turns(context).filter(|_| context.policy.waits_for_quiescence) {
        let settled = turn.settled.map_or(usize::MAX, |frame| frame.pos);
        if settled == turn.result.pos {
            continue;
        }
        let session = turn.submission.attempts[0].request.session();
        let closes = context.conversation.between(turn.result.pos, settled).iter().find(|frame| {
            frame.side == Side::Client && frame.kind != Kind::Response && frame.session() == session && {
                ["session/close", "session/delete", wire::CANCEL].contains(&frame.method.as_str())
            }
        });
        let early = [
            closes.map(|frame| (frame.pos, format!("`{}`", frame.method))),
            context.client_left(turn.result).map(|timed| (timed.pos, "the agent closed".into())),
            turn.submission.ended.map(|timed| (timed.pos, "the turn reported as over".into())),
        ];
        let is_known = |item: &Value| matches!(item["type"].as_str(), Some("terminal" | "tool_call" | "subagent"));
        let work = turn.result.background();
        let rule = (!work.is_empty() && !work.iter().any(is_known)).then_some(UNKNOWN_ITEM);
        results.report_as(rule, |results| {
            match early.into_iter().flatten().filter(|(pos, _)| *pos < settled.min(context.teardown_pos)).min() {
                Some((pos, _)) if context.user_stopped(turn.submission.attempts[0].request.pos, pos) => {}
                Some((_, got)) => {
                    let expected = context.version.pick(
                        "the client to wait until the subagents have settled",
                        "the client to wait until the background list is empty",
                    );
                    results.broken(violation(expected, got).at(turn.result).explains(StallCause::Signal));
                }
                None => turn.settled.into_iter().for_each(|_| results.held()),
            }
        });
    }
}

fn no_hang(context: &Context, results: &mut RuleResults) {
    for turn in turns(context).filter(|turn| turn.submission.asked.is_some()) {
        let (ended, session) = (
            turn.submission.ended.filter(|ended| ended.pos < context.teardown_pos),
            turn.submission.attempts[0].request.session(),
        );
        let stopped = context.user_stopped(turn.submission.attempts[0].request.pos, context.teardown_pos);
        match (context.stalled(turn.submission), turn.settled) {
            (_, Some(settled)) if ended.is_some() => {
                match ended.and_then(|end| reacted_late(context.conversation, settled, session, (end.pos, end.at))) {
                    Some(nothing) => {
                        results.broken(violation("the turn to end with its subagents", nothing).at(settled).timed(true))
                    }
                    None => results.held(),
                }
            }
            _ if ended.is_some() => results.held(),
            (None, _) => {}
            (Some(_), None) if !stopped => {
                results
                    .undecided(Some(StallCause::Signal), "the client is still waiting for subagents that never settle");
            }
            (Some(_), settled) => {
                let at = settled.unwrap_or(turn.result);
                let expected =
                    format!("the turn to end {}", if stopped { "at the user's cancel" } else { "with its subagents" });
                results.broken(violation(expected, context.silence()).at(at).timed(true).explains(StallCause::Signal));
            }
        }
    }
}
