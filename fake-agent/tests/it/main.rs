//! The agent, through its engine and through its command line.

mod bad_input;
mod boundaries;
mod control;
mod dialects;
mod knobs;
mod language;
mod mcp;
mod process;
mod properties;
mod refusals;
mod replacements;
mod simulation;
mod spawned;
mod v2;
mod well_behaved;
