//! The steps of a script. Doc comments here are also what an editor shows.

use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Action, Count, Span,
    lifecycle::{Accept, Snapshot},
    shorthand::{present, shorthand},
};
use crate::yaml::Located;

/// Steps in order, each with its line.
pub type Steps = Vec<Located<Step>>;

/// One thing that the agent does or waits for.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Step", rename_all = "snake_case")]
pub enum Step {
    /// Wait for a request or notification from the client. A request becomes the current one.
    Expect(Expect),
    /// Let time pass.
    Wait(Span),
    /// Let time pass, and fault the client if it sends a matching frame meanwhile.
    Silence(Silence),
    /// Steps that run only if the client sends what the first of them expects.
    Optional(Steps),
    /// Branches that each start with `expect` or `wait`. The first to happen runs.
    Either(Vec<Steps>),
    /// Steps that run several times. `${i}` counts from 1.
    Repeat(Repeat),
    /// Steps that depend on a flag or a value.
    If(If),
    /// Set a flag, for this launch of the agent and later ones.
    Set(String),
    /// Steps that run beside the ones that follow.
    Background(Steps),
    /// Make the request that was kept with `as` the current one again.
    ReturnTo(String),
    /// Steps that speak for another session.
    ForSession(ForSession),

    /// Frames in one write.
    Together(Steps),
    /// Frames cut into several writes at chosen bytes.
    Split(Split),
    /// Frames as fast as possible, with unspecified boundaries.
    Burst(Steps),

    /// Answer the current request.
    Respond(Respond),
    /// Fail the current request.
    Reject(Reject),
    /// End the current prompt's turn.
    EndTurn(EndTurn),
    /// Send a chunk of the agent's message.
    Say(Say),
    /// Send `echo:` and the prompt's text, as the unscripted agent does.
    Echo(Echo),
    /// Send a `session/update` with this `update`. In v2, what is spelled as in v1 is respelled.
    Update(Value),
    /// v2: accept the current prompt here, or send parts of its acceptance. Without this step that comes first.
    Accept(Accept),
    /// v2: send a `state_update`, whatever the agent is doing.
    State(Snapshot),
    /// Send any notification.
    Notify(Notify),
    /// Send this JSON as one frame, whatever it is.
    Send(Value),
    /// Write bytes as they are, with no newline added.
    Raw(Raw),

    /// Send a request and wait for its answer.
    Request(Request),
    /// Ask permission for a tool call. `params` is a patch over an ordinary request.
    AskPermission(Request),
    /// Send an unknown request and wait for any answer, which shows that the client has read what came before.
    Probe(Request),
    /// Wait for the answer to a request that was sent with `wait: false`.
    Await(String),

    /// Be busy: until this ends, prompts get the dialect's busy treatment and do not reach the script.
    Busy(Busy),
    /// Stop being busy, and send the dialect's idle signal.
    Idle,
    /// Start background jobs.
    StartJobs(Work),
    /// Finish the session's jobs: deliver them in the open turn, or wake the client, or start a hidden turn.
    SettleJobs,
    /// Send a wake notification, whatever the state of the jobs.
    Wake(Wake),
    /// Start subagents.
    StartSubagents(Work),
    /// Finish the session's subagents.
    SettleSubagents(Settle),

    /// Have the user act, and wait until the runner has done it.
    User(Action),
    /// Have the user act once this agent process has gone. The script goes on, to its `exit`.
    UserOnceGone(Action),
    /// Fault the client unless a value fits a pattern.
    Check(Check),
    /// Make a file under `${dir}` or `${outside}`.
    WriteFile(WriteFile),
    /// Keep a file's text under a name, or null if there is no such file.
    ReadFile(ReadFile),

    /// Write to stderr, and block until it is taken.
    Stderr(String),
    /// Change how stdin is read.
    Stdin(Stdin),
    /// Close stdout and keep running.
    CloseStdout,
    /// Start a child that holds stdout open and does nothing.
    Fork,
    /// Exit with this code.
    Exit(u8),
    /// Die by this signal.
    DieBy(Signal),
}

shorthand!(
    Step, Expect."method", Silence."for", Respond."result", Reject."like", EndTurn."stop_reason", Say."text", Echo."chunks", Notify."method", Raw."text", Request."method", Busy."for", Work."count", Wake."reason", Settle."status",
);

/// A frame that the client sends.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Expect", default, deny_unknown_fields)]
pub struct Expect {
    /// The method. The default is `session/prompt`.
    pub method: Option<String>,
    /// Text that the prompt contains.
    pub keyword: Option<String>,
    /// A pattern for the params.
    pub params: Option<Value>,
    /// Keep the frame under this name.
    #[serde(rename = "as")]
    pub name: Option<String>,
    /// The rule that the client breaks if the frame never comes.
    pub rule: Option<String>,
    /// If the frame never comes, skip the scenario for this reason.
    pub or_skip: Option<String>,
}

