//! What any turn owes the user: an end, its text, and no work done twice.

use acp_fake_agent::{scenario::Action, trace::Event};

use super::Rule;
use crate::{
    conversation::{Side, notation},
    judge::{
        Level::Resilience,
        context::Context,
        results::{RuleResults, StallCause, violation},
        submission::{FASTER_THAN_A_PERSON, gap},
    },
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "turn/ends",
        level: Resilience,
        summary: "End the user's turn once the agent has answered, failed or gone.",
        why: "Otherwise the user watches a spinner for good, or a script never returns.",
        fix: "Settle the prompt on its response, on an error, and on the agent's exit, whichever comes first.",
        spec: None,
        check: Some(ends),
    },
    Rule {
        id: "turn/completes",
        level: Resilience,
        summary: "See a turn through to its result when the agent does nothing wrong.",
        why: "A client that fails, leaves or cancels by itself throws away the turn's work.",
        fix: "Pass over what you do not need. Let a timeout measure silence, and not the whole turn.",
        spec: None,
        check: None,
    },
    Rule {
        id: "turn/shows-text",
        level: Resilience,
        summary: "Show all of the agent's text, in order and intact.",
        why: "Text that is lost, shuffled or garbled leaves no error behind, so the user acts on a wrong answer.",
        fix: "Handle updates in wire order, and finish the ones before a prompt's result before completing the prompt.",
        spec: None,
        check: None,
    },
    Rule {
        id: "turn/no-duplicate-work",
        level: Resilience,
        summary: "Do not send a prompt again once the agent has begun to work on it.",
        why: "The first attempt may have edited files or run commands. A resend does that twice.",
        fix: "Retry only errors that came before any output, tool call or request. Otherwise show the error.",
        spec: None,
        check: Some(no_duplicate_work),
    },
];

fn ends(context: &Context, results: &mut RuleResults) {
    for submission in context.submissions.iter().filter(|submission| submission.asked.is_some()) {
        if submission.ended.is_some_and(|ended| ended.pos < context.teardown_pos) {
            results.held();
            continue;
        }
        let Some(deadline) = context.stalled(submission) else { continue };
        let answer = submission.attempts.last().and_then(|attempt| attempt.response);
        let is_its_agent = |process| match submission.attempts.last() {
            Some(last) => last.request.process == process,
            None => context.conversation.is_primary(process),
        };
        let gone = context.conversation.events.iter().rfind(|timed| {
            let ends = matches!(timed.event, Event::Exit(_) | Event::ClosedStdout);
            ends && timed.pos < deadline.pos && timed.process.is_some_and(is_its_agent)
        });
        let (after, pos, line) = match (answer, gone) {
            (Some(answer), _) => ("the agent's answer", answer.pos, answer.line),
            (None, Some(gone)) => ("the agent had gone", gone.pos, 0),
            (None, None)
                if context
                    .conversation
                    .unanswered(Side::Client)
                    .chain(context.conversation.open_turns())
                    .next()
                    .is_some() =>
            {
                let cancelled =
                    context.conversation.first(|event| matches!(event, Event::User(Action::Cancel(_)))).is_some();
                let what = if cancelled { "a cancel that the agent ignores" } else { "an agent that does not answer" };
                let reason =
                    format!("the client is still waiting for {what}, and its timeout may be longer than the run");
                return results.undecided(Some(StallCause::Hang), reason);
            }
            (None, None) => ("the last exchange", deadline.pos, 0),
        };
        let expected = format!("the turn to go on or end after {after}");
        results.broken(
            violation(expected, context.silence()).at_pos(pos).line(line).timed(true).explains(StallCause::Hang),
        );
    }
}

fn no_duplicate_work(context: &Context, results: &mut RuleResults) {
    for (attempt, next) in context.submissions.iter().flat_map(|submission| submission.steps()) {
        let Some(evidence) = attempt.work(context.conversation).or(attempt.response.filter(|_| attempt.succeeded()))
        else {
            continue;
        };
        match next {
            // The agent knows the key, and does nothing twice.
            Some(next)
                if next.request.key().is_some_and(|key| Some(key) == attempt.request.key())
                    && next.request.session() == attempt.request.session() =>
            {
                results.held()
            }
            Some(next)
                if context.has_user_actions
                    || gap(attempt.response.unwrap_or(evidence), next.request) < FASTER_THAN_A_PERSON =>
            {
                let got = format!("the same prompt again, after {}", notation::brief(evidence));
                results.broken(violation("no resend once work has begun", got).at(next.request).line(evidence.line));
            }
            None if !attempt.succeeded() => results.held(),
            _ => {}
        }
    }
}
