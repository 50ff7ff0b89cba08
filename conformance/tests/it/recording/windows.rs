//! A trace judged in windows gets the verdict that it gets whole, whichever rules there are.

use acp_conformance::{
    profile::{Policy, Retry, Trigger},
    recording::{Source, check::check},
};
use proptest::prelude::*;
use serde_json::json;

use super::tape::{CWD, Tape, result};
use crate::project::Project;

const SOUND: u8 = 9;
const FAULTY: u8 = 7;

/// One exchange: a sound one below [`SOUND`], and a faulty one from there.
fn play(tape: &mut Tape, episode: u8, number: u64, sessions: &mut Vec<String>) {
    let (text, id) = (format!("prompt {number}"), number * 10);
    match episode {
        0 => tape.turn(&text),
        1 => (0..12).fold(tape.prompt(&text), |tape, _| tape.say("word ")).end_turn(),
        2 => tape.prompt(&text).busy().wait(100).idle().turn(&text),
        3 => tape.prompt(&text).read_file(id).say("a").client(result(id, json!({"content": "x"}))).end_turn(),
        4 => {
            tape.prompt(&text).ask_permission(id).cancel();
            tape.client(result(id, json!({"outcome": {"outcome": "cancelled"}})))
                .respond(json!({"stopReason": "cancelled"}))
        }
        5 => tape.turn(&text).wait(900).wake(&text).turn("fetch the work"),
        6 => {
            sessions.push(format!("s-{number}"));
            tape.open(&sessions[sessions.len() - 1])
        }
        7 => {
            tape.session = sessions[number as usize % sessions.len()].clone();
            tape.wait(20_000).turn(&text)
        }
        8 => {
            let terminal = json!({"terminalId": text});
            tape.prompt(&text).ask(id, "terminal/create", json!({"command": "ls", "cwd": CWD}));
            tape.client(result(id, terminal.clone())).end_turn().turn(&format!("after {text}")).prompt("release it");
            tape.ask(id + 1, "terminal/release", terminal).client(result(id + 1, json!({}))).end_turn()
        }
        9 => (0..22).fold(tape, |tape, _| tape.prompt(&text).busy()).turn(&text),
        10 => tape.prompt(&text).say("working").read_file(id).end_turn(),
        11 => tape.turn(&text).wait(900).wake(&text).wait(20_000).turn("is it done?"),
        12 => tape.client(result(id, json!({}))),
        13 => tape.request("session/prompt", json!({"sessionId": "never-opened", "prompt": []})).end_turn(),
        14 => tape
            .prompt(&text)
            .ask_permission(id)
            .client(result(id, json!({"outcome": {"outcome": "selected", "optionId": "?"}})))
            .end_turn(),
        _ => tape
            .request("session/load", json!({"sessionId": "old", "cwd": "here", "mcpServers": []}))
            .respond(json!({})),
    }
    .wait(1000);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, failure_persistence: None, max_shrink_iters: 50, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
    #[test]
    fn windows_agree_with_the_whole(
        mut episodes in prop::collection::vec(0..SOUND, 4..14),
        fault in prop::option::weighted(0.7, (SOUND..SOUND + FAULTY, any::<prop::sample::Index>())),
        window in 1..12_usize,
        declares in any::<bool>(),
    ) {
        fault.inspect(|(fault, at)| episodes.insert(at.index(episodes.len()), *fault));
        let mut tape = Tape::new();
        let mut sessions = vec![tape.session.clone()];
        episodes.iter().zip(1..).for_each(|(episode, number)| play(&mut tape, *episode, number, &mut sessions));
        let project = Project::new();
        project.write("t.jsonl", tape.wait(30_000).close().text());
        let policy = Policy { retry: declares.then(|| Retry::new(1, Trigger::Idle)), ..Policy::default() };
        let [whole, windowed] = [usize::MAX, window].map(|window| {
            let verdict = check(Source::open(&project.path("t.jsonl")).unwrap(), &policy, window).unwrap().verdict;
            let mut found: Vec<_> = verdict.findings.into_iter().map(|found| (found.rule, found.got)).collect();
            found.sort();
            (found, verdict.held, verdict.decision)
        });
        prop_assert!(fault.is_some() || whole.0.is_empty(), "{:?}", whole.0);
        // A window that is cut in the middle of a retry can credit a rule which the whole does not exercise.
        prop_assert_eq!(whole.1.difference(&windowed.1).next(), None);
        prop_assert_eq!((windowed.0, windowed.2), (whole.0, whole.2));
    }
}
