//! Runs any client of the Agent Client Protocol against scripted races, judges it, and snapshots the wire.
//!
//! A [`profile`] says how to launch a client. Its trace is read as a [`conversation`] and understood as a [`Model`]. The
//! [`judge`] gives a verdict on that, and a [`report`] collects the verdicts. To property-test a Rust client with the strategies in [`explore`], start
//! at [`in_process`].

#![warn(missing_docs)]

mod atomic;
#[doc(hidden)]
pub mod cli;
mod client;
pub mod conversation;
pub mod explore;
pub mod in_process;
pub mod judge;
mod model;
mod platform;
#[doc(hidden)]
pub mod recording;
mod reference;
pub mod report;
mod run;

/// The scenario language, so that a test needs no second dependency.
pub use acp_fake_agent::scenario;

pub use self::{
    client::{driver, profile},
    conversation::schema,
    model::Model,
};
