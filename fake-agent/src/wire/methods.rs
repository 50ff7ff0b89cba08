//! ACP's method names and the capabilities that they depend on. The engine and the runner share these tables.
//!
//! A capability is named by its dotted path in v1. [`Version`](super::Version) translates that for v2.

use serde_json::Value;

use super::field;

/// Opens the connection.
pub const INITIALIZE: &str = "initialize";
/// Logs in (v1).
pub const AUTHENTICATE: &str = "authenticate";
/// Logs out (v1).
pub const LOGOUT: &str = "logout";
/// Logs in (v2).
pub const AUTH_LOGIN: &str = "auth/login";
/// Logs out (v2).
pub const AUTH_LOGOUT: &str = "auth/logout";
/// Asks whether the user is logged in.
pub const AUTH_STATUS: &str = "auth/status";
/// Creates a session.
pub const NEW_SESSION: &str = "session/new";
/// Reopens a session and replays its history (v1).
pub const LOAD_SESSION: &str = "session/load";
/// Reopens a session.
pub const RESUME_SESSION: &str = "session/resume";
/// Lists sessions.
pub const LIST_SESSIONS: &str = "session/list";
/// Closes a session.
pub const CLOSE_SESSION: &str = "session/close";
/// Deletes a session.
pub const DELETE_SESSION: &str = "session/delete";
/// Starts a turn.
pub const PROMPT: &str = "session/prompt";
/// Changes a session's mode (v1).
pub const SET_MODE: &str = "session/set_mode";
/// Changes one of a session's config options.
pub const SET_CONFIG_OPTION: &str = "session/set_config_option";
/// Renames a session.
pub const SET_TITLE: &str = "session/set_title";
/// Stops a turn.
pub const CANCEL: &str = "session/cancel";
/// Stops one tool call (v2).
pub const CANCEL_TOOL_CALL: &str = "tool_call/cancel";
/// Stops one of the agent's terminals (v2).
pub const CANCEL_TERMINAL: &str = "terminal/cancel";
/// Withdraws a request. Either side can send it.
pub const CANCEL_REQUEST: &str = "$/cancel_request";

/// Carries every session update.
pub const UPDATE: &str = "session/update";
/// Asks the user's permission.
pub const PERMISSION: &str = "session/request_permission";
/// Asks the user for input.
pub const ELICITATION: &str = "elicitation/create";
/// Reports that a URL elicitation is over.
pub const ELICITATION_COMPLETE: &str = "elicitation/complete";
/// Reads a file through the client (v1).
pub const READ_FILE: &str = "fs/read_text_file";
/// Writes a file through the client (v1).
pub const WRITE_FILE: &str = "fs/write_text_file";
/// Runs a command in the client (v1).
pub const TERMINAL_CREATE: &str = "terminal/create";
/// Fetches a command's output (v1).
pub const TERMINAL_OUTPUT: &str = "terminal/output";
/// Waits for a command to end (v1).
pub const TERMINAL_WAIT: &str = "terminal/wait_for_exit";
/// Kills a command (v1).
pub const TERMINAL_KILL: &str = "terminal/kill";
/// Frees a terminal (v1).
pub const TERMINAL_RELEASE: &str = "terminal/release";
/// The method of the `probe` step. No client knows it.
pub const PROBE: &str = "_fake/probe";

/// The stable requests and notifications that a client can send in v1.
pub const CLIENT_METHODS: [&str; 16] = [
    INITIALIZE,
    AUTHENTICATE,
    LOGOUT,
    AUTH_STATUS,
    NEW_SESSION,
    LOAD_SESSION,
    RESUME_SESSION,
    LIST_SESSIONS,
    CLOSE_SESSION,
    DELETE_SESSION,
    PROMPT,
    SET_MODE,
    SET_CONFIG_OPTION,
    SET_TITLE,
    CANCEL,
    CANCEL_REQUEST,
];
/// The client's methods that only v1 has.
pub(crate) const V1_ONLY_METHODS: [&str; 4] = [AUTHENTICATE, LOGOUT, LOAD_SESSION, SET_MODE];
/// The client's methods that only v2 has.
pub(crate) const V2_ONLY_METHODS: [&str; 4] = [AUTH_LOGIN, AUTH_LOGOUT, CANCEL_TOOL_CALL, CANCEL_TERMINAL];

