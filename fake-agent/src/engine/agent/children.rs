//! v2's child sessions, which a `subagent_update` announces.

use serde_json::{Value, json};

use super::{Agent, foreground::Foreground};
use crate::wire;

/// A session that the agent has announced and the client did not create.
#[derive(Debug)]
pub(super) struct Child {
    parent: String,
    /// The child was announced during a replay, and its `replay_complete` is still to come.
    is_replaying: bool,
    pub foreground: Foreground,
}

impl Agent {
    /// Registers the child that a `subagent_update` names. Does nothing for other updates.
    pub(super) fn register_child(&mut self, parent: &str, update: &Value) {
        let Some(id) = child_of(update).filter(|id| !self.sessions.contains_key(*id)) else { return };
        let is_replaying = self.is_replaying(parent);
        let child = Child { parent: parent.to_owned(), is_replaying, foreground: Foreground::default() };
        self.children.entry(id.to_owned()).or_insert(child).is_replaying = is_replaying;
    }

    /// Sends the state in a `subagent_update` on the child as well, where v2 wants it. A replay has no such states.
    pub(super) fn report_child_state(&mut self, update: &Value) {
        let Some(id) = child_of(update) else { return };
        if update["state"].is_object() && self.children.get(id).is_some_and(|child| !child.is_replaying) {
            let mut own = json!({"sessionUpdate": "state_update"});
            wire::merge(&mut own, &update["state"]);
            self.update(id, &own);
        }
    }

    fn is_replaying(&self, session: &str) -> bool {
        self.children.get(session).is_some_and(|child| child.is_replaying)
            || self.unanswered.values().any(|call| call.session() == session && call.intent() == wire::LOAD_SESSION)
    }

    /// Ends the replay of a session's descendants, and returns the ids of those that were replayed.
    pub(super) fn end_child_replays(&mut self, session: &str) -> Vec<String> {
        let mut replayed = self.descendants(session);
        replayed.retain(|id| self.children.get_mut(id).is_some_and(|child| std::mem::take(&mut child.is_replaying)));
        replayed
    }

    /// Once a session is closed, the client can no longer name its descendants.
    pub(super) fn forget_children(&mut self, session: &str) {
        for id in self.descendants(session) {
            self.children.remove(&id);
        }
    }

    /// Each parent comes before its children.
    fn descendants(&self, session: &str) -> Vec<String> {
        let (mut found, mut parents) = (Vec::new(), vec![session]);
        while let Some(parent) = parents.pop() {
            // A script may announce a cycle, which has to pass through `session` to be reached from it.
            for (id, _) in self.children.iter().filter(|(id, child)| child.parent == parent && *id != session) {
                found.push(id.clone());
                parents.push(id);
            }
        }
        found
    }
}

fn child_of(update: &Value) -> Option<&str> {
    update["sessionId"].as_str().filter(|_| update["sessionUpdate"] == "subagent_update")
}
