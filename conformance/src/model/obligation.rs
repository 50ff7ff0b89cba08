//! What the client can owe, what it can rightly be waiting for, and when the time for either has run out.

use std::time::Duration;

use acp_fake_agent::trace::Event;

use super::{Evidence, HANG, Model, REACTION, Stall};

/// Something that has been opened, and not yet discharged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Obligation {
    pub owed: Owed,
    /// The position of the frame or event that opened it.
    pub opened: usize,
    /// The id of the submission that it is about.
    pub submission: Option<usize>,
}

/// What has to happen next. All but [`Owed::ByOthers`] are the client's to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owed {
    /// Answer the agent's request.
    Answer,
    /// Take what the agent writes to stderr.
    ReadStderr,
    /// Get ready for the user's first prompt, or exit.
    GetReady,
    /// Send the user's prompt, or fail it.
    SendPrompt,
    /// Report that the user's other action is done.
    FinishAction,
    /// Pass on the user's cancel, or disconnect from the agent.
    Cancel,
    /// End the turn, which the agent has answered.
    EndTurn,
    /// Resend or fail a prompt that got an error.
    EndFailedTurn,
    /// End the turn or try again, now that the agent has gone.
    EndAfterCrash,
    /// The same, for a v2 prompt that had no response.
    FailPendingPrompt,
    /// End the turn, now that its subagents have settled or been stopped.
    EndAfterSubagents,
    /// Resend or fail a prompt that was rejected as busy, now that the agent has signalled idle.
    ResendOrFail,
    /// Make the retry that the policy promises.
    DeclaredRetry,
    /// Fail a rejected prompt at the policy's timeout.
    RetryTimeout,
    /// Give up on a setup call at the policy's timeout.
    SetupTimeout,
    /// Prompt the session that a wake names.
    FetchWake,
    /// Resend a wake's prompt, now that the agent has signalled idle.
    ResendWake,
    /// Send the frame that the script expects. Only a recording has this, since a run judges the script at its end.
    ExpectedFrame,
    /// Nothing: the client may be waiting for someone else.
    ByOthers(Wait),
}

/// What a client may rightly be waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    /// Its user, who has a question to decide.
    Decision,
    /// Its user, who has to log in.
    Login,
    /// A command that it runs for the agent.
    Command,
    /// The answer to a call that opens the connection or a session.
    Setup,
    /// The end of a turn, or the answer to another call.
    Agent,
    /// The idle signal.
    IdleSignal,
    /// Subagents that have not settled.
    Subagents,
    /// Background jobs that have not settled.
    Jobs,
    /// Its user, whose keys had no effect.
    Input,
    /// Anything or nothing: something has failed, and the end of its turn cannot be seen.
    Unseen,
}

/// An obligation whose time has run out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overdue {
    pub obligation: Obligation,
    pub lapse: Lapse,
    /// How long the client had let it wait.
    pub waited: Duration,
}

/// How the time for an obligation ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lapse {
    /// The conversation stood still with it open, until the runner gave up.
    Stalled {
        /// The client had done nothing since it was opened, so it may be what holds up any later one.
        is_last_step: bool,
    },
    /// The client let it wait too long. The conversation went on afterwards.
    Late,
}

impl Owed {
    /// Whether taking long is a fault by itself. A late answer is still an answer, and timeouts have rules of their own.
    fn can_be_late(self) -> bool {
        use Owed::*;
        !matches!(
            self,
            Answer
                | ReadStderr
                | GetReady
                | SendPrompt
                | FinishAction
                | RetryTimeout
                | SetupTimeout
                | ExpectedFrame
                | ByOthers(_)
        )
    }
}

impl Stall {
    /// Whether the client had so much time that no timer of its own can still be running.
    pub fn is_final(&self) -> bool {
        self.quiet >= HANG
    }
}

