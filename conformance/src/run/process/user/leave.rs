//! Ends a run: as a user would first, and by force last.

use acp_fake_agent::{
    scenario::{Action, Reaction},
    trace::Event,
};
use rustix::process::Signal;

use super::{EXIT, SETTLE, User};
use crate::{
    client::profile::Delivery,
    judge,
    run::process::{command::Input, state::RunState},
};

impl User<'_> {
    /// Leaves as a user would, and looks for agents that are left behind.
    pub async fn leave(&mut self) -> Result<(), String> {
        let profile = self.plan.profile;
        self.read_to_the_end().await;
        let has_quit = self.state.trace.conversation.first(|event| *event == Event::User(Action::Quit)).is_some();
        let can_quit = match self.state.client() {
            Some(client) => profile.actions.quit.is_some() || (client.has_stdin() && !profile.terminal),
            None => matches!(profile.actions.quit, Some(Delivery::Command(_))),
        };
        if can_quit && !has_quit {
            self.act(&Action::Quit).await?;
        }
        let all_exited = |state: &mut RunState| state.commands.iter().all(|command| command.exit.is_some());
        if can_quit && (self.control.quits || self.state.main.is_none()) {
            // One that is known to quit may first give its agent a few seconds to go.
            let most = if self.plan.control.is_some() { EXIT * 3 } else { EXIT };
            self.deadlines.briefly(&mut self.state, most, all_exited).await;
        }
        self.tear_down().await?;
        if self.plan.scenario.agent.on_eof == Reaction::Ignore && all_exited(&mut self.state) {
            self.deadlines.briefly(&mut self.state, EXIT / 3, |state| state.agents.running().next().is_none()).await;
            for pid in self.state.agents.running().collect::<Vec<_>>() {
                self.state.record(pid, Event::Orphan);
            }
        }
        Ok(())
    }

    /// The agent's last text may still be on its way through the client, and would then race with the user's quit.
    async fn read_to_the_end(&mut self) {
        let (policy, control) = (&self.plan.profile.policy, self.control);
        let has_caught_up = |state: &mut RunState| {
            state.record_screen();
            state.client().is_none() || !judge::lacks_text(&state.trace.conversation, policy, control)
        };
        self.deadlines.briefly(&mut self.state, SETTLE, has_caught_up).await;
    }

    pub async fn tear_down(&mut self) -> Result<(), String> {
        for words in &self.plan.profile.teardown {
            let command = self.state.spawn(words, Input::Nothing).await?;
            self.deadlines.briefly(&mut self.state, EXIT * 5, |state| state.commands[command].exit.is_some()).await;
        }
        Ok(())
    }

    /// Ends whatever still runs: the client politely, then the agents, then everything by force.
    pub async fn stop(&mut self) {
        let state = &mut self.state;
        state.record_screen();
        state.record(0, Event::Stop);
        state.commands.iter().for_each(|command| command.signal(Signal::TERM));
        self.deadlines
            .briefly(state, SETTLE, |state| state.commands.iter().all(|command| command.exit.is_some()))
            .await;
        state.agents.dismiss();
        self.deadlines.briefly(state, SETTLE, |state| state.agents.running().next().is_none()).await;
        state.commands.iter().for_each(|command| command.kill());
        self.deadlines.briefly(state, EXIT, |state| state.commands.iter().all(|command| command.is_finished())).await;
        state.read_trace();
    }
}
