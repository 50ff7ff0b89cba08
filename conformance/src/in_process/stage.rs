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
    conversation::{Conversation, Side},
    driver::{Command, Report},
    launch::turn::Turn,
};

/// How long nothing may happen, on top of a declared timeout. Waiting costs nothing, so it outlasts any real timeout.
const SILENCE: Duration = Duration::from_secs(3600);
/// How long the client is given to pass on a cancel, to exit, or to send what it should not once all is over.
const GRACE: Duration = Duration::from_secs(30);
/// A client that never stops sending would otherwise never end the run.
const MOST_ENTRIES: usize = 200_000;

/// Nothing happened for too long.
struct Expired;

struct Stage<'a> {
    talk: Conversation,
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
    let (mut talk, policy) = (Conversation::with_parser(client.parser.clone()), &client.profile.policy);
    talk.push(Record::new(Duration::ZERO, 0, client.opening.clone()));
    let ((stream, end), (commands, obeyed), (reporter, reports)) =
        (stream::pair(), unbounded_channel(), unbounded_channel());
    let mut stage = Stage {
        agent: Agent::start(scenario, client.parser.clone(), end, &mut talk),
        talk,
        client: Some((client.start)(stream, obeyed, reporter)),
        commands: Some(commands),
        reports,
        began: Instant::now(),
        silence: SILENCE + policy.retry.as_ref().and_then(|retry| retry.timeout).unwrap_or_default().0,
        turns: Vec::new(),
        unfinished: 0,
        undecided: 0,
    };
    match stage.follow_script(scenario).await {
        Ok(()) if stage.commands.is_some() && stage.client.is_some() => drop(stage.perform(Action::Quit).await),
        Ok(()) => {}
        Err(Expired) => stage.record(Event::Deadline(stage.silence.as_millis() as u64)),
    }
    stage.record(Event::Stop);
    stage.talk
}

impl Stage<'_> {
    async fn follow_script(&mut self, scenario: &Scenario) -> Result<(), Expired> {
        self.perform(Action::Prompt(Prompt { text: scenario.first_prompt().into(), session: None })).await?;
        while !self.agent.abandoned {
            let rests = |stage: &Self| stage.agent.rests() && stage.turns.is_empty() && stage.unfinished == 0;
            self.until(|stage| !stage.agent.wanted.is_empty() || rests(stage)).await?;
            let frames = self.talk.frames.len();
            if let Some(action) = self.agent.wanted.pop_front() {
                self.perform(action).await?;
                self.agent.confirm();
            } else if !self.within(GRACE, |stage| stage.talk.frames.len() > frames).await {
                break;
            }
        }
        Ok(())
    }

    /// Waits until a user could do this, does it, and waits until the client has taken it up.
    async fn perform(&mut self, action: Action) -> Result<(), Expired> {
        let session = action.session();
        let asks = |stage: &Self| stage.talk.unanswered(Side::Agent).any(|frame| frame.method == wire::PERMISSION);
        self.until(|stage| {
            let is_cued = match action {
                Action::Prompt(_) | Action::Load => stage
                    .turns
                    .iter()
                    .rfind(|turn| turn.session == session)
                    .is_none_or(|turn| turn.is_overlapped(&stage.talk)),
                Action::NewSession => true,
                _ => !asks(stage) || stage.undecided > 0,
            };
            stage.client.is_none() || (is_cued && stage.unfinished == 0)
        })
        .await?;
        let pos = self.talk.next_pos();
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
        let sent = |stage: &Self, method: Option<&str>| {
            let mut since = stage.talk.between(pos, usize::MAX).iter();
            since.any(|frame| frame.side == Side::Client && method.is_none_or(|method| frame.calls(method)))
        };
        match action {
            Action::Cancel(_) => {
                let is_over = |stage: &Self| stage.turns.iter().all(|turn| turn.session != session);
                self.within(GRACE, |stage| sent(stage, Some(wire::CANCEL)) || is_over(stage)).await;
            }
            Action::Quit => drop(self.within(GRACE, |stage| stage.client.is_none()).await),
            Action::NewSession | Action::Load => self.until(|stage| sent(stage, None) || stage.unfinished == 0).await?,
            _ => {}
        }
        Ok(())
    }

    async fn until(&mut self, done: impl Fn(&Self) -> bool) -> Result<(), Expired> {
        loop {
            let entries = self.talk.next_pos();
            let moved = self.within(self.silence, |stage| stage.talk.next_pos() > entries || done(stage)).await;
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
        let entries = self.talk.next_pos();
        let exited = self.client.take_if(|client| client.as_mut().poll(cx).is_ready()).is_some();
        self.agent.read(now, &mut self.talk);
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
        self.agent.work(now, &mut self.talk, MOST_ENTRIES);
        if self.talk.next_pos() >= MOST_ENTRIES && !self.agent.abandoned {
            self.abandon(format!("the conversation outgrew {MOST_ENTRIES} frames and events"));
        }
        self.talk.next_pos() > entries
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
        self.talk.push(Record::new(self.began.elapsed(), 0, event));
    }
}
