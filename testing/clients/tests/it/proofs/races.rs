//! Each way of getting busy, wake or quiescence wrong.

use serde_json::{Value, json};

use super::{Proof, proof, prove, quiet::Witness};
use crate::trial::{HOST, host};

/// A flawed host that declares nothing.
fn undeclared(flaw: &str) -> Value {
    host(&["--flaw", flaw], json!({}))
}

/// A flawed host that claims to retry once after idle, and to wait for quiescence.
fn declared(flaw: &str) -> Value {
    let policy = json!({"retry": {"times": 1, "after": "idle", "timeout": "2s"}, "waits_for_quiescence": true});
    host(&["--flaw", flaw, "--timeout=2s"], policy)
}

fn one_shot(flaw: &str, policy: Value) -> Value {
    json!({"command": [HOST, "{agent}", "--prompt", "{prompt}", "--flaw", flaw], "policy": policy})
}

pub fn proofs() -> Vec<Proof> {
    let claims_backoff = json!({"retry": {"times": 8, "after": {"delay": "250ms"}}});
    let claims_silence = json!({"retry": {"times": 4, "after": {"silence": "2s"}}});
    vec![
        proof("busy/no-tight-loop", "busy/storm-without-idle", undeclared("resends-at-once")),
        proof("busy/no-tight-loop", "busy/long-spell", one_shot("resends-at-once", json!({}))),
        proof("busy/budget-runs-out", "busy/storm", undeclared("budget-renewed-by-idle")),
        proof("busy/same-content", "busy/later-idle", undeclared("rebuilds-prompt")),
        proof("busy/no-hang", "busy/same-chunk", undeclared("waiter-armed-late")),
        proof("busy/no-hang", "busy/idle-before-rejection", one_shot("waiter-armed-late", json!({}))),
        proof("busy/failure-visible", "busy/twice", undeclared("swallows-error")),
        proof("busy/failure-visible", "busy/twice", one_shot("swallows-error", json!({}))),
        proof("busy/no-resend-after-cancel", "busy/cancel-while-waiting", undeclared("timer-outlives-cancel")),
        proof("turn/no-duplicate-work", "busy/error-after-work", undeclared("retries-any-error")),
        proof("policy/errors", "busy/wrong-reason", declared("retries-any-error")),
        proof("policy/errors", "busy/missing-reason", declared("retries-any-error")),
        proof("policy/budget", "busy/twice", declared("budget-off-by-one")),
        proof("policy/budget", "busy/storm", declared("budget-renewed-by-idle")),
        proof("policy/waits", "busy/false-idle-usage-update", declared("usage-is-idle")),
        proof("policy/waits", "busy/false-idle-other-session", declared("any-sessions-idle")),
        proof("policy/waits", "busy/stale-idle", declared("stale-idle")),
        proof("policy/waits", "busy/never-idle", host(&["--flaw=resends-at-once"], claims_backoff)),
        proof("policy/waits", "busy/never-idle", host(&["--style=backoff"], claims_silence)),
        proof("policy/retries", "busy/fresh-budget", declared("budget-never-renewed")),
        proof("policy/retries", "busy/same-chunk", declared("waiter-armed-late")),
        proof("policy/retries", "busy/later-idle", host(&["--style=never"], json!({"retry": {"times": 1}}))),
        proof("policy/timeout", "busy/never-idle", declared("no-timeout")),
        proof("wake/fetches-work", "wake/after-turn", undeclared("ignores-wake")),
        proof("wake/fetches-work", "wake/same-write-as-result", undeclared("loses-wake-during-turn")),
        proof("wake/fetches-work", "wake/races-user-prompt", undeclared("loses-wake-during-turn")),
        proof("wake/not-dropped", "wake/prompt-rejected", undeclared("drops-rejected-wake")),
        proof("wake/once-per-batch", "wake/repeated", undeclared("no-batch-memory")),
        proof("wake/right-session", "wake/unknown-session", undeclared("wakes-latest-session")),
        proof("wake/waits-for-jobs", "wake/late", one_shot("leaves-after-turn", json!({}))),
        proof("wake/waits-for-jobs", "wake/same-write-as-result", one_shot("leaves-after-turn", json!({}))),
        proof("quiescence/waits", "quiescence/report-live-subagent", declared("ignores-subagents")),
        proof(
            "quiescence/waits",
            "quiescence/terminal-frame",
            one_shot("ignores-subagents", json!({"waits_for_quiescence": true})),
        ),
        proof("quiescence/waits", "quiescence/terminal-after-last-child", declared("ignores-terminal-frame")),
        proof("quiescence/no-hang", "quiescence/report-staggered", declared("counts-only-done")),
        proof("quiescence/no-hang", "quiescence/report-unspent-continuations", declared("waits-for-continuations")),
        proof("quiescence/no-hang", "quiescence/cancel-in-window", declared("waits-through-cancel")),
    ]
}

pub fn witnesses() -> Vec<Witness> {
    vec![("busy/storm", host(&["--style=backoff"], json!({})))]
}

#[test]
fn each_flaw_fails_for_its_own_reason() {
    prove(proofs());
}
