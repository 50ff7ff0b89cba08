//! The runner's link to each agent process that a client starts, however it starts them.

use crate::run::user::AgentMessage;
use std::collections::BTreeMap;

use acp_fake_agent::{
    stdio::link,
    trace::{Event, Record},
};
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

/// An agent process, or a child that one has forked.
#[derive(Debug, Default)]
struct Agent {
    link: Option<OwnedWriteHalf>,
    is_gone: bool,
    /// The messages that were sent before its link was there.
    unsent: Vec<u8>,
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
        self.known.entry(pid).or_default().link = Some(link);
        self.send(pid, &[]);
    }

    /// Follows the agent processes through their records.
    pub fn observe(&mut self, record: &Record) {
        self.known.entry(record.pid).or_default().is_gone |= record.event == Event::Gone;
    }

    pub fn tell(&mut self, pid: u32, message: AgentMessage) {
        let byte = match message {
            AgentMessage::Acted => link::ACTED,
            AgentMessage::GiveUpProbes => link::GIVE_UP_PROBES,
        };
        self.send(pid, &[byte]);
    }

    fn send(&mut self, pid: u32, bytes: &[u8]) {
        let agent = self.known.entry(pid).or_default();
        agent.unsent.extend(bytes);
        if let Some(link) = &agent.link {
            // An agent that has gone shows that by the end of its link.
            let _ = rustix::io::write(link.as_ref(), &std::mem::take(&mut agent.unsent));
        }
    }

    /// The agents, and the children that they forked, that still run.
    pub fn running(&self) -> impl Iterator<Item = u32> {
        self.known.iter().filter(|(_, agent)| !agent.is_gone).map(|(pid, _)| *pid)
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
