//! Profiles as people write and save them.

use acp_conformance::profile::Profile;

use crate::project::Project;

#[test]
fn the_built_in_profiles_are_valid_and_carry_their_drivers() {
    for name in Profile::built_in() {
        let profile = Profile::find(name).unwrap();
        assert_eq!(profile.validate(), Ok(()), "{name}");
        assert!(!profile.command.contains(&"{driver}".into()), "{name}");
    }
}

#[test]
fn a_bom_crlf_and_no_final_newline_change_nothing() {
    let text = "command: [app, \"{agent}\"]\nfiles:\n  réglages.toml: |\n    a = 1\n    b = 2\nready_text: ›\n";
    let project = Project::new();
    let read = |text: &str| Profile::find(project.write("my app.yaml", text).path("my app.yaml").to_str().unwrap());
    assert_eq!(read(text).unwrap(), read(&format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))).unwrap());
}

#[test]
fn a_bad_profile_is_refused_with_its_place_and_the_choices() {
    let cases: [(&str, &[&str]); 17] = [
        ("comand: [app]", &["p.yaml:2:1", "comand", "ready_text"]),
        ("actions: {stop: driver}", &["p.yaml:2:11", "cancel"]),
        ("actions: {cancel: {signal: SIGKILL}}", &["p.yaml:2:", "SIGINT", "SIGTERM"]),
        ("actions: {cancel: {press: x}}", &["p.yaml:2:", "driver", "keys"]),
        ("format: 2", &["p.yaml: this is format 2"]),
        ("setup: [[]]", &["p.yaml: setup: a command has no words"]),
        ("env: {A: '{agnet}'}", &["p.yaml: env.A:", "Did you mean {agent}?", "{prompt}"]),
        ("env: {A=B: c}", &["p.yaml: env: \"A=B\""]),
        ("files: {../x: y}", &["p.yaml: files: \"../x\" must be relative"]),
        ("files: {~/x: y}", &["p.yaml: files: \"~/x\" must be relative"]),
        ("agent_name: bin/x", &["p.yaml: agent_name:"]),
        ("ready_text: ' '", &["p.yaml: ready_text:"]),
        ("actions: {cancel: driver}", &["p.yaml: actions.cancel:", "`actions.prompt`"]),
        ("actions: {prompt: {signal: SIGINT}}", &["p.yaml: actions.prompt:", "driver, command, line, keys"]),
        ("actions: {quit: {keys: q}}", &["p.yaml: actions.quit:", "`terminal: true`"]),
        ("terminal: true\nactions: {allow: {keys: y}}", &["p.yaml: actions.allow:", "`permission_text`"]),
        ("policy: {retry: {times: 1, errors: [busy]}}", &["p.yaml: policy.retry.errors:", "{code: -32003}"]),
    ];
    let project = Project::new();
    for (text, parts) in cases {
        project.write("p.yaml", format!("command: [app, '{{agent}}']\n{text}\n"));
        let printed = project.run(&["run", "--client", "p.yaml"], 2);
        assert!(parts.iter().all(|part| printed.contains(part)), "{text}\n{printed}");
    }
    assert!(project.run(&["run", "--client", "acp"], 2).contains("acp-factory, acpx, acpx-persistent"));
    assert!(project.write("p.yaml", "command: [app]").run(&["run", "--client", "p.yaml"], 2).contains("a real one"));
}
