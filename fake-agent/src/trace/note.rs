//! What the script tells the trace, so that a trace can be judged without its scenario.

use serde::{Deserialize, Serialize};

use crate::scenario::{Action, Outcome};

/// A fact about the script. `frame` counts the lines that this process has read, from 0.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    /// The agent acts on a frame now. Unlike the time of its read, this place in the trace follows from the script.
    Took {
        /// The frame.
        frame: u64,
        /// The step or handler that took it. The well-behaved agent has none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        line: Option<u32>,
    },
    /// The script cannot end without this frame, or with `None` owes nothing. It is noted ahead of the writes that lead
    /// up to it, so that it is there even if the client kills the agent on reading them.
    Expects(Option<Expectation>),
    /// The script needs the answer to a request whose step judges it, or the lack of it.
    Awaits {
        /// The request's id.
        id: serde_json::Value,
        /// What is owed.
        owed: Expectation,
    },
    /// An assertion was decided.
    Checked {
        /// Its step.
        line: u32,
        /// The rule that the step names.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rule: Option<String>,
        /// The frame that decided it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        frame: Option<u64>,
        /// How.
        ruling: AssertionResult,
    },
    /// One entry of the scenario's `then`.
    Then {
        /// Where it is written.
        line: u32,
        /// What must hold.
        outcome: Outcome,
    },
    /// A text that `then` looks for is in no step. Unless the agent sends it anyway, that is a slip of the author's.
    Unwritten {
        /// Where it is looked for.
        line: u32,
        /// The text.
        text: String,
    },
    /// The scenario consists only of handlers, and of steps that wait for frames which a client need not send. Unless
    /// some agent process notes a [`Note::Took`] with a `line`, none of them ran, and the scenario tested nothing.
    Handlers {
        /// Where those handlers and steps are written.
        lines: Vec<u32>,
    },
    /// The script wants the user to act.
    Wants(Action),
    /// The script wants the user to act once this process has gone.
    WantsOnceGone(Action),
    /// The agent has learned that the user did.
    Acted(Action),
    /// The agent has done all that it can for now.
    Paused(Activity),
}

/// A frame that the client owes the script.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Expectation {
    /// The step that waits for it.
    pub line: u32,
    /// The frame, in words.
    pub what: String,
    /// The rule that the step names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Why its absence is a skip.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub or_skip: Option<String>,
}

/// The outcome of an assertion.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AssertionResult {
    /// It held.
    Held,
    /// It did not.
    Broken {
        /// What the scenario asks for.
        expected: String,
        /// What came.
        got: String,
    },
    /// The client refused the request with this error, which is its right.
    Refused(String),
}

/// Why the agent is not writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// The script is over, or could end here.
    Resting,
    /// The script needs a frame from the client, or an action from the user.
    Waiting,
    /// A timer is running, so the agent will act by itself.
    Timing,
}
