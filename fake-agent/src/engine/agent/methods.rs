//! The stable v1 methods: what is refused, and what is answered.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Agent, Timer, session::Session};
use crate::{
    engine::{
        Fact,
        call::{Call, Routed},
    },
    scenario::{Auth, Span},
    wire::{self, spelling::*},
};

/// The capability that each optional method depends on.
const GATES: [(&str, &str); 8] = [
    ("session/load", "loadSession"),
    ("session/resume", "sessionCapabilities.resume"),
    ("session/list", "sessionCapabilities.list"),
    ("session/close", "sessionCapabilities.close"),
    ("session/delete", "sessionCapabilities.delete"),
    ("session/set_title", "sessionCapabilities.title"),
    ("logout", "auth.logout"),
    ("auth/status", "auth.status"),
];

fn invalid(details: impl Into<String>) -> Value {
    error(INVALID_PARAMS, "Invalid params", Some(json!({"details": details.into()})))
}

fn no_such_method(call: &Call) -> Value {
    error(METHOD_NOT_FOUND, "Method not found", Some(json!({"method": call.method})))
}

impl Agent {
    /// Whether a call may reach the script. If not, it has been dealt with.
    pub fn admit(&mut self, routed: &Routed) -> bool {
        let call = &routed.call;
        if call.id().is_none() {
            return !call.is_prompt();
        }
        if !self.unanswered.contains_key(&call.index) {
            return false;
        }
        if let Err(error) = self.check(call) {
            self.note_taken(call.index, None);
            self.reject(call, &error);
            return false;
        }
        !call.is_prompt() || self.admit_while_busy(routed)
    }

    fn check(&self, call: &Call) -> Result<(), Value> {
        let (method, params) = (call.method.as_str(), call.params());
        let require = |field: &str, fits: fn(&Value) -> bool| match fits(&params[field]) {
            true => Ok(()),
            false => Err(invalid(format!("`{field}` is missing or has the wrong type"))),
        };
        if method == "initialize" {
            return require("protocolVersion", Value::is_u64);
        }
        let Some(advertised) = &self.advertised else {
            let details = json!({"details": "initialize must come first"});
            return Err(error(INVALID_REQUEST, "Invalid request", Some(details)));
        };
        if GATES
            .iter()
            .any(|(gated, path)| *gated == method && !wire::advertises(&advertised["agentCapabilities"], path))
        {
            return Err(no_such_method(call));
        }
        let Some(verb) = method.strip_prefix("session/").filter(|_| wire::CLIENT_METHODS.contains(&method)) else {
            return Ok(());
        };
        if self.settings.auth == Auth::Required && !self.authenticated {
            return Err(error(AUTH_REQUIRED, "Authentication required", None));
        }
        match verb {
            "list" => return Ok(()),
            "new" => return require("cwd", Value::is_string).and_then(|()| self.check_room_for_session()),
            "prompt" => require("prompt", Value::is_array)?,
            _ => {}
        }
        require("sessionId", Value::is_string)?;
        match self.sessions.get(call.session()) {
            Some(session) if session.open || matches!(verb, "load" | "resume" | "delete" | "set_title") => Ok(()),
            _ => Err(error(NOT_FOUND, "Resource not found", Some(json!({"sessionId": call.session()})))),
        }
    }

    pub fn serve_unscripted(&mut self, call: &Arc<Call>) {
        // A notification that changes nothing has no place in the order of events.
        if call.id().is_some() || !self.prompts_stopped_by(call).is_empty() {
            self.take(call, None);
        }
        self.serve(call, None);
    }

    /// Does what a call asks. `patch` changes the result.
    pub fn serve(&mut self, call: &Arc<Call>, patch: Option<&Value>) {
        if call.id().is_none() {
            return self.serve_notification(call);
        }
        if call.is_prompt() && patch.is_none() {
            self.echo(call);
            return self.end_turn(call, "end_turn");
        }
        match self.result_of(call) {
            Ok(mut result) => {
                patch.inspect(|patch| wire::merge(&mut result, patch));
                self.respond(call, &result);
            }
            Err(error) => self.reject(call, &error),
        }
    }

