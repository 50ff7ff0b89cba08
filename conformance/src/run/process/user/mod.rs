//! Plays the user: each action is fired by what the agent and the client have shown, never by a sleep.

mod act;
mod leave;
mod wait;

use std::time::Duration;

use acp_fake_agent::{
    scenario::{Action, Prompt},
    trace::Event,
};

use super::{
    Plan,
    command::Input,
    deadlines::{Deadlines, Expired},
    state::RunState,
};
use crate::client::{profile::Delivery, traits::ClientTraits};

/// How long a client whose turn has no visible end is given to finish printing.
const SETTLE: Duration = Duration::from_millis(300);
/// How long a process is given to exit.
const EXIT: Duration = Duration::from_secs(3);

pub(super) struct User<'a> {
    pub plan: &'a Plan<'a>,
    pub control: &'a ClientTraits,
    pub state: RunState,
    pub deadlines: Deadlines<'a>,
}

/// Why the play ends early.
pub(super) enum Halt {
    /// The client has stalled.
    Expired(Expired),
    /// The user cannot go on, and it cannot be told whether that is the client's fault.
    Stuck(String),
    /// The set-up is wrong.
    Trouble(String),
}

impl From<Expired> for Halt {
    fn from(expired: Expired) -> Self {
        Self::Expired(expired)
    }
}

impl From<String> for Halt {
    fn from(trouble: String) -> Self {
        Self::Trouble(trouble)
    }
}

impl User<'_> {
    /// Starts the client, and follows the script to its end.
    pub async fn play(&mut self) -> Result<(), Halt> {
        self.set_up().await?;
        let first = Action::Prompt(Prompt { text: self.plan.scenario.first_prompt().into(), session: None });
        if self.plan.profile.command_carries_prompt() {
            self.state.record(0, Event::User(first));
            self.start_client().await?;
            self.state.begin_turn(1, self.state.main);
        } else {
            self.start_client().await?;
            self.perform(first).await?;
        }
        while !self.state.abandoned {
            self.wait_for_rest().await?;
            let Some((pid, action)) = self.state.wanted.pop_front() else {
                let Some((pid, action)) = self.state.wanted_once_gone.pop_front() else { break };
                self.wait_until_gone(pid).await?;
                self.perform(action).await?;
                continue;
            };
            self.perform(action).await?;
            self.state.agents.confirm(pid);
        }
        Ok(())
    }

    async fn set_up(&mut self) -> Result<(), Halt> {
        for words in &self.plan.profile.setup {
            let command = self.state.spawn(words, Input::Nothing).await?;
            // A stall leaves it with no exit, which is reported below.
            let _ = self.deadlines.until(&mut self.state, |state| state.commands[command].exit.is_some()).await;
            let how = match self.state.commands[command].exit {
                Some(Some(0)) => continue,
                Some(_) => "failed",
                None => "did not end",
            };
            let reason = format!("the set-up command `{}` {how}", words.join(" "));
            // It worked in the control turn, so an agent that it has met has given it cause.
            let is_provoked = self.plan.control.is_some() && !self.state.trace.conversation.processes.is_empty();
            return Err(if is_provoked { Halt::Stuck(reason) } else { Halt::Trouble(reason) });
        }
        Ok(())
    }

    async fn start_client(&mut self) -> Result<(), Halt> {
        let profile = self.plan.profile;
        let input = match profile.actions.all().any(|delivery| matches!(delivery, Delivery::Driver | Delivery::Line(_)))
        {
            _ if profile.terminal => Input::Terminal,
            true => Input::Pipe,
            false => Input::Nothing,
        };
        if !profile.command.is_empty() {
            self.state.main = Some(self.state.spawn(&profile.command, input).await?);
        }
        Ok(())
    }

    async fn perform(&mut self, action: Action) -> Result<(), Halt> {
        let profile = self.plan.profile;
        let delivery = profile.actions.delivery(&action);
        if (delivery.is_none() && action != Action::Quit)
            || !self.wait_until_possible(&action).await?
            || self.state.abandoned
        {
            return Ok(());
        }
        if !matches!(delivery, Some(Delivery::Command(_)))
            && !profile.command.is_empty()
            && self.state.client().is_none()
        {
            // There is nothing left to stop. Anything else was the point of the scenario.
            if !self.state.trace.conversation.frames.is_empty() && !matches!(action, Action::Cancel(_) | Action::Quit) {
                let reason = format!("the client had exited before the user's `{}`", action.name());
                self.state.record(0, Event::Abandoned(reason));
            }
            return Ok(());
        }
        let (pos, done_before) = (self.state.trace.conversation.next_pos(), self.state.commands_done);
        let command = self.act(&action).await?;
        self.wait_for_effect(&action, command, (pos, done_before)).await
    }
}
