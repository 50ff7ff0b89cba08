//! The wake extension. These rules bind only a client that has opted in.

use super::Rule;
use crate::{
    conversation::Frame,
    judge::{
        Level::Resilience,
        context::Context,
        results::{RuleResults, violation},
        rules::check::{liveness, safety},
    },
    model::{Evidence, Origin, Owed},
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "wake/fetches-work",
        level: Resilience,
        summary: "Prompt the session after its wake.",
        why: "A wake has no content and is not repeated. The finished work stays parked until the next prompt.",
        fix: "Remember a wake that comes during a turn or with its result, and prompt when that turn is over.",
        spec: None,
        check: liveness(&[Owed::FetchWake], fetches_work).needs(&[Evidence::Times]),
    },
    Rule {
        id: "wake/not-dropped",
        level: Resilience,
        summary: "Send a wake's prompt again if it is rejected as busy.",
        why: "No user is there to see the error and try again, so the parked work is never shown.",
        fix: "Keep the wake until a prompt has been accepted, and retry after the idle signal.",
        spec: None,
        check: liveness(&[Owed::ResendWake], not_dropped).needs(&[Evidence::Times]),
    },
    Rule {
        id: "wake/once-per-batch",
        level: Resilience,
        summary: "Prompt once for each `batchId`.",
        why: "Each further prompt is a model turn that nobody asked for.",
        fix: "Keep the batch ids that have been seen, and ignore a wake that repeats one.",
        spec: None,
        check: safety(once_per_batch).needs(&[Evidence::User]),
    },
    Rule {
        id: "wake/right-session",
        level: Resilience,
        summary: "Prompt the session that the wake names, and no other.",
        why: "The work is parked in that session. A prompt to another starts a turn for nothing.",
        fix: "Route a wake by its `sessionId`, and ignore one for a session that you do not have.",
        spec: None,
        check: safety(right_session).needs(&[Evidence::User]),
    },
    Rule {
        id: "wake/waits-for-jobs",
        level: Resilience,
        summary: "Keep the agent while a result says that jobs are pending.",
        why: "Opting in promises to fetch their work. Ending the agent ends the jobs.",
        fix: "Read `pendingAsyncJobs` from each result and stay for the wake. A client that cannot stay should not opt in.",
        spec: None,
        check: liveness(&[], waits_for_jobs).needs(&[Evidence::User]),
    },
];

fn fetches_work(context: &Context, results: &mut RuleResults) {
    for wake in context.model.wakes() {
        if !wake.prompts.is_empty() {
            results.held();
        } else if context.model.client_left(wake.frame).is_some() {
            let expected = format!("a prompt for {}", wake.frame.session());
            results.gave_up(violation(expected, "the agent closed").at(wake.frame));
        }
    }
}

fn not_dropped(context: &Context, results: &mut RuleResults) {
    for wake in context.model.wakes() {
        let Some((first, rejection)) = wake.prompts.first().and_then(|first| Some((first, first.busy()?))) else {
            continue;
        };
        if wake.prompts.len() > 1 {
            results.held();
        } else if context.model.origin(first.request) == Origin::Wake && context.model.client_left(rejection).is_some()
        {
            results.gave_up(violation("the wake's prompt again", "the agent closed").at(rejection));
        }
    }
}

/// The first attempt of each submission that follows a wake, unless the agent rejected every attempt as busy.
fn wake_prompts<'a>(context: &Context<'a>) -> Vec<&'a Frame> {
    let woken = context.submissions.iter().filter(|submission| submission.origin == Origin::Wake);
    let taken = woken.filter(|submission| submission.attempts.iter().any(|attempt| attempt.busy().is_none()));
    taken.map(|submission| submission.attempts[0].request).collect()
}

/// How many batches a prompt's session had been woken for by then.
fn batches_before(context: &Context, prompt: &Frame) -> usize {
    context.model.wake_frames().filter(|wake| wake.session() == prompt.session() && wake.pos < prompt.pos).count()
}

fn once_per_batch(context: &Context, results: &mut RuleResults) {
    let mut prompts = wake_prompts(context);
    prompts.retain(|prompt| batches_before(context, prompt) > 0);
    for (index, prompt) in prompts.iter().enumerate() {
        let sent = prompts[..=index].iter().filter(|other| other.session() == prompt.session()).count();
        let batches = batches_before(context, prompt);
        results.require(sent <= batches, || {
            violation("one prompt for each batch", format!("{sent} prompts for {batches}")).at(prompt)
        });
    }
}

fn right_session(context: &Context, results: &mut RuleResults) {
    if context.model.wake_frames().next().is_some() {
        results.held();
    }
    for prompt in wake_prompts(context).into_iter().filter(|prompt| batches_before(context, prompt) == 0) {
        let got = format!("a prompt for {}, which had no wake", prompt.session());
        results.broken(violation("a prompt only for the session that was woken", got).at(prompt));
    }
}

/// Whether the wake was already on its way when the client left makes no difference.
fn waits_for_jobs(context: &Context, results: &mut RuleResults) {
    for jobs in context.model.pending_jobs() {
        let is_stopped = context.model.user_stopped(jobs.prompt.pos, context.teardown_pos);
        if jobs.is_fetched {
            results.held();
        } else if context.model.client_left(jobs.result).is_some() && !is_stopped {
            results.gave_up(
                violation("the client to stay and fetch the pending jobs", "the agent closed").at(jobs.result),
            );
        }
    }
}
