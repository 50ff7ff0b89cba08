//! Judges a trace of any length by the runner's rules, in bounded memory.
//!
//! Each launch of the agent is judged by itself, a window at a time. [`retained`] says what one window hands to the next,
//! and [`launch`] stands in for the runner, whose deadlines and user the trace lacks.

mod builder;
mod keys;
mod launch;
mod retained;
mod waits;

use std::collections::HashMap;

use acp_fake_agent::trace::{Event, Record};

use self::{builder::VerdictBuilder, launch::Launch};
use super::{Error, Origin, Source};
use crate::{
    client::profile::Policy,
    conversation::{Conversation, notation::Row},
    judge::{Verdict, judge},
};

/// How many frames and events a window takes in before it is judged.
pub const WINDOW: usize = 1000;
/// How many launches are followed at once. One that is killed leaves no sign of its end.
const MOST_LAUNCHES: usize = 200;
/// The [`Launch::weight`] of them all.
const MOST_WEIGHT: usize = 48 << 20;

/// What a trace shows.
#[derive(Debug, Default)]
pub struct Checked {
    /// The verdict on all of its launches.
    pub verdict: Verdict,
    /// The frames around each finding, by rule.
    pub excerpts: HashMap<String, Vec<Row>>,
    /// What it cannot show or leaves open, in sentences.
    pub remarks: Vec<String>,
    /// The name that the client gave.
    pub client: Option<String>,
    /// The newest version of ACP that was spoken.
    pub protocol: acp_fake_agent::wire::Version,
    /// The scenario that the fake agent played.
    pub scenario: Option<String>,
}

/// Judges a file. `window` is [`WINDOW`], unless it is to be shown that its size makes no difference.
pub fn check(mut source: Source, policy: &Policy, window: usize) -> Result<Checked, Error> {
    let mut builder = VerdictBuilder::new(policy, source.origin());
    let mut records = source.by_ref().peekable();
    if records.peek().is_some_and(|first| first.as_ref().is_ok_and(|first| first.pid == 0)) {
        // The runner's own trace has all that the judge needs, and the runner bounds its size.
        let conversation: Conversation = records.collect::<Result<_, _>>()?;
        builder.enter_whole(&conversation, judge(&conversation, policy));
    } else {
        builder.remark_on_origin();
        let mut launches = Launches { open: HashMap::new(), window, clock: 0, strays: 0 };
        for record in records {
            launches.push(record?, &mut builder);
        }
        launches.finish(&mut builder);
    }
    Ok(builder.close(source.remarks()))
}

struct Launches {
    /// By pid, with the number of each one's last record.
    open: HashMap<u32, (u64, Launch)>,
    window: usize,
    clock: u64,
    /// Reads and writes of no launch that is followed.
    strays: u64,
}

impl Launches {
    fn push(&mut self, record: Record, builder: &mut VerdictBuilder) {
        self.clock += 1;
        if let Event::Start { .. } = record.event {
            // A log has one launch at a time.
            let is_log = builder.origin == Origin::Log;
            let ended = self.open.extract_if(|pid, _| *pid == record.pid || is_log);
            ended.for_each(|(_, (_, launch))| launch.finish(builder));
            self.open.insert(record.pid, (self.clock, Launch::new(self.window)));
        }
        let Some((active, launch)) = self.open.get_mut(&record.pid) else {
            return self.strays += u64::from(matches!(record.event, Event::Read(_) | Event::Write { .. }));
        };
        *active = self.clock;
        let (pid, exits) = (record.pid, matches!(record.event, Event::Exit(_)));
        launch.push(record, builder);
        if exits {
            self.open.remove(&pid).into_iter().for_each(|(_, launch)| launch.finish(builder));
        } else if self.open.len() > 1 && (self.open.len() > MOST_LAUNCHES || self.clock.is_multiple_of(16)) {
            self.make_room(builder);
        }
    }

    /// Cuts the largest window short. If that is not enough, the launch that is most likely over is taken to be.
    fn make_room(&mut self, builder: &mut VerdictBuilder) {
        let weight = |open: &HashMap<_, (_, Launch)>| open.values().map(|(_, launch)| launch.weight()).sum::<usize>();
        while self.open.len() > MOST_LAUNCHES || (self.open.len() > 1 && weight(&self.open) > MOST_WEIGHT) {
            let uncut = self.open.values_mut().map(|(_, launch)| launch).filter(|launch| launch.can_shrink());
            if let Some(launch) = uncut.max_by_key(|launch| launch.weight()) {
                launch.cut(builder);
                continue;
            }
            let oldest = self.open.iter().min_by_key(|(_, (active, launch))| (!launch.is_closed(), *active));
            let oldest = oldest.map(|(pid, _)| *pid).and_then(|pid| self.open.remove(&pid));
            oldest.into_iter().for_each(|(_, launch)| launch.finish(builder));
        }
    }

    fn finish(self, builder: &mut VerdictBuilder) {
        let mut open: Vec<_> = self.open.into_values().collect();
        open.sort_by_key(|(active, _)| *active);
        open.into_iter().for_each(|(_, launch)| launch.finish(builder));
        if self.strays > 0 {
            let text = "reads and writes that were not judged, for want of their launch's start";
            builder.remark("strays", Default::default(), format!("{text}: {}", self.strays));
        }
    }
}
