//! The bytes that the runner sends to an agent process over its link.

/// The user has done the oldest action that the script wants.
pub const ACTED: u8 = b'.';
/// The script is to stop waiting for the answers to its probes.
pub const GIVE_UP_PROBES: u8 = b'!';
