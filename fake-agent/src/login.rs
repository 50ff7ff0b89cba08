//! The login that runs on a terminal: the method that offers it, and what its process reports.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The method's `args`. The second shows whether a client passes each as one word.
#[doc(hidden)]
pub const ARGS: [&str; 2] = ["--login", "two words"];
/// The one variable in the method's `env`.
#[doc(hidden)]
pub const VARIABLE: &str = "ACP_FAKE_LOGIN";
/// The value that the method gives [`VARIABLE`].
#[doc(hidden)]
pub const VALUE: &str = "from-the-method";

/// How the login ends.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Login {
    /// With code 0. Agents that start after it need no login.
    Succeeds,
    /// With code 1.
    Fails,
    /// By SIGKILL, which leaves no code.
    Dies,
}

/// How a client started the login.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Launch {
    /// The process's arguments, starting at the first of the method's `args`.
    pub args: Vec<String>,
    /// Whether the variable in the method's `env` had the method's value.
    pub has_env: bool,
    /// Whether stdin and stdout were a terminal.
    pub on_terminal: bool,
    /// How the login ended.
    pub ending: Login,
}

/// The entry in `authMethods`, as v1 spells it.
pub(crate) fn method() -> Value {
    json!({"id": "on-terminal", "name": "Log in on a terminal", "type": "terminal", "args": ARGS, "env": {VARIABLE: VALUE}})
}