/// The requests that the `terminal` capability allows an agent.
pub const TERMINAL_METHODS: [&str; 5] =
    [TERMINAL_CREATE, TERMINAL_OUTPUT, TERMINAL_WAIT, TERMINAL_KILL, TERMINAL_RELEASE];

/// Each optional method of an agent's, and the agent capability that advertises it.
pub const GATED_METHODS: [(&str, &str); 8] = [
    (LOAD_SESSION, "loadSession"),
    (RESUME_SESSION, "sessionCapabilities.resume"),
    (LIST_SESSIONS, "sessionCapabilities.list"),
    (CLOSE_SESSION, "sessionCapabilities.close"),
    (DELETE_SESSION, "sessionCapabilities.delete"),
    (SET_TITLE, "sessionCapabilities.title"),
    (LOGOUT, "auth.logout"),
    (AUTH_STATUS, "auth.status"),
];

/// Each optional type of prompt content, and the agent capability that advertises it.
pub const GATED_CONTENT: [(&str, &str); 3] = [
    ("image", "promptCapabilities.image"),
    ("audio", "promptCapabilities.audio"),
    ("resource", "promptCapabilities.embeddedContext"),
];

/// Each MCP transport, and the agent capability that advertises it.
pub const GATED_TRANSPORTS: [(&str, &str); 4] = [
    ("stdio", "mcpCapabilities.stdio"),
    ("http", "mcpCapabilities.http"),
    ("sse", "mcpCapabilities.sse"),
    ("acp", "mcpCapabilities.acp"),
];

/// The agent capability for `systemPrompt` in a session's setup.
pub const SYSTEM_PROMPT_CAPABILITY: &str = "sessionCapabilities.systemPrompt";
/// The agent capability for a `systemPrompt` whose mode is `override`.
pub const SYSTEM_PROMPT_OVERRIDE_CAPABILITY: &str = "sessionCapabilities.systemPrompt.mode.override";

/// Every capability that a client can advertise in either version, unstable ones included.
pub(crate) const CLIENT_CAPABILITIES: [&str; 23] = [
    "auth",
    "auth.terminal",
    "elicitation",
    "elicitation.form",
    "elicitation.url",
    "fs",
    "fs.readTextFile",
    "fs.writeTextFile",
    "plan",
    "session",
    "session.commands",
    "session.commands.skill",
    "session.compaction",
    "session.configOptions",
    "session.configOptions.boolean",
    "session.cursors",
    "session.notices",
    "session.promptSuggestions",
    "session.promptSuggestions.audio",
    "session.promptSuggestions.embeddedContext",
    "session.promptSuggestions.image",
    "subagents",
    "terminal",
];

/// The stable requests that an agent can send.
pub(crate) fn agent_requests() -> impl Iterator<Item = &'static str> + Clone {
    [PERMISSION, ELICITATION, READ_FILE, WRITE_FILE].into_iter().chain(TERMINAL_METHODS)
}

/// The capability that a client must have advertised before an agent may send this request or notification.
pub fn client_capability_for(method: &str, params: &Value) -> Option<&'static str> {
    match method {
        READ_FILE => Some("fs.readTextFile"),
        WRITE_FILE => Some("fs.writeTextFile"),
        ELICITATION_COMPLETE => Some("elicitation.url"),
        ELICITATION => match field(params, "mode").as_str()? {
            "form" => Some("elicitation.form"),
            "url" => Some("elicitation.url"),
            _ => None,
        },
        UPDATE => match field(field(params, "update"), "sessionUpdate").as_str()? {
            "plan_update" | "plan_removed" => Some("plan"),
            "notice" => Some("session.notices"),
            "compaction_update" | "compaction_summary_chunk" => Some("session.compaction"),
            "subagent_update" | "session_message" | "session_message_chunk" => Some("subagents"),
            _ => None,
        },
        _ => TERMINAL_METHODS.contains(&method).then_some("terminal"),
    }
}

/// Whether an update of this `sessionUpdate` kind shows that the agent has begun work on a prompt.
///
/// Messages, thoughts, tool calls, terminals and plans do, in either version. Usage, titles, settings and the echo of
/// the user's message do not.
pub fn shows_work(kind: &str) -> bool {
    ["agent_message", "agent_thought", "tool_call", "terminal_", "plan"].iter().any(|start| kind.starts_with(start))
}
