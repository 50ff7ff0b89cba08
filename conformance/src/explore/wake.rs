//! Jobs that settle before, with and after a result, and wakes that race prompts and rejections.

use acp_fake_agent::scenario::{Action, Need, Outcome, Scenario, Step, Text, Wake, steps};
use proptest::{collection::vec, strategy::Strategy};

use super::{Schedule, Scope, script::*};

/// A turn that starts jobs, and how their results are fetched. The turn that fetches them begins the next batch.
#[derive(Clone, Copy, Debug)]
struct Batch {
    jobs: u64,
    settles: Settles,
    /// Other jobs start and settle inside the turn, which needs no wake.
    also_in_turn: bool,
    /// A wake for a session that the client does not have comes first.
    foreign: bool,
    repeat: Repeat,
    fetch: Fetch,
    pause: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Settles {
    AfterResult,
    WithResult,
    Later,
    /// The wake comes while the turn is still running.
    AnnouncedInTurn,
}

/// When the same batch is announced again.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Repeat {
    Never,
    AtOnce,
    WhileFetching,
}

/// What becomes of the prompt that answers the wake. After a rejection, the variant says when the idle signal comes.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fetch {
    Accepted,
    IdleLate,
    IdleCoalesced,
    IdleEarly,
}

/// What the user does around the last wake. After that, how many prompts come depends on the client's design.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Race {
    None,
    /// The user's prompt and the wake cross on the wire.
    Crosses,
    /// The wake comes during the turn of the user's prompt.
    DuringTurn,
    /// The wake comes after the user's prompt has been rejected.
    AfterRejection,
    /// The user has moved on to a second session.
    Elsewhere,
}

/// Batches of jobs whose wake comes before, with or after the result, twice, or after one for another session.
///
/// The prompt that fetches a batch may be rejected as busy, and the last wake may race a prompt of the user's. A client
/// that has not opted in to wakes skips these.
pub fn wake(scope: Scope) -> impl Strategy<Value = Schedule> + Clone {
    use {Fetch::*, Race::*, Settles::*};
    let batch = (
        1..=2_u64,
        one_of(&[AfterResult, WithResult, Later, AnnouncedInTurn]),
        sometimes(true),
        sometimes(true),
        one_of(&[Repeat::Never, Repeat::Never, Repeat::AtOnce, Repeat::WhileFetching]),
        one_of(&[Accepted, Accepted, Accepted, IdleLate, IdleCoalesced, IdleEarly]),
        pauses(scope),
    );
    let batch = batch.prop_map(|(jobs, settles, also_in_turn, foreign, repeat, fetch, pause)| Batch {
        jobs,
        settles,
        also_in_turn,
        foreign,
        repeat,
        fetch,
        pause,
    });
    let races = one_of(match scope {
        Scope { prompts: false, .. } => &[None],
        Scope { sessions: false, .. } => &[None, None, Crosses, DuringTurn, AfterRejection],
        Scope { .. } => &[None, None, Crosses, DuringTurn, AfterRejection, Elsewhere],
    });
    (vec(batch, 0..=3), races).prop_map(|(batches, race)| Schedule(script(&batches, race)))
}

fn script(batches: &[Batch], race: Race) -> Scenario {
    let mut script = vec![any_prompt()];
    batches.iter().for_each(|batch| batch.play(&mut script));
    let (start, settle) = (Step::StartJobs(work(1)), Step::SettleJobs);
    let has_last_wake = race != Race::None || batches.is_empty();
    if has_last_wake {
        script.extend([start, end_turn()]);
        match race {
            Race::None => script.push(settle),
            Race::Crosses => script.extend([user_prompt(1, None), settle]),
            Race::DuringTurn => {
                script.extend(next_prompt(1, None));
                script.extend([Step::Wake(Wake::default()), wait(100), end_turn()]);
            }
            Race::AfterRejection => {
                script.extend(next_prompt(1, None));
                script.extend([Step::reject_busy(), settle, wait(100), Step::Idle]);
            }
            Race::Elsewhere => script.extend([Step::User(Action::NewSession), wait(100), settle]),
        }
        script.push(any_prompt());
        if race == Race::DuringTurn {
            script.push(Step::SettleJobs);
        }
    }
    // The wait gives a client time to send an extra prompt, which would be a fault.
    script.extend([end_turn(), wait(200)]);
    let jobs = batches.iter().map(|batch| batch.jobs + u64::from(batch.also_in_turn)).sum::<u64>();
    let last_job = format!("job-{}-done", jobs + u64::from(has_last_wake));
    let then = vec![Outcome::Shows(Text { text: vec![last_job], ..Text::default() }).into()];
    Scenario { needs: vec![Need::Wake], steps: steps(script), then, ..Scenario::default() }
}

impl Batch {
    /// Takes the script from one open turn to the next.
    fn play(self, script: &mut Vec<Step>) {
        let again = || Step::Wake(Wake { same_batch: true, ..Wake::default() });
        if self.also_in_turn {
            script.extend([Step::StartJobs(work(1)), Step::SettleJobs]);
        }
        script.push(Step::StartJobs(work(self.jobs)));
        let stray = self.foreign.then(|| foreign(Step::Wake(Wake::default())));
        match self.settles {
            Settles::AfterResult => script.extend([end_turn()].into_iter().chain(stray).chain([Step::SettleJobs])),
            Settles::WithResult => script.extend(stray.into_iter().chain([together([end_turn(), Step::SettleJobs])])),
            Settles::Later => {
                script.extend([end_turn()].into_iter().chain(stray).chain([wait(self.pause), Step::SettleJobs]));
            }
            Settles::AnnouncedInTurn => {
                script.extend(stray.into_iter().chain([Step::Wake(Wake::default()), end_turn()]))
            }
        }
        if self.repeat == Repeat::AtOnce {
            script.push(again());
        }
        script.push(any_prompt());
        match self.fetch {
            Fetch::Accepted => {}
            // The script needs the resend, so the signal has to come before any timeout.
            Fetch::IdleLate => {
                script.extend([Step::reject_busy(), wait(self.pause.min(700)), Step::Idle, any_prompt()])
            }
            Fetch::IdleCoalesced => script.extend([together([Step::reject_busy(), Step::Idle]), any_prompt()]),
            Fetch::IdleEarly => script.extend([Step::Idle, Step::reject_busy(), any_prompt()]),
        }
        if self.settles == Settles::AnnouncedInTurn {
            script.push(Step::SettleJobs);
        }
        if self.repeat == Repeat::WhileFetching {
            script.push(again());
        }
    }
}
