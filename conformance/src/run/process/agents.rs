//! The runner's link to each agent process that a client starts, however it starts them.

use std::collections::BTreeMap;

use acp_fake_agent::trace::{Activity, Event, Note, Record};
use tokio::{
    io::AsyncReadExt,
    net::{UnixListener, unix::OwnedWriteHalf},
    sync::mpsc,
    task::{self, JoinHandle, JoinSet},
};

use super::state::ProcessEvent;

#[derive(Debug)]
pub(super) struct Agents {
    known: BTreeMap<u32, Agent>,
    listener: JoinHandle<()>,
}

#[derive(Debug, Default)]
struct Agent {
    link: Option<OwnedWriteHalf>,
    /// `None` while it is reading or writing.
    activity: Option<Activity>,
    /// Its stdin has ended, or it is about to exit.
    cut_off: bool,
    gone: bool,
    /// It is an agent, and no child that one has forked.
    has_traced: bool,
    /// It is in the middle of a write to stderr.
    logging: bool,
    /// Actions that were done before its link was.
    unconfirmed: usize,
}

impl Agents {
    pub fn listen(listener: UnixListener, events: mpsc::Sender<ProcessEvent>) -> Self {
        let listener = task::spawn_local(async move {
            let mut links = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let (events, (mut reader, writer)) = (events.clone(), stream.into_split());
                links.spawn_local(async move {
                    let pid = reader.read_u32().await.ok()?;
                    events.send(ProcessEvent::Joined(pid, writer)).await.ok()?;
                    while let Ok(1..) = reader.read(&mut [0; 4096]).await {
                        events.send(ProcessEvent::Traced).await.ok()?;
                    }
                    events.send(ProcessEvent::Gone(pid)).await.ok()
                });
            }
        });
        Self { known: BTreeMap::new(), listener }
    }

    pub fn joined(&mut self, pid: u32, link: OwnedWriteHalf) {
        let agent = self.known.entry(pid).or_default();
        agent.link = Some(link);
        for _ in 0..std::mem::take(&mut agent.unconfirmed) {
            self.confirm(pid);
        }
    }

    /// Follows an agent's state through its records.
    pub fn observe(&mut self, record: &Record) {
        let agent = self.known.entry(record.pid).or_default();
        agent.activity = match record.event {
            Event::Note(Note::Paused(activity)) => Some(activity),
            _ => None,
        };
        agent.cut_off |= matches!(record.event, Event::Eof | Event::Exit(_));
        agent.has_traced |= matches!(record.event, Event::Start { .. });
        agent.gone |= record.event == Event::Gone;
        agent.logging = match record.event {
            Event::Stderr(_) => true,
            Event::StderrTaken | Event::Gone => false,
            _ => agent.logging,
        };
    }

    /// Whether an agent is in the middle of a write to stderr.
    pub fn is_logging(&self) -> bool {
        self.known.values().any(|agent| agent.logging)
    }

    /// Tells an agent that the action it wanted has been done.
    pub fn confirm(&mut self, pid: u32) {
        let agent = self.known.entry(pid).or_default();
        agent.activity = None;
        match &agent.link {
            Some(link) => drop(rustix::io::write(link.as_ref(), b".")),
            None => agent.unconfirmed += 1,
        }
    }

    /// What an agent that is still in the conversation is doing. One that is out of it counts as resting.
    pub fn activity(&self, pid: u32) -> Option<Activity> {
        self.known
            .get(&pid)
            .filter(|agent| !agent.cut_off && !agent.gone)
            .map_or(Some(Activity::Resting), |agent| agent.activity)
    }

    /// The agents, and the children that they forked, that still run.
    pub fn running(&self) -> impl Iterator<Item = u32> {
        self.known.iter().filter(|(_, agent)| !agent.gone).map(|(pid, _)| *pid)
    }

    /// The agents that are preparing a write, or waiting for the client to read one.
    pub fn writing(&self) -> impl Iterator<Item = u32> {
        let is_writing = |agent: &Agent| agent.has_traced && agent.activity.is_none() && !agent.logging;
        self.known
            .iter()
            .filter(move |(_, agent)| is_writing(agent) && !agent.cut_off && !agent.gone)
            .map(|(pid, _)| *pid)
    }

    /// Makes every agent read what is left of its input, and exit.
    pub fn dismiss(&mut self) {
        self.known.values_mut().for_each(|agent| agent.link = None);
    }
}

impl Drop for Agents {
    fn drop(&mut self) {
        self.listener.abort();
    }
}
