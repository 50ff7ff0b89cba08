//! A scriptable agent for the Agent Client Protocol that reproduces production races byte for byte.
//!
//! [`knobs`] and files become a [`scenario`]. The pure [`engine`] plays it, [`stdio`] runs the engine on real pipes and
//! sockets, and the [`trace`] records what was exchanged.

#![warn(missing_docs)]

#[doc(hidden)]
pub mod cli;
pub mod dialect;
pub mod engine;
pub mod knobs;
pub mod login;
mod platform;
pub mod scenario;
pub mod stdio;
mod suggest;
pub mod trace;
pub mod wire;
#[doc(hidden)]
pub mod yaml;
