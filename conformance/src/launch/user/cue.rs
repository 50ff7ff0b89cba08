//! What the user waits for: before an action, after it, and before leaving.

use acp_fake_agent::{
    scenario::{Action, Outcome},
    trace::{Activity, Event},
    wire,
};

use super::{EXIT, Halt, SETTLE, User};
use crate::{
    conversation::{Conversation, Frame, Side},
    launch::{display::Cue, patience::Expired, stage::Stage},
    profile::Way,
};

const ELICITATION: &str = "elicitation/create";

impl User<'_> {
    /// Waits until a script wants an action, or until nothing more is to come from either side.
    pub(super) async fn wait_for_rest(&mut self) -> Result<(), Halt> {
        let sees_end = self.control.tells_turn_end;
        // The control turn has to find out whether the client exits by itself.
        let may_exit = self.plan.control.is_none() && self.plan.profile.command_carries_prompt();
        loop {
            let rests = |stage: &Stage| agents_rest(stage) && turns_are_over(stage, None, sees_end || may_exit);
            let outcome = self.patience.until(&mut self.stage, |stage| !stage.wanted.is_empty() || rests(stage)).await;
            // If the end of a turn cannot be seen, a silence after the agent's last word is that end.
            let talk = &self.stage.evidence.talk;
            if sees_end || !agents_rest(&self.stage) || self.stage.turns.iter().any(|turn| turn.answer(talk).is_none())
            {
                outcome.map_err(|expired| self.explain(expired))?;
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

    /// Nothing shows when a client has noticed that its agent is gone, so it is given a moment.
    pub(super) async fn wait_until_gone(&mut self, pid: u32) -> Result<(), Halt> {
        self.patience.until(&mut self.stage, |stage| stage.agents.running().all(|running| running != pid)).await?;
        self.patience.briefly(&mut self.stage, SETTLE, |_| false).await;
        Ok(())
    }

    /// Tells a client that has stalled from one that waits for its user, and from a profile that misreads it.
    fn explain(&self, expired: Expired) -> Halt {
        let stage = &self.stage;
        let is_asking = stage.questions > 0 || stage.display.shows(Cue::Question) == Some(true);
        // A client may also ask before it touches a file or runs a command, and then owes nothing until it is answered.
        let is_question = |request: &Frame| request.method == wire::PERMISSION || request.method == ELICITATION;
        let is_owed =
            stage.evidence.talk.awaited().is_some_and(|(asked, owed)| owed.rule.is_some() && is_question(asked));
        match &self.plan.profile.ready_text {
            _ if is_asking && !is_owed && stage.evidence.talk.unanswered(Side::Agent).next().is_some() => {
                Halt::Stuck("the client asks its user, and the scenario does not say what to answer".into())
            }
            Some(text) if self.plan.control.is_none() && stage.display.shows(Cue::Ready) == Some(false) => {
                let when = if stage.turns.is_empty() { "when it started" } else { "again after a plain turn" };
                Halt::Trouble(format!("the client did not show the profile's `ready_text`, {text:?}, {when}"))
            }
            _ => Halt::Expired(expired),
        }
    }

    /// Waits until a user could do this, and says whether it is still there to be done.
    pub(super) async fn wait_for_cue(&mut self, action: &Action) -> Result<bool, Halt> {
        self.patience.until(&mut self.stage, |stage| last_action_is_done(stage)).await?;
        match action {
            Action::Prompt(_) | Action::Load => {
                self.wait_until_ready(action.session()).await?;
                // What is shown after a prompt counts as that turn's, so a slow client must have caught up.
                let bars_text = |then: &Outcome| matches!(then, Outcome::Hides(text) if text.turn.is_some());
                let has_prompted = self.stage.evidence.talk.calls(Side::Client, wire::PROMPT).next().is_some();
                if has_prompted && self.plan.scenario.then.iter().any(|then| bars_text(then)) {
                    self.patience.briefly(&mut self.stage, SETTLE, |_| false).await;
                }
            }
            Action::NewSession if self.plan.profile.ready_text.is_some() => self.wait_until_ready(1).await?,
            Action::NewSession => {}
            Action::Login => return self.wait_for_login_screen().await,
            Action::Allow | Action::Deny => {
                // A client may also ask before it writes a file or runs a command.
                let is_open = |talk: &Conversation| {
                    let newest = talk.sent_by(Side::Agent).rfind(|frame| frame.kind == wire::Kind::Request);
                    let elicits = talk.unanswered(Side::Agent).any(|request| request.method == ELICITATION);
                    wants_permission(talk) || elicits || newest.is_some_and(|request| talk.peer(request).is_none())
                };
                let is_asking = self.wait_for_question(is_open).await?;
                self.stage.questions = self.stage.questions.saturating_sub(1);
                return Ok(is_asking);
            }
            Action::Cancel(_) | Action::Quit if self.plan.profile.actions.allow.is_some() => {
                self.wait_for_question(wants_permission).await?;
            }
            Action::Cancel(_) | Action::Quit => {}
        }
        Ok(true)
    }

    async fn wait_until_ready(&mut self, session: u32) -> Result<(), Halt> {
        let sees_end = self.control.tells_turn_end;
        let is_ready = |stage: &mut Stage| match stage.turns.iter().rfind(|turn| turn.session == session) {
            Some(turn) => turn.is_overlapped(&stage.evidence.talk) || turns_are_over(stage, Some(session), sees_end),
            None => {
                stage.display.shows(Cue::Ready) != Some(false) || !stage.turns.is_empty() || stage.client().is_none()
            }
        };
        match self.patience.until(&mut self.stage, is_ready).await {
            Err(expired) if sees_end => Err(self.explain(expired)),
            _ => Ok(()),
        }
    }

    /// Waits until the agent has demanded a login, and says whether the client has left that to its user.
    async fn wait_for_login_screen(&mut self) -> Result<bool, Halt> {
        self.patience
            .until(&mut self.stage, |stage| stage.evidence.talk.sent_by(Side::Agent).any(Frame::demands_login))
            .await?;
        // A client may fail the prompt, ask, or hold the prompt and show nothing that the profile names.
        let has_begun = |stage: &Stage| stage.evidence.talk.first(|event| matches!(event, Event::Login(_))).is_some();
        let has_reacted = |stage: &mut Stage| {
            stage.turns.is_empty() || stage.display.shows(Cue::Question) == Some(true) || has_begun(stage)
        };
        self.patience.briefly(&mut self.stage, EXIT, has_reacted).await;
        Ok(!has_begun(&self.stage))
    }

    /// Waits until the client asks its user, or no longer has a request to ask about, and says whether it asks.
    async fn wait_for_question(&mut self, is_open: impl Fn(&Conversation) -> bool) -> Result<bool, Halt> {
        let profile = self.plan.profile;
        if !profile.is_driver() && profile.permission_text.is_none() {
            return Ok(wants_permission(&self.stage.evidence.talk));
        }
        let is_asking = |stage: &Stage| stage.questions > 0 || stage.display.shows(Cue::Question) == Some(true);
        let is_settled = |stage: &mut Stage| {
            is_asking(stage) || !is_open(&stage.evidence.talk) || stage.main.is_some_and(|_| stage.client().is_none())
        };
        match (self.patience.until(&mut self.stage, is_settled).await, &profile.permission_text) {
            (Ok(()), _) => Ok(is_asking(&self.stage) && is_open(&self.stage.evidence.talk)),
            (Err(_), Some(text)) => {
                Err(Halt::Stuck(format!("the client did not show the profile's `permission_text`, {text:?}")))
            }
            (Err(expired), None) => Err(expired.into()),
        }
    }

    /// Waits until the agent may take it that the client knows of an action. `pos` and `done_before` are from before it.
    pub(super) async fn wait_for_effect(
        &mut self,
        action: &Action,
        command: Option<usize>,
        (pos, done_before): (usize, usize),
    ) -> Result<(), Halt> {
        let session = action.session();
        match action {
            Action::Prompt(_) => self.stage.begin_turn(session, command.or(self.stage.main)),
            Action::Cancel(_) => {
                let is_known = |stage: &mut Stage| {
                    let sent =
                        stage.evidence.talk.between(pos, usize::MAX).iter().any(|frame| frame.calls(wire::CANCEL));
                    sent || stage.turns.iter().all(|turn| turn.session != session)
                };
                // A client that ignores the cancel shows that by what it does next.
                let most = EXIT + command.map_or(Default::default(), |_| self.patience.startup());
                self.patience.briefly(&mut self.stage, most, is_known).await;
            }
            Action::Quit => {
                self.patience.briefly(&mut self.stage, EXIT, |stage| has_exited(stage, command)).await;
            }
            Action::NewSession | Action::Load | Action::Login => {
                // The script may have to answer before the action can finish, so the request is sign enough.
                let is_under_way = |stage: &mut Stage| {
                    let sent =
                        stage.evidence.talk.between(pos, usize::MAX).iter().any(|frame| frame.side == Side::Client);
                    let is_ready = stage.display.shows(Cue::Ready) == Some(true);
                    sent || is_ready || stage.commands_done > done_before || has_exited(stage, command)
                };
                if matches!(self.plan.profile.actions.way(action), Some(Way::Driver | Way::Command(_))) {
                    self.patience.until(&mut self.stage, is_under_way).await?;
                    self.stage.awaited = Some((done_before, command));
                } else {
                    self.patience.briefly(&mut self.stage, EXIT, is_under_way).await;
                }
            }
            Action::Allow | Action::Deny => {}
        }
        Ok(())
    }
}

fn wants_permission(talk: &Conversation) -> bool {
    talk.unanswered(Side::Agent).any(|request| request.method == wire::PERMISSION)
}

/// Whether an action's own command has exited, or else the client.
fn has_exited(stage: &Stage, command: Option<usize>) -> bool {
    command.or(stage.main).is_some_and(|command| stage.commands[command].exit.is_some())
}

fn agents_rest(stage: &Stage) -> bool {
    let talk = &stage.evidence.talk;
    let mut principals = talk.processes.iter().enumerate().filter(|(index, _)| talk.is_principal(*index));
    principals.all(|(_, process)| stage.agents.activity(process.pid) == Some(Activity::Resting))
}

fn last_action_is_done(stage: &Stage) -> bool {
    stage.awaited.is_none_or(|(done_before, command)| stage.commands_done > done_before || has_exited(stage, command))
}

/// Whether the user's turns, of one session or of all, are over. Where that cannot be seen, a result stands for it.
fn turns_are_over(stage: &Stage, session: Option<u32>, sees_end: bool) -> bool {
    let mut turns = stage.turns.iter().filter(|turn| session.is_none_or(|session| session == turn.session));
    turns.all(|turn| !sees_end && turn.answer(&stage.evidence.talk).is_some_and(|answer| answer.failure().is_none()))
        && last_action_is_done(stage)
}
