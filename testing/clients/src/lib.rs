//! Clients that are right or wrong on purpose.

pub mod console;
pub mod host;
pub mod in_process;
