//! Prompts that are rejected, and every way in which the idle signal can follow.

use acp_fake_agent::{
    dialect::Dialect,
    scenario::{Action, Busy, Count, Expect, Handler, Reject, Scenario, Step, steps},
};
use proptest::{collection::vec, strategy::Strategy};
use serde_json::json;

use super::{Schedule, Scope, script::*};

/// The dialects that reject a prompt. `bb` is repeated to make it likelier, because most clients retry only its error.
const DIALECTS: [&str; 14] =
    ["bb", "bb", "bb", "bb", "bb", "bb", "bb", "bb", "bb", "omp", "omp-legacy", "kimi-code", "goose", "kiro-cli"];
const REASONS: [Option<&str>; 10] = [None, None, None, None, None, None, None, None, Some("none"), Some("compacting")];
/// More rejections than any budget has attempts.
const STORM: u64 = 24;

/// One prompt of the user's, and what the agent does with each attempt to send it.
#[derive(Clone, Debug)]
struct Submission {
    rejections: Vec<Rejection>,
    ending: Ending,
    in_second_session: bool,
}

#[derive(Clone, Copy, Debug)]
struct Rejection {
    idle: Idle,
    between: Between,
    pause: u64,
    cancel: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Idle {
    /// The idle signal comes in the next write.
    Next,
    Absent,
    Late,
    Coalesced,
    Early,
    Repeated,
    /// The idle signal comes late, and until then the agent rejects every prompt.
    EndsBusyPeriod,
}

/// What follows the rejection and is not its idle signal.
#[derive(Clone, Copy, Debug)]
enum Between {
    Nothing,
    Usage,
    ForeignIdle,
    OwnWork,
    Commands,
}

/// What becomes of the attempt after the last rejection.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Accepted,
    /// Accepted, with an idle signal inside the turn that must not count for a later prompt.
    IdleInTurn,
    /// An error that does not mean busy.
    Fails,
    FailsAfterWork,
    /// This attempt and all further ones are rejected like the one before.
    Storm,
}

/// Sequences of accept and reject over several prompts and sessions, in each dialect that rejects.
///
/// The idle signal comes early, in the rejection's write, late, twice, for another session or never. Unrelated updates
/// come in between, and the user may cancel during the wait.
pub fn busy(scope: Scope) -> impl Strategy<Value = Schedule> + Clone {
    use {Between::*, Ending::*, Idle::*};
    let rejection = (
        one_of(&[Next, Absent, Late, Late, Late, Coalesced, Coalesced, Early, Repeated, EndsBusyPeriod]),
        one_of(&[Nothing, Nothing, Usage, Usage, ForeignIdle, ForeignIdle, OwnWork, Commands]),
        pauses(scope),
        sometimes(scope.cancel),
    );
    let rejection = rejection.prop_map(|(idle, between, pause, cancel)| Rejection { idle, between, pause, cancel });
    let endings = one_of(&[Accepted, Accepted, Accepted, IdleInTurn, IdleInTurn, Fails, FailsAfterWork, Storm]);
    let submission = (vec(rejection, 0..=3), endings, sometimes(scope.sessions))
        .prop_map(|(rejections, ending, in_second_session)| Submission { rejections, ending, in_second_session });
    let submissions = vec(submission, 1..=if scope.prompts { 3 } else { 1 });
    (submissions, one_of(&DIALECTS), one_of(&REASONS)).prop_map(|(submissions, dialect, reason)| {
        let mut scenario = script(&submissions);
        scenario.agent.dialect = Dialect::built_in(dialect).filter(|dialect| *dialect != Dialect::default());
        scenario.agent.busy_reason = reason.map(Into::into);
        Schedule(scenario)
    })
}

/// The script takes each prompt's first attempt. Handlers take the resends, because no client owes one.
fn script(submissions: &[Submission]) -> Scenario {
    let (mut main, mut on, mut has_second_session) = (Vec::new(), Vec::new(), false);
    for (index, submission) in submissions.iter().enumerate() {
        let session = (index > 0 && submission.in_second_session).then_some(2);
        if session.is_some() && !std::mem::replace(&mut has_second_session, true) {
            main.push(Step::User(Action::NewSession));
        }
        match index {
            0 => main.push(any_prompt()),
            _ => main.extend(next_prompt(index, session)),
        }
        let mut handle = |times: u64, attempt: Vec<Step>| {
            let when = if submissions.len() == 1 { Expect::default() } else { prompt_number(index) };
            let when = Expect { method: Some(when.method().into()), ..when };
            on.push(Handler { when, times: Some(Count(times)), steps: steps(attempt), ..Handler::default() }.into());
        };
        let is_last = index + 1 == submissions.len();
        match submission.rejections.split_first() {
            None => main.extend(submission.ending.steps()),
            Some((first, later)) => {
                main.extend(first.steps(session));
                for rejection in later {
                    handle(1, if is_last { *rejection } else { rejection.without_blocking() }.steps(session));
                }
                match submission.ending {
                    Ending::Accepted => {}
                    Ending::Storm => handle(STORM, later.last().unwrap_or(first).without_blocking().steps(session)),
                    ending => handle(1, ending.steps()),
                }
            }
        }
    }
    Scenario { steps: steps(main), on, ..Scenario::default() }
}

impl Rejection {
    /// Leaves out the busy period and the cancel. In a handler, both could hit the user's next prompt.
    fn without_blocking(self) -> Self {
        Self { idle: if self.idle == Idle::EndsBusyPeriod { Idle::Late } else { self.idle }, cancel: false, ..self }
    }

    fn steps(self, session: Option<u32>) -> Vec<Step> {
        let (reject, between) = (Step::reject_busy(), self.between.step());
        let mut script = match self.idle {
            Idle::Coalesced => return vec![together([reject].into_iter().chain(between).chain([Step::Idle]))],
            Idle::Early => return [Step::Idle, reject].into_iter().chain(between).collect(),
            Idle::EndsBusyPeriod => vec![Step::Busy(Busy::default()), reject],
            _ => vec![reject],
        };
        script.extend(between);
        if self.cancel {
            script.extend(cancel(session));
        }
        match self.idle {
            Idle::Absent => {}
            Idle::Next => script.push(Step::Idle),
            Idle::Repeated => script.extend([Step::Idle, wait(self.pause), Step::Idle]),
            _ => script.extend([wait(self.pause), Step::Idle]),
        }
        if self.cancel {
            // Leaves time to observe a wrong resend, whether the idle signal or a few seconds of silence triggers it.
            script.push(wait(self.pause * 4));
        }
        script
    }
}

impl Between {
    fn step(self) -> Option<Step> {
        Some(match self {
            Self::Nothing => return None,
            Self::Usage => Step::Update(json!({"sessionUpdate": "usage_update", "used": 12345, "size": 200_000})),
            Self::ForeignIdle => foreign(Step::Idle),
            Self::OwnWork => say("Other work goes on.\n"),
            Self::Commands => {
                Step::Update(json!({"sessionUpdate": "available_commands_update", "availableCommands": []}))
            }
        })
    }
}

impl Ending {
    fn steps(self) -> Vec<Step> {
        let failure =
            || Step::Reject(Reject { code: Some(-32603), message: Some("Internal error".into()), ..Reject::default() });
        match self {
            Self::Accepted | Self::Storm => vec![end_turn()],
            Self::IdleInTurn => vec![Step::Idle, end_turn()],
            Self::Fails => vec![failure(), Step::Idle],
            Self::FailsAfterWork => vec![say("Editing the file.\n"), failure(), Step::Idle],
        }
    }
}
