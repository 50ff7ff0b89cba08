//! Runs scenarios against a client.

pub(crate) mod process;
pub(crate) mod select;
pub(crate) mod suite;
