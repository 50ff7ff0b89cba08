//! Chooses how far each jump goes.
//!
//! A jump to the client's next timer is exact, but an 80 ms spinner has 45,000 timers in an hour. Node and asyncio show
//! only their earliest timer, so a spinner also hides the timeout behind it. Once many timers in a row have had no
//! effect on the wire, a jump therefore covers at least a small part of the silence so far.

use std::time::Duration;

/// How many jumps of each silence are exact.
const EXACT_JUMPS: u32 = 64;
/// How many more may be exact on request. This is ten minutes of sleeps of 60 ms.
const MOST_EXACT_JUMPS: u32 = 10_000;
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
    /// See [`Pace::exact_until`].
    exact_until: Duration,
    requested_jumps_left: u32,
    /// See [`Pace::stop_at`].
    stop: Option<Duration>,
}

impl Pace {
    pub fn new(silent_since: Duration) -> Self {
        Self {
            silent_since,
            exact_jumps_left: EXACT_JUMPS,
            exact_until: Duration::ZERO,
            requested_jumps_left: MOST_EXACT_JUMPS,
            stop: None,
        }
    }

    /// Visits every timer up to `time`. A client that measures time by counting short sleeps needs that.
    pub fn exact_until(self, time: Duration) -> Self {
        Self { exact_until: time, ..self }
    }

    /// Makes no long jump past `time`, and exact ones after it. A timeout that is declared for then fires on time.
    pub fn stop_at(self, time: Option<Duration>) -> Self {
        Self { stop: time, ..self }
    }

    /// The time to jump to. It is never past `limit`, which is the agent's next timer or the end of the wait.
    pub fn next(&mut self, now: Duration, next_timer: Option<Duration>, limit: Duration) -> Duration {
        if self.stop.take_if(|stop| now >= *stop).is_some() {
            self.exact_jumps_left = EXACT_JUMPS;
        }
        let exact = next_timer.map_or(limit, |timer| timer.min(limit));
        if self.exact_jumps_left > 0 {
            self.exact_jumps_left -= 1;
            return exact;
        }
        if now < self.exact_until && self.requested_jumps_left > 0 {
            self.requested_jumps_left -= 1;
            return exact;
        }
        let step = SHORTEST_STEP.max(now.saturating_sub(self.silent_since) / PARTS);
        let furthest = limit.saturating_sub(MARGIN).min(self.stop.unwrap_or(limit));
        exact.max((now + step).min(furthest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    const SPINNER: Duration = Duration::from_millis(80);

    /// The start and the end of each jump through an hour in which the client always has a timer `period` ahead.
    fn hour(mut pace: Pace, period: Duration) -> Vec<(Duration, Duration)> {
        let (mut now, mut jumps) = (Duration::ZERO, Vec::new());
        while now < HOUR {
            let to = pace.next(now, Some(now + period), HOUR);
            jumps.push((std::mem::replace(&mut now, to), to));
        }
        jumps
    }

    #[test]
    fn a_spinner_takes_few_jumps_and_each_is_within_one_percent() {
        for period in [1, 80, 1000, 30_000].map(Duration::from_millis) {
            let jumps = hour(Pace::new(Duration::ZERO), period);
            assert!(jumps.len() < 620, "{} jumps", jumps.len());
            assert!(jumps.iter().all(|&(from, to)| to - from <= period.max(SHORTEST_STEP).max(to / 100)));
            let &(from, to) = jumps.last().unwrap();
            assert!(to == HOUR && to - from <= period.max(MARGIN));
        }
    }

    #[test]
    fn sparse_timers_are_all_visited() {
        assert_eq!(hour(Pace::new(Duration::ZERO), Duration::from_secs(40)).len(), 90);
    }

    #[test]
    fn dense_timers_are_visited_on_request() {
        let jumps = hour(Pace::new(Duration::ZERO).exact_until(HOUR / 6), SPINNER);
        assert!(jumps.iter().all(|&(from, to)| from >= HOUR / 6 || to - from == SPINNER));
        assert!(hour(Pace::new(Duration::ZERO).exact_until(HOUR), SPINNER).len() < 10_300);
    }

    #[test]
    fn the_seconds_after_a_declared_timeout_are_exact() {
        let jumps = hour(Pace::new(Duration::ZERO).stop_at(Some(HOUR / 6)), SPINNER);
        let after = HOUR / 6 + SPINNER..HOUR / 6 + Duration::from_secs(5);
        let near = jumps.iter().filter(|(from, to)| *to > after.start && *from < after.end);
        assert_eq!(near.map(|(from, to)| *to - *from).max(), Some(SPINNER));
    }

    #[test]
    fn with_no_timer_the_jump_goes_to_the_limit() {
        assert_eq!(Pace::new(Duration::ZERO).next(Duration::ZERO, None, HOUR), HOUR);
    }
}