impl Model {
    /// Marks everything that is open when the runner gives up.
    pub(super) fn note_stall(&mut self, stall: Stall) {
        let mut open = self.obligations();
        open.retain(|obligation| {
            let is_given_up = self.conversation.frame_at(obligation.opened).is_some_and(|it| self.is_given_up(it));
            !(obligation.owed == Owed::Answer && is_given_up)
        });
        // An agent that waits for an answer itself is not what the client waits for.
        if open.iter().any(|it| matches!(it.owed, Owed::Answer | Owed::ByOthers(Wait::Decision | Wait::Command))) {
            open.retain(|it| !matches!(it.owed, Owed::ByOthers(Wait::Agent | Wait::Setup)));
        }
        for obligation in open {
            let lapse = Lapse::Stalled { is_last_step: self.progress.client_step <= obligation.opened };
            self.mark_overdue(Overdue { obligation, lapse, waited: stall.quiet });
        }
    }

    /// Marks what the client has let wait for too long. `idle` is how long it has done nothing.
    pub(super) fn note_lateness(&mut self, idle: Duration) {
        if idle < REACTION || self.teardown.is_some() {
            return;
        }
        for obligation in self.obligations() {
            let age = self.age(obligation.opened);
            if obligation.owed.can_be_late() && self.limit(&obligation).is_late_after(idle.min(age)) {
                self.mark_overdue(Overdue { obligation, lapse: Lapse::Late, waited: self.quiet().min(age) });
            }
        }
    }

    /// The client ends its turn or its connection after doing nothing for `idle`, so a timeout of its own has fired.
    ///
    /// What the agent was waiting for all that time is overdue, as it would be if the runner had given up first.
    pub(super) fn note_own_timeout(&mut self, idle: Duration) {
        if idle < REACTION || self.teardown.is_some() {
            return;
        }
        for obligation in self.obligations() {
            let holds_agent_up = match obligation.owed {
                Owed::Answer => self.conversation.frame_at(obligation.opened).is_some_and(|it| !self.is_given_up(it)),
                owed => matches!(owed, Owed::ReadStderr | Owed::ByOthers(Wait::Decision | Wait::Command)),
            };
            if holds_agent_up && self.age(obligation.opened) >= REACTION {
                self.mark_overdue(Overdue {
                    obligation,
                    lapse: Lapse::Stalled { is_last_step: true },
                    waited: self.quiet(),
                });
            }
        }
    }

    /// Sorts what is open at the end of a recording into what is overdue and what the recording leaves open.
    pub(super) fn note_end_of_recording(&mut self) {
        for obligation in self.obligations() {
            let waited = match obligation.owed {
                // Other frames may come and go while these wait.
                Owed::Answer | Owed::ReadStderr | Owed::ByOthers(_) => self.age(obligation.opened),
                _ => self.quiet(),
            };
            let open = Overdue { obligation, lapse: Lapse::Stalled { is_last_step: false }, waited };
            let is_clients = !matches!(obligation.owed, Owed::ByOthers(_));
            if is_clients && self.has(Evidence::Times) && waited >= self.limit(&obligation).total() {
                self.mark_overdue(open);
            } else {
                self.left_open.push(open);
            }
        }
    }

    fn mark_overdue(&mut self, overdue: Overdue) {
        match self.overdue.iter_mut().rfind(|known| known.obligation == overdue.obligation) {
            Some(known) => *known = overdue,
            None => self.overdue.push(overdue),
        }
    }

    /// How long ago a frame or event was, as of the latest record.
    pub(crate) fn age(&self, pos: usize) -> Duration {
        let frame = self.conversation.frame_at(pos).map(|frame| frame.at);
        let at = frame.or_else(|| Some(self.conversation.event_at(pos)?.at));
        self.progress.now.saturating_sub(at.unwrap_or(self.progress.now))
    }

    /// Whether the client was using the processor when the runner gave up, so that it may only be slow.
    pub(crate) fn was_still_working(&self) -> bool {
        self.stall.is_some() && self.conversation.first(|event| *event == Event::StillWorking).is_some()
    }
}
