//! The wake extension. These rules bind only a client that has opted in.

use std::collections::BTreeSet;

use acp_fake_agent::wire::{self, Kind};

use super::Rule;
use crate::{
    conversation::{Frame, Side},
    judge::{
        Level::Resilience,
        context::Context,
        results::{RuleResults, StallCause, violation},
        submission::Attempt,
    },
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "wake/fetches-work",
        level: Resilience,
        summary: "Prompt the session after its wake.",
        why: "A wake has no content and is not repeated. The finished work stays parked until the next prompt.",
        fix: "Remember a wake that comes during a turn or with its result, and prompt when that turn is over.",
        spec: None,
        check: Some(fetches_work),
    },
    Rule {
        id: "wake/not-dropped",
        level: Resilience,
        summary: "Send a wake's prompt again if it is rejected as busy.",
        why: "No user is there to see the error and try again, so the parked work is never shown.",
        fix: "Keep the wake until a prompt has been accepted, and retry after the idle signal.",
        spec: None,
        check: Some(not_dropped),
    },
    Rule {
        id: "wake/once-per-batch",
        level: Resilience,
        summary: "Prompt once for each `batchId`.",
        why: "Each further prompt is a model turn that nobody asked for.",
        fix: "Keep the batch ids that have been seen, and ignore a wake that repeats one.",
        spec: None,
        check: Some(once_per_batch),
    },
    Rule {
        id: "wake/right-session",
        level: Resilience,
        summary: "Prompt the session that the wake names, and no other.",
        why: "The work is parked in that session. A prompt to another starts a turn for nothing.",
        fix: "Route a wake by its `sessionId`, and ignore one for a session that you do not have.",
        spec: None,
        check: Some(right_session),
    },
    Rule {
        id: "wake/waits-for-jobs",
        level: Resilience,
        summary: "Keep the agent while a result says that jobs are pending.",
        why: "Opting in promises to fetch their work. Ending the agent ends the jobs.",
        fix: "Read `pendingAsyncJobs` from each result and stay for the wake. A client that cannot stay should not opt in.",
        spec: None,
        check: Some(waits_for_jobs),
    },
];

fn attempts<'a>(context: &Context<'a>) -> impl Iterator<Item = Attempt<'a>> {
    let conversation = context.conversation;
    conversation
        .calls(Side::Client, wire::PROMPT)
        .map(move |request| Attempt { request, response: conversation.peer(request) })
}

/// The first wake of each batch.
fn batches<'a>(context: &Context<'a>) -> Vec<&'a Frame> {
    let mut seen = BTreeSet::new();
    let wakes = context.conversation.frames.iter().filter(|frame| context.conversation.is_wanted_wake(frame));
    wakes
        .filter(|wake| wake.params()["batchId"].as_str().is_none_or(|batch| seen.insert((wake.session(), batch))))
        .collect()
}

/// Each wake for a session that the user has prompted, and the prompts that the agent took after it.
fn owed<'a>(context: &Context<'a>) -> impl Iterator<Item = (&'a Frame, Vec<Attempt<'a>>)> {
    batches(context).into_iter().filter_map(|wake| {
        let own = attempts(context).filter(|attempt| attempt.request.session() == wake.session());
        let (after, before): (Vec<_>, Vec<_>) =
            own.partition(|attempt| attempt.request.taken.unwrap_or(attempt.request.pos) > wake.pos);
        (!before.is_empty() && !context.user_stopped(before[before.len() - 1].request.pos, context.teardown_pos))
            .then_some((wake, after))
    })
}

/// How the client showed that nothing more would come after `frame`, and whether that took a deadline.
fn gave_up(context: &Context, frame: &Frame) -> Option<(String, bool)> {
    let left = context.client_left(frame).map(|_| ("the agent closed".to_owned(), false));
    left.or(context.deadline.map(|_| (context.silence(), true)))
}

fn fetches_work(context: &Context, results: &mut RuleResults) {
    for (wake, prompts) in owed(context) {
        if !prompts.is_empty() {
            results.held();
        } else if let Some((got, timed)) = gave_up(context, wake).filter(|_| abandoned_jobs(context).is_none()) {
            let expected = format!("a prompt for {}", wake.session());
            results.broken(violation(expected, got).at(wake).timed(timed).explains(StallCause::Signal));
        }
    }
}

