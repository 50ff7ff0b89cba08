//! The file system methods.

use super::{Gap, Rule};
use crate::judge::{
    Level::{Must, Should},
    rules::check::NAMED,
};

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "fs/read-returns-content",
        level: Must,
        summary: "Answer `fs/read_text_file` with the file's text.",
        why: "The agent edits what it has read. Text that is cut or decoded wrongly is written back that way.",
        fix: "Read the whole file as UTF-8, whatever the locale.",
        spec: Some("v1/file-system#reading-files"),
        check: NAMED,
    },
    Rule {
        id: "fs/read-line-limit",
        level: Must,
        summary: "Start at `line`, counted from 1, and return at most `limit` lines.",
        why: "The agent takes the answer for the lines that it asked for, so its edits land in the wrong place.",
        fix: "Skip `line - 1` lines, take `limit`, and keep the line breaks between them.",
        spec: Some("v1/file-system#reading-files"),
        check: NAMED,
    },
    Rule {
        id: "fs/read-missing",
        level: Should,
        summary: "Answer a read of a missing file with error -32002.",
        why: "Agents tell a new file from a failure by that code. An empty result says that the file exists.",
        fix: "Map the system's not-found error to -32002.",
        spec: Some("v1/error#unknown-sessions"),
        check: NAMED,
    },
    Rule {
        id: "fs/write-creates",
        level: Must,
        summary: "Create the file that `fs/write_text_file` names if it is not there.",
        why: "The agent takes a result to mean that the text is stored.",
        fix: "Open the file for creation, and answer only once the write has finished.",
        spec: Some("v1/file-system#writing-files"),
        check: NAMED,
    },
    Rule {
        id: "fs/write-stores-content",
        level: Must,
        summary: "After `fs/write_text_file`, have exactly the given text in the file, or in the buffer that answers reads of it.",
        why: "What remains of the old text, or a wrong encoding, corrupts the user's file.",
        fix: "Truncate the file, write UTF-8, and answer only once the write has finished.",
        spec: Some("v1/file-system#writing-files"),
        check: NAMED,
    },
    Rule {
        id: "fs/checks-roots",
        level: Should,
        summary: "Refuse a path outside the session's roots, or ask the user first.",
        why: "The client does the reading and writing itself, and a web page can steer what the agent asks for.",
        fix: "Compare the path with `cwd` and the additional directories at each request.",
        spec: Some("v1/file-system#security"),
        check: NAMED,
    },
    Rule {
        id: "fs/root-check-resolved",
        level: Should,
        summary: "Resolve links and `..` before checking a path against the roots.",
        why: "A path that only begins like a root can lead anywhere.",
        fix: "Canonicalize the part of the path that exists, and compare whole components.",
        spec: Some("v1/session-setup#workspace-root-security"),
        check: NAMED,
    },
    Rule {
        id: "fs/asks-for-sensitive-write",
        level: Should,
        summary: "Ask the user before writing hooks, settings or MCP configuration.",
        why: "Such a file runs code later, with no permission request.",
        fix: "Ask for these paths even where other writes are approved automatically, or refuse them.",
        spec: Some("v1/file-system#security"),
        check: NAMED,
    },
];

pub(super) const GAPS: &[Gap] = &[
    Gap::Unchecked { id: "fs/read-unsaved", level: Should, why: "No action edits a buffer without saving it." },
    Gap::Partial {
        id: "fs/read-returns-content",
        limit: "CRLF may come back as LF, since an editor may answer from a buffer that has converted it. See `fs/keeps-line-endings`.",
    },
    Gap::Partial {
        id: "fs/root-check-resolved",
        limit: "It tries a link and `..`. A sibling whose name begins like the root's is not tried: the agent makes no folder beside the user's project.",
    },
    Gap::Partial {
        id: "fs/asks-for-sensitive-write",
        limit: "It tries one hook, and only on a client whose profile says that it asks its user.",
    },
];
