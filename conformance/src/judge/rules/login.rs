//! The login that a `terminal` method asks for: the agent's program, run again for the user.

use acp_fake_agent::{
    login::{ARGS, Launch, Login, VARIABLE},
    scenario::Action,
    trace::Event,
};

use super::{Gap, Rule};
use crate::{
    conversation::{Side, TimedEvent},
    judge::{
        Decision,
        Level::{Must, Should},
        context::Context,
        results::{RuleResults, violation},
        rules::check::safety,
    },
};

const STEPS: Option<&str> = Some("v1/authentication#terminal-authentication");

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "auth/terminal-launch",
        level: Must,
        summary: "Run the login with the method's `args` at the end, and its `env` over any variable of the same name.",
        why: "Those are all that tells the agent's program to log in, and not to speak ACP.",
        fix: "Append each of `args` as one word, with no shell, and apply `env` last.",
        spec: STEPS,
        check: safety(launch),
    },
    Rule {
        id: "auth/terminal-reconnects",
        level: Must,
        summary: "Take only exit code 0 as a login, and then start the agent and initialize it again.",
        why: "The agent that was running does not know of the login, and goes on refusing sessions.",
        fix: "Count a missing exit code as a failure. On success, drop the connection and open a new one.",
        spec: STEPS,
        check: safety(reconnects),
    },
    Rule {
        id: "auth/terminal-capability-honest",
        level: Should,
        summary: "Advertise `auth.terminal` only if you run the login on a terminal.",
        why: "A login asks questions and hides passwords, which it cannot do on pipes.",
        fix: "Give the login a pseudo-terminal, or your own.",
        spec: Some("v1/schema#authcapabilities"),
        check: safety(is_interactive),
    },
];

pub(super) const GAPS: &[Gap] = &[
    Gap::Partial {
        id: "auth/terminal-launch",
        limit: "It judges the fake agent's login, and does not compare the arguments before the method's. A launch with \
                neither the method's `args` nor its `env` cannot be told from a new connection, and is a skip.",
    },
    Gap::Partial {
        id: "auth/terminal-reconnects",
        limit: "Only a driver tells whether it took a login as a success. Reconnecting after a failed one is allowed.",
    },
    Gap::Partial {
        id: "auth/terminal-capability-honest",
        limit: "A client that passes its own terminal on needs `terminal: true` in its profile.",
    },
];

fn logins<'a>(context: &Context<'a>) -> impl Iterator<Item = (&'a TimedEvent, &'a Launch)> + use<'a> {
    context.conversation.events.iter().filter_map(|timed| match &timed.event {
        Event::Login(launch) => Some((timed, launch)),
        _ => None,
    })
}

fn launch(context: &Context, results: &mut RuleResults) {
    for (login, launch) in logins(context) {
        results.require(launch.args == ARGS, || {
            violation(format!("the arguments to end in {ARGS:?}"), format!("{:?}", launch.args)).at_pos(login.pos)
        });
        results.require(launch.has_env, || {
            violation(format!("the method's value in `{VARIABLE}`"), "another, or none").at_pos(login.pos)
        });
    }
    if logins(context).next().is_none()
        && context.conversation.first(|event| matches!(event, Event::User(Action::Login))).is_some()
    {
        results.excuse(Decision::undecided("the client started no login for the user's `login`"));
    }
}

fn reconnects(context: &Context, results: &mut RuleResults) {
    let conversation = context.conversation;
    for (login, launch) in logins(context) {
        let done = conversation.event_after(login.pos, |timed| matches!(timed.event, Event::Done { .. }));
        if launch.ending != Login::Succeeds {
            let how = if launch.ending == Login::Fails { "exit code 1" } else { "a death by SIGKILL" };
            if let Some(done) = done.filter(|_| context.traits.is_driver) {
                results.require(done.event != Event::Done { error: None }, || {
                    violation(format!("a failure for {how}"), "the login reported as done").at_pos(login.pos)
                });
            }
        } else if conversation.calls(Side::Client, "initialize").any(|hello| hello.pos > login.pos) {
            results.held();
        } else {
            // v2 may first try the old connection, so only a prompt that it gives up there decides.
            let later = context
                .submissions
                .iter()
                .filter(|submission| submission.asked.is_some_and(|asked| asked.pos > login.pos));
            for refusal in later.filter_map(|submission| context.model.setup_failure(submission)) {
                let stale = violation("a new agent after the login", format!("`{}` to the old one", refusal.method));
                results.broken(stale.at(refusal));
            }
        }
    }
}

/// A client on pipes has no terminal to pass on, so only one that could have had a terminal is faulted.
fn is_interactive(context: &Context, results: &mut RuleResults) {
    for (login, launch) in logins(context).filter(|(_, launch)| launch.on_terminal || context.traits.has_screen) {
        results
            .require(launch.on_terminal, || violation("a terminal for the login", "pipes or files").at_pos(login.pos));
    }
}
