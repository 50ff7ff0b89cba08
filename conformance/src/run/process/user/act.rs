//! Does one action, in the way that the profile says.

use std::time::Duration;

use acp_fake_agent::{scenario::Action, trace::Event};
use rustix::process::Signal;

use super::User;
use crate::{
    client::{
        driver::Command,
        profile::{self, Delivery},
    },
    run::process::{command::Input, display::WatchedText},
};

/// How long a client is given to show what was typed. One that shows something else in its place is not at fault.
const ECHO: Duration = Duration::from_secs(1);

impl User<'_> {
    /// Returns the command that the action started, if any.
    pub(super) async fn act(&mut self, action: &Action) -> Result<Option<usize>, String> {
        let (delivery, session) = (self.plan.profile.actions.delivery(action), action.session());
        self.state.scratch.placeholders.session = session.to_string();
        if let Action::Prompt(prompt) = action {
            self.state.scratch.placeholders.prompt.clone_from(&prompt.text);
        }
        let bytes = match delivery {
            Some(Delivery::Line(line)) => Some(self.state.scratch.placeholders.fill(line) + "\n"),
            Some(Delivery::Keys(keys)) => Some(self.type_prompt(keys).await),
            Some(Delivery::Driver) => Command::of(action).map(|command| format!("{}\n", serde_json::json!(command))),
            _ => None,
        };
        let state = &mut self.state;
        state.record_screen();
        state.record(0, Event::User(action.clone()));
        state.display.forget(WatchedText::Question);
        if matches!(action, Action::Prompt(_) | Action::NewSession | Action::Load | Action::Login) {
            state.display.forget(WatchedText::Ready);
        }
        match (delivery, bytes) {
            (Some(Delivery::Command(words)), _) => return state.spawn(words, Input::Nothing).await.map(Some),
            (Some(Delivery::Signal(signal)), _) => {
                let running = state.turns.iter().filter(|turn| turn.session == session).find_map(|turn| turn.command);
                running.or(state.main).inspect(|&command| state.commands[command].signal(os_signal(*signal)));
            }
            (_, Some(bytes)) => state.client().into_iter().for_each(|client| client.write(bytes.as_str())),
            (_, None) => state.client().into_iter().for_each(|client| client.close_stdin()),
        }
        Ok(None)
    }

    /// Types the keys up to the end of `{prompt}`, waits for them to show, and returns the rest. Many TUIs take an Enter
    /// that comes in one read with text as part of a paste.
    async fn type_prompt(&mut self, keys: &str) -> String {
        const PROMPT: &str = "{prompt}";
        let (text, rest) = keys.split_at(keys.rfind(PROMPT).map_or(0, |at| at + PROMPT.len()));
        let values = self.state.scratch.placeholders.clone();
        if let Some(client) = self.state.client().filter(|_| !text.is_empty()) {
            client.write(values.fill(text));
            self.state.display.watch(WatchedText::Echo, &values.prompt);
            self.deadlines
                .briefly(&mut self.state, ECHO, |state| state.display.shows(WatchedText::Echo) == Some(true))
                .await;
        }
        values.fill(rest)
    }
}

fn os_signal(signal: profile::Signal) -> Signal {
    match signal {
        profile::Signal::Interrupt => Signal::INT,
        profile::Signal::Terminate => Signal::TERM,
        profile::Signal::Hangup => Signal::HUP,
    }
}
