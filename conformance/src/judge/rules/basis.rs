//! Why each `must` rule has that level: a keyword of the spec's that binds the client, or a necessity.

use std::fmt;

use self::Basis::{Must, MustNot, Necessity};
use super::Rule;

/// What makes a rule a `must`. The texts paraphrase the spec.
#[derive(Clone, Copy, Debug)]
enum Basis {
    /// The spec says that a client MUST do this.
    Must(&'static str),
    /// The spec says that a client MUST NOT do this.
    MustNot(&'static str),
    /// The spec has no keyword, and for this reason the protocol cannot work otherwise.
    Necessity(&'static str),
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Must(duty) => write!(f, "MUST: {duty}"),
            MustNot(act) => write!(f, "MUST NOT: {act}"),
            Necessity(reason) => write!(f, "By necessity: {reason}"),
        }
    }
}

impl Rule {
    /// For a rule that is a `must` in either version, the keyword that binds the client or why the rule follows by
    /// necessity.
    pub fn basis(&self) -> Option<String> {
        BASES.iter().find(|(id, _)| *id == self.id).map(|(_, basis)| basis.to_string())
    }
}

/// In the order of the ids.
#[rustfmt::skip]
const BASES: &[(&str, Basis)] = &[
    ("auth/advertised-method-only", Necessity("An agent can only carry out a login method that it has.")),
    ("auth/login-known-type", Must("Keep `auth/login` for the methods that the agent carries out over the connection.")),
    ("auth/login-logout-gated", MustNot("Log in or out when `authMethods` is absent or empty.")),
    ("auth/logout-gated", MustNot("Call `logout` when the agent does not advertise it.")),
    ("auth/no-authenticate-for-terminal", MustNot("Send `authenticate` for a terminal method.")),
    ("auth/status-gated", MustNot("Call `auth/status` when the agent does not advertise it.")),
    ("auth/terminal-launch", Necessity("The method's `args` and `env` are the only way that the agent's program learns to run a login.")),
    ("auth/terminal-reconnects", Necessity("The exit code is the login's only result, and an agent that is already running need not see new credentials.")),
    ("auth/unknown-state", Must("Read an unfamiliar state as `unknown`.")),
    ("cancel/answers-pending-permission", Must("In v1, give every open permission request the outcome `cancelled` on a cancel.")),
    ("cancel/item-gated", MustNot("Cancel an item that does not advertise `cancel`.")),
    ("cancel/request-still-answered", Must("Respond to a cancelled request, with a result or the cancellation error.")),
    ("command/sent-as-text", Necessity("The prompt's text is the only place in which an agent can learn of a command.")),
    ("config/boolean-shape", Necessity("The schema has one form for a boolean value, and an agent cannot read another.")),
    ("config/known-option-and-value", Necessity("Option ids and values have no meaning beyond the agent's own list.")),
    ("config/list-is-complete-state", Necessity("An agent has to send the whole list each time, so leaving an option out is its only way to withdraw one.")),
    ("config/unknown-category", Must("Cope with a category that is absent or unfamiliar.")),
    ("content/base64", Necessity("These fields are defined as base64, and an agent cannot decode anything else.")),
    ("content/icon-fetch", Must("Refuse every icon URI but `https:` and `data:`.")),
    ("diff/patch-optional", Must("Cope with a diff that has no `patch`.")),
    ("elicit/id-opaque", Must("Attach no meaning to an `elicitationId`.")),
    ("elicit/ignores-unknown-completion", Must("Disregard a completion whose id is unknown or finished.")),
    ("elicit/no-fetch-without-consent", MustNot("Fetch or open the URL ahead of the user's consent.")),
    ("elicit/request-scoped", Necessity("The capability for a mode covers both scopes, so an agent cannot learn that a client serves only one.")),
    ("elicit/valid-action", Necessity("The three actions are the only answers that an agent can interpret.")),
    ("error/unknown-code-is-failure", Must("Count an unfamiliar code as an ordinary failure.")),
    ("error/unknown-method", Must("In v2, answer an unknown or unadvertised method with -32601.")),
    ("ext/accepts-unknown-variants", Must("Accept unfamiliar values of an open union.")),
    ("ext/ignores-unknown-fields", Must("Disregard properties that you do not know.")),
    ("ext/meta-opaque", MustNot("Assume anything about the values in `_meta`.")),
    ("ext/no-custom-root-fields", MustNot("Add fields of your own to a type of the spec's.")),
    ("ext/underscore-methods", Necessity("The spec permits custom methods on one condition, which is the leading `_`.")),
    ("ext/underscore-values", MustNot("Define a value of your own without a leading `_`.")),
    ("ext/unfulfillable-variant", Must("Answer -32602 when a request depends on a variant that you lack.")),
    ("fs/read-line-limit", Necessity("The result does not say which lines it holds, so they have to be those that were asked for.")),
    ("fs/read-returns-content", Necessity("The method exists to return the file's text, and the agent cannot tell a wrong text from the right one.")),
    ("fs/write-creates", Must("Create a file that is missing.")),
    ("fs/write-stores-content", Necessity("A result tells the agent that its text is stored, so a later read has to return that text.")),
    ("init/advertised-methods-work", Necessity("Capabilities are all that an agent has to tell which methods it may call.")),
    ("init/checks-version", Must("Check that you support the version which the agent chose.")),
    ("init/client-info", Must("In v2, identify yourself in `info`.")),
    ("init/first", Must("Finish initialization before opening a session, and in v2 before any other request.")),
    ("init/follows-negotiated-version", Must("Act by the version that the two sides agreed on.")),
    ("init/no-late-repeat", MustNot("Repeat `initialize` after another request.")),
    ("init/sends-version", Must("Name a protocol version in `initialize`.")),
    ("init/session-gated", Must("Take an absent capability as unsupported, and `session` stands for all of these methods.")),
    ("list/cursor-opaque", Must("Leave a cursor unparsed and unchanged, and do not store it.")),
    ("list/gated", MustNot("Call `session/list` when the agent does not advertise it.")),
    ("list/stops-without-cursor", Must("Take a page with no `nextCursor` as the last.")),
    ("mcp/names-unique", Must("Use each name once in `mcpServers`.")),
    ("mcp/transport-gated", Must("Check the agent's capabilities before you use an optional MCP transport.")),
    ("mode/advertised-only", Necessity("Mode ids have no meaning beyond the agent's own list.")),
    ("notice/presents", Necessity("The agent may send a notice whenever the client supports them, and the list of severities is open.")),
    ("permission/implemented", Necessity("No capability gates this method, so every agent may depend on it.")),
    ("permission/offered-option", Necessity("An `optionId` has no meaning beyond the request that offers it.")),
    ("plan/ignores-unknown-removal", Must("Disregard the removal of a plan that you do not know.")),
    ("prompt/accepts-advertised-updates", Necessity("Capabilities are all that an agent has to tell which updates it may send.")),
    ("prompt/accepts-baseline-updates", Necessity("No capability gates these updates, so an agent cannot learn that a client fails on one.")),
    ("prompt/accepts-stop-reasons", Necessity("The result is the only sign that a turn is over, and the agent may give any of the five reasons.")),
    ("prompt/after-session-setup", Must("Set a session up before prompting it. Closing the session undoes that.")),
    ("prompt/any-order", Must("Accept a prompt's updates both before and after its response.")),
    ("prompt/content-gated", Must("Keep a prompt's content within the agent's prompt capabilities.")),
    ("prompt/key-format", Necessity("An agent has to reject a prompt with any other key.")),
    ("prompt/key-not-reused", MustNot("Use one key for two different prompts.")),
    ("prompt/not-empty", MustNot("Send a prompt with no blocks.")),
    ("prompt/response-is-not-end", Necessity("The response only acknowledges the prompt, so all of the answer may come after it.")),
    ("prompt/shows-whole-message", Necessity("The agent chooses between chunks and whole messages, and no capability lets a client ask for chunks.")),
    ("rpc/answers-every-request", Must("By JSON-RPC, respond to each call that is not a notification.")),
    ("rpc/echoes-id", Must("By JSON-RPC, answer under the request's own id.")),
    ("rpc/error-shape", Must("By JSON-RPC, make an error an object with an integer `code` and a `message`.")),
    ("rpc/id-not-reused", MustNot("Use an id again while its request is open.")),
    ("rpc/id-type", Must("By JSON-RPC, make an id a string, a number or null. v2 narrows that to a string or an integer.")),
    ("rpc/matches-by-id", Necessity("Responses may come in any order, and only the id ties one to its request.")),
    ("rpc/no-reply-to-notification", MustNot("By JSON-RPC, reply to a notification.")),
    ("rpc/null-id-on-unreadable", Must("By JSON-RPC, use the id null when the request's id could not be read.")),
    ("rpc/request-shape", Must("By JSON-RPC, give params as a structured value. A method's name is defined as a string.")),
    ("rpc/result-xor-error", Must("By JSON-RPC, include exactly one of `result` and `error`.")),
    ("rpc/right-message-kind", Necessity("JSON-RPC tells a request from a notification by the id alone.")),
    ("rpc/version-field", Must("By JSON-RPC, set `jsonrpc` to exactly `2.0`.")),
    ("schema/params-valid", Necessity("The stable schema defines each method's params, and an agent cannot read others.")),
    ("schema/paths-absolute", Must("Make every file path absolute.")),
    ("schema/results-valid", Necessity("The stable schema defines each method's result, and an agent cannot read another.")),
    ("session/accepts-replay", Necessity("An agent has to replay the whole history before it answers, so no load can succeed otherwise.")),
    ("session/close-gated", MustNot("Call `session/close` when the agent does not advertise it.")),
    ("session/cwd-absolute", Must("Make `cwd` absolute.")),
    ("session/delete-gated", MustNot("Call `session/delete` when the agent does not advertise it.")),
    ("session/extra-dirs-absolute", Must("Make each additional directory absolute.")),
    ("session/extra-dirs-gated", Must("Keep `additionalDirectories` for agents that advertise them.")),
    ("session/load-gated", MustNot("Call `session/load` when the agent does not advertise it.")),
    ("session/resume-gated", MustNot("Call `session/resume` when the agent does not advertise it.")),
    ("session/resume-same-cwd", Must("Resume with the session's own working directory.")),
    ("session/setup-fields", Must("Name the session when you load, resume or close one. The schema requires the other fields.")),
    ("session/system-prompt-gated", Must("Keep `systemPrompt` for agents that advertise it.")),
    ("session/system-prompt-not-empty", MustNot("Send a system prompt with no blocks.")),
    ("session/system-prompt-override-gated", Must("Keep the mode `override` for agents that advertise it.")),
    ("session/system-prompt-text-only", MustNot("Put any block but text in a system prompt.")),
    ("session/title-gated", Must("Take an absent capability as unsupported, and this method exists only under `title`.")),
    ("session/uses-issued-id", Necessity("The id is all that an agent has to find the session by.")),
    ("state/idle-ends-work", Must("Take `idle` as the end of the work, whatever its stop reason.")),
    ("state/repeats-idempotent", Must("Count no start or end of work for a repeated snapshot.")),
    ("state/unrecognised-not-idle", MustNot("Take an unfamiliar state for `idle`. `unknown` is defined as not ending the work.")),
    ("stdio/any-time-traffic", Must("Handle the agent's messages at any time after initialization.")),
    ("stdio/no-batches", MustNot("Send a batch.")),
    ("stdio/one-message-per-line", MustNot("Put a newline inside a message, since a newline is what ends one.")),
    ("stdio/only-acp-on-stdin", MustNot("Write anything but ACP messages to the agent's stdin.")),
    ("stdio/reassembles-frames", Necessity("A pipe keeps no write boundaries, so newlines are all that separates messages.")),
    ("stdio/tolerates-stderr", Necessity("An agent may log to stderr, and stops for good once a pipe that nobody reads is full.")),
    ("stdio/utf8", Must("Encode messages as UTF-8.")),
    ("subagent/answers-child-requests", Must("Respond to the requests that the agent sends for a child.")),
    ("subagent/cancel-answers-permission", Must("Give a cancelled session's open permission requests the outcome `cancelled`.")),
    ("subagent/cancel-gated", MustNot("Send a child a cancel that its capabilities do not permit.")),
    ("subagent/child-roots", Necessity("A child's request with no `cwd` is defined to mean the child's own, so any other runs a different command.")),
    ("subagent/descendant-requests", Must("Answer `cancelled` for a cancelled session, and a descendant that reports `cancelled` counts as one.")),
    ("subagent/no-requests-to-child", MustNot("Send a child a request that its capabilities do not permit, and none permits one.")),
    ("subagent/resets-on-load", Must("Drop what you hold of the children's capabilities on a load or a resume.")),
    ("subagent/works-after-turn", Necessity("Children may outlive the turn, and their work cannot go on without the answers.")),
    ("terminal/create-returns-at-once", Necessity("The other terminal methods need the id while the command runs.")),
    ("terminal/honours-args-env-cwd", Necessity("These fields say what is to be run, and the agent cannot tell that they were ignored.")),
    ("terminal/kill-keeps-id", Necessity("An agent has to release a terminal after killing it, and may read its output first.")),
    ("terminal/output-nonblocking", Necessity("This method is the agent's only view of a running command, and `exitStatus` is defined as its end.")),
    ("terminal/release-kills", Necessity("Release is defined to end the command, and leaves the agent no id to end it by.")),
    ("terminal/serves-while-waiting", Necessity("The spec's way to time a command out sends a kill while a wait is open, which would otherwise deadlock.")),
    ("terminal/truncates-front", Necessity("`outputByteLimit` and `truncated` are defined this way, and the agent cannot tell which part was kept.")),
    ("terminal/truncates-on-char-boundary", Must("Cut output only between characters.")),
    ("terminal/wait-reports-exit", Necessity("The method exists to return the exit status, and the agent cannot know whether the command has ended yet.")),
    ("tool/update-is-patch", Necessity("An agent need send only the fields that changed, so an absent field cannot mean an empty one.")),
];

#[cfg(test)]
mod tests {
    use acp_fake_agent::wire::Version;

    use super::*;
    use crate::judge::{Level, rules};

    #[test]
    fn each_must_has_one_basis_and_no_other_rule_has_any() {
        let is_must = |rule: &&'static Rule| {
            [Version::V1, Version::V2]
                .into_iter()
                .any(|version| rule.binds(version) && rule.level_in(version) == Level::Must)
        };
        let mut musts: Vec<_> = rules().filter(is_must).map(|rule| rule.id).collect();
        musts.sort_unstable();
        assert_eq!(BASES.iter().map(|(id, _)| *id).collect::<Vec<_>>(), musts);
    }
}
