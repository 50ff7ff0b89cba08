//! Routes the agent's notifications and requests.

use acp_fake_agent::wire::Version;
use serde_json::Value;

use super::{Client, errors, files, questions::Question, session::Session};

fn session_id(params: &Value) -> &str {
    params["sessionId"].as_str().unwrap_or_default()
}

impl Client {
    fn session_named(&mut self, id: &str) -> Option<&mut Session> {
        self.sessions.iter_mut().find(|session| session.id.as_deref() == Some(id))
    }

    /// A notification that is not known is ignored, and none is ever answered.
    pub(super) fn notified(&mut self, method: &str, params: Value) {
        match method {
            "session/update" => self.updated(params),
            "_omp/session/wake" => {
                if let Some(session) = self.session_named(session_id(&params)) {
                    session.wake(&params["batchId"]);
                }
            }
            "$/cancel_request" => {
                if let Some(agent) = &self.agent {
                    self.questions.withdraw(agent, &params["requestId"], self.version);
                }
            }
            _ => {}
        }
    }

    fn updated(&mut self, params: Value) {
        let (id, update) = (session_id(&params), &params["update"]);
        // The timeout measures silence, so a long replay does not run into it.
        if self.sessions[0].replaying {
            self.opening_until = Some(tokio::time::Instant::now() + self.timeout);
        }
        if let Some(session) = self.session_named(id) {
            session.updated(update);
        } else if !self.subagents.knows(id) {
            // The update may be for the session that is being opened.
            if self.opening_until.is_some() {
                self.early.push(params);
            }
            return;
        }
        let number = self.session_named(id).map(|session| session.number);
        self.view.show(id, number, update);
        if update["sessionUpdate"] == "subagent_update" {
            self.subagents.patch(id, update);
            // A child whose work was cancelled needs no answer from the user.
            let state = &update["state"];
            if let Some(agent) =
                self.agent.as_ref().filter(|_| state["state"] == "idle" && state["stopReason"] == "cancelled")
            {
                self.questions.dismiss(agent, session_id(update));
            }
        }
    }

    /// Every request gets an answer, whether or not a turn is running. Nothing here waits: an answer that takes a user
    /// or a command is sent when it is there.
    pub(super) fn serve(&mut self, id: Value, method: &str, params: Value) {
        let is_cancelling = self.session_named(session_id(&params)).is_some_and(|session| session.is_cancelling());
        let turn = self.session_named(session_id(&params)).and_then(|session| session.running_turn());
        // A question from a subagent, or from no session, is shown in the first.
        let number = self.session_named(session_id(&params)).map_or(1, |session| session.number);
        let (Some(agent), roots) = (&self.agent, self.subagents.roots(session_id(&params))) else { return };
        let outcome = match method {
            "session/request_permission" | "elicitation/create" => match Question::new(method, params, turn) {
                // The question crossed the cancel on the wire.
                Ok(question) if is_cancelling => Ok(question.dismissal()),
                Ok(question) => return self.questions.ask(id, number, question),
                Err(error) => Err(error),
            },
            // In v2 the agent reaches files and runs commands by itself.
            _ if self.version == Version::V2 => Err(errors::method_not_found()),
            "fs/read_text_file" => files::read(&roots, &params),
            "fs/write_text_file" => files::write(&roots, &params),
            "terminal/create" => self.terminals.create(&roots, &params),
            "terminal/output" => self.terminals.get(&params).map(|terminal| terminal.output()),
            "terminal/wait_for_exit" => match self.terminals.get(&params) {
                Ok(terminal) => return agent.answer_later(id, terminal.exit()),
                Err(error) => Err(error),
            },
            "terminal/kill" => self.terminals.get(&params).map(|terminal| terminal.kill()),
            "terminal/release" => self.terminals.release(&params),
            _ => Err(errors::method_not_found()),
        };
        agent.answer(&id, outcome);
    }
}
