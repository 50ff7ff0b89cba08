//! Chooses how far each jump goes.
//!
//! A jump to the client's next timer is exact, but an 80 ms spinner has 45,000 timers in an hour. Node and asyncio show
//! only their earliest timer, so a spinner also hides the timeout behind it. Once many timers in a row have had no
//! effect on the wire, a jump therefore covers at least a small part of the silence so far.

use std::time::Duration;

/// How many jumps of each silence are exact.
const EXACT_JUMPS: u32 = 64;
/// After those, a jump covers at least this long, and at least one part in `PARTS` of the silence.
const SHORTEST_STEP: Duration = Duration::from_millis(500);
const PARTS: u32 = 100;
/// A long step stops this far before the limit, so that the client's earlier timers still fire before the agent's.
const MARGIN: Duration = Duration::from_millis(10);

/// The jumps of one silence. Make a new one after each frame and each user action.
#[derive(Debug)]
pub(crate) struct Pace {
    silent_since: Duration,
    exact_jumps_left: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Jump {
    pub to: Duration,
    /// The most by which this jump makes any timer of the client's late. Zero for an exact jump.
    ///
    /// One long timer is late by the overshoot of one jump. A client that adds up short sleeps is late by their sum.
    pub overshoot: Duration,
}

impl Pace {
    pub fn new(silent_since: Duration) -> Self {
        Self { silent_since, exact_jumps_left: EXACT_JUMPS }
    }

    /// Visits every timer, however long that takes. This confirms a finding that overshoot could explain.
    pub fn exact() -> Self {
        Self { silent_since: Duration::ZERO, exact_jumps_left: u32::MAX }
    }

    /// `limit` is never passed. It is the earliest of the agent's next timer, the next user action and the run's deadline.
    pub fn next(&mut self, now: Duration, next_timer: Option<Duration>, limit: Duration) -> Jump {
        let exact = next_timer.map_or(limit, |timer| timer.min(limit));
        if self.exact_jumps_left > 0 {
            self.exact_jumps_left -= 1;
            return Jump { to: exact, overshoot: Duration::ZERO };
        }
        let step = SHORTEST_STEP.max(now.saturating_sub(self.silent_since) / PARTS);
        let to = exact.max((now + step).min(limit.saturating_sub(MARGIN)));
        Jump { to, overshoot: to - exact }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    /// The jumps through an hour in which the client always has a timer `period` ahead.
    fn hour(mut pace: Pace, period: Duration) -> Vec<Jump> {
        let (mut now, mut jumps) = (Duration::ZERO, Vec::new());
        while now < HOUR {
            let jump = pace.next(now, Some(now + period), HOUR);
            now = jump.to;
            jumps.push(jump);
        }
        jumps
    }

    #[test]
    fn a_spinner_takes_few_jumps_and_each_is_within_one_percent() {
        for period in [1, 80, 1000, 30_000].map(Duration::from_millis) {
            let jumps = hour(Pace::new(Duration::ZERO), period);
            assert!(jumps.len() < 620, "{} jumps", jumps.len());
            assert!(jumps.iter().all(|jump| jump.overshoot <= SHORTEST_STEP.max(jump.to / 100)));
            let [.., before, last] = jumps[..] else { panic!() };
            assert_eq!(last, Jump { to: HOUR, overshoot: Duration::ZERO });
            assert!(HOUR - before.to <= period.max(MARGIN));
        }
    }

    #[test]
    fn sparse_timers_and_the_exact_pace_have_no_overshoot() {
        let sparse = hour(Pace::new(Duration::ZERO), Duration::from_secs(40));
        let exact = hour(Pace::exact(), Duration::from_millis(80));
        assert_eq!((sparse.len(), exact.len()), (90, 45_000));
        assert!(sparse.iter().chain(&exact).all(|jump| jump.overshoot.is_zero()));
    }

    #[test]
    fn with_no_timer_the_jump_goes_to_the_limit() {
        assert_eq!(Pace::new(Duration::ZERO).next(Duration::ZERO, None, HOUR).to, HOUR);
    }
}
