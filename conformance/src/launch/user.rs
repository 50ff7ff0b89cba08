//! Plays the user: each action is fired by what the agent and the client have shown, never by a sleep.

use std::time::Duration;

use acp_fake_agent::{
    scenario::{Action, Prompt, Reaction},
    trace::{Activity, Event},
    wire,
};
use rustix::process::Signal;

use super::{
    Plan,
    patience::{Expired, Patience},
    process::Input,
    stage::{Stage, Turn},
};
use crate::{
    control::Control,
    conversation::{Conversation, Side},
    driver::Command,
    profile::{self, Way},
};

/// How long a client whose turn has no visible end is given to finish printing.
const SETTLE: Duration = Duration::from_millis(300);
/// How long a process is given to exit.
const EXIT: Duration = Duration::from_secs(3);

pub(super) struct User<'a> {
    pub plan: &'a Plan<'a>,
    pub control: &'a Control,
    pub stage: Stage,
    pub patience: Patience<'a>,
}

/// Why the play ends early.
pub(super) enum Halt {
    Expired(Expired),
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
        let profile = self.plan.profile;
        for words in &profile.setup {
            let command = self.stage.spawn(words, Input::Nothing).await?;
            self.patience.until(&mut self.stage, |stage| stage.commands[command].exit.is_some()).await?;
            if self.stage.commands[command].exit != Some(Some(0)) {
                return Err(format!("the set-up command `{}` failed", words.join(" ")).into());
            }
        }
        let first = Action::Prompt(Prompt { text: self.plan.scenario.first_prompt().into(), session: None });
        if profile.command_carries_prompt() {
            self.stage.record(0, Event::User(first));
            self.start_client().await?;
            self.begin_turn(1, self.stage.main);
        } else {
            self.start_client().await?;
            self.perform(first).await?;
        }
        while !self.stage.abandoned {
            self.wait_for_rest().await?;
            let Some((pid, action)) = self.stage.wanted.pop_front() else { break };
            self.perform(action).await?;
            self.stage.agents.confirm(pid);
        }
        Ok(())
    }

    async fn start_client(&mut self) -> Result<(), Halt> {
        let profile = self.plan.profile;
        let input = match profile.actions.all().any(|way| matches!(way, Way::Driver | Way::Line(_))) {
            _ if profile.terminal => Input::Terminal,
            true => Input::Pipe,
            false => Input::Nothing,
        };
        if !profile.command.is_empty() {
            self.stage.main = Some(self.stage.spawn(&profile.command, input).await?);
        }
        Ok(())
    }

    fn begin_turn(&mut self, session: u32, command: Option<usize>) {
        let asked = self.stage.evidence.talk.moments.iter().rfind(|moment| matches!(moment.event, Event::User(_)));
        self.stage.turns.push(Turn { session, command, pos: asked.map_or(0, |moment| moment.pos) });
    }

    /// Waits until a script wants an action, or until nothing more is to come from either side.
    async fn wait_for_rest(&mut self) -> Result<(), Halt> {
        let (ready, sees_end) = (self.plan.profile.ready_text.as_deref(), self.control.tells_turn_end);
        // The control turn has to find out whether the client exits by itself.
        let may_exit = self.plan.control.is_none() && self.plan.profile.command_carries_prompt();
        loop {
            let rests =
                |stage: &mut Stage| agents_rest(stage) && turns_are_over(stage, None, ready, sees_end || may_exit);
            let outcome = self.patience.until(&mut self.stage, |stage| !stage.wanted.is_empty() || rests(stage)).await;
            // If the end of a turn cannot be seen, a silence after the agent's last word is that end.
            let talk = &self.stage.evidence.talk;
            if sees_end
                || !agents_rest(&self.stage)
                || !self.stage.turns.iter().all(|turn| last_answer(talk, turn).is_some())
            {
                outcome?;
            }
            let settled = self.stage.turns.is_empty() && self.plan.control.is_some();
            if settled || !self.stage.wanted.is_empty() || self.stage.abandoned {
                return Ok(());
            }
            let frames = self.stage.evidence.talk.frames.len();
            let window = if self.stage.turns.is_empty() { SETTLE / 3 } else { SETTLE };
            let stirs = |stage: &mut Stage| stage.evidence.talk.frames.len() > frames;
            let is_gone = self.stage.agents.running().next().is_none() && self.stage.turns.is_empty();
            if is_gone || !self.patience.briefly(&mut self.stage, window, stirs).await {
                return Ok(());
            }
        }
    }

    async fn perform(&mut self, action: Action) -> Result<(), Halt> {
        let profile = self.plan.profile;
        let way = profile.actions.way(&action);
        if (way.is_none() && action != Action::Quit) || !self.wait_for_cue(&action).await? || self.stage.abandoned {
            return Ok(());
        }
        if !matches!(way, Some(Way::Command(_))) && !profile.command.is_empty() && self.stage.client().is_none() {
            // There is nothing left to stop. Anything else was the point of the scenario.
            if !self.stage.evidence.talk.frames.is_empty() && !matches!(action, Action::Cancel(_) | Action::Quit) {
                let reason = format!("the client had exited before the user's `{}`", action.name());
                self.stage.record(0, Event::Abandoned(reason));
            }
            return Ok(());
        }
        let (pos, done_before) = (self.stage.evidence.talk.next_pos(), self.stage.commands_done);
        let command = self.act(&action).await?;
        let has_exited =
            |stage: &Stage| command.or(stage.main).is_some_and(|command| stage.commands[command].exit.is_some());
        match &action {
            Action::Prompt(prompt) => self.begin_turn(prompt.session.unwrap_or(1), command.or(self.stage.main)),
            Action::Cancel(target) => {
                let session = target.session.unwrap_or(1);
                let is_known = |stage: &mut Stage| {
                    let sent =
                        stage.evidence.talk.between(pos, usize::MAX).iter().any(|frame| frame.calls(wire::CANCEL));
                    sent || stage.turns.iter().all(|turn| turn.session != session)
                };
                // A client that ignores the cancel shows that by what it does next.
                self.patience.briefly(&mut self.stage, EXIT, is_known).await;
            }
            Action::Quit => drop(self.patience.briefly(&mut self.stage, EXIT, |stage| has_exited(stage)).await),
            Action::NewSession | Action::Load if matches!(way, Some(Way::Driver | Way::Command(_))) => {
                // The script may have to answer before the action can finish, so the request is sign enough.
                let is_under_way = |stage: &mut Stage| {
                    let sent =
                        stage.evidence.talk.between(pos, usize::MAX).iter().any(|frame| frame.side == Side::Client);
                    sent || stage.commands_done > done_before || has_exited(stage)
                };
                self.patience.until(&mut self.stage, is_under_way).await?;
                self.stage.awaited = Some((done_before, command));
            }
            _ => {}
        }
        Ok(())
    }

    /// Waits until a user could do this, and says whether it is still there to be done.
    async fn wait_for_cue(&mut self, action: &Action) -> Result<bool, Halt> {
        let (profile, sees_end) = (self.plan.profile, self.control.tells_turn_end);
        self.patience.until(&mut self.stage, last_action_is_done).await?;
        let open_permissions =
            |talk: &Conversation| talk.unanswered(Side::Agent).filter(|frame| frame.method == wire::PERMISSION).count();
        let asks = |stage: &mut Stage| match &profile.permission_text {
            _ if open_permissions(&stage.evidence.talk) == 0 || profile.actions.allow.is_none() => true,
            _ if profile.is_driver() => stage.permissions_shown > stage.permissions_decided,
            text => text.as_ref().is_none_or(|text| stage.display.has_shown(text)),
        };
        match action {
            Action::Prompt(_) | Action::Load => {
                let (ready, session) = (profile.ready_text.as_deref(), session_of(action));
                let is_ready = |stage: &mut Stage| match stage.turns.iter().rfind(|turn| turn.session == session) {
                    // A script that wants a prompt while it holds the last one open means to overlap them.
                    Some(turn) => {
                        is_held(&stage.evidence.talk, turn) || turns_are_over(stage, Some(session), ready, sees_end)
                    }
                    None => ready.is_none_or(|text| stage.display.has_shown(text)) || stage.client().is_none(),
                };
                let outcome = self.patience.until(&mut self.stage, is_ready).await;
                if sees_end {
                    outcome?;
                }
            }
            Action::Allow | Action::Deny => {
                self.patience.until(&mut self.stage, asks).await?;
                self.stage.permissions_decided += 1;
                return Ok(open_permissions(&self.stage.evidence.talk) > 0);
            }
            Action::Cancel(_) | Action::Quit => {
                self.patience.until(&mut self.stage, asks).await?;
                self.stage.permissions_decided = self.stage.permissions_shown;
            }
            Action::NewSession => {}
        }
        Ok(true)
    }

    /// Does an action, and returns the command that it started, if any.
    async fn act(&mut self, action: &Action) -> Result<Option<usize>, String> {
        let stage = &mut self.stage;
        stage.record_screen();
        stage.record(0, Event::User(action.clone()));
        stage.display.forget_recent();
        let (session, values) = (session_of(action), &mut stage.scratch.placeholders);
        values.session = session.to_string();
        if let Action::Prompt(prompt) = action {
            values.prompt.clone_from(&prompt.text);
        }
        let bytes = match self.plan.profile.actions.way(action) {
            Some(Way::Command(words)) => return stage.spawn(words, Input::Nothing).await.map(Some),
            Some(Way::Signal(signal)) => {
                let running = stage.turns.iter().filter(|turn| turn.session == session).find_map(|turn| turn.command);
                running.or(stage.main).inspect(|&command| stage.commands[command].signal(os_signal(*signal)));
                return Ok(None);
            }
            Some(Way::Line(line)) => Some(values.fill(line) + "\n"),
            Some(Way::Keys(keys)) => Some(values.fill(keys)),
            Some(Way::Driver) | None => {
                driver_command(action).map(|command| format!("{}\n", serde_json::json!(command)))
            }
        };
        match (stage.client(), bytes) {
            (Some(client), Some(bytes)) => client.write(bytes),
            (Some(client), None) => client.close_stdin(),
            (None, _) => {}
        }
        Ok(None)
    }

    /// Leaves as a user would, and looks for agents that are left behind.
    pub async fn leave(&mut self) -> Result<(), String> {
        let profile = self.plan.profile;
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
            self.patience.briefly(&mut self.stage, EXIT, all_exited).await;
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

fn agents_rest(stage: &Stage) -> bool {
    let talk = &stage.evidence.talk;
    let mut principals = talk.processes.iter().enumerate().filter(|(index, _)| talk.is_principal(*index));
    principals.all(|(_, process)| stage.agents.activity(process.pid) == Some(Activity::Resting))
}

fn last_action_is_done(stage: &mut Stage) -> bool {
    stage.awaited.is_none_or(|(done_before, command)| {
        stage.commands_done > done_before
            || command.or(stage.main).is_some_and(|command| stage.commands[command].exit.is_some())
    })
}

/// The answer to the last prompt since the turn began.
fn last_answer<'a>(talk: &'a Conversation, turn: &Turn) -> Option<&'a crate::conversation::Frame> {
    talk.peer(talk.between(turn.pos, usize::MAX).iter().rfind(|frame| frame.calls(wire::PROMPT))?)
}

