//! What each kind of trace can show. A rule names the evidence that it needs, and is not applied without it.

use super::Model;

/// Where the records come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TraceKind {
    /// The runner or an in-process test, which also played the user.
    Run,
    /// `record`, or the fake agent by itself.
    #[default]
    Recording,
    /// A log that has only the frames.
    Log,
}

/// Something that only some traces have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    /// When each frame was sent.
    Times,
    /// What the user did.
    User,
    /// What the client showed.
    Output,
    /// The exact bytes, and how the agent's process ended.
    Bytes,
    /// The start of the connection.
    Handshake,
}

impl Model {
    /// Whether this trace can show something.
    pub(crate) fn has(&self, evidence: Evidence) -> bool {
        match evidence {
            Evidence::Times | Evidence::Bytes => self.kind != TraceKind::Log,
            Evidence::User | Evidence::Output => self.kind == TraceKind::Run,
            Evidence::Handshake => {
                self.kind != TraceKind::Log || self.connections.is_empty() || self.conversation.initialize(0).is_some()
            }
        }
    }
}
