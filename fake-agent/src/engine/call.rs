//! A request or notification from the client.

use std::sync::Arc;

use serde_json::Value;

use crate::wire::{self, Version, field};

#[derive(Debug)]
pub(super) struct Call {
    /// The call's line in the input, from 0.
    pub index: u64,
    pub frame: Arc<Value>,
    pub method: String,
    pub session: Option<String>,
    /// A prompt's text. Other calls have none.
    pub text: String,
    version: Version,
}

impl Call {
    pub fn new(index: u64, frame: Arc<Value>, version: Version) -> Self {
        let method = field(&frame, "method").as_str().unwrap_or_default().to_owned();
        let params = field(&frame, "params");
        let session = field(params, "sessionId").as_str().map(str::to_owned);
        let text = if method == wire::PROMPT { wire::prompt_text(params) } else { String::new() };
        Self { index, frame, method, session, text, version }
    }

    /// The v1 name of the call's method.
    pub fn intent(&self) -> &str {
        self.version.intent(&self.method, self.params())
    }

    /// Whether a scenario means this call by `method`.
    pub fn is(&self, method: &str) -> bool {
        self.method == method || self.intent() == method
    }

    pub fn id(&self) -> Option<&Value> {
        wire::entry(&self.frame, "id")
    }

    pub fn params(&self) -> &Value {
        field(&self.frame, "params")
    }

    pub fn session(&self) -> &str {
        self.session.as_deref().unwrap_or_default()
    }

    pub fn is_prompt(&self) -> bool {
        self.method == wire::PROMPT
    }
}

/// A call that is being routed to a script or the well-behaved agent. A queued or held call is routed again later.
#[derive(Clone, Debug)]
pub(super) struct Routed {
    pub call: Arc<Call>,
    /// The handlers that have counted the call already, by their place in the script's list.
    pub counted_by: Vec<usize>,
}
