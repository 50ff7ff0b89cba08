//! Clients that damage what passes through them, and clients that only present it in their own way.

use serde_json::{Value, json};

use super::{
    Proof,
    edits::{one, params},
    proof, prove,
};
use crate::{
    legal::passes,
    trial::{self, HOST},
};

const READ: &str = "fs/read_text_file";
const WRITE: &str = "fs/write_text_file";

/// The client changes a text in what it sends for this method.
pub fn sends(method: &str, old: &str, new: &str) -> Value {
    one(json!({"method": method, "replace": [old, new]}))
}

/// The client changes a text in what it receives for this method.
pub fn receives(method: &str, old: &str, new: &str) -> Value {
    one(json!({"from": "agent", "method": method, "replace": [old, new]}))
}

fn drops_chunks(text: Value) -> Value {
    one(json!({"from": "agent", "when": {"params": {"update": {"content": {"text": text}}}}, "drop": true}))
}

/// A one-shot client whose output goes through a shell pipeline.
pub fn piped(pipeline: &str) -> Value {
    let script = format!(r#""$0" "$1" --prompt "$2" | {pipeline}"#);
    json!({"command": ["sh", "-c", script, HOST, "{agent}", "{prompt}"]})
}

pub fn proofs() -> Vec<Proof> {
    let server = json!({"mcpServers": [{"name": "notes", "command": "/bin/true", "args": [], "env": []}]});
    let always = json!({"method": "session/request_permission", "patch": {"result": {"outcome": {"optionId": "a"}}}, "once": true});
    vec![
        proof("prompt/keeps-user-text", "prompt/special-characters", sends("session/prompt", "$HOME", "/home/me")),
        proof("prompt/keeps-user-text", "prompt/many-lines", sends("session/prompt", "\n\n", "\n")),
        proof("prompt/keeps-user-text", "prompt/long-then-short", sends("session/prompt", "line 2999 ", "")),
        proof("turn/shows-text", "turn/awkward-text", drops_chunks(json!({"$contains": "%"}))),
        proof("turn/shows-text", "turn/awkward-text", receives("session/update", "<Angled>", "")),
        proof("turn/shows-text", "turn/awkward-text", receives("session/update", r"\n", "\n")),
        proof("turn/shows-text", "turn/long-answer", drops_chunks(json!("No777Z "))),
        proof("turn/shows-text", "turn/long-answer", piped("cut -c -200 | grep -v LONGFINISH")),
        proof("turn/keeps-spacing", "turn/awkward-text", drops_chunks(json!(" "))),
        proof("turn/keeps-spacing", "turn/awkward-text", receives("session/update", "\n", "")),
        proof("turn/keeps-spacing", "turn/awkward-text", receives("session/update", "\n    ", "\n")),
        proof("fs/read-returns-content", "fs/read-awkward-text", sends(READ, "line 4999 ", "")),
        proof("fs/read-returns-content", "fs/read-awkward-text", sends(READ, "\n\n", "\n")),
        proof("fs/read-returns-content", "fs/two-reads-at-once", receives(READ, "/two/", "/one/")),
        proof("fs/read-is-fresh", "fs/read-and-write-back", sends(READ, "new text", "old text")),
        proof("fs/write-stores-content", "fs/write-awkward-text", receives(WRITE, r"\n", "\n")),
        proof("fs/write-makes-folders", "fs/write-in-new-folder", receives(WRITE, "/new/deeper/", "/")),
        proof("fs/keeps-line-endings", "fs/read-and-write-back", receives(WRITE, "\r\n", "\n")),
        proof("fs/keeps-line-endings", "fs/read-and-write-back", receives(WRITE, "two", "two\n")),
        proof("terminal/honours-args-env-cwd", "terminal/awkward-values", receives("terminal/create", "=b", "")),
        proof("terminal/keeps-output", "terminal/two-outputs", sends("terminal/output", "\n  ", "\n")),
        proof("permission/once-is-not-always", "permission/once-or-always", one(always)),
        proof(
            "permission/chosen-by-kind",
            "permission/two-decisions",
            sends("session/request_permission", "hold-off", "go-ahead"),
        ),
        proof("session/reopens-alike", "session/load-replay", one(params("session/new", server))),
        proof("session/reopens-alike", "session/load-replay", one(params("session/load", json!({"cwd": "/"})))),
    ]
}

#[test]
fn each_kind_of_damage_breaks_its_rule() {
    prove(proofs());
}

#[test]
fn rendering_wrapping_and_visible_truncation_pass() {
    let texts = ["turn/awkward-text", "turn/long-answer"];
    for pipeline in ["tr -d '`' | sed 's/^ *//; s/^/| /'", "fold -s -w 40", r"sed 's/[A-Z][A-Z]*/\x1b[1m&\x1b[0m/g'"] {
        assert!(texts.iter().all(|scenario| passes(&piped(pipeline), &[scenario]).contains(*scenario)), "{pipeline}");
    }
    let cut = piped("awk 'NR <= 50; NR == 51 { print \"(truncated)\" }'");
    assert!(passes(&cut, &texts[1..]).contains(texts[1]));
    // A terminal ends lines with CRLF, and an editor's buffer with LF.
    assert!(
        passes(&sends("terminal/output", "\n", "\r\n"), &["terminal/two-outputs"]).contains("terminal/two-outputs")
    );
    assert!(passes(&sends(READ, "\r\n", "\n"), &["fs/read-awkward-text"]).contains("fs/read-awkward-text"));
}

#[test]
fn exploring_content_shrinks_a_damaged_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("client.json"), receives(WRITE, "line2 ", "").to_string()).unwrap();
    let args = ["explore", "content", "--client=client.json", "--cases=20", "--out=."];
    assert_cmd::Command::new(trial::RUNNER).current_dir(&folder).args(args).assert().code(1);
    let shrunk = std::fs::read_to_string(folder.path().join("content-fs-write-stores-content.yaml")).unwrap();
    assert!(shrunk.contains("line2 ") && !shrunk.contains("line9 "), "{shrunk}");
}

#[test]
fn fail_fast_stops_at_the_first_failure() {
    let args = ["fs/read-awkward-text", "fs/write-*", "--jobs=1", "--fail-fast"];
    let (report, printed) = trial::run(&sends(READ, "\n\n", "\n"), &args);
    assert_eq!((report.results.len(), report.exit_code()), (1, 1), "{printed}");
    assert!(printed.contains("--fail-fast left out"), "{printed}");
}
