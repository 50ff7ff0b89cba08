//! What is shown while scenarios run: a live bar on a terminal, and a plain line for each anywhere.

use std::io::{self, IsTerminal};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::terminal::print;

#[derive(Debug)]
pub(crate) struct Progress(ProgressBar);

impl Progress {
    /// A `total` of 0 means that it is not known.
    pub fn new(total: usize, message: &str) -> Self {
        let is_live = io::stdout().is_terminal() && std::env::var_os("CI").is_none();
        let target = if is_live { ProgressDrawTarget::stdout() } else { ProgressDrawTarget::hidden() };
        let style = ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len} {elapsed} {wide_msg}")
            .expect("the template is valid");
        let bar = ProgressBar::with_draw_target((total > 0).then_some(total as u64), target)
            .with_style(style)
            .with_message(message.to_owned());
        if is_live {
            bar.enable_steady_tick(std::time::Duration::from_millis(100));
        }
        Self(bar)
    }

    /// Prints above the bar.
    pub fn print(&self, text: &str) {
        self.0.suspend(|| print(text));
    }

    /// Counts one more scenario as done, and shows what is left.
    pub fn advance(&self, message: String) {
        self.0.inc(1);
        self.0.set_message(message);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
