//! Ends a run: as a user would first, and by force last.

use acp_fake_agent::{
    scenario::{Action, Reaction},
    trace::Event,
};
use rustix::process::Signal;

use super::{EXIT, SETTLE, User};
use crate::{
    judge,
    launch::{process::Input, stage::Stage},
    profile::Way,
};

impl User<'_> {
    /// Leaves as a user would, and looks for agents that are left behind.
    pub async fn leave(&mut self) -> Result<(), String> {
        let profile = self.plan.profile;
        self.read_to_the_end().await;
        let has_quit = self.stage.evidence.talk.first(|event| *event == Event::User(Action::Quit)).is_some();
        let can_quit = match self.stage.client() {
            Some(client) => profile.actions.quit.is_some() || (client.has_stdin() && !profile.terminal),
            None => matches!(profile.actions.quit, Some(Way::Command(_))),
        };
        if can_quit && !has_quit {
            self.act(&Action::Quit).await?;
        }
        let all_exited = |stage: &mut Stage| stage.commands.iter().all(|command| command.exit.is_some());
        if can_quit && (self.control.quits || self.stage.main.is_none()) {
            // One that is known to quit may first give its agent a few seconds to go.
            let most = if self.plan.control.is_some() { EXIT * 3 } else { EXIT };
            self.patience.briefly(&mut self.stage, most, all_exited).await;
        }
        self.tear_down().await?;
        if self.plan.scenario.agent.on_eof == Reaction::Ignore && all_exited(&mut self.stage) {
            self.patience.briefly(&mut self.stage, EXIT / 3, |stage| stage.agents.running().next().is_none()).await;
            for pid in self.stage.agents.running().collect::<Vec<_>>() {
                self.stage.record(pid, Event::Orphan);
            }
        }
        Ok(())
    }

    /// The agent's last text may still be on its way through the client, and would then race with the user's quit.
    async fn read_to_the_end(&mut self) {
        let (policy, control) = (&self.plan.profile.policy, self.control);
        let has_caught_up = |stage: &mut Stage| {
            stage.record_screen();
            stage.client().is_none() || !judge::lacks_text(&stage.evidence.talk, policy, control)
        };
        self.patience.briefly(&mut self.stage, SETTLE, has_caught_up).await;
    }

    pub async fn tear_down(&mut self) -> Result<(), String> {
        for words in &self.plan.profile.teardown {
            let command = self.stage.spawn(words, Input::Nothing).await?;
            self.patience.briefly(&mut self.stage, EXIT * 5, |stage| stage.commands[command].exit.is_some()).await;
        }
        Ok(())
    }

    /// Ends whatever still runs: the client politely, then the agents, then everything by force.
    pub async fn stop(&mut self) {
        let stage = &mut self.stage;
        stage.record_screen();
        stage.record(0, Event::Stop);
        stage.commands.iter().for_each(|command| command.signal(Signal::TERM));
        self.patience.briefly(stage, SETTLE, |stage| stage.commands.iter().all(|command| command.exit.is_some())).await;
        stage.agents.dismiss();
        self.patience.briefly(stage, SETTLE, |stage| stage.agents.running().next().is_none()).await;
        stage.commands.iter().for_each(|command| command.kill());
        self.patience.briefly(stage, EXIT, |stage| stage.commands.iter().all(|command| command.is_finished())).await;
        stage.read_trace();
    }
}
