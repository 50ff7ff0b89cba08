//! Other programs' logs: the forms that are read, and what is said of the rest.

use acp_conformance::recording::Source;
use acp_fake_agent::trace::Event;
use serde_json::{Value, json};

use super::tape::{Tape, call, conversation, result};
use crate::project::Project;

/// Each frame, and whether it is the client's. Only a log's directions tell who answers the two requests with id 4.
fn frames() -> Vec<(bool, Value)> {
    let mut tape = Tape::new();
    tape.prompt("go {\"é\"}").read_file(0).client(result(0, json!({"content": "notes\n"}))).say("hello").busy();
    tape.request("session/set_mode", json!({"sessionId": tape.session, "modeId": "code"}));
    tape.ask(4, "_acme/ping", json!({})).respond(json!({})).client(result(4, json!(null)));
    tape.client(call(None, "_acme/note", json!({})));
    let frames = conversation(&tape.text()).frames;
    frames
        .iter()
        .map(|frame| (frame.side == acp_conformance::conversation::Side::Client, (*frame.json).clone()))
        .collect()
}

fn events(file: impl AsRef<[u8]>) -> Vec<Event> {
    let project = Project::new();
    Source::open(&project.write("log", file).path("log")).unwrap().map(|record| record.unwrap().event).collect()
}

fn read(file: &str) -> Vec<(bool, Value)> {
    let frame = |event| match event {
        Event::Read(data) => Some((true, serde_json::from_slice(&data.0).unwrap())),
        Event::Write { data, .. } => Some((false, serde_json::from_slice(&data.0).unwrap())),
        Event::Start { .. } | Event::Log(_) => None,
        other => panic!("{other:?} in\n{file}"),
    };
    events(file).into_iter().filter_map(frame).collect()
}

fn log(line: impl Fn(bool, &Value) -> String) -> String {
    frames().iter().map(|(is_client, frame)| line(*is_client, frame) + "\n").collect()
}

#[test]
fn a_prefix_is_passed_over_and_its_direction_is_learned() {
    let prefixes = [
        ("2027-01-01T10:00:00.123Z --> ", "2027-01-01T10:00:00.123Z <-- "),
        ("[10:00:00 AM] <<< ", "[10:00:00 AM] >>> "),
        ("Jan  1 10:00:00 DEBUG my_app::rpc: send: ", "Jan  1 10:00:00 DEBUG my_app::rpc: recv: "),
        ("\u{1b}[32mclient → agent\u{1b}[0m ", "\u{1b}[34magent → client\u{1b}[0m "),
        ("1798797600\tC>\t", "1798797600\tA>\t"),
        ("[my editor][stdin] ", "[my editor][stdout] "),
    ];
    for (client, agent) in prefixes {
        let prefix = |is_client| if is_client { client } else { agent };
        assert_eq!(read(&log(|is_client, frame| format!("{}{frame} (2 ms)", prefix(is_client)))), frames());
        assert_eq!(read(&log(|is_client, frame| format!("{}{frame:#}", prefix(is_client)))), frames());
    }
}

#[test]
fn pretty_printed_frames_and_arrays_are_read_as_one_frame_a_line_is() {
    let (plain, array) =
        (log(|_, frame| frame.to_string()), Value::from_iter(frames().into_iter().map(|(_, frame)| frame)));
    let forms = [
        log(|_, frame| format!("{frame:#}")),
        log(|_, frame| format!("{frame:#}\n")).replace('\n', "\r\n").replace("  ", "\t"),
        log(|_, frame| format!("2027-01-01 10:00:00,123 INFO {frame}")),
        format!("```json\n{array:#}\n```\n"),
        array.to_string(),
        plain.replace('\n', ""),
        format!("Config {{\n  name: 1\n}}\n[mcp] --> {}\n{plain}", call(Some(0.into()), "initialize", json!({}))),
    ];
    for form in forms {
        assert_eq!(read(&form), read(&plain), "{form}");
    }
}

/// The shape is that of `serialize_observed_messages` in Zed's `crates/acp_tools`.
fn zed_export(frames: &[(bool, Value)]) -> String {
    let message = |(is_client, frame): &(bool, Value)| {
        let (kind, body) = match (frame.get("method"), frame.get("id")) {
            (Some(_), Some(_)) => ("request", &frame["params"]),
            (Some(_), None) => ("notification", &frame["params"]),
            (None, _) => ("response", frame.get("error").unwrap_or(&frame["result"])),
        };
        let direction = if *is_client { "outgoing" } else { "incoming" };
        let method = frame["method"].as_str().unwrap_or("[unrecognized response]");
        json!({"_direction": direction, "_type": kind, "id": frame["id"], "method": method, "params": body})
    };
    let stderr = json!({"_direction": "stderr", "_type": "stderr", "id": null, "method": "stderr", "params": "bye"});
    format!("{:#}", Value::from_iter(frames.iter().map(message).chain([stderr])))
}

