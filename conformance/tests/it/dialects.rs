//! The runner's `--dialect`.

use crate::project::Project;

#[test]
fn a_users_dialect_replaces_only_the_default() {
    let project = Project::new();
    project.write("acme.yaml", "busy: {reject: {code: -32050, message: Try later}}");
    let scenarios = ["busy/later-idle", "busy/dialect-goose"];
    project
        .run(&[&["run", "--client=reference", "--dialect=acme.yaml", "--traces=traces"], &scenarios[..]].concat(), 0);
    let shown = scenarios.map(|name| project.run(&["show", &format!("traces/{name}.jsonl")], 0));
    assert_eq!(shown.each_ref().map(|text| text.contains("-32050")), [true, false], "{shown:?}");
    assert!(shown[1].contains("-32602"), "{shown:?}");
}
