//! The runner, through its command line.

mod docs;
mod project;
mod reference;
mod snapshots;
mod usage;
