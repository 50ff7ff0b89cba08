//! Getting to a session: starting the agent, `initialize`, `authenticate`, `session/new` and `session/load`.

use std::{env, path::PathBuf};

use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Agent, Client, Sent, errors::describe, report, session::Session};
use crate::driver::Report;

impl Client {
    /// One request is out at a time, since each needs the answer to the one before.
    pub(super) fn open_what_is_wanted(&mut self) -> Result<(), String> {
        if self.opening_until.is_some_and(|until| until <= Instant::now()) {
            return Err("the agent did not answer in time".into());
        }
        let is_wanted = |session: &&Session| {
            session.id.is_none() && (!session.typed.is_empty() || self.requested == Some(session.number))
        };
        if let Some(session) =
            self.sessions.iter().find(is_wanted).map(|session| session.number).filter(|_| self.opening_until.is_none())
        {
            if self.agent.is_some() {
                self.open("session/new", json!({"cwd": cwd(), "mcpServers": []}), Sent::NewSession { session });
            } else {
                self.agent =
                    Some(Agent::start(&self.program).map_err(|cause| format!("cannot start the agent: {cause}"))?);
                self.open("initialize", initialize_params(), Sent::Initialize);
            }
        }
        Ok(())
    }

    fn open(&mut self, method: &str, params: Value, sent: Sent) {
        if let Some(agent) = &mut self.agent {
            agent.request(method, params, sent);
            self.opening_until = Some(Instant::now() + self.timeout);
        }
    }

    pub(super) fn load(&mut self) {
        let can_load = self.handshake.as_ref().is_some_and(|result| result["agentCapabilities"]["loadSession"] == true);
        match self.sessions[0].id.clone().filter(|_| can_load) {
            Some(id) => {
                self.sessions[0].replaying = true;
                self.subagents.revoke_under(&id);
                self.open("session/load", json!({"sessionId": id, "cwd": cwd(), "mcpServers": []}), Sent::Load);
            }
            None => report(&Report::Done { error: Some("the agent cannot load this session".into()) }),
        }
    }

    pub(super) fn opened(&mut self, sent: Sent, outcome: Result<Value, Value>) -> Result<(), String> {
        match (sent, outcome) {
            (Sent::Initialize, Ok(result)) if result["protocolVersion"] != 1 => {
                return Err(format!(
                    "the agent speaks protocol version {}, and this client 1",
                    result["protocolVersion"]
                ));
            }
            (Sent::Initialize, Ok(result)) => self.handshake = Some(result),
            (Sent::NewSession { .. }, Err(error)) if error["code"] == -32000 && !self.authenticated => {
                // A terminal method is for running the agent by hand, not for `authenticate`.
                let methods = self.handshake.iter().filter_map(|result| result["authMethods"].as_array()).flatten();
                let method =
                    methods.into_iter().find(|method| method["type"] != "terminal").ok_or_else(|| describe(&error))?;
                self.authenticated = true;
                self.open("authenticate", json!({"methodId": method["id"]}), Sent::Authenticate);
            }
            (Sent::NewSession { session }, outcome) => {
                let id = outcome.map_err(|error| describe(&error));
                let id = id.and_then(|result| {
                    result["sessionId"].as_str().map(str::to_owned).ok_or("the session has no id".into())
                });
                match &id {
                    Ok(id) => self.session(session)?.id = Some(id.clone()),
                    Err(error) => self.session(session)?.fail(error),
                }
                std::mem::take(&mut self.early).into_iter().for_each(|params| self.notified("session/update", params));
                if self.requested.take_if(|requested| *requested == session).is_some() {
                    report(&Report::Done { error: id.err() });
                }
            }
            (Sent::Load, outcome) => {
                self.sessions[0].replaying = false;
                // What the replay said of subagents is history, and permits nothing.
                self.subagents.revoke_under(self.sessions[0].id.as_deref().unwrap_or_default());
                report(&Report::Done { error: outcome.err().map(|error| describe(&error)) });
            }
            (_, outcome) => drop(outcome.map_err(|error| describe(&error))?),
        }
        Ok(())
    }
}

fn initialize_params() -> Value {
    json!({
        "protocolVersion": 1,
        "clientCapabilities": {
            "fs": {"readTextFile": true, "writeTextFile": true},
            "terminal": true,
            "elicitation": {"form": {}, "url": {}},
            "session": {"notices": {}, "compaction": {}},
            "plan": {},
            "subagents": {},
            "_meta": {"bb.dev": {"agentWake": 1}},
        },
        "clientInfo": {"name": "reference", "version": env!("CARGO_PKG_VERSION")},
    })
}

/// The folder that every session works in.
pub(super) fn workspace() -> PathBuf {
    env::current_dir().unwrap_or_default()
}

fn cwd() -> String {
    workspace().display().to_string()
}
