//! Snapshots of the wire.

use std::fs;

use crate::project::Project;

const SNAP: &str = "snaps/reference/own/turn.snap";
const PENDING: &str = "snaps/reference/own/turn.snap.new";

fn run(project: &Project, more: &[&str], code: i32) -> String {
    project.run(&[&["run", "own", "--client=reference", "--snapshots=snaps"], more].concat(), code)
}

fn project_that_says(text: &str) -> Project {
    let project = Project::new();
    project.write("own/turn.yaml", format!("steps: [expect, say: {text}, end_turn]"));
    project
}

#[test]
fn a_missing_snapshot_fails_until_it_is_accepted() {
    let project = project_that_says("hello");
    assert!(run(&project, &[], 1).contains("snapshot missing"));
    let pending = project.read(PENDING);
    assert!(!project.path(SNAP).exists());
    run(&project, &["--update"], 0);
    assert_eq!((project.read(SNAP), project.path(PENDING).exists()), (pending, false));
    run(&project, &[], 0);
}

#[test]
fn drift_gives_a_diff_and_leaves_the_snapshot_alone() {
    let project = project_that_says("hello");
    run(&project, &["--update"], 0);
    let accepted = project.read(SNAP);
    project.write("own/turn.yaml", "steps: [expect, together: [say: hello, end_turn]]");
    let printed = run(&project, &[], 1);
    let changes: Vec<_> = printed.lines().filter(|line| line.starts_with("  -<") || line.starts_with("  +<")).collect();
    insta::assert_snapshot!(changes.join("\n"));
    assert_eq!((project.read(SNAP), project.read(PENDING).contains('┌')), (accepted, true));
}

#[test]
fn insta_reads_the_file() {
    let project = project_that_says("hello");
    run(&project, &["--update"], 0);
    let snapshot = insta::Snapshot::from_file(&project.path(SNAP)).unwrap();
    assert!(snapshot.as_text().unwrap().to_string().starts_with("-->   initialize #<c1> "));
}

#[test]
fn a_snapshot_as_people_save_it_still_matches_and_a_foreign_file_is_refused() {
    let project = project_that_says("Grüße");
    run(&project, &["--update"], 0);
    let clean = project.read(SNAP);
    for saved in
        [format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), clean.trim_end().to_owned(), clean.clone() + "\n\n"]
    {
        run(project.write(SNAP, saved), &[], 0);
    }
    assert!(run(project.write(SNAP, clean.replace("format 1", "format 2")), &[], 2).contains("turn.snap"));
}

#[test]
fn the_snapshot_of_a_scenario_that_is_now_skipped_is_flagged() {
    let project = project_that_says("hello");
    run(&project, &["--update"], 0);
    project
        .write("own/turn.yaml", "needs: [no_wake]\nsteps: [expect, end_turn]")
        .write("own/other.yaml", "steps: [expect, end_turn]");
    assert!(run(&project, &[], 1).contains("now skipped"));
    run(&project, &["--update"], 0);
    assert!(!project.path(SNAP).exists());
}

#[test]
fn volatile_values_are_symbolic() {
    let client = r#"
        say() { printf '%s\n' "$1"; read -r answer <&3; }
        mkfifo "$TMPDIR/back"
        id() { od -An -N16 -tx1 /dev/urandom | tr -d ' \n'; }
        {
            exec 3<"$TMPDIR/back"
            say '{"jsonrpc":"2.0","id":"'$(id)'","method":"initialize","params":{"protocolVersion":1,"clientCapabilities":{},"clientInfo":{"version":"'$$'","name":"own"}}}'
            say '{"params":{"mcpServers":[],"cwd":"'"$PWD"'"},"jsonrpc":"2.0","id":'$$',"method":"session/new"}'
            say '{"jsonrpc":"2.0","id":"last","method":"session/prompt","params":{"sessionId":"session-1","prompt":[{"type":"text","text":"'"in $PWD/src, $HOME at $(date -u +%FT%TZ), $(id)"'"}]}}'
            while case $answer in *stopReason*) false ;; esac; do read -r answer <&3; done
        } | "$1" >"$TMPDIR/back"
    "#;
    let snapshots = [(); 2].map(|()| {
        let project = Project::new();
        project.write("own/turn.yaml", "steps: [expect, end_turn]");
        project.run(&["run", "own", "--snapshots=snaps", "--update", "--", "sh", "-c", client, "sh", "{agent}"], 0);
        fs::read_to_string(project.path("snaps/own/own/turn.snap")).unwrap()
    });
    assert_eq!(snapshots[0], snapshots[1]);
    assert!(snapshots[0].contains("in <cwd>/src, <scratch>/home at <time>, <hex1>"), "{}", snapshots[0]);
}
