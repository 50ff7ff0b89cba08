//! v2's wakes: jobs whose end starts a turn of the agent's own, which races the user's prompts.

use acp_fake_agent::{
    scenario::{Need, Outcome, Scenario, Span, Step, Text, Work, steps},
    wire::Version,
};
use proptest::{collection::vec, strategy::Strategy};

use super::{Schedule, Scope, script::*};

#[derive(Clone, Copy, Debug)]
enum Settles {
    AfterIdle,
    WithIdle,
    InTurn,
    /// On a timer, so before, during or after the user's next turn.
    Later,
}

/// Turns whose jobs settle before, with or after their idle. The follow-up may take time, and hold the next prompt.
///
/// It is for v2 clients that keep running between turns. Others skip these.
pub fn follow_up(scope: Scope) -> impl Strategy<Value = Schedule> + Clone {
    use Settles::*;
    let turn = (1..=2_u64, one_of(&[AfterIdle, WithIdle, InTurn, Later, Later]), pauses(scope));
    (vec(turn, 1..=if scope.prompts { 3 } else { 1 }), sometimes(true)).prop_map(|(turns, takes_time)| {
        let mut script = vec![any_prompt()];
        for (index, &(jobs, settles, pause)) in turns.iter().enumerate() {
            if index > 0 {
                script.extend(next_prompt(index, None));
            }
            let settle_after = matches!(settles, Later).then(|| Span::millis(pause));
            script.push(Step::StartJobs(Work { settle_after, ..work(jobs) }));
            script.extend(match settles {
                AfterIdle => vec![end_turn(), Step::SettleJobs],
                WithIdle => vec![together([end_turn(), Step::SettleJobs])],
                InTurn => vec![Step::SettleJobs, end_turn()],
                Later => vec![end_turn()],
            });
        }
        let last_job = format!("job-{}-done", turns.iter().map(|(jobs, ..)| jobs).sum::<u64>());
        let shows = Text { text: vec![last_job], rule: Some("prompt/shows-late-text".into()), ..Text::default() };
        let mut scenario = Scenario {
            protocol: Some(Version::V2),
            needs: vec![Need::StaysOpen],
            steps: steps(script),
            then: vec![Outcome::Shows(shows).into()],
            ..Scenario::default()
        };
        if takes_time {
            scenario.agent.hidden_turn = Some(Span::millis(200));
            scenario.agent.dialect = acp_fake_agent::dialect::Dialect::built_in("claude-agent-acp");
        }
        Schedule(scenario)
    })
}