impl Expect {
    /// The method, with its default.
    pub fn method(&self) -> &str {
        self.method.as_deref().unwrap_or(crate::wire::PROMPT)
    }
}

/// A window in which the client must hold back.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Silence", deny_unknown_fields)]
pub struct Silence {
    /// How long.
    #[serde(rename = "for")]
    pub length: Span,
    /// The method that must not come. The default is any request or notification.
    pub method: Option<String>,
    /// The rule that the client breaks if it comes.
    pub rule: Option<String>,
}

/// A loop. With neither count, it runs as often as the client sends what its first step expects.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Repeat {
    /// Exactly this often.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub times: Option<Count>,
    /// At most this often, for as long as the client sends what the first step expects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub up_to: Option<Count>,
    /// The body.
    pub steps: Steps,
}

/// A branch on `flag`, or on whether `value` fits `is`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct If {
    /// A flag from a `set` step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flag: Option<String>,
    /// A value, such as `${launch}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// A pattern for the value.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub is: Option<Value>,
    /// Steps for when it holds.
    pub then: Steps,
    /// Steps for when it does not.
    #[serde(rename = "else", skip_serializing_if = "Vec::is_empty")]
    pub otherwise: Steps,
}

/// Steps for a session other than the current request's.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForSession {
    /// Its id. The session need not exist.
    pub id: String,
    /// The steps.
    pub steps: Steps,
}

/// Where to cut the bytes of some steps.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Split {
    /// Byte offsets. A negative one counts from the end.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub at: Vec<i64>,
    /// After the first byte of each occurrence of this text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inside: Option<String>,
    /// After every so many bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every: Option<Count>,
    /// Time to leave between the pieces, on top of waiting for the client to read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pause: Option<Span>,
    /// The steps that make the bytes.
    pub steps: Steps,
}

/// A result. With neither field it is the well-behaved agent's.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Respond", default, deny_unknown_fields)]
pub struct Respond {
    /// The whole result.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    /// A JSON merge patch over the well-behaved result. `null` removes a key.
    pub patch: Option<Value>,
}

/// An error: `busy`, or a code and a message.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Reject", default, deny_unknown_fields)]
pub struct Reject {
    /// An error that the dialect spells.
    pub like: Option<KnownError>,
    /// The JSON-RPC code.
    pub code: Option<i64>,
    /// The message.
    pub message: Option<String>,
    /// Any data.
    pub data: Option<Value>,
}

/// An error that the dialect spells.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KnownError {
    /// What this agent does with a prompt while it is busy. Some dialects hold the prompt until `idle`.
    Busy,
}

/// How a turn ends.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "EndTurn", default, deny_unknown_fields)]
pub struct EndTurn {
    /// The default is `end_turn`.
    pub stop_reason: Option<String>,
}

/// A chunk of the agent's message.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Say", deny_unknown_fields)]
pub struct Say {
    /// The text.
    pub text: String,
    /// The message that the chunk belongs to.
    pub message_id: Option<String>,
}

/// The unscripted answer.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Echo", default, deny_unknown_fields)]
pub struct Echo {
    /// How many chunks: the echo, then numbered ones. The default is 1.
    pub chunks: Option<Count>,
}

/// A notification.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Notify", deny_unknown_fields)]
pub struct Notify {
    /// The method.
    pub method: String,
    /// The params, sent as they are.
    pub params: Option<Value>,
}

/// Bytes for stdout.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Raw", default, deny_unknown_fields)]
pub struct Raw {
    /// Text.
    pub text: Option<String>,
    /// Bytes that follow the text, for what is not UTF-8.
    pub bytes: Vec<u8>,
}

/// A request to the client.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Request", default, deny_unknown_fields)]
pub struct Request {
    /// The method.
    pub method: Option<String>,
    /// The params. `sessionId` is added unless the method starts with `_`.
    pub params: Option<Value>,
    /// The wire id, of any JSON type.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    /// What the user does once the request is out.
    pub user: Option<Action>,
    /// With `false` the script goes on, and the request stays open.
    pub wait: Option<bool>,
    /// Keep the answer under this name.
    #[serde(rename = "as")]
    pub name: Option<String>,
    /// A pattern for the whole answer. If it has `result` and no `error`, a refusal ends the turn and skips the scenario.
    pub answer: Option<Value>,
    /// The rule that the client breaks if the answer does not fit.
    pub rule: Option<String>,
    /// The rule that the client breaks if no answer comes. The default is `rpc/answers-every-request`.
    pub unanswered: Option<String>,
    /// If no answer comes, skip the scenario for this reason.
    pub or_skip: Option<String>,
}

