//! Past each limit comes a note or a refusal, and never an abort, with 1 GiB of address space.

use acp_conformance::recording::Source;
use serde_json::json;

use super::tape::Tape;
use crate::project::{Project, RUNNER};

#[track_caller]
fn run_capped(project: &Project, args: &str, code: i32) -> String {
    let script = format!(r#"ulimit -v 1048576 2>/dev/null; exec "$0" {args} 2>&1"#);
    let output = project.command("sh").args(["-c", &script, RUNNER]).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(code), "{args}: {printed}");
    printed
}

#[test]
fn a_line_larger_than_memory_is_passed_over() {
    let project = Project::new();
    // The file has a hole, so it takes no room on disk.
    project.write("log", Tape::new().turn("go").log() + r#"{"jsonrpc":"2.0","result":""#);
    std::fs::File::options().write(true).open(project.path("log")).unwrap().set_len(1100 << 20).unwrap();
    assert!(
        run_capped(&project, "show log", 0).contains("over 32 MiB or 200,000 JSON values, passed over: 1, from line 8")
    );
}

#[test]
fn a_frame_with_too_many_values_is_cut_short_however_it_was_written() {
    let (project, mut tape) = (Project::new(), Tape::new());
    let frame = format!("{}\n", tape.update_frame(json!({"sessionUpdate": "_many", "values": vec![0; 200_001]})));
    project.write("log", tape.turn("one").log() + &frame);
    frame.as_bytes().chunks(64 << 10).fold(&mut tape, Tape::write);
    project.write("trace", tape.turn("two").text());
    for file in ["log", "trace"] {
        let shown = run_capped(&project, &format!("show {file}"), 0);
        assert!(shown.contains("(a line is missing here)") && shown.contains("200,000 JSON values"), "{shown}");
        assert_eq!(shown.contains("answer to two"), file == "trace");
    }
}

#[test]
fn a_launch_too_large_to_import_is_refused_and_a_turn_of_it_is_not() {
    let (project, mut tape) = (Project::new(), Tape::new());
    let update = json!({"sessionUpdate": "tool_call_update", "toolCallId": "c", "rawOutput": vec![0; 180_000]});
    tape.turn("one").prompt("two");
    (0..3).fold(&mut tape, |tape, _| tape.update(update.clone()));
    project.write("t.jsonl", tape.end_turn().turn("three").text());
    let refusal = run_capped(&project, "import t.jsonl --out s.yaml", 2);
    assert!(refusal.contains("too large to import: in turn 2") && refusal.contains("--turns"), "{refusal}");
    run_capped(&project, "import t.jsonl --out s.yaml --turns 3", 0);
    assert!(project.read("s.yaml").contains("answer to three") && !project.read("s.yaml").contains("rawOutput"));
}

#[test]
fn a_trace_from_run_with_as_many_chunks_as_a_run_allows_is_read() {
    let (project, mut tape) = (Project::new(), Tape::new());
    let run = json!({"t": 1, "pid": 0, "event": {"run": {"format": 1, "scenario": "flood", "control": {}}}});
    let chunk = json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "word "}});
    let thousand = format!("{}\n", tape.update_frame(chunk)).repeat(1000);
    for _ in 0..150 {
        tape.write(thousand.as_bytes());
    }
    project.write("t.jsonl", format!("{run}\n{}", tape.text()));
    let source = Source::open(&project.path("t.jsonl")).unwrap().with_run_limit();
    assert!(source.map(Result::unwrap).count() > 150);
}

#[test]
fn a_trace_from_run_that_is_too_long_to_hold_is_refused() {
    let project = Project::new();
    let run = json!({"t": 1, "pid": 0, "event": {"run": {"format": 1, "scenario": "flood", "control": {}}}});
    let mut tape = Tape::new();
    tape.say(&",".repeat(3_300_000));
    project.write("t.jsonl", format!("{run}\n{}", tape.text()));
    assert!(run_capped(&project, "check t.jsonl", 2).contains("too much to judge at once"));
    run_capped(&project, "show t.jsonl", 0);
}

#[test]
fn open_requests_with_many_values_are_let_go_and_the_log_is_judged() {
    let (project, mut tape) = (Project::new(), Tape::new());
    let values = format!("[{}0]", "0,".repeat(189_999));
    let request =
        |id| format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"_x/y\",\"params\":{{\"v\":{values}}}}}\n");
    project.write("log", tape.prompt("go").log() + &(10..100).map(request).collect::<String>());
    assert!(run_capped(&project, "check log", 0).contains("PASSED"));
}

#[test]
fn a_run_that_outgrows_its_limit_is_undecided() {
    let printed = run_capped(&Project::new(), "run pipes/update-flood --set chunks=5000000 --client reference", 3);
    assert!(printed.contains("undecided: the conversation outgrew"), "{printed}");
}
