//! The stable methods: what is refused, and what is answered.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Agent, Timer, session::Session};
use crate::{
    engine::{
        PersistedEvent,
        call::{Call, Routed},
    },
    login,
    scenario::{Auth, Span},
    wire::{self, Version, encode::*, v1_to_v2},
};

/// The capability that each optional method depends on, by its path in v1.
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
        !call.is_prompt() || (!self.answer_retry(call) && self.admit_while_busy(routed))
    }

    fn check(&self, call: &Call) -> Result<(), Value> {
        let (method, params) = (call.method.as_str(), call.params());
        let require = |field: &str, fits: fn(&Value) -> bool| match fits(wire::field(params, field)) {
            true => Ok(()),
            false => Err(invalid(format!("`{field}` is missing or has the wrong type"))),
        };
        if method == "initialize" {
            require("protocolVersion", Value::is_u64)?;
            if self.version > Version::offered(params) {
                let data = json!({"requested": params["protocolVersion"], "supported": [self.version]});
                return Err(error(UNSUPPORTED_VERSION, "Unsupported protocol version", Some(data)));
            }
            return Ok(());
        }
        let Some(advertised) = &self.advertised else {
            let details = json!({"details": "initialize must come first"});
            return Err(error(INVALID_REQUEST, "Invalid request", Some(details)));
        };
        if !self.offers(advertised, method) {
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
        match verb {
            "prompt" if self.is_v2() => require("idempotencyKey", |key| {
                key.is_null() || key.as_str().is_some_and(|key| (1..=255).contains(&key.chars().count()))
            })?,
            "resume" if self.is_v2() => require("replayFrom", |from| from.is_null() || from["type"] == "start")?,
            _ => {}
        }
        require("sessionId", Value::is_string)?;
        match self.sessions.get(call.session()) {
            Some(session) if session.open || matches!(verb, "load" | "resume" | "delete" | "set_title") => Ok(()),
            _ => Err(error(NOT_FOUND, "Resource not found", Some(json!({"sessionId": call.session()})))),
        }
    }

    fn offers(&self, advertised: &Value, method: &str) -> bool {
        let has_baseline = match method {
            _ if !self.is_v2() => true,
            "auth/login" | "auth/logout" => advertised["authMethods"].get(0).is_some(),
            _ => !method.starts_with("session/") || wire::advertises(advertised, "capabilities.session"),
        };
        let mut gates = GATES.iter().filter(|(gated, _)| *gated == method);
        has_baseline && !self.version.lacks(method) && gates.all(|(_, path)| self.version.agent_has(advertised, path))
    }

    pub fn serve_unscripted(&mut self, call: &Arc<Call>) {
        // A notification that changes nothing has no place in the order of events.
        if call.id().is_some() || self.stops_something(call) {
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
        // Each case of a property test begins with these two, so they copy nothing.
        match call.method.as_str() {
            _ if patch.is_some() || self.is_v2() => {}
            "initialize" => {
                let result = self.initialize_result();
                self.answer(call, &result);
                return self.advertised = Some(result);
            }
            "session/new" => {
                let id = self.next_session_id();
                self.create_session(call, id.clone());
                return self.answer(call, &Session::opening(&id));
            }
            _ => {}
        }
        match self.result_of(call) {
            Ok(mut result) => {
                patch.inspect(|patch| self.patch(&mut result, patch));
                self.respond(call, result);
            }
            Err(error) => self.reject(call, &error),
        }
    }

    /// A patch over the handshake may be in either version's spelling.
    fn patch(&self, result: &mut Value, patch: &Value) {
        if self.is_v2() && v1_to_v2::is_v2_handshake(patch) {
            v1_to_v2::result("initialize", result);
        }
        wire::merge(result, patch);
    }

    /// Sends a result in the version's spelling, and holds the agent to what it says.
    pub fn respond(&mut self, call: &Call, mut result: Value) {
        if call.method == "initialize" && result["protocolVersion"] == 1 {
            self.version = Version::V1;
        }
        if !self.is_v2() {
            return self.commit(call, result);
        }
        if !call.is_prompt() {
            v1_to_v2::result(&call.method, &mut result);
            self.commit(call, result);
        } else if result.get("messageId").is_some() {
            self.note_accepted(call, &result);
            self.answer(call, &result);
            self.forget_if_over(call);
        } else if self.is_running(call) {
            // What v1 puts in the result, v2 puts in the idle snapshot.
            self.accept_if_owed(call);
            self.finish_work(call, if result.is_object() { result } else { json!({}) });
        }
    }

    fn commit(&mut self, call: &Call, result: Value) {
        match call.intent() {
            "authenticate" => self.authenticated = true,
            "session/new" => {
                let id = result["sessionId"].as_str().map_or_else(|| self.next_session_id(), str::to_owned);
                self.create_session(call, id);
            }
            "session/load" | "session/resume" => {
                self.open_session(call.session());
                if self.unanswered.contains_key(&call.index) {
                    self.finish_resuming(call);
                }
            }
            _ => {}
        }
        self.answer(call, &result);
        if call.method == "initialize" {
            self.advertised = Some(result.into());
        }
        self.close_turn(call);
    }

    fn create_session(&mut self, call: &Call, id: String) {
        let cwd = call.params()["cwd"].as_str().unwrap_or_default().to_owned();
        self.remember(PersistedEvent::Created { session: id.clone(), cwd });
        self.open_session(&id);
        if self.dialect.chatty {
            self.set_timer(Span::millis(50).0, Timer::SessionInfo(id));
        }
    }

    fn open_session(&mut self, id: &str) {
        if let Some(session) = self.sessions.get_mut(id) {
            session.open = true;
            id.clone_into(&mut self.last_session);
        }
    }

    fn result_of(&mut self, call: &Call) -> Result<Value, Value> {
        let params = call.params();
        Ok(match call.intent() {
            "initialize" => Arc::unwrap_or_clone(self.initialize_result()),
            "authenticate" => {
                let offered = self.advertised.iter().filter_map(|result| result["authMethods"].as_array()).flatten();
                match offered
                    .into_iter()
                    .any(|method| method[self.version.pick("id", "methodId")] == params["methodId"])
                {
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
            "session/new" => json!(Session::opening(&self.next_session_id())),
            "session/list" if !params["cursor"].is_null() => return Err(invalid("unknown cursor")),
            "session/list" => json!({"sessions": self.list(params["cwd"].as_str())}),
            "tool_call/cancel" | "terminal/cancel" => match self.cancel_item(call) {
                true => json!({}),
                false => return Err(invalid("it is unknown, has ended, or does not advertise `cancel`")),
            },
            wire::PROMPT => json!({"stopReason": "end_turn"}),
            _ => return self.session_result(call),
        })
    }

    fn session_result(&mut self, call: &Call) -> Result<Value, Value> {
        let (id, params) = (call.session(), call.params());
        let session = self.sessions.get_mut(id).ok_or_else(|| no_such_method(call))?;
        Ok(match call.intent() {
            "session/resume" => session.setup(),
            "session/load" => {
                let setup = session.setup();
                session.history.messages().into_iter().for_each(|message| self.replay(id, message));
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
                self.stop_subagents(id);
                self.cancel(id);
                if method == "session/delete" {
                    self.remember(PersistedEvent::Deleted { session: id.to_owned() });
                }
                json!({})
            }
            _ => return Err(no_such_method(call)),
        })
    }

    fn initialize_result(&self) -> Arc<Value> {
        let mut result = self
            .world
            .parser
            .parse(&handshake(self.version, self.wake_offer().map(|names| (&*names.agent_key, &*names.opt_in_key))))
            .expect("it is JSON");
        if self.settings.login.is_some() {
            let can_run = self.version.client_has(self.client(), "auth.terminal");
            Arc::make_mut(&mut result)["authMethods"] = Value::from_iter(can_run.then(login::method));
        }
        self.advertise_quiescence(&mut result);
        self.settings.initialize.iter().for_each(|patch| self.patch(Arc::make_mut(&mut result), patch));
        result
    }

    fn list(&self, cwd: Option<&str>) -> Vec<Value> {
        let listed = self.sessions.iter().filter(|(_, session)| cwd.is_none_or(|cwd| cwd == session.cwd));
        listed.map(|(id, session)| json!({"sessionId": id, "cwd": session.cwd, "title": session.title})).collect()
    }
}
