//! What a v2 prompt holds, and how it is retried.

use acp_fake_agent::wire;

use super::super::{Gap, Rule};
use crate::{
    conversation::{Frame, Side},
    judge::{
        Level::{Must, Should},
        context::Context,
        results::{RuleResults, violation},
        rules::check::{NAMED, safety},
    },
    model::{Attempt, Evidence, Submission},
};

const RETRYING: Option<&str> = Some("v2/prompt-lifecycle#retrying-a-prompt");

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "prompt/shows-whole-message",
        level: Must,
        summary: "Show the text of an `agent_message` as you show that of chunks.",
        why: "An agent may send its whole answer as one message, or correct a message that it has streamed.",
        fix: "Keep messages by `messageId`. An `agent_message` with `content` replaces the text, and a chunk adds to it.",
        spec: Some("v2/prompt-lifecycle#3-agent-reports-output"),
        check: NAMED,
    },
    Rule {
        id: "prompt/not-empty",
        level: Must,
        summary: "Put at least one block in a prompt.",
        why: "The agent may refuse an empty one, or start a turn about nothing.",
        fix: "Send nothing if the user has typed and attached nothing.",
        spec: Some("v2/schema#promptrequest"),
        check: safety(not_empty),
    },
    Rule {
        id: "prompt/key-format",
        level: Must,
        summary: "Make an `idempotencyKey` a string of 1 to 255 characters.",
        why: "The agent has to refuse any other, and the prompt with it.",
        fix: "Use a UUID, or leave the key out.",
        spec: Some("v2/schema#idempotencykey"),
        check: safety(key_format),
    },
    Rule {
        id: "prompt/key-not-reused",
        level: Must,
        summary: "Give each prompt of a session its own `idempotencyKey`.",
        why: "The agent takes the second prompt for a retry of the first, accepts it, and does nothing.",
        fix: "Make the key when the user submits, and keep it for the retries of that submission only.",
        spec: RETRYING,
        check: safety(key_not_reused),
    },
    Rule {
        id: "prompt/key-random",
        level: Should,
        summary: "Make an `idempotencyKey` random, with nothing of the user's in it.",
        why: "A counter starts again with the client and meets its old keys, and keys end up in logs.",
        fix: "Use a random UUID.",
        spec: RETRYING,
        check: safety(key_random),
    },
    Rule {
        id: "prompt/retry-same-key",
        level: Should,
        summary: "Retry a prompt that got no response with the key that it had.",
        why: "The agent may have taken the first attempt. Under a new key it does the work twice.",
        fix: "Keep the key with the pending prompt, and send both again after `session/resume`.",
        spec: RETRYING,
        check: safety(retry_same_key),
    },
    Rule {
        id: "prompt/no-risky-retry",
        level: Should,
        summary: "Do not retry a prompt that got no response unless it has a key.",
        why: "The agent may have taken the first attempt, and without a key it cannot know the second for a retry.",
        fix: "Send an `idempotencyKey` with every prompt, or ask the user before sending it again.",
        spec: Some("v2/schema#promptrequest"),
        check: safety(no_risky_retry).needs(&[Evidence::User]),
    },
];

pub(super) const GAPS: &[Gap] = &[
    Gap::Partial {
        id: "prompt/shows-whole-message",
        limit: "It sees that the new text is shown. Printed output cannot take back the text that was replaced.",
    },
    Gap::Partial {
        id: "prompt/key-random",
        limit: "It reports a key of fewer than 8 characters, and one that holds the prompt's text.",
    },
    Gap::Partial { id: "prompt/retry-same-key", limit: "A client that shows the error and does not retry passes." },
    Gap::Unchecked {
        id: "prompt/matches-by-message-id",
        level: Must,
        why: "Which of two equal prompts an echo is paired with does not show in printed output.",
    },
];

/// A shorter key is too short to be random.
const SHORTEST_KEY: usize = 8;

fn prompts<'a>(context: &Context<'a>) -> impl Iterator<Item = &'a Frame> + use<'a> {
    context.conversation.calls(Side::Client, wire::PROMPT)
}

fn not_empty(context: &Context, results: &mut RuleResults) {
    for (prompt, blocks) in prompts(context).filter_map(|prompt| Some((prompt, prompt.params()["prompt"].as_array()?)))
    {
        results.require(!blocks.is_empty(), || violation("a block in the prompt", "an empty list").at(prompt));
    }
}

fn key_format(context: &Context, results: &mut RuleResults) {
    for prompt in prompts(context).filter(|prompt| !prompt.params()["idempotencyKey"].is_null()) {
        results.require(prompt.usable_key().is_some(), || {
            violation("a key of 1 to 255 characters", wire::brief(&prompt.params()["idempotencyKey"])).at(prompt)
        });
    }
}

fn key_not_reused(context: &Context, results: &mut RuleResults) {
    if context.model.has_several_keys() {
        results.held();
    }
    for prompt in context.model.reused_keys() {
        let got = format!("{:?} again", wire::shorten(prompt.key().unwrap_or_default(), 80));
        results.blocked(violation("a new key for a new prompt", got).at(prompt));
    }
}

fn key_random(context: &Context, results: &mut RuleResults) {
    for (prompt, key) in prompts(context).filter_map(|prompt| Some((prompt, prompt.usable_key()?))) {
        let text = wire::prompt_text(prompt.params());
        let quotes_prompt = text.len() >= SHORTEST_KEY && key.contains(&text);
        results.require(key.len() >= SHORTEST_KEY && !quotes_prompt, || {
            violation("a random key", format!("{:?}", wire::shorten(key, 80))).at(prompt)
        });
    }
}

/// Each attempt whose agent went away before it had responded, and the attempt after it.
fn cut_off<'a>(context: &'a Context) -> impl Iterator<Item = (Attempt<'a>, Option<Attempt<'a>>)> {
    context
        .submissions
        .iter()
        .flat_map(Submission::steps)
        .filter(|(attempt, _)| attempt.request.peer.is_none() && context.model.agent_crashed(attempt.request).is_some())
}

fn retry_same_key(context: &Context, results: &mut RuleResults) {
    for (attempt, next) in cut_off(context) {
        let next = next.filter(|next| next.request.session() == attempt.request.session());
        let (Some(key), Some(next)) = (attempt.request.key(), next) else { continue };
        results.require(next.request.key() == Some(key), || {
            let got = if next.request.key().is_some() { "another key" } else { "no key" };
            violation("the key of the first attempt", got).at(next.request)
        });
    }
}

fn no_risky_retry(context: &Context, results: &mut RuleResults) {
    for (attempt, next) in cut_off(context) {
        match next.filter(|_| attempt.request.key().is_none()) {
            Some(next) => results.broken(violation("no retry without a key", "the same prompt again").at(next.request)),
            None => results.held(),
        }
    }
}
