//! One run in process: the client, the agent and the user take turns on one task, and the clock jumps when all wait.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    task::{Context, Poll},
    time::Duration,
};

use acp_fake_agent::{
    scenario::{Action, Prompt, Scenario},
    trace::{Event, Record},
    wire,
};
use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    time::{Instant, sleep_until},
};

use super::{Client, agent::Agent, stream};
use crate::{
    client::driver::{Command, Report},
    conversation::{Conversation, Side},
    run::process::turn::Turn,
};

/// How long nothing may happen, on top of a declared timeout. Waiting costs nothing, so it outlasts any real timeout.
const SILENCE: Duration = Duration::from_secs(3600);
/// How long the client is given to pass on a cancel, to exit, or to send what it should not once all is over.
const GRACE: Duration = Duration::from_secs(30);
/// A client that never stops sending would otherwise never end the run.
const MOST_ENTRIES: usize = 200_000;

/// Nothing happened for too long.
struct Expired;

struct RunState<'a> {
    conversation: Conversation,
    agent: Agent,
    client: Option<Pin<Box<dyn Future<Output = ()> + 'a>>>,
    commands: Option<UnboundedSender<Command>>,
    reports: UnboundedReceiver<Report>,
    began: Instant,
    silence: Duration,
    turns: Vec<Turn>,
    /// The `done` reports that the client owes, and the permission requests that it has shown and the user not decided.
    unfinished: usize,
    undecided: usize,
}

/// Plays a scenario to its end.
pub(super) async fn play(client: &Client<'_>, scenario: &Scenario) -> Conversation {
    let (mut conversation, policy) = (Conversation::with_parser(client.parser.clone()), &client.profile.policy);
    conversation.push(Record::new(Duration::ZERO, 0, client.opening.clone()));
    let ((stream, end), (commands, obeyed), (reporter, reports)) =
        (stream::pair(), unbounded_channel(), unbounded_channel());
    let mut state = RunState {
        agent: Agent::start(scenario, client.parser.clone(), end, &mut conversation),
        conversation,
        client: Some((client.start)(stream, obeyed, reporter)),
        commands: Some(commands),
        reports,
        began: Instant::now(),
        silence: SILENCE + policy.retry.as_ref().and_then(|retry| retry.timeout).unwrap_or_default().0,
        turns: Vec::new(),
        unfinished: 0,
        undecided: 0,
    };
    match state.follow_script(scenario).await {
        Ok(()) if state.commands.is_some() && state.client.is_some() => drop(state.perform(Action::Quit).await),
        Ok(()) => {}
        Err(Expired) => state.record(Event::Deadline(state.silence.as_millis() as u64)),
    }
    state.record(Event::Stop);
    state.conversation
}

