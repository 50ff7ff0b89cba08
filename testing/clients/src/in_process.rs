//! The host as a client in process, and the policy that each of its styles can declare.

use std::time::Duration;

use acp_conformance::{
    in_process::Client,
    profile::{Policy, Retry, Trigger},
};
use acp_fake_agent::scenario::Span;
use serde_json::json;

use crate::host::{self, Design, Flaw, Style};

/// How long the host waits for an idle signal. Under the paused clock, that is free.
pub const TIMEOUT: Duration = Duration::from_secs(600);

/// The host with this style and flaw, held to `policy`.
pub fn client(style: Style, flaw: Option<Flaw>, policy: Policy) -> Client<'static> {
    let design = Design { style, flaw, timeout: TIMEOUT };
    Client::driver(policy, move |stream, commands, reports| {
        host::run(design, tokio::io::split(stream), (commands, reports))
    })
}

/// What a host of this style does, exactly.
pub fn declared(style: Style) -> Policy {
    let any_busy = || {
        let legacy = json!({"data": {"details": {"$contains": "already"}}});
        let codes = [-32003, -32600, -32602].map(|code| json!({"code": code}));
        codes.into_iter().chain([json!({"data": "Prompt already in progress"}), legacy]).collect()
    };
    let retry = match style {
        Style::Never => Retry::new(0, Trigger::Idle),
        Style::OnceAfterIdle => Retry { timeout: Some(Span(TIMEOUT)), ..Retry::new(1, Trigger::Idle) },
        Style::AfterSilence => Retry { errors: any_busy(), ..Retry::new(3, Trigger::Silence(Span::millis(2000))) },
        Style::Backoff => Retry { errors: any_busy(), ..Retry::new(4, Trigger::Delay(Span::millis(250))) },
    };
    let mut policy = Policy::default();
    (policy.retry, policy.waits_for_quiescence) = (Some(retry), true);
    policy
}
