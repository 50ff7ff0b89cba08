//! Tells a trace from other files by its first bytes.

use memchr::memmem;

use crate::output_file::Kind;

/// How each record begins, once numbers and white space are taken out.
const RECORD: &[u8] = br#"{"t":,"pid":,"event":"#;

/// What `acp-fake-agent --trace` and `acp-conformance record` append to.
#[doc(hidden)]
pub const AGENT_TRACE: Kind =
    Kind { name: "a trace from `record` or `--trace`", matches: |head| is_trace(head) && !is_run_trace(head) };

/// What `acp-conformance run --traces` writes.
#[doc(hidden)]
pub const RUN_TRACE: Kind = Kind { name: "a trace from `run --traces`", matches: is_run_trace };

/// Whether a file that starts with these bytes is a trace. Its first record may have been cut short.
pub fn is_trace(head: &[u8]) -> bool {
    let outline = outline(head);
    outline.starts_with(br#"{"t":"#) && (RECORD.starts_with(&outline) || memmem::find(&outline, RECORD).is_some())
}

fn is_run_trace(head: &[u8]) -> bool {
    outline(head).strip_prefix(RECORD).is_some_and(|event| event.starts_with(br#"{"run":"#))
}

fn outline(head: &[u8]) -> Vec<u8> {
    head.iter().copied().filter(|byte| !byte.is_ascii_digit() && !byte.is_ascii_whitespace()).take(200).collect()
}
