//! Does one action, in the way that the profile says.

use std::time::Duration;

use acp_fake_agent::{scenario::Action, trace::Event};
use rustix::process::Signal;

use super::User;
use crate::{
    driver::Command,
    launch::{display::Cue, process::Input},
    profile::{self, Way},
};

/// How long a client is given to show what was typed. One that shows something else in its place is not at fault.
const ECHO: Duration = Duration::from_secs(1);

impl User<'_> {
    /// Returns the command that the action started, if any.
    pub(super) async fn act(&mut self, action: &Action) -> Result<Option<usize>, String> {
        let (way, session) = (self.plan.profile.actions.way(action), action.session());
        self.stage.scratch.placeholders.session = session.to_string();
        if let Action::Prompt(prompt) = action {
            self.stage.scratch.placeholders.prompt.clone_from(&prompt.text);
        }
        let bytes = match way {
            Some(Way::Line(line)) => Some(self.stage.scratch.placeholders.fill(line) + "\n"),
            Some(Way::Keys(keys)) => Some(self.type_prompt(keys).await),
            Some(Way::Driver) => Command::of(action).map(|command| format!("{}\n", serde_json::json!(command))),
            _ => None,
        };
        let stage = &mut self.stage;
        stage.record_screen();
        stage.record(0, Event::User(action.clone()));
        stage.display.forget(Cue::Question);
        if matches!(action, Action::Prompt(_) | Action::NewSession | Action::Load | Action::Login) {
            stage.display.forget(Cue::Ready);
        }
        match (way, bytes) {
            (Some(Way::Command(words)), _) => return stage.spawn(words, Input::Nothing).await.map(Some),
            (Some(Way::Signal(signal)), _) => {
                let running = stage.turns.iter().filter(|turn| turn.session == session).find_map(|turn| turn.command);
                running.or(stage.main).inspect(|&command| stage.commands[command].signal(os_signal(*signal)));
            }
            (_, Some(bytes)) => stage.client().into_iter().for_each(|client| client.write(bytes.as_str())),
            (_, None) => stage.client().into_iter().for_each(|client| client.close_stdin()),
        }
        Ok(None)
    }

    /// Types the keys up to the end of `{prompt}`, waits for them to show, and returns the rest. Many TUIs take an Enter
    /// that comes in one read with text as part of a paste.
    async fn type_prompt(&mut self, keys: &str) -> String {
        const PROMPT: &str = "{prompt}";
        let (text, rest) = keys.split_at(keys.rfind(PROMPT).map_or(0, |at| at + PROMPT.len()));
        let values = self.stage.scratch.placeholders.clone();
        if let Some(client) = self.stage.client().filter(|_| !text.is_empty()) {
            client.write(values.fill(text));
            self.stage.display.watch(Cue::Echo, &values.prompt);
            self.patience.briefly(&mut self.stage, ECHO, |stage| stage.display.shows(Cue::Echo) == Some(true)).await;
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