fn not_dropped(context: &Context, results: &mut RuleResults) {
    for (_, prompts) in owed(context) {
        let Some((first, rejection)) = prompts.first().and_then(|first| Some((first, first.busy()?))) else { continue };
        let is_users = context.submissions.iter().any(|submission| {
            submission.asked.is_some()
                && submission.attempts.iter().any(|attempt| attempt.request.pos == first.request.pos)
        });
        let signalled = first.idles(context.conversation, first.request.pos, context.teardown_pos).next().is_some();
        if prompts.len() > 1 {
            results.held();
        } else if let Some((got, timed)) =
            gave_up(context, rejection).filter(|(_, timed)| !is_users && (signalled || !timed))
        {
            results.broken(
                violation("the wake's prompt again", got).at(rejection).timed(timed).explains(StallCause::Signal),
            );
        }
    }
}

/// For each prompt that is the client's own: how many it has then sent to that session, and how many batches the
/// session has had. Prompts from before any wake have other causes.
fn own_prompts<'a>(context: &Context<'a>) -> Vec<(&'a Frame, usize, usize)> {
    let batches = batches(context);
    let own = context.submissions.iter().filter(|submission| context.has_user_actions && submission.asked.is_none());
    let own = own.filter(|submission| submission.attempts.iter().any(|attempt| attempt.busy().is_none()));
    let own = own.map(|submission| submission.attempts[0].request);
    let own: Vec<_> = own.filter(|request| batches.first().is_some_and(|first| first.pos < request.pos)).collect();
    let had = |request: &Frame| {
        batches.iter().filter(|wake| wake.session() == request.session() && wake.pos < request.pos).count()
    };
    let sent = |request: &Frame| {
        own.iter()
            .filter(|other| other.session() == request.session() && other.pos <= request.pos && had(other) > 0)
            .count()
    };
    own.iter().map(|request| (*request, sent(request), had(request))).collect()
}

fn once_per_batch(context: &Context, results: &mut RuleResults) {
    for (request, prompts, batches) in own_prompts(context).into_iter().filter(|(_, _, batches)| *batches > 0) {
        results.require(prompts <= batches, || {
            violation("one prompt for each batch", format!("{prompts} prompts for {batches}")).at(request)
        });
    }
}

fn right_session(context: &Context, results: &mut RuleResults) {
    if context.has_user_actions && !batches(context).is_empty() {
        results.held();
    }
    for (request, ..) in own_prompts(context).into_iter().filter(|(_, _, batches)| *batches == 0) {
        let got = format!("a prompt for {}, which had no wake", request.session());
        results.broken(violation("a prompt only for the session that was woken", got).at(request));
    }
}

/// The results that announce pending jobs, each with whether a later prompt of that session was accepted.
fn announcements<'a>(context: &Context<'a>) -> impl Iterator<Item = (&'a Frame, bool)> {
    let results = context
        .conversation
        .sent_by(Side::Agent)
        .filter(|frame| frame.kind == Kind::Response && frame.method == wire::PROMPT);
    results.filter_map(|result| {
        let names = &context.conversation.processes[result.process].wake;
        result.json["result"]["_meta"][&names.agent_key][&names.jobs_key].as_u64().filter(|&jobs| jobs > 0)?;
        let session = context.conversation.peer(result)?.session();
        Some((
            result,
            attempts(context).any(|later| later.request.session() == session && later.request.pos > result.pos),
        ))
    })
}

/// A result after which the client let the agent go. Whether the wake was already on its way makes no difference.
fn abandoned_jobs<'a>(context: &Context<'a>) -> Option<&'a Frame> {
    let stopped = |result: &Frame| {
        context.conversation.peer(result).is_some_and(|request| context.user_stopped(request.pos, context.teardown_pos))
    };
    let mut unfetched = announcements(context).filter(|(_, fetched)| !fetched).map(|(result, _)| result);
    unfetched.find(|result| context.has_user_actions && context.client_left(result).is_some() && !stopped(result))
}

fn waits_for_jobs(context: &Context, results: &mut RuleResults) {
    if let Some(result) = abandoned_jobs(context) {
        let expected = "the client to stay and fetch the pending jobs";
        results.broken(violation(expected, "the agent closed").at(result).explains(StallCause::Signal));
    } else if announcements(context).any(|(_, fetched)| fetched) {
        results.held();
    } else if let (Some(_), Some((result, _))) = (context.deadline, announcements(context).last())
        && !batches(context).iter().any(|wake| wake.pos > result.pos)
    {
        results.undecided(Some(StallCause::Signal), "the client is still waiting for jobs that never settle");
    }
}