    /// Sends a result, and holds the agent to what it says.
    pub fn respond(&mut self, call: &Call, result: &Value) {
        match call.method.as_str() {
            "initialize" => self.advertised = Some(result.clone()),
            "authenticate" => self.authenticated = true,
            "session/new" => {
                let id = result["sessionId"].as_str().map_or_else(|| self.next_session_id(), str::to_owned);
                let cwd = call.params()["cwd"].as_str().unwrap_or_default().to_owned();
                self.remember(Fact::Created { session: id.clone(), cwd });
                self.open_session(&id);
                if self.settings.dialect.chatty {
                    self.set_timer(Span::millis(50).0, Timer::SessionInfo(id));
                }
            }
            "session/load" | "session/resume" => self.open_session(call.session()),
            _ => {}
        }
        self.answer(call, result);
        self.close_turn(call);
    }

    fn open_session(&mut self, id: &str) {
        if let Some(session) = self.sessions.get_mut(id) {
            session.open = true;
            id.clone_into(&mut self.last_session);
        }
    }

    fn result_of(&mut self, call: &Call) -> Result<Value, Value> {
        let params = call.params();
        Ok(match call.method.as_str() {
            "initialize" => self.initialize_result(),
            "authenticate" => {
                let offered = self.advertised.iter().filter_map(|result| result["authMethods"].as_array()).flatten();
                match offered.into_iter().any(|method| method["id"] == params["methodId"]) {
                    true => json!({}),
                    false => return Err(invalid(format!("unknown method {}", params["methodId"]))),
                }
            }
            "logout" => {
                self.authenticated = false;
                json!({})
            }
            "auth/status" => json!({"state": match self.settings.auth {
                _ if self.authenticated => "authenticated",
                Auth::Required => "unauthenticated",
                Auth::Optional => "not_required",
            }}),
            "session/new" => {
                let mut result = json!({"sessionId": self.next_session_id()});
                wire::merge(&mut result, &Session::default().setup());
                result
            }
            "session/list" if !params["cursor"].is_null() => return Err(invalid("unknown cursor")),
            "session/list" => json!({"sessions": self.list(params["cwd"].as_str())}),
            wire::PROMPT => json!({"stopReason": "end_turn"}),
            _ => return self.session_result(call),
        })
    }

    fn session_result(&mut self, call: &Call) -> Result<Value, Value> {
        let (id, params) = (call.session(), call.params());
        let session = self.sessions.get_mut(id).ok_or_else(|| no_such_method(call))?;
        Ok(match call.method.as_str() {
            "session/resume" => session.setup(),
            "session/load" => {
                let setup = session.setup();
                for (role, text) in session.history.messages() {
                    self.update(id, &chunk(role, &text, None));
                }
                setup
            }
            "session/set_mode" => {
                session.choose(&"mode".into(), &params["modeId"]).map_err(invalid)?;
                json!({})
            }
            "session/set_config_option" => {
                session.choose(&params["configId"], &params["value"]).map_err(invalid)?;
                json!({"configOptions": session.options()})
            }
            "session/set_title" => {
                session.title =
                    Some(params["title"].as_str().ok_or_else(|| invalid("`title` is not text"))?.to_owned());
                json!({"title": session.title})
            }
            method @ ("session/close" | "session/delete") => {
                session.open = false;
                session.jobs = Default::default();
                self.cancel(id);
                if method == "session/delete" {
                    self.remember(Fact::Deleted { session: id.to_owned() });
                }
                json!({})
            }
            _ => return Err(no_such_method(call)),
        })
    }

    fn initialize_result(&self) -> Value {
        let mut result = json!({
            "protocolVersion": 1,
            "agentCapabilities": {
                "loadSession": true,
                "promptCapabilities": {"image": true, "audio": true, "embeddedContext": true},
                "mcpCapabilities": {"http": true, "sse": true},
                "sessionCapabilities": {"list": {}, "resume": {}, "close": {}, "delete": {}, "title": {}},
                "auth": {"logout": {}, "status": {}},
            },
            "authMethods": [{"id": "fake-login", "name": "Fake login"}],
            "agentInfo": {"name": "acp-fake-agent", "version": env!("CARGO_PKG_VERSION")},
        });
        self.advertise_wake(&mut result);
        self.advertise_quiescence(&mut result);
        self.settings.initialize.iter().for_each(|patch| wire::merge(&mut result, patch));
        result
    }

    fn list(&self, cwd: Option<&str>) -> Vec<Value> {
        let listed = self.sessions.iter().filter(|(_, session)| cwd.is_none_or(|cwd| cwd == session.cwd));
        listed.map(|(id, session)| json!({"sessionId": id, "cwd": session.cwd, "title": session.title})).collect()
    }
}
