//! The file system methods.

use super::Rule;
use crate::judge::Level::Must;

pub(super) const RULES: &[Rule] = &[Rule {
    id: "fs/write-creates",
    level: Must,
    summary: "Create the file that `fs/write_text_file` names if it is not there.",
    why: "The agent takes a result to mean that the text is stored.",
    fix: "Open the file for creation, and answer only once the write has finished.",
    spec: Some("v1/file-system#writing-files"),
    check: None,
}];