impl RunState<'_> {
    async fn follow_script(&mut self, scenario: &Scenario) -> Result<(), Expired> {
        self.perform(Action::Prompt(Prompt { text: scenario.first_prompt().into(), session: None })).await?;
        while !self.agent.abandoned {
            let rests = |state: &Self| state.agent.rests() && state.turns.is_empty() && state.unfinished == 0;
            self.until(|state| !state.agent.wanted.is_empty() || rests(state)).await?;
            let frames = self.conversation.frames.len();
            if let Some(action) = self.agent.wanted.pop_front() {
                self.perform(action).await?;
                self.agent.confirm();
            } else if !self.within(GRACE, |state| state.conversation.frames.len() > frames).await {
                break;
            }
        }
        Ok(())
    }

    /// Waits until a user could do this, does it, and waits until the client has taken it up.
    async fn perform(&mut self, action: Action) -> Result<(), Expired> {
        let session = action.session();
        let asks =
            |state: &Self| state.conversation.unanswered(Side::Agent).any(|frame| frame.method == wire::PERMISSION);
        self.until(|state| {
            let is_cued = match action {
                Action::Prompt(_) | Action::Load => state
                    .turns
                    .iter()
                    .rfind(|turn| turn.session == session)
                    .is_none_or(|turn| turn.is_overlapped(&state.conversation)),
                Action::NewSession => true,
                _ => !asks(state) || state.undecided > 0,
            };
            state.client.is_none() || (is_cued && state.unfinished == 0)
        })
        .await?;
        let pos = self.conversation.next_pos();
        match &action {
            Action::Cancel(_) | Action::Quit | Action::Allow | Action::Deny if self.client.is_none() => return Ok(()),
            Action::Allow | Action::Deny if !asks(self) => return Ok(()),
            _ if self.client.is_none() => {
                self.abandon(format!("the client had exited before the user's `{}`", action.name()));
                return Ok(());
            }
            Action::Prompt(_) => self.turns.push(Turn { session, command: None, pos }),
            Action::NewSession | Action::Load | Action::Login => self.unfinished += 1,
            Action::Allow | Action::Deny => self.undecided = self.undecided.saturating_sub(1),
            Action::Cancel(_) | Action::Quit => self.undecided = 0,
        }
        self.record(Event::User(action.clone()));
        match Command::of(&action) {
            Some(command) => self.commands.iter().for_each(|commands| drop(commands.send(command.clone()))),
            None => self.commands = None,
        }
        let sent = |state: &Self, method: Option<&str>| {
            let mut since = state.conversation.between(pos, usize::MAX).iter();
            since.any(|frame| frame.side == Side::Client && method.is_none_or(|method| frame.calls(method)))
        };
        match action {
            Action::Cancel(_) => {
                let is_over = |state: &Self| state.turns.iter().all(|turn| turn.session != session);
                self.within(GRACE, |state| sent(state, Some(wire::CANCEL)) || is_over(state)).await;
            }
            Action::Quit => drop(self.within(GRACE, |state| state.client.is_none()).await),
            Action::NewSession | Action::Load => self.until(|state| sent(state, None) || state.unfinished == 0).await?,
            _ => {}
        }
        Ok(())
    }

    async fn until(&mut self, done: impl Fn(&Self) -> bool) -> Result<(), Expired> {
        loop {
            let entries = self.conversation.next_pos();
            let moved = self.within(self.silence, |state| state.conversation.next_pos() > entries || done(state)).await;
            match self.agent.abandoned || done(self) {
                true => return Ok(()),
                false if moved || self.agent.deadline().is_some() => {}
                false => return Err(Expired),
            }
        }
    }

    /// Lets the client and the agent run until `done`, for `most` at the longest, and says whether it is.
    async fn within(&mut self, most: Duration, done: impl Fn(&Self) -> bool) -> bool {
        let end = Instant::now() + most;
        let mut timer = pin!(sleep_until(end));
        poll_fn(|cx| {
            loop {
                let now = Instant::now();
                let moved = self.take_turns(now - self.began, cx);
                if self.agent.abandoned || done(self) || now >= end {
                    return Poll::Ready(done(self));
                }
                if !moved {
                    self.agent.watch(cx.waker());
                    timer.as_mut().reset(self.agent.deadline().map_or(end, |due| end.min(self.began + due)));
                    std::task::ready!(timer.as_mut().poll(cx));
                }
            }
        })
        .await
    }

    /// The client does what it can, and then the agent. Says whether either did anything.
    fn take_turns(&mut self, now: Duration, cx: &mut Context) -> bool {
        let entries = self.conversation.next_pos();
        let exited = self.client.take_if(|client| client.as_mut().poll(cx).is_ready()).is_some();
        self.agent.read(now, &mut self.conversation);
        while let Poll::Ready(Some(report)) = self.reports.poll_recv(cx) {
            self.reported(report);
        }
        if exited {
            while let Some(&Turn { session, .. }) = self.turns.first() {
                self.reported(Report::TurnEnd {
                    session,
                    stop_reason: None,
                    error: Some("the client returned".into()),
                });
            }
            self.unfinished = 0;
            self.record(Event::ClientExit(Some(0)));
        }
        self.agent.work(now, &mut self.conversation, MOST_ENTRIES);
        if self.conversation.next_pos() >= MOST_ENTRIES && !self.agent.abandoned {
            self.abandon(format!("the conversation outgrew {MOST_ENTRIES} frames and events"));
        }
        self.conversation.next_pos() > entries
    }

    fn reported(&mut self, report: Report) {
        match report {
            Report::Text { session, text } => self.record(Event::Shown { session, text }),
            Report::TurnEnd { session, stop_reason, error } => {
                let turn = self.turns.iter().position(|turn| turn.session == session);
                turn.map(|turn| self.turns.remove(turn));
                self.record(Event::TurnEnded { session, stop_reason, error });
            }
            Report::Permission => self.undecided += 1,
            Report::Done { .. } => self.unfinished = self.unfinished.saturating_sub(1),
        }
    }

    fn abandon(&mut self, reason: String) {
        self.agent.abandoned = true;
        self.record(Event::Abandoned(reason));
    }

    fn record(&mut self, event: Event) {
        self.conversation.push(Record::new(self.began.elapsed(), 0, event));
    }
}