/// Busy as a state.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Busy", default, deny_unknown_fields)]
pub struct Busy {
    /// When it ends by itself. Without this it lasts until `idle`.
    #[serde(rename = "for")]
    pub length: Option<Span>,
    /// End with no idle signal.
    pub ends_silently: bool,
    /// Every session is busy, not only the current one.
    pub all_sessions: bool,
}

/// Jobs or subagents.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Work", default, deny_unknown_fields)]
pub struct Work {
    /// How many. The default is 1.
    pub count: Option<Count>,
    /// When they settle by themselves. Without this they run until a step settles them.
    pub settle_after: Option<Span>,
}

/// How subagents finish.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Settle", default, deny_unknown_fields)]
pub struct Settle {
    /// `done` (the default), `error` or `cancelled`.
    pub status: Option<String>,
    /// How many. The default is all.
    pub count: Option<Count>,
}

/// A wake notification.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Wake", default, deny_unknown_fields)]
pub struct Wake {
    /// The default is `async-jobs-settled`.
    pub reason: Option<String>,
    /// Repeat the last wake's `batchId`.
    pub same_batch: bool,
}

/// An assertion on a value.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// The value, such as `${answer.result}`.
    pub value: Value,
    /// The pattern that it must fit.
    pub is: Value,
    /// The rule that the client breaks otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
}

/// A file or a symbolic link. Missing folders are made.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WriteFile {
    /// Where.
    pub path: String,
    /// The content, or the link's target.
    pub text: String,
    /// Make a symbolic link.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub link: bool,
}

/// A look at a file.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadFile {
    /// Where.
    pub path: String,
    /// The name for its text.
    #[serde(rename = "as")]
    pub name: String,
}

/// How stdin is read.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stdin {
    /// Stop reading.
    Pause,
    /// Read again.
    Resume,
    /// Close it, so that the client's writes fail.
    Close,
}

/// A signal to die by.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum Signal {
    /// As by an out-of-memory kill.
    #[serde(rename = "SIGKILL")]
    Kill,
    /// As by a supervisor.
    #[serde(rename = "SIGTERM")]
    Term,
    /// As by a closed terminal.
    #[serde(rename = "SIGHUP")]
    Hangup,
}

impl Step {
    /// The lists of steps directly inside this one.
    pub fn children(&self) -> Vec<&Steps> {
        match self {
            Self::Optional(steps) | Self::Background(steps) | Self::Together(steps) | Self::Burst(steps) => vec![steps],
            Self::Repeat(Repeat { steps, .. })
            | Self::Split(Split { steps, .. })
            | Self::ForSession(ForSession { steps, .. }) => vec![steps],
            Self::Either(branches) => branches.iter().collect(),
            Self::If(branch) => vec![&branch.then, &branch.otherwise],
            _ => Vec::new(),
        }
    }

    /// The same lists, to change them.
    pub fn children_mut(&mut self) -> Vec<&mut Steps> {
        match self {
            Self::Optional(steps) | Self::Background(steps) | Self::Together(steps) | Self::Burst(steps) => vec![steps],
            Self::Repeat(Repeat { steps, .. })
            | Self::Split(Split { steps, .. })
            | Self::ForSession(ForSession { steps, .. }) => vec![steps],
            Self::Either(branches) => branches.iter_mut().collect(),
            Self::If(branch) => vec![&mut branch.then, &mut branch.otherwise],
            _ => Vec::new(),
        }
    }

    /// The request that this step sends, if it sends one.
    pub fn request(&self) -> Option<&Request> {
        match self {
            Self::Request(request) | Self::AskPermission(request) | Self::Probe(request) => Some(request),
            _ => None,
        }
    }

    /// What this step has the user do.
    pub fn action(&self) -> Option<&Action> {
        match self {
            Self::User(action) | Self::UserOnceGone(action) => Some(action),
            _ => self.request()?.user.as_ref(),
        }
    }

    /// The rules that this step names.
    pub fn rules(&self) -> Vec<&str> {
        let named = match self {
            Self::Expect(Expect { rule, .. })
            | Self::Silence(Silence { rule, .. })
            | Self::Check(Check { rule, .. }) => vec![rule],
            _ => self.request().map_or(Vec::new(), |request| vec![&request.rule, &request.unanswered]),
        };
        named.into_iter().flatten().map(String::as_str).collect()
    }

    /// `reject: busy`.
    pub fn reject_busy() -> Self {
        Self::Reject(Reject { like: Some(KnownError::Busy), ..Reject::default() })
    }
}

/// Steps from no file.
pub fn steps(steps: impl IntoIterator<Item = Step>) -> Steps {
    steps.into_iter().map(Located::from).collect()
}
