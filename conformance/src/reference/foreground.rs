//! A session's state in v2, where a prompt's response only accepts it and the turn ends with the work.
//!
//! The echo, the response and the final idle come in any order, and an idle may only repeat the state. So nothing
//! waits for one frame: ends are counted, and a prompt is over once there has been one since its message appeared.

use std::collections::HashMap;

use serde_json::Value;

use super::errors::describe;

#[derive(Default)]
pub(super) struct Foreground {
    /// Any state but `idle` is active, also one that is not known.
    active: bool,
    /// The outcome of each move from active to idle, since the session was last at rest.
    ends: Vec<Result<String, String>>,
    /// How many ends there had been when each of the user's messages first appeared.
    messages: HashMap<String, usize>,
    /// An item of any type counts. With no list, there is nothing to wait for.
    has_background: bool,
}

impl Foreground {
    pub fn updated(&mut self, update: &Value) {
        match update["sessionUpdate"].as_str() {
            Some("user_message" | "user_message_chunk") => self.appeared(&update["messageId"]),
            Some("state_update") => {
                let was_active = std::mem::replace(&mut self.active, update["state"] != "idle");
                self.has_background = update["background"].get(0).is_some();
                if was_active && !self.active {
                    self.ends.push(match update["stopReason"].as_str() {
                        Some("error") => Err(describe(&update["error"])),
                        reason => Ok(reason.unwrap_or("unknown").into()),
                    });
                }
            }
            _ => {}
        }
    }

    pub fn appeared(&mut self, message: &Value) {
        self.messages.entry(message.to_string()).or_insert(self.ends.len());
    }

    /// The agent has replayed the session after a restart. If it is idle, no work follows what it had taken before.
    pub fn resumed(&mut self) {
        if !self.active {
            self.ends.push(Err("the agent took the prompt, and went away before it had finished".into()));
        }
    }

    /// How the work on a message ended, if it has.
    pub fn outcome(&self, message: &Value) -> Option<Result<String, String>> {
        self.ends.get(*self.messages.get(&message.to_string())?).cloned()
    }

    pub fn is_quiet(&self) -> bool {
        !self.active && !self.has_background
    }

    /// Nothing that has happened so far concerns the next prompt.
    pub fn forget(&mut self) {
        (self.ends, self.messages) = Default::default();
    }
}
