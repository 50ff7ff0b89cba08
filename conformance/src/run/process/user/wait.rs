//! What the user waits for: before an action, after it, and before leaving.

use acp_fake_agent::{
    scenario::{Action, Outcome},
    trace::{Activity, Event},
    wire,
};

use super::{EXIT, Halt, SETTLE, User};
use crate::{
    client::profile::Delivery,
    conversation::{Conversation, Frame, Side},
    run::process::{deadlines::Expired, display::WatchedText, state::RunState},
};

const ELICITATION: &str = "elicitation/create";

impl User<'_> {
    /// Waits until a script wants an action, or until nothing more is to come from either side.
    pub(super) async fn wait_for_rest(&mut self) -> Result<(), Halt> {
        let sees_end = self.control.tells_turn_end;
        // The control turn has to find out whether the client exits by itself.
        let may_exit = self.plan.control.is_none() && self.plan.profile.command_carries_prompt();
        loop {
            let rests = |state: &RunState| agents_rest(state) && turns_are_over(state, None, sees_end || may_exit);
            let outcome = self.deadlines.until(&mut self.state, |state| !state.wanted.is_empty() || rests(state)).await;
            // If the end of a turn cannot be seen, a silence after the agent's last word is that end.
            let conversation = &self.state.trace.conversation;
            if sees_end
                || !agents_rest(&self.state)
                || self.state.turns.iter().any(|turn| turn.answer(conversation).is_none())
            {
                outcome.map_err(|expired| self.explain(expired))?;
            }
            let settled = self.state.turns.is_empty() && self.plan.control.is_some();
            if settled || !self.state.wanted.is_empty() || self.state.abandoned {
                return Ok(());
            }
            let frames = self.state.trace.conversation.frames.len();
            let window = if self.state.turns.is_empty() { SETTLE / 3 } else { SETTLE };
            let stirs = |state: &mut RunState| state.trace.conversation.frames.len() > frames;
            let is_gone = self.state.agents.running().next().is_none() && self.state.turns.is_empty();
            if is_gone || !self.deadlines.briefly(&mut self.state, window, stirs).await {
                return Ok(());
            }
        }
    }

    /// Nothing shows when a client has noticed that its agent is gone, so it is given a moment.
    pub(super) async fn wait_until_gone(&mut self, pid: u32) -> Result<(), Halt> {
        self.deadlines.until(&mut self.state, |state| state.agents.running().all(|running| running != pid)).await?;
        self.deadlines.briefly(&mut self.state, SETTLE, |_| false).await;
        Ok(())
    }

    /// Tells a client that has stalled from one that waits for its user, and from a profile that misreads it.
    fn explain(&self, expired: Expired) -> Halt {
        let state = &self.state;
        let is_asking = state.questions > 0 || state.display.shows(WatchedText::Question) == Some(true);
        // A client may also ask before it touches a file or runs a command, and then owes nothing until it is answered.
        let is_question = |request: &Frame| request.method == wire::PERMISSION || request.method == ELICITATION;
        let is_owed =
            state.trace.conversation.awaited().is_some_and(|(asked, owed)| owed.rule.is_some() && is_question(asked));
        match &self.plan.profile.ready_text {
            _ if is_asking && !is_owed && state.trace.conversation.unanswered(Side::Agent).next().is_some() => {
                Halt::Stuck("the client asks its user, and the scenario does not say what to answer".into())
            }
            Some(text) if self.plan.control.is_none() && state.display.shows(WatchedText::Ready) == Some(false) => {
                let when = if state.turns.is_empty() { "when it started" } else { "again after a plain turn" };
                Halt::Trouble(format!("the client did not show the profile's `ready_text`, {text:?}, {when}"))
            }
            _ => Halt::Expired(expired),
        }
    }

    /// Waits until a user could do this, and says whether it is still there to be done.
    pub(super) async fn wait_until_possible(&mut self, action: &Action) -> Result<bool, Halt> {
        self.deadlines.until(&mut self.state, |state| last_action_is_done(state)).await?;
        match action {
            Action::Prompt(_) | Action::Load => {
                self.wait_until_ready(action.session()).await?;
                // What is shown after a prompt counts as that turn's, so a slow client must have caught up.
                let bars_text = |then: &Outcome| matches!(then, Outcome::Hides(text) if text.turn.is_some());
                let has_prompted = self.state.trace.conversation.calls(Side::Client, wire::PROMPT).next().is_some();
                if has_prompted && self.plan.scenario.then.iter().any(|then| bars_text(then)) {
                    self.deadlines.briefly(&mut self.state, SETTLE, |_| false).await;
                }
            }
            Action::NewSession if self.plan.profile.ready_text.is_some() => self.wait_until_ready(1).await?,
            Action::NewSession => {}
            Action::Login => return self.wait_for_login_screen().await,
            Action::Allow | Action::Deny => {
                // A client may also ask before it writes a file or runs a command.
                let is_open = |conversation: &Conversation| {
                    let newest = conversation.sent_by(Side::Agent).rfind(|frame| frame.kind == wire::Kind::Request);
                    let elicits = conversation.unanswered(Side::Agent).any(|request| request.method == ELICITATION);
                    wants_permission(conversation)
                        || elicits
                        || newest.is_some_and(|request| conversation.peer(request).is_none())
                };
                let is_asking = self.wait_for_question(is_open).await?;
                self.state.questions = self.state.questions.saturating_sub(1);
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
        let is_ready = |state: &mut RunState| match state.turns.iter().rfind(|turn| turn.session == session) {
            Some(turn) => {
                turn.is_overlapped(&state.trace.conversation) || turns_are_over(state, Some(session), sees_end)
            }
            None => {
                state.display.shows(WatchedText::Ready) != Some(false)
                    || !state.turns.is_empty()
                    || state.client().is_none()
            }
        };
        match self.deadlines.until(&mut self.state, is_ready).await {
            Err(expired) if sees_end => Err(self.explain(expired)),
            _ => Ok(()),
        }
    }

    /// Waits until the agent has demanded a login, and says whether the client has left that to its user.
    async fn wait_for_login_screen(&mut self) -> Result<bool, Halt> {
        self.deadlines
            .until(&mut self.state, |state| state.trace.conversation.sent_by(Side::Agent).any(Frame::demands_login))
            .await?;
        // A client may fail the prompt, ask, or hold the prompt and show nothing that the profile names.
        let has_begun =
            |state: &RunState| state.trace.conversation.first(|event| matches!(event, Event::Login(_))).is_some();
        let has_reacted = |state: &mut RunState| {
            state.turns.is_empty() || state.display.shows(WatchedText::Question) == Some(true) || has_begun(state)
        };
        self.deadlines.briefly(&mut self.state, EXIT, has_reacted).await;
        Ok(!has_begun(&self.state))
    }

    /// Waits until the client asks its user, or no longer has a request to ask about, and says whether it asks.
    async fn wait_for_question(&mut self, is_open: impl Fn(&Conversation) -> bool) -> Result<bool, Halt> {
        let profile = self.plan.profile;
        if !profile.is_driver() && profile.permission_text.is_none() {
            return Ok(wants_permission(&self.state.trace.conversation));
        }
        let is_asking =
            |state: &RunState| state.questions > 0 || state.display.shows(WatchedText::Question) == Some(true);
        let is_settled = |state: &mut RunState| {
            is_asking(state)
                || !is_open(&state.trace.conversation)
                || state.main.is_some_and(|_| state.client().is_none())
        };
        match (self.deadlines.until(&mut self.state, is_settled).await, &profile.permission_text) {
            (Ok(()), _) => Ok(is_asking(&self.state) && is_open(&self.state.trace.conversation)),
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
            Action::Prompt(_) => self.state.begin_turn(session, command.or(self.state.main)),
            Action::Cancel(_) => {
                let is_known = |state: &mut RunState| {
                    let sent =
                        state.trace.conversation.between(pos, usize::MAX).iter().any(|frame| frame.calls(wire::CANCEL));
                    sent || state.turns.iter().all(|turn| turn.session != session)
                };
                // A client that ignores the cancel shows that by what it does next.
                let most = EXIT + command.map_or(Default::default(), |_| self.deadlines.startup());
                self.deadlines.briefly(&mut self.state, most, is_known).await;
            }
            Action::Quit => {
                self.deadlines.briefly(&mut self.state, EXIT, |state| has_exited(state, command)).await;
            }
            Action::NewSession | Action::Load | Action::Login => {
                // The script may have to answer before the action can finish, so the request is sign enough.
                let is_under_way = |state: &mut RunState| {
                    let sent = state
                        .trace
                        .conversation
                        .between(pos, usize::MAX)
                        .iter()
                        .any(|frame| frame.side == Side::Client);
                    let is_ready = state.display.shows(WatchedText::Ready) == Some(true);
                    sent || is_ready || state.commands_done > done_before || has_exited(state, command)
                };
                if matches!(self.plan.profile.actions.delivery(action), Some(Delivery::Driver | Delivery::Command(_))) {
                    self.deadlines.until(&mut self.state, is_under_way).await?;
                    self.state.awaited = Some((done_before, command));
                } else {
                    self.deadlines.briefly(&mut self.state, EXIT, is_under_way).await;
                }
            }
            Action::Allow | Action::Deny => {}
        }
        Ok(())
    }
}

fn wants_permission(conversation: &Conversation) -> bool {
    conversation.unanswered(Side::Agent).any(|request| request.method == wire::PERMISSION)
}

/// Whether an action's own command has exited, or else the client.
fn has_exited(state: &RunState, command: Option<usize>) -> bool {
    command.or(state.main).is_some_and(|command| state.commands[command].exit.is_some())
}

fn agents_rest(state: &RunState) -> bool {
    let conversation = &state.trace.conversation;
    let mut primaries = conversation.processes.iter().enumerate().filter(|(index, _)| conversation.is_primary(*index));
    primaries.all(|(_, process)| state.agents.activity(process.pid) == Some(Activity::Resting))
}

fn last_action_is_done(state: &RunState) -> bool {
    state.awaited.is_none_or(|(done_before, command)| state.commands_done > done_before || has_exited(state, command))
}

/// Whether the user's turns, of one session or of all, are over. Where that cannot be seen, a result stands for it.
fn turns_are_over(state: &RunState, session: Option<u32>, sees_end: bool) -> bool {
    let mut turns = state.turns.iter().filter(|turn| session.is_none_or(|session| session == turn.session));
    turns.all(|turn| {
        !sees_end && turn.answer(&state.trace.conversation).is_some_and(|answer| answer.failure().is_none())
    }) && last_action_is_done(state)
}
