//! The child sessions that the agent has announced. They are watched and answered, and never sent a request.

use std::{collections::BTreeMap, iter, path::PathBuf};

use serde_json::Value;

use super::{files::Roots, setup::workspace};

#[derive(Default)]
pub(super) struct Subagents(BTreeMap<String, Child>);

struct Child {
    parent: String,
    /// The fields of its `subagent_update`s so far.
    fields: Value,
}

impl Subagents {
    pub fn knows(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }

    /// The first update announces a child. In each, a field that is there replaces the old one whole.
    pub fn patch(&mut self, parent: &str, update: &Value) {
        let Some(id) = update["sessionId"].as_str() else { return };
        let child = self.0.entry(id.into()).or_insert_with(|| Child { parent: parent.into(), fields: Value::Null });
        for (key, value) in update.as_object().into_iter().flatten() {
            child.fields[key] = value.clone();
        }
    }

    /// A child, its parent if that is a child too, and so on. A cycle is the agent's fault, and must not hang us.
    fn lineage(&self, id: &str) -> impl Iterator<Item = &Child> {
        iter::successors(self.0.get(id), |child| self.0.get(&child.parent)).take(self.0.len())
    }

    fn under<'a>(&'a self, ancestor: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.keys().map(String::as_str).filter(move |id| self.lineage(id).any(|child| child.parent == ancestor))
    }

    /// The descendants of a session that advertise `cancel` now.
    pub fn cancellable_under<'a>(&'a self, ancestor: &'a str) -> impl Iterator<Item = &'a str> {
        self.under(ancestor).filter(|id| self.0[*id].fields["capabilities"]["cancel"].is_object())
    }

    /// Forgets what a session's descendants permit, as loading it requires.
    pub fn revoke_under(&mut self, ancestor: &str) {
        for id in self.under(ancestor).map(str::to_owned).collect::<Vec<_>>() {
            self.0.entry(id).and_modify(|child| child.fields["capabilities"] = Value::Null);
        }
    }

    /// Any session's roots. What a child has not reported, it inherits.
    pub fn roots(&self, id: &str) -> Roots {
        let cwd = self.lineage(id).find_map(|child| child.fields["cwd"].as_str());
        let additional = self.lineage(id).find_map(|child| child.fields["additionalDirectories"].as_array());
        Roots {
            cwd: cwd.map_or_else(workspace, PathBuf::from),
            additional: additional.into_iter().flatten().filter_map(Value::as_str).map(PathBuf::from).collect(),
        }
    }
}
