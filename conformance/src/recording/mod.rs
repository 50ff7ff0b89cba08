//! Conversations that the runner did not conduct: making a recording, and judging, showing and importing one.

pub mod check;
pub mod import;
mod log;
mod source;
mod vocabulary;

pub use self::source::{Error, Origin, Source};
