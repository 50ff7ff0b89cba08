//! How an agent says that it is busy, idle and quiescent. A dialect is data: a built-in one, or a user's own file.
//!
//! ```
//! use acp_fake_agent::dialect::Dialect;
//! use serde_json::json;
//!
//! let acme = Dialect::from_yaml("busy: {reject: {code: -32050, message: Try later}}", "acme.yaml")?;
//! assert!(acme.is_busy_error(&json!({"code": -32050, "message": "Try later"})));
//! # Ok::<(), acp_fake_agent::dialect::Error>(())
//! ```

mod data;
mod load;
mod wake;

use std::{fmt, ops::Deref, sync::Arc};

use serde_json::Value;

pub use self::{
    data::{DialectData, OnBusy, Quiescence},
    load::Error,
    wake::WakeNames,
};
use crate::wire::field;

/// The `_meta` key of Prime Agent's quiescence signal.
pub const QUIESCENCE_KEY: &str = "ai.primeintellect.prime-agent";

/// In an update of the idle signal, a field with this value is sent as the current time.
const NOW: &str = "${now}";

/// The fields of a usage or session-info update whose values have nothing to do with being idle.
const INCIDENTAL_FIELDS: [&str; 5] = ["used", "size", "cost", "title", "updatedAt"];

/// One agent's dialect. Clones share the data. The default is `bb`.
#[derive(Clone, Debug, PartialEq)]
pub struct Dialect(Arc<DialectData>);

impl Dialect {
    /// What happens to a prompt that arrives during the turn of an earlier prompt.
    pub fn on_overlap(&self) -> &OnBusy {
        self.overlap.as_ref().unwrap_or(&self.busy)
    }

    /// Whether a JSON-RPC error means "busy": it is one of this dialect's errors, with any `data.reason`, or
    /// [`Self::recognises_busy`] holds for it. The second case covers a script that spells out another agent's error.
    pub fn is_busy_error(&self, error: &Value) -> bool {
        let is_own = |on_busy: &OnBusy| matches!(on_busy, OnBusy::Reject(own) if is_same_error(own, error));
        is_own(&self.busy) || is_own(self.on_overlap()) || Self::recognises_busy(error)
    }

    /// Whether the body of a v1 `session/update` is the last update of this dialect's idle signal.
    ///
    /// Token counts, titles and times may differ from the dialect's, and further fields may be present.
    pub fn is_idle_signal(&self, update: &Value) -> bool {
        let Some(last) = self.idle.last().and_then(Value::as_object) else { return false };
        let mut telling = last.iter().filter(|(key, own)| !INCIDENTAL_FIELDS.contains(&key.as_str()) && **own != NOW);
        telling.all(|(key, own)| contains(field(update, key), own))
    }

    /// Whether the agent of any built-in dialect means "busy" by this JSON-RPC error.
    ///
    /// Real agents put run ids and the like in these errors, so codes and phrases are compared and not whole errors.
    pub fn recognises_busy(error: &Value) -> bool {
        const PHRASES: [&str; 4] = ["already processing", "already in progress", "already running", "active run"];
        let data = field(error, "data");
        let texts = [field(error, "message"), data, field(data, "details")];
        let has_phrase = |text: &str| PHRASES.iter().any(|phrase| text.contains(phrase));
        field(error, "code") == -32003
            || field(data, "reason") == "session_busy"
            || field(data, "code") == "turn.agent_busy"
            || texts.into_iter().filter_map(Value::as_str).any(has_phrase)
    }

    /// The updates of the idle signal, as they are sent at the time `now`.
    pub(crate) fn idle_updates(&self, now: &str) -> Vec<Value> {
        let mut updates = self.idle.clone();
        for value in updates.iter_mut().filter_map(Value::as_object_mut).flat_map(|fields| fields.values_mut()) {
            if value == NOW {
                *value = now.into();
            }
        }
        updates
    }
}

/// Compares two errors, except for `data.reason`, which a scenario's `busy_reason` replaces or drops.
fn is_same_error(own: &Value, other: &Value) -> bool {
    let data_without_reason = |error: &Value| {
        let mut data = field(error, "data").clone();
        if let Some(fields) = data.as_object_mut() {
            fields.shift_remove("reason");
        }
        data
    };
    ["code", "message"].iter().all(|key| field(own, key) == field(other, key))
        && data_without_reason(own) == data_without_reason(other)
}

/// Whether `whole` equals `part`, apart from further keys in its objects.
fn contains(whole: &Value, part: &Value) -> bool {
    match part.as_object() {
        Some(fields) => whole.is_object() && fields.iter().all(|(key, part)| contains(field(whole, key), part)),
        None => whole == part,
    }
}

impl Deref for Dialect {
    type Target = DialectData;

    fn deref(&self) -> &DialectData {
        &self.0
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name.as_deref().unwrap_or("custom"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_built_in_rejection_is_recognised_and_other_errors_are_not() {
        for dialect in Dialect::all() {
            for on_busy in [&dialect.busy, dialect.on_overlap()] {
                if let OnBusy::Reject(error) = on_busy {
                    assert!(Dialect::recognises_busy(error), "{error}");
                }
            }
        }
        let other = json!({"code": -32603, "message": "Internal error", "data": {"details": "EIO"}});
        assert!(!Dialect::recognises_busy(&other));
    }

    #[test]
    fn a_custom_error_is_busy_only_in_its_own_dialect() {
        let text = "busy: {reject: {code: -32603, message: Internal error, data: {reason: wait, lane: 2}}}";
        let acme = Dialect::from_yaml(text, "acme").unwrap();
        let error = |data| json!({"code": -32603, "message": "Internal error", "data": data});
        assert!(acme.is_busy_error(&error(json!({"reason": "wait", "lane": 2}))));
        assert!(acme.is_busy_error(&error(json!({"lane": 2}))));
        assert!(!acme.is_busy_error(&error(json!({"details": "EIO"}))));
        assert!(!Dialect::default().is_busy_error(&error(json!({"reason": "wait", "lane": 2}))));
    }

    #[test]
    fn the_idle_signal_is_the_dialects_last_update() {
        let usage = json!({"sessionUpdate": "usage_update", "used": 1, "size": 2});
        let info = json!({"sessionUpdate": "session_info_update", "title": "Other"});
        let marked = json!({"sessionUpdate": "session_info_update", "_meta": {"acme": "idle", "other": 1}});
        let signals = |dialect: Dialect| [&usage, &info, &marked].map(|update| dialect.is_idle_signal(update));
        assert_eq!(signals(Dialect::default()), [false, true, true]);
        assert_eq!(signals(Dialect::find("kimi-code").unwrap()), [true, false, false]);
        assert_eq!(signals(Dialect::find("goose").unwrap()), [false, false, false]);
        let text = "{busy: queue, idle: [{sessionUpdate: session_info_update, _meta: {acme: idle}}]}";
        assert_eq!(signals(Dialect::from_yaml(text, "acme").unwrap()), [false, false, true]);
    }
}
