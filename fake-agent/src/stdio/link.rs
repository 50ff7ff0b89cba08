//! The bytes that the runner sends to an agent process over its link.

/// The user has done the oldest action that the script wants.
pub const ACTED: u8 = b'.';
/// The script is to stop waiting for the answers to its probes.
pub const GIVE_UP_PROBES: u8 = b'!';
/// The virtual clock has jumped, so the agent has to look at its timers again.
pub const JUMPED: u8 = b'>';
/// An agent that was started with `--hold` may write what its script says.
pub const RELEASE: u8 = b'=';
