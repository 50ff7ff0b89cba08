//! Getting to a session: starting the agent, `initialize`, `authenticate`, `session/new` and `session/load`.

use std::{env, path::PathBuf};

use acp_fake_agent::wire::Version;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Agent, Client, Sent, errors::describe, report, session::Session};
use crate::client::driver::Report;

impl Client {
    /// One request is out at a time, since each needs the answer to the one before.
    pub(super) fn open_what_is_wanted(&mut self) -> Result<(), String> {
        if self.opening_until.is_some_and(|until| until <= Instant::now()) {
            return Err("the agent did not answer in time".into());
        }
        let is_wanted = |session: &&Session| {
            session.id.is_none()
                && (session.lost_id.is_some() || !session.typed.is_empty() || self.requested == Some(session.number))
        };
        if let Some(session) =
            self.sessions.iter().find(is_wanted).map(|session| session.number).filter(|_| self.opening_until.is_none())
        {
            if let Some(id) = self.session(session)?.lost_id.clone().filter(|_| self.agent.is_some()) {
                // The replay tells whether the agent had taken the prompt.
                let params = json!({"sessionId": id, "cwd": cwd(), "replayFrom": {"type": "start"}});
                self.session(session)?.resume(id);
                self.open("session/resume", params, Sent::Resume { session });
            } else if self.agent.is_some() {
                self.open("session/new", json!({"cwd": cwd(), "mcpServers": []}), Sent::NewSession { session });
            } else {
                self.agent =
                    Some(Agent::start(&self.program).map_err(|cause| format!("cannot start the agent: {cause}"))?);
                self.open("initialize", initialize_params(self.offer), Sent::Initialize);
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

    /// The agent's first method of a type.
    pub(super) fn auth_method(&self, kind: &str) -> Option<Value> {
        let mut methods = self.handshake.iter().filter_map(|result| result["authMethods"].as_array()).flatten();
        methods.find(|method| method["type"].as_str().unwrap_or("agent") == kind).cloned()
    }

    pub(super) fn load(&mut self) {
        let can_load = self.handshake.as_ref().is_some_and(|result| self.version.agent_has(result, "loadSession"));
        match self.sessions[0].id.clone().filter(|_| can_load) {
            Some(id) => {
                self.sessions[0].replaying = true;
                self.subagents.revoke_under(&id);
                let mut params = json!({"sessionId": id, "cwd": cwd(), "mcpServers": []});
                if self.version == Version::V2 {
                    params["replayFrom"] = json!({"type": "start"});
                }
                self.open(self.version.pick("session/load", "session/resume"), params, Sent::Load);
            }
            None => report(&Report::Done { error: Some("the agent cannot load this session".into()) }),
        }
    }

    pub(super) fn opened(&mut self, sent: Sent, outcome: Result<Value, Value>) -> Result<(), String> {
        match (sent, outcome) {
            (Sent::Initialize, Ok(result)) => {
                let chosen = &result["protocolVersion"];
                let known = chosen.to_string().parse().ok().filter(|version| *version <= self.offer);
                self.version = known.ok_or_else(|| {
                    format!("the agent speaks protocol version {chosen}, and this client {}", self.offer)
                })?;
                if self.version == Version::V2 && !result["capabilities"]["session"].is_object() {
                    return Err("the agent has no sessions".into());
                }
                self.handshake = Some(result);
            }
            (Sent::Resume { session }, outcome) => {
                outcome.map_err(|error| describe(&error))?;
                self.session(session)?.resumed();
            }
            // A method of any other type, such as `terminal`, is for the user to pick.
            (Sent::NewSession { .. }, Err(error))
                if error["code"] == -32000 && !self.authenticated && self.auth_method("agent").is_some() =>
            {
                let method = self.auth_method("agent").unwrap_or_default();
                self.authenticated = true;
                let (login, id) = self.version.pick(("authenticate", "id"), ("auth/login", "methodId"));
                self.open(login, json!({"methodId": method[id]}), Sent::Authenticate);
            }
            (Sent::NewSession { session }, outcome) => {
                if let Ok(result) = &outcome {
                    self.take_settings(session, result)?;
                }
                let id = outcome.map_err(|error| describe(&error));
                let id = id.and_then(|result| {
                    result["sessionId"].as_str().map(str::to_owned).ok_or("the session has no id".into())
                });
                match &id {
                    Ok(id) => {
                        let version = self.version;
                        self.session(session)?.opened(id.clone(), version);
                    }
                    Err(error) => self.session(session)?.fail(error),
                }
                std::mem::take(&mut self.early).into_iter().for_each(|params| self.notified("session/update", params));
                if self.requested.take_if(|requested| *requested == session).is_some() {
                    report(&Report::Done { error: id.err() });
                }
            }
            (Sent::Load, outcome) => {
                if let Ok(result) = &outcome {
                    self.take_settings(1, result)?;
                }
                self.sessions[0].replaying = false;
                // What the replay said of subagents is history, and permits nothing.
                self.subagents.revoke_under(self.sessions[0].id.as_deref().unwrap_or_default());
                report(&Report::Done { error: outcome.err().map(|error| describe(&error)) });
            }
            (_, Err(error)) => return Err(describe(&error)),
            (_, Ok(_)) => {}
        }
        Ok(())
    }
}

fn initialize_params(offer: Version) -> Value {
    let info = json!({"name": "reference", "version": env!("CARGO_PKG_VERSION")});
    if offer == Version::V2 {
        let capabilities = json!({"auth": {"terminal": {}}, "elicitation": {"form": {}, "url": {}}});
        return json!({"protocolVersion": 2, "info": info, "capabilities": capabilities});
    }
    json!({
        "protocolVersion": 1,
        "clientCapabilities": {
            "fs": {"readTextFile": true, "writeTextFile": true},
            "terminal": true,
            "auth": {"terminal": true},
            "elicitation": {"form": {}, "url": {}},
            "session": {"notices": {}, "compaction": {}},
            "plan": {},
            "subagents": {},
            "_meta": {"bb.dev": {"agentWake": 1}},
        },
        "clientInfo": info,
    })
}

/// The folder that every session works in.
pub(super) fn workspace() -> PathBuf {
    env::current_dir().unwrap_or_default()
}

fn cwd() -> String {
    workspace().display().to_string()
}
