//! The JSON Schemas agree with the parsers, and the completions with the commands.

use std::fs;

use acp_fake_agent::{scenario::Source, yaml};
use jsonschema::Validator;
use serde_json::Value;

use crate::{
    project::{Project, repository},
    switchable::assert_has,
};

fn validator(format: &str) -> Validator {
    let text = Project::new().run(&["schema", format], 0);
    assert!(!text.contains("definitions/Self"), "a type with a short spelling must give its own name as `remote`");
    jsonschema::draft7::new(&serde_json::from_str(&text).unwrap()).unwrap()
}

fn fault(validator: &Validator, text: &str) -> Option<String> {
    validator.validate(&yaml::parse::<Value>(text, "example").unwrap()).err().map(|error| error.to_string())
}

#[test]
fn every_built_in_scenario_validates_as_written_and_as_printed() {
    let validator = validator("scenario");
    for source in Source::built_in() {
        assert_eq!(fault(&validator, &source.text), None, "{}", source.origin);
        assert_eq!(fault(&validator, &source.parse(&[]).unwrap().to_yaml()), None, "{}", source.origin);
    }
}

#[test]
fn the_scenario_schema_and_the_parser_agree() {
    let validator = validator("scenario");
    let right = [
        "idle",
        "{idle: }",
        "end_turn",
        "{end_turn: }",
        "{end_turn: refusal}",
        "{end_turn: {stop_reason: refusal}}",
        "{say: hi}",
        "{say: {text: hi}}",
        "{reject: busy}",
        "{echo: 3}",
        "{echo: '${n}'}",
        "{wait: 1m 30s}",
        "{wait: '${pause}'}",
        "{silence: 50ms}",
        "{user: cancel}",
        "{user: {prompt: again}}",
        "{respond: [1]}",
    ];
    let wrong = [
        "idel",
        "say",
        "wait",
        "{say: }",
        "{say: [a]}",
        "{say: {txt: hi}}",
        "{say: hi, end_turn: }",
        "{reject: bsy}",
        "{echo: many}",
        "{echo: -1}",
        "{wait: 5}",
        "{wait: soon}",
        "{silence: {method: x}}",
        "{user: dance}",
        "{exit: 256}",
        "{together: [{sya: hi}]}",
    ];
    for (steps, is_right) in [(&right[..], true), (&wrong[..], false)] {
        for step in steps {
            let text = format!("params: {{n: {{count: 2}}, pause: {{duration: 1s}}}}\nsteps: [expect, {step}]");
            let parsed = Source::new("example", text.clone()).parse(&[]);
            assert_eq!(
                (fault(&validator, &text).is_none(), parsed.is_ok()),
                (is_right, is_right),
                "{step}: {parsed:?}"
            );
        }
    }
    for text in ["stesp: []", "needs: [wak]", "then: [{shows: 1}]", "steps: [{expect: {rule: no/such-rule}}]"] {
        assert!(fault(&validator, text).is_some(), "{text}");
    }
}

#[test]
fn profiles_and_baselines_validate_and_wrong_ones_do_not() {
    let (profile, baseline) = (validator("profile"), validator("baseline"));
    for file in fs::read_dir(repository().join("conformance/profiles")).unwrap() {
        let path = file.unwrap().path();
        assert_eq!(fault(&profile, &fs::read_to_string(&path).unwrap()), None, "{}", path.display());
    }
    for text in ["comand: [a]", "command: a b", "actions: {cancel: {signal: SIGFOO}}", "start_timeout: long"] {
        assert!(fault(&profile, text).is_some(), "{text}");
    }
    let known = "{format: 1, known: [{rule: turn/ends, reason: ours, scenarios: [a/b]}]}";
    assert_eq!(fault(&baseline, known), None);
    assert!(fault(&baseline, &known.replace("reason: ours,", "")).is_some());
}

#[test]
fn completions_offer_the_public_commands_and_their_options() {
    let project = Project::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = project.run(&["completions", shell], 0);
        ["merge", "baseline", "fail-on"].iter().for_each(|word| assert_has(&script, word));
        assert!(!script.contains("supervisor"));
    }
}
