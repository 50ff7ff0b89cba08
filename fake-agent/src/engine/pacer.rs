//! Keeps writes apart: holds a write back until the client has read the one before.

use std::time::Duration;

use crate::scenario::Pace;

/// How long to wait for the client to read a write before making the next one anyway.
pub const READ_DEADLINE: Duration = Duration::from_secs(5);

/// Decides when each [`Effect::Write`](super::Effect::Write) may be made, on any transport and any clock.
///
/// Before each write, call [`poll`](Self::poll) until it no longer returns [`Pacing::WaitUntil`].
#[derive(Debug, Default)]
pub struct Pacer {
    last_was_apart: bool,
    /// When the write that is being held back will be made anyway.
    deadline: Option<Duration>,
    /// The client has missed a deadline. No write waits for it again until it has caught up.
    is_lagging: bool,
}

/// What to do with the next write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pacing {
    /// Make the write.
    Write,
    /// Make the write, and record that it may share a read with the one before.
    WriteUnread,
    /// Poll again when the client has read something, or at this time.
    WaitUntil(Duration),
}

impl Pacer {
    /// Whether a write with this pace must not share a read with the one before.
    pub fn keeps_apart(&self, pace: Pace) -> bool {
        pace == Pace::Apart || self.last_was_apart
    }

    /// `has_unread` says whether the client has yet to read some of what was written.
    pub fn poll(&mut self, pace: Pace, now: Duration, has_unread: bool) -> Pacing {
        let keeps_apart = self.keeps_apart(pace);
        if keeps_apart {
            let deadline = *self.deadline.get_or_insert(now + READ_DEADLINE);
            if has_unread && !self.is_lagging && now < deadline {
                return Pacing::WaitUntil(deadline);
            }
            self.is_lagging = has_unread;
        }
        self.deadline = None;
        self.last_was_apart = pace == Pace::Apart;
        if keeps_apart && has_unread { Pacing::WriteUnread } else { Pacing::Write }
    }

    /// Ends the current wait early, as if its deadline had passed.
    pub fn stop_waiting(&mut self) {
        self.is_lagging = true;
    }
}

#[cfg(test)]
mod tests {
    use super::{Pace::*, Pacing::*, *};

    #[test]
    fn a_write_waits_if_it_or_the_one_before_is_apart() {
        let (mut pacer, now) = (Pacer::default(), Duration::ZERO);
        assert_eq!(pacer.poll(Burst, now, true), Write);
        assert_eq!([true, false].map(|unread| pacer.poll(Apart, now, unread)), [WaitUntil(READ_DEADLINE), Write]);
        assert_eq!([true, false].map(|unread| pacer.poll(Burst, now, unread)), [WaitUntil(READ_DEADLINE), Write]);
        assert_eq!(pacer.poll(Burst, now, true), Write);
    }

    #[test]
    fn a_client_that_misses_the_deadline_is_not_waited_for_until_it_catches_up() {
        let mut pacer = Pacer::default();
        assert_eq!(pacer.poll(Apart, Duration::ZERO, true), WaitUntil(READ_DEADLINE));
        let later = [true, true, false, true].map(|unread| pacer.poll(Apart, READ_DEADLINE, unread));
        assert_eq!(later, [WriteUnread, WriteUnread, Write, WaitUntil(READ_DEADLINE * 2)]);
    }
}
