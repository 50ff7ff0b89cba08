//! Follows wakes, and the background jobs that lead to them.

use super::{Attempt, Model};
use crate::conversation::Frame;

/// A wake that the client has to act on.
#[derive(Debug)]
pub(crate) struct Wake<'a> {
    pub frame: &'a Frame,
    /// The session's prompts that the agent took after it. Any of them fetches the work.
    pub prompts: Vec<Attempt<'a>>,
}

/// A prompt's result that says that jobs are still running.
#[derive(Debug)]
pub(crate) struct PendingJobs<'a> {
    pub prompt: &'a Frame,
    pub result: &'a Frame,
    /// The session was prompted again afterwards.
    pub is_fetched: bool,
}

impl Model {
    /// The first wake of each batch, if the client has opted in.
    pub(crate) fn wake_frames(&self) -> impl Iterator<Item = &Frame> {
        self.submissions.wakes.iter().filter_map(|&pos| self.conversation.frame_at(pos))
    }

    pub(super) fn repeats_batch(&self, wake: &Frame) -> bool {
        let batch = &wake.params()["batchId"];
        let is_same = |earlier: &Frame| earlier.session() == wake.session() && earlier.params()["batchId"] == *batch;
        batch.is_string() && self.wake_frames().any(is_same)
    }

    /// The wakes for sessions that the client has prompted, and that the user has not stopped since.
    pub(crate) fn wakes(&self) -> Vec<Wake<'_>> {
        let mut wakes = Vec::new();
        for frame in self.wake_frames() {
            let own = self.prompts().filter(|attempt| attempt.request.session() == frame.session());
            let (prompts, before): (Vec<_>, Vec<_>) =
                own.partition(|attempt| attempt.request.taken.unwrap_or(attempt.request.pos) > frame.pos);
            if before.last().is_some_and(|last| !self.user_stopped(last.request.pos, self.teardown_pos())) {
                wakes.push(Wake { frame, prompts });
            }
        }
        wakes
    }

    /// The results that announce pending jobs.
    pub(crate) fn pending_jobs(&self) -> impl Iterator<Item = PendingJobs<'_>> {
        self.prompts().filter_map(|attempt| {
            let (prompt, result) = (attempt.request, attempt.response?);
            let names = &self.conversation.processes[result.process].wake;
            result.json["result"]["_meta"][&names.agent_key][&names.jobs_key].as_u64().filter(|&jobs| jobs > 0)?;
            let fetches =
                |later: Attempt| later.request.session() == prompt.session() && later.request.pos > result.pos;
            Some(PendingJobs { prompt, result, is_fetched: self.prompts().any(fetches) })
        })
    }
}
