//! The fake agent, steered by a test.

use std::{fs, ops::Deref, path::Path, process::Command, thread};

use acp_fake_agent::control::{
    self,
    protocol::{Request, Started},
};
use serde::{Serialize, de::IgnoredAny};
use serde_json::to_value;

use super::{Call, Error, Frame, Kit, Launch, Options, Ran, server::Server};
use crate::judge::Finding;

/// An agent for one test. Its methods block, and any thread may call them. If the test panics, it prints its trace.
///
/// Steps, handlers and patterns are JSON as in a scenario file, or the types in [`scenario`](crate::scenario).
#[derive(Debug)]
pub struct FakeAgent {
    kit: Kit,
    files: Started,
    server: Server,
}

/// A [`Call`], and the means to answer it if it is held.
#[derive(Debug)]
pub struct Received<'a> {
    agent: &'a FakeAgent,
    call: Call,
}

impl FakeAgent {
    pub(super) fn start(kit: Kit, options: Options) -> Result<Self, Error> {
        let server = Server::start(&kit.program).map_err(|cause| kit.not_started(cause))?;
        Ok(Self { files: server.ask(&Request::Start { options })?, kit, server })
    }

    /// One executable for the client to spawn. It needs no environment.
    pub fn path(&self) -> &Path {
        &self.files.path
    }

    /// The trace of all launches.
    pub fn trace_path(&self) -> &Path {
        &self.files.trace
    }

    /// Waits for the oldest call that has not been returned yet and matches a method, or what an `expect` step takes.
    pub fn next(&self, pattern: impl Serialize) -> Result<Received<'_>, Error> {
        Ok(Received { agent: self, call: self.server.ask(&Request::Next { pattern: to_value(pattern)? })? })
    }

    /// Runs steps outside any request, in the newest running launch and its latest session.
    pub fn run(&self, steps: impl Serialize) -> Result<Ran, Error> {
        self.server.ask(&Request::Run { steps: to_value(steps)?, launch: None, call: None, session: None })
    }

    /// Runs steps outside any request, for one session of one launch.
    pub fn run_in(&self, launch: usize, session: &str, steps: impl Serialize) -> Result<Ran, Error> {
        let (launch, session) = (Some(launch), Some(session.to_owned()));
        self.server.ask(&Request::Run { steps: to_value(steps)?, launch, call: None, session })
    }

    /// Adds a handler before all others, for this launch and later ones.
    pub fn on(&self, handler: impl Serialize) -> Result<(), Error> {
        self.tell(&Request::On { handler: to_value(handler)? })
    }

    /// Replaces the list of calls to hold.
    pub fn hold(&self, patterns: impl IntoIterator<Item: Serialize>) -> Result<(), Error> {
        self.tell(&Request::Hold { patterns: patterns.into_iter().map(to_value).collect::<Result<_, _>>()? })
    }

    /// Lets scripts pass the `gate` step of this name.
    pub fn open(&self, gate: &str) -> Result<(), Error> {
        self.tell(&Request::Open { gate: gate.into() })
    }

    /// Waits until a script has come to a gate.
    pub fn reached(&self, gate: &str) -> Result<(), Error> {
        self.tell(&Request::Reached { gate: gate.into() })
    }

    /// Waits for the oldest launch that has not been returned yet.
    pub fn next_launch(&self) -> Result<Launch, Error> {
        self.server.ask(&Request::NextLaunch {})
    }

    /// Waits until the launch with this number, from 1, has ended.
    pub fn exited(&self, launch: usize) -> Result<(), Error> {
        self.tell(&Request::Exited { launch: Some(launch) })
    }

    /// The text of each prompt so far, rejected ones included.
    pub fn prompts(&self) -> Result<Vec<String>, Error> {
        let log = fs::read(&self.files.prompts)?;
        // The agent may be in the middle of the last line.
        Ok(serde_json::Deserializer::from_slice(&log).into_iter().map_while(Result::ok).collect())
    }

    /// The whole lines that were exchanged so far.
    pub fn frames(&self) -> Result<Vec<Frame>, Error> {
        Ok(control::frames(&self.files.trace)?)
    }

    /// The rules that the client has broken. It is an error if nothing can be judged.
    pub fn findings(&self) -> Result<Vec<Finding>, Error> {
        let report = self.kit.report("check", [&self.files.trace])?;
        Ok(report.results.into_iter().flat_map(|outcome| outcome.findings).map(|reported| reported.finding).collect())
    }

    fn tell(&self, request: &Request) -> Result<(), Error> {
        self.server.ask(request).map(|IgnoredAny| ())
    }
}

impl Drop for FakeAgent {
    fn drop(&mut self) {
        if thread::panicking()
            && let Ok(shown) = Command::new(&self.kit.program).arg("show").arg(&self.files.trace).output()
        {
            eprint!("{}", String::from_utf8_lossy(&shown.stdout));
        }
    }
}

impl Received<'_> {
    /// Runs steps with this held call as their request, and returns once the client has read what they wrote.
    pub fn run(&self, steps: impl Serialize) -> Result<Ran, Error> {
        let (launch, call) = (Some(self.call.launch), Some(self.call.call));
        self.agent.server.ask(&Request::Run { steps: to_value(steps)?, launch, call, session: None })
    }

    /// Passes this held call on to the script or the well-behaved agent.
    pub fn release(self) -> Result<(), Error> {
        self.agent.tell(&Request::Release { launch: self.call.launch, call: self.call.call })
    }
}

impl Deref for Received<'_> {
    type Target = Call;

    fn deref(&self) -> &Call {
        &self.call
    }
}