fn is_held(talk: &Conversation, turn: &Turn) -> bool {
    let ends = |event: &Event| matches!(event, Event::User(Action::Cancel(_)) | Event::Exit(_) | Event::ClosedStdout);
    talk.unanswered(Side::Client).any(|request| request.pos > turn.pos && request.calls(wire::PROMPT))
        && talk.moment_after(turn.pos, |moment| ends(&moment.event)).is_none()
}

/// Whether the user's turns, of one session or of all, are over. Where that cannot be seen, a result stands for it.
fn turns_are_over(stage: &mut Stage, session: Option<u32>, ready: Option<&str>, sees_end: bool) -> bool {
    if let (Some(turn), Some(text)) = (stage.turns.first(), ready)
        && !is_held(&stage.evidence.talk, turn)
        && stage.evidence.talk.between(turn.pos, usize::MAX).iter().any(|frame| frame.side == Side::Agent)
        && stage.display.has_shown(text)
    {
        stage.end_turn(turn.session, None, None);
    }
    let answered = |turn: &Turn| last_answer(&stage.evidence.talk, turn).is_some_and(|answer| answer.error().is_none());
    let mut turns = stage.turns.iter().filter(|turn| session.is_none_or(|session| session == turn.session));
    turns.all(|turn| !sees_end && answered(turn)) && last_action_is_done(stage)
}

fn session_of(action: &Action) -> u32 {
    match action {
        Action::Prompt(prompt) => prompt.session,
        Action::Cancel(target) => target.session,
        _ => None,
    }
    .unwrap_or(1)
}

/// A driver quits at the end of its stdin, so that has no command.
fn driver_command(action: &Action) -> Option<Command> {
    let session = session_of(action);
    Some(match action {
        Action::Prompt(prompt) => Command::Prompt { session, text: prompt.text.clone() },
        Action::Cancel(_) => Command::Cancel { session },
        Action::Allow => Command::Allow,
        Action::Deny => Command::Deny,
        Action::NewSession => Command::NewSession,
        Action::Load => Command::Load,
        Action::Quit => return None,
    })
}

fn os_signal(signal: profile::Signal) -> Signal {
    match signal {
        profile::Signal::Interrupt => Signal::INT,
        profile::Signal::Terminate => Signal::TERM,
        profile::Signal::Hangup => Signal::HUP,
    }
}
