//! The checks that the agent's own output files get before any of them is opened.

use serde::de::DeserializeOwned;

use super::{Options, StartError};
use crate::{
    engine::PersistedEvent,
    output_file::{Kind, is_same_file},
    trace::AGENT_TRACE,
};

const PROMPT_LOG: Kind = Kind { name: "a prompt log", matches: each_line_is::<String> };
const STATE: Kind = Kind { name: "a state file", matches: each_line_is::<PersistedEvent> };

/// A line may end early: a kill can cut it short, and the last need not fit in `head`.
fn each_line_is<T: DeserializeOwned>(head: &[u8]) -> bool {
    let fits = |line: &[u8]| serde_json::from_slice::<T>(line).map_or_else(|cause| cause.is_eof(), |_| true);
    head.contains(&b'"') && head.split(|&byte| byte == b'\n').all(fits)
}

impl Options {
    /// Refuses a file that holds something else than its option writes, and two options that name one file.
    pub(super) fn check_files(&self) -> Result<(), StartError> {
        let all = [
            ("--trace", &self.trace, AGENT_TRACE),
            ("--prompt-log", &self.prompt_log, PROMPT_LOG),
            ("--state", &self.state, STATE),
        ];
        let given: Vec<_> =
            all.into_iter().filter_map(|(option, path, kind)| Some((option, path.as_ref()?, kind))).collect();
        for (index, (option, path, kind)) in given.iter().enumerate() {
            if let Some((other, ..)) = given[..index].iter().find(|(_, other, _)| is_same_file(path, other)) {
                return Err(StartError::SameFile { flags: [other, option], path: path.into() });
            }
            kind.check(option, path)?;
        }
        Ok(())
    }
}
