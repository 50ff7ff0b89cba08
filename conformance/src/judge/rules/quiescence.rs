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
        case::Case,
        errand::{Errand, overslept},
        ruling::{Ending, Rulings, breach},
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
    errand: &'b Errand<'a>,
    result: &'a Frame,
    /// The frame that proves completion. It is the result if nothing was live by then.
    settled: Option<&'a Frame>,
}

fn signal(frame: &Frame) -> Option<&Value> {
    frame.update()?["_meta"].get(QUIESCENCE_KEY)
}

fn turns<'a, 'b>(case: &'b Case<'a>) -> impl Iterator<Item = Turn<'a, 'b>> {
    case.errands.iter().filter_map(|errand| {
        let attempt = errand.attempts.last().filter(|attempt| attempt.succeeded())?;
        let (request, result) = (attempt.request, attempt.response?);
        if result.version == Version::V2 {
            // Quiet is idle with no background work. An agent that lists none has promised nothing.
            let mut later = case.talk.between(result.pos - 1, usize::MAX).iter().filter(|f| f.is_beside(request));
            let settled = later.find(|frame| frame.is_idle_signal() && frame.background().is_empty());
            return (!result.background().is_empty()).then_some(Turn { errand, result, settled });
        }
        let (mut reported, mut live, mut owes_terminal) = (false, 0, false);
        let later = case.talk.between(request.pos, usize::MAX).iter().filter(|frame| frame.process == request.process);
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
                return reported.then_some(Turn { errand, result, settled: Some(frame) });
            }
        }
        Some(Turn { errand, result, settled: None })
    })
}

fn waits(case: &Case, rulings: &mut Rulings) {
    for turn in turns(case).filter(|_| case.policy.waits_for_quiescence) {
        let settled = turn.settled.map_or(usize::MAX, |frame| frame.pos);
        if settled == turn.result.pos {
            continue;
        }
        let session = turn.errand.attempts[0].request.session();
        let closes = case.talk.between(turn.result.pos, settled).iter().find(|frame| {
            frame.side == Side::Client && frame.kind != Kind::Response && frame.session() == session && {
                ["session/close", "session/delete", wire::CANCEL].contains(&frame.method.as_str())
            }
        });
        let early = [
            closes.map(|frame| (frame.pos, format!("`{}`", frame.method))),
            case.client_left(turn.result).map(|moment| (moment.pos, "the agent closed".into())),
            turn.errand.ended.map(|moment| (moment.pos, "the turn reported as over".into())),
        ];
        let is_known = |item: &Value| matches!(item["type"].as_str(), Some("terminal" | "tool_call" | "subagent"));
        let work = turn.result.background();
        let rule = (!work.is_empty() && !work.iter().any(is_known)).then_some(UNKNOWN_ITEM);
        rulings.on_behalf(rule, |rulings| {
            match early.into_iter().flatten().filter(|(pos, _)| *pos < settled.min(case.over)).min() {
                Some((pos, _)) if case.user_stopped(turn.errand.attempts[0].request.pos, pos) => {}
                Some((_, got)) => {
                    let expected = case.version.pick(
                        "the client to wait until the subagents have settled",
                        "the client to wait until the background list is empty",
                    );
                    rulings.broken(breach(expected, got).at(turn.result).explains(Ending::Signal));
                }
                None => turn.settled.into_iter().for_each(|_| rulings.held()),
            }
        });
    }
}

fn no_hang(case: &Case, rulings: &mut Rulings) {
    for turn in turns(case).filter(|turn| turn.errand.asked.is_some()) {
        let (ended, session) =
            (turn.errand.ended.filter(|ended| ended.pos < case.over), turn.errand.attempts[0].request.session());
        let stopped = case.user_stopped(turn.errand.attempts[0].request.pos, case.over);
        match (case.stalled(turn.errand), turn.settled) {
            (_, Some(settled)) if ended.is_some() => {
                match ended.and_then(|end| overslept(case.talk, settled, session, (end.pos, end.at))) {
                    Some(nothing) => {
                        rulings.broken(breach("the turn to end with its subagents", nothing).at(settled).timed(true))
                    }
                    None => rulings.held(),
                }
            }
            _ if ended.is_some() => rulings.held(),
            (None, _) => {}
            (Some(_), None) if !stopped => {
                rulings.undecided(Some(Ending::Signal), "the client is still waiting for subagents that never settle");
            }
            (Some(_), settled) => {
                let at = settled.unwrap_or(turn.result);
                let expected =
                    format!("the turn to end {}", if stopped { "at the user's cancel" } else { "with its subagents" });
                rulings.broken(breach(expected, case.silence()).at(at).timed(true).explains(Ending::Signal));
            }
        }
    }
}