#[test]
fn zeds_export_is_checked_shown_and_imported() {
    assert_eq!(read(&zed_export(&frames())), frames());
    // Zed keeps only the last messages, so an export can begin with the answer to a request that it lacks.
    assert_eq!(read(&zed_export(&frames()[6..]))[0], frames()[7]);

    let project = Project::new();
    project.write("zed.json", zed_export(&frames()[..9]));
    assert!(project.run(&["check", "zed.json"], 0).contains("Zed's export has no `jsonrpc` fields"));
    let shown = project.run(&["show", "zed.json"], 0);
    assert!(shown.contains("<--   error #3 {\"code\":-32003") && shown.contains("(stderr: bye)"), "{shown}");
    project.run(&["import", "zed.json", "--out=s.yaml"], 0);
    assert!(project.read("s.yaml").contains("say: hello"));
}

#[test]
fn any_other_form_gets_its_cause_and_the_form_that_is_needed() {
    let plain = log(|_, frame| frame.to_string());
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let quoted = "line 1 has one inside other text or JSON, or in another notation. It needs to be";
    let cases = [
        (utf16(&format!("\u{feff}{plain}"), u16::to_le_bytes), "this is UTF-16, and it needs to be UTF-8"),
        (utf16(&plain, u16::to_be_bytes), "this is UTF-16, and it needs to be UTF-8"),
        (vec![0x1f, 0x8b, 8, 0], "this is compressed"),
        (log(|_, frame| json!({"t": 1, "message": frame}).to_string()).into(), quoted),
        (log(|_, frame| json!({"message": frame.to_string()}).to_string()).into(), quoted),
        (plain.replace('"', "'").into(), quoted),
        (log(|_, frame| frame.to_string()[..30].into()).into(), "line 1 is cut short"),
        (format!("{:#}\n", json!(Tape::new().records[0])).into(), "it needs one record a line"),
        ("hello\n".into(), "no trace record or JSON-RPC frame in it. It needs to be"),
    ];
    for (file, cause) in cases {
        for command in [&["check"][..], &["show"], &["import", "--out=s.yaml"]] {
            let printed = Project::new().write("log", &file).run(&[command, &["log"]].concat(), 2);
            assert!(printed.contains(cause), "{printed}");
        }
    }
}

#[test]
fn a_log_without_both_directions_in_order_accuses_nobody() {
    let side = |client| log(|is_client, frame| if is_client == client { frame.to_string() } else { String::new() });
    let project = Project::new();
    project.write("whole", Tape::new().turn("go").log());
    for file in [side(true), side(false), side(true) + &side(false)] {
        let printed = project.write("log", file).run(&["check", "log", "whole", "--json=report.json"], 3);
        assert!(printed.contains("it needs both directions"), "{printed}");
        let results = project.json("report.json")["results"].take();
        let outcome = |at: usize| (&results[at]["status"], &results[at]["findings"]);
        assert_eq!([outcome(0), outcome(1)], [(&json!("error"), &json!([])), (&json!("pass"), &json!([]))]);
        assert!(project.run(&["import", "log", "--out=s.yaml"], 3).contains("it needs both directions"));
        assert!(project.run(&["show", "log"], 0).contains("note: this has"));
    }
}

#[test]
fn a_damaged_frame_is_marked_as_lost_in_its_place_and_the_next_is_read() {
    let frames: Vec<Value> = Tape::new().turn("go").log().lines().map(|line| line.parse().unwrap()).collect();
    for pretty in [false, true] {
        let text = |frame: &Value| if pretty { format!("{frame:#}\n") } else { format!("{frame}\n") };
        let [before, after] = [&frames[..3], &frames[4..]].map(|frames| frames.iter().map(text).collect::<String>());
        let frame = text(&frames[3]);
        let whole = events(format!("{before}{frame}{after}"));
        let cut = (1..frame.len() - 1).map(|length| format!("{}\n", &frame[..length]));
        let others = [format!("ERROR cannot handle {frame}"), frame.replace(':', "="), frame[20..].into()];
        for damaged in cut.chain(others) {
            let mut read = events(format!("{before}{damaged}{after}"));
            read.dedup();
            assert!(read == [&whole[..4], &[Event::Lost], &whole[5..]].concat(), "{damaged}");
        }
    }
}

#[test]
fn a_cut_line_of_a_trace_is_marked_in_each_launch_that_was_running() {
    let trace = Tape::new().close().launch().launch().text();
    let project = Project::new();
    project.write("t.jsonl", &trace[..trace.len() - 9]);
    let records = Source::open(&project.path("t.jsonl")).unwrap().map(Result::unwrap);
    assert!(records.filter(|record| record.event == Event::Lost).map(|record| record.pid).eq([8, 9]));
    assert_eq!(project.run(&["show", "t.jsonl"], 0).matches("(a line is missing here)").count(), 1);
}
