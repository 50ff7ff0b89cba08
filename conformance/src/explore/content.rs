//! Text that breaks careless code, sent through one channel of the client. It has to arrive intact.
//!
//! Where a text is both sent and expected, it is a parameter, so that shrinking shortens both alike.

use acp_fake_agent::{scenario::escape, wire};
use proptest::{collection::vec, sample::select, strategy::Strategy};
use serde_json::{Value, json};

use super::{Schedule, script::one_of};

/// A way for text to pass through a client.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Channel {
    /// The agent's message, to the user.
    Message,
    /// The user's first prompt, as one line.
    FirstPrompt,
    /// A later prompt of many lines.
    LaterPrompt,
    /// `fs/read_text_file`.
    Read,
    /// `fs/write_text_file`.
    Write,
    /// A command's argument and variable, and its output.
    Terminal,
}

/// What format strings, shells, markup, escapes and encodings act on. None has a backtick or a line break.
const PIECES: &[&str] = &[
    "plain",
    "100% %s %d",
    "%2F%20",
    "Vec<Inner>",
    "a < b && c > d",
    "list[index]",
    "{0} {name} {{x}}",
    "$1 $& $HOME",
    r"C:\new\table",
    r"\n\u0041\\",
    "\"double\" 'single'",
    "*star* ~ ; | #",
    "null",
    "naïve café",
    "日本語",
    "😀",
];

/// How a line is indented, and whether a blank line comes before it.
const STARTS: &[&str] = &["", "", "    ", "\n", "\n  "];

/// Cases for a client that has these channels. There must be at least one.
pub fn content(channels: &[Channel]) -> impl Strategy<Value = Schedule> + use<> {
    let lines = |count| vec((one_of(STARTS), one_of(PIECES)), count);
    let text = one_of(&[1, 3, 3, 12, 12, 300]).prop_flat_map(move |count| lines(count..=count));
    (select(channels.to_vec()), text).prop_map(|(channel, lines)| schedule(channel, &lines))
}

fn schedule(channel: Channel, lines: &[(&str, &str)]) -> Schedule {
    let numbered = || (1..).zip(lines);
    let text: String = numbered().map(|(number, (start, piece))| format!("{start}line{number} {piece}\n")).collect();
    let one_line: String = lines.iter().take(12).map(|(_, piece)| format!("{piece} ")).collect();
    let mut scenario = json!({"then": [{"completes": "turn/completes"}]});
    let mut steps = vec![json!({"expect": wire::PROMPT})];
    match channel {
        Channel::Message => {
            // A renderer leaves the inside of a code span as it is.
            let chunk = |(number, (_, piece)): (u32, &(&str, &str))| format!("from{number}x `{piece}` to{number}xx\n");
            steps.extend(numbered().map(|line| json!({"say": escape(&chunk(line))})));
            scenario["then"] = json!([{"completes": "turn/completes"}, {"shows_every_word": "turn/shows-text"}]);
        }
        Channel::FirstPrompt => scenario["prompt"] = format!("unmistakable {one_line}end").into(),
        Channel::LaterPrompt => steps.extend([
            json!("end_turn"),
            json!({"user": {"prompt": "unmistakable\n${text}\nend"}}),
            json!({"expect": {"method": wire::PROMPT, "or_skip": "the client sent no second prompt on this connection"}}),
        ]),
        Channel::Read => steps.extend(read()),
        Channel::Write => steps.extend(write()),
        Channel::Terminal => steps.extend(terminal()),
    }
    steps.push(json!("end_turn"));
    scenario["steps"] = steps.into();
    match channel {
        Channel::Message | Channel::FirstPrompt => {}
        Channel::Terminal => scenario["params"] = json!({"text": {"text": one_line}}),
        _ => scenario["params"] = json!({"text": {"text": text.trim_end()}}),
    }
    Schedule(serde_json::from_value(scenario).expect("the steps are valid"))
}

const PATH: &str = "${dir}/notes.txt";

fn read() -> [Value; 2] {
    let answer = json!({"result": {"content": {"$one_of": ["${text}\n", "${text}"]}}});
    [
        json!({"write_file": {"path": PATH, "text": "${text}\n"}}),
        json!({"request": {
            "method": wire::READ_FILE, "params": {"path": PATH}, "user": "allow",
            "answer": answer, "rule": "fs/read-returns-content",
        }}),
    ]
}

fn write() -> [Value; 3] {
    [
        json!({"request": {
            "method": wire::WRITE_FILE, "params": {"path": PATH, "content": "${text}\n"}, "user": "allow",
            "answer": {"result": {"$one_of": [null, {}]}},
        }}),
        json!({"read_file": {"path": PATH, "as": "stored"}}),
        // An editor may make the file, and hold the text in an unsaved buffer.
        json!({"check": {"value": "${stored}", "is": {"$one_of": ["${text}\n", ""]}, "rule": "fs/write-stores-content"}}),
    ]
}

fn terminal() -> [Value; 5] {
    let create = json!({
        "command": "${helper}", "args": ["print=(${text})", "env=FAKE_VALUE"],
        "env": [{"name": "FAKE_VALUE", "value": "[${text}]"}],
    });
    let id = json!({"terminalId": "${made.result.terminalId}"});
    [
        json!({"request": {
            "method": wire::TERMINAL_CREATE, "params": create, "user": "allow", "as": "made", "answer": {"result": {}},
        }}),
        json!({"request": {"method": "terminal/wait_for_exit", "params": id}}),
        // The exit can be seen before the last output.
        json!({"wait": "100ms"}),
        json!({"request": {
            "method": "terminal/output", "params": id, "rule": "terminal/keeps-output",
            "answer": {"result": {"output": {"$contains": "(${text})[${text}]"}}},
        }}),
        json!({"request": {"method": "terminal/release", "params": id}}),
    ]
}
