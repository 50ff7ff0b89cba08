//! Runs any client of the Agent Client Protocol against scripted races, judges it, and snapshots the wire.
//!
//! A [`profile`] says how to launch a client. A run's trace is read as a [`conversation`] and understood as a [`Model`],
//! on which the [`judge`] gives a verdict. To property-test a Rust client with the strategies in [`explore`], start at
//! [`in_process`].
//!
//! The default feature `cli` adds the `acp-conformance` command, and the `report` module with the types of its JSON
//! report. In-process tests do not need it. Hidden items serve this repository's own tests, and may change in any release.

#![warn(missing_docs)]
// Some helpers in the shared modules serve only the command. The default build still finds any that serve nothing.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod atomic;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod client;
pub mod conversation;
pub mod explore;
pub mod in_process;
pub mod judge;
mod model;
#[cfg(feature = "cli")]
mod platform;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod recording;
#[cfg(feature = "cli")]
mod reference;
#[cfg(feature = "cli")]
pub mod report;
mod run;
#[cfg(feature = "cli")]
pub mod spawned;

/// The scenario language, so that a test needs no second dependency.
pub use acp_fake_agent::scenario;

pub use self::{
    client::{driver, profile},
    conversation::schema,
    model::Model,
};
