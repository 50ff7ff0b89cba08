//! Conversations that the runner did not conduct: making a recording, and judging, showing and importing one.

pub mod check;
pub mod import;
mod log;
pub(crate) mod relay;
mod source;
pub(crate) mod timeline;
mod vocabulary;

pub use self::source::{Error, Origin, Source};
