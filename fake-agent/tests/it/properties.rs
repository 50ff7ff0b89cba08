//! What holds for any input.

use acp_fake_agent::{
    engine::Effect,
    scenario::{Say, Scenario, Source, Step, escape, steps},
    trace::{Bytes, Event, Note, Reader, Record},
    wire::Kind,
};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::simulation::{Simulation, knobs, scenario};

const FLAGS: [&str; 11] = [
    "--busy-prompts 2",
    "--busy-skip 1",
    "--same-chunk",
    "--idle-delay 30ms",
    "--busy-for 150ms",
    "--pending-jobs 2",
    "--wake-after 20ms",
    "--subagents 1",
    "--quiescence hold",
    "--chunks 3",
    "--busy-reason none",
];

fn any_knobs() -> impl Strategy<Value = Scenario> {
    let dialects: Vec<_> = acp_fake_agent::dialect::Dialect::all().collect();
    (prop::sample::subsequence(&FLAGS[..], 0..6), select(dialects))
        .prop_map(|(flags, dialect)| knobs(&format!("{} --dialect {dialect}", flags.join(" "))))
}

/// The scenarios that read no files and make no huge frames, since those need a shell and time.
fn any_scenario() -> impl Strategy<Value = Scenario> {
    let light = Source::built_in()
        .filter(|source| ["busy/", "wake/", "quiescence/"].iter().any(|area| source.origin.starts_with(area)));
    prop_oneof![any_knobs(), select(light.map(|source| source.parse(&[]).unwrap()).collect::<Vec<_>>())]
}

/// A handshake, and then frames of every kind.
fn any_input() -> impl Strategy<Value = Vec<u8>> {
    let methods = [
        "session/prompt",
        "session/prompt",
        "session/prompt",
        "session/cancel",
        "session/new",
        "session/load",
        "session/close",
        "_x",
        "",
    ];
    prop::collection::vec((select(methods.to_vec()), 1..3_u32, "[aé€😀]{0,3}"), 0..12).prop_map(|calls| {
        let capabilities = json!({"_meta": {"bb.dev": {"agentWake": calls.len() % 2}}});
        let version = 1 + calls.len() / 2 % 2;
        let opening = [("initialize", 1, String::new()), ("session/new", 1, String::new())];
        let line = |(id, (method, session, text)): (usize, (&str, u32, String))| {
            let params = json!({
                "protocolVersion": version, "clientCapabilities": capabilities, "cwd": "/", "sessionId": format!("session-{session}"),
                "prompt": [{"type": "text", "text": text}],
            });
            match method {
                "" => format!("{text}\n"),
                "session/cancel" => format!("{}\n", json!({"method": method, "params": params})),
                _ => format!("{}\n", json!({"id": id, "method": method, "params": params})),
            }
        };
        opening.into_iter().chain(calls).enumerate().map(line).collect::<String>().into_bytes()
    })
}

/// The bytes written, and the other effects but the notes on pauses, which follow reads.
fn behaviour<'a>(scenario: &Scenario, reads: impl Iterator<Item = &'a [u8]>) -> (String, Vec<Effect>) {
    let (mut agent, mut written) = (Simulation::new(scenario), String::new());
    for read in reads {
        agent.engine.handle_input(read);
        written += &agent.poll().text();
    }
    written += &agent.wait(60_000).text();
    agent.effects.retain(|effect| !matches!(effect, Effect::Note(Note::Paused(_))));
    (written, agent.effects)
}

/// A built-in scenario with a few bytes changed.
fn damaged_scenario() -> impl Strategy<Value = String> {
    let texts: Vec<_> = Source::built_in()
        .map(|source| source.text)
        .filter(|text| !text.contains("pad") && !text.contains("times"))
        .collect();
    let edits = prop::collection::vec(
        (any::<prop::sample::Index>(), select(vec!["", "-", ":", "\n", " ", "{", "[", "$", "&a", "*a", "0"])),
        1..4,
    );
    (select(texts), edits).prop_map(|(text, edits)| {
        let mut characters: Vec<String> = text.chars().map(String::from).collect();
        for (at, replacement) in edits {
            *at.get_mut(&mut characters) = replacement.into();
        }
        characters.concat()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_chunking_of_the_same_input_gives_the_same_behaviour(
        scenario in any_scenario(), input in any_input(), cuts in prop::collection::vec(any::<prop::sample::Index>(), 0..40),
    ) {
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(input.len())).chain([0, input.len()]).collect();
        cuts.sort_unstable();
        let pieces = cuts.windows(2).map(|piece| &input[piece[0]..piece[1]]);
        prop_assert_eq!(behaviour(&scenario, pieces), behaviour(&scenario, [&input[..]].into_iter()));
    }

    #[test]
    fn under_any_knobs_each_request_is_answered_exactly_once(scenario in any_knobs(), input in any_input()) {
        let ids = |text: &str, kind| {
            let frames = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            let mut ids: Vec<_> = frames.filter(|frame| Kind::of(frame) == kind).filter_map(|frame| frame["id"].as_u64()).collect();
            ids.sort_unstable();
            ids
        };
        let (written, _) = behaviour(&scenario, [&input[..]].into_iter());
        prop_assert_eq!(ids(&written, Kind::Response), ids(str::from_utf8(&input).unwrap(), Kind::Request));
    }

    #[test]
    fn knobs_can_be_written_as_a_file(original in any_knobs()) {
        prop_assert_eq!(scenario(&original.to_yaml()), original);
    }

    #[test]
    fn any_text_survives_being_written_as_a_file(text in "(?s).{0,12}|[-:#'\" \n~a1e.]{0,5}") {
        let original = Scenario { steps: steps([Step::Say(Say { text: escape(&text), message_id: None })]), ..Scenario::default() };
        prop_assert_eq!(scenario(&original.to_yaml()), original);
    }

    #[test]
    fn a_damaged_scenario_is_refused_by_name_or_plays(text in damaged_scenario(), input in any_input()) {
        match Source::new("damaged.yaml", text).parse(&[]) {
            Ok(scenario) => prop_assert!(Simulation::new(&scenario).send(json!(String::from_utf8_lossy(&input))).0.len() < 1000),
            Err(error) => prop_assert!(error.to_string().contains("damaged.yaml"), "{}", error),
        }
    }

    #[test]
    fn a_trace_keeps_any_bytes_and_can_be_cut_anywhere(bytes in any::<Vec<u8>>(), cut in any::<prop::sample::Index>()) {
        let record = Record { t: 1, pid: 2, event: Event::Read(Bytes(bytes)) };
        let line = serde_json::to_vec(&record).unwrap();
        let file = [&line[..], b"\r\n", &line[..1 + cut.index(line.len() - 1)], b"\n", &line[..]].concat();
        let mut reader = Reader::new(&file[..]);
        prop_assert_eq!(reader.by_ref().collect::<Result<Vec<_>, _>>().unwrap(), [record.clone(), record]);
        prop_assert_eq!(reader.cut_lines(), 1);
    }
}
