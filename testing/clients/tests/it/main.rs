//! Proves the rules end to end: each fires on a client that breaks it, and stays quiet on those that do not.

mod driving;
mod explore;
mod generated;
mod latency;
mod legal;
mod proofs;
mod properties;
mod several_agents;
mod trial;
mod unruly;
mod v2;
