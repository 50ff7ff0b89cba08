//! The timeline.

use serde_json::json;

use super::tape::{Tape, lines, result};
use crate::project::Project;

fn show(file: String, args: &[&str]) -> String {
    Project::new().write("t.jsonl", file).run(&[&["show", "t.jsonl"], args].concat(), 0)
}

fn sample() -> Tape {
    let mut tape = Tape::new();
    tape.prompt("go").read_file(0).client(result(0, json!({"content": "\u{1b}[2J"})));
    (1..=2000).fold(&mut tape, |tape, number| tape.say(&number.to_string()));
    tape.write(lines(&[tape.chunk("last"), result(tape.id, json!({"stopReason": "end_turn"}))]));
    tape.wait(90_000).open("other").turn("two").close().clone()
}

#[test]
fn streams_fold_and_silences_show() {
    insta::assert_snapshot!(show(sample().text(), &[]));
    assert_eq!(show(sample().text(), &["--full"]).matches("agent_message_chunk").count(), 2002);
}

#[test]
fn filters_pick_rows() {
    let cases: [(&[&str], usize); 7] = [
        (&["--method=fs/*"], 2),
        (&["--method=session/prompt", "--from=agent"], 2),
        (&["--session=other"], 5),
        (&["--grep=\"199[89]\""], 2),
        (&["--since=1m", "--method=agent_message_chunk"], 1),
        (&["--until=1m", "--from=client"], 4),
        (&["--launch=2"], 1),
    ];
    for (args, rows) in cases {
        let shown = show(sample().text(), args);
        assert_eq!(shown.lines().count(), rows, "{args:?}\n{shown}");
    }
    assert!(show(sample().log(), &["--method=fs/*"]).starts_with("<--   fs/read_text_file #0"));
}
