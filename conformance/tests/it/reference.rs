//! The reference client passes everything, with the traces in `snapshots/`.

use acp_conformance::report::Report;

use crate::{
    own_frames,
    project::{Project, repository},
};

#[test]
fn the_reference_client_passes_the_suite_and_matches_its_snapshots() {
    let (project, snapshots) = (Project::new(), repository().join("snapshots"));
    project.run(
        &[
            "run",
            "--client=reference",
            "--json=report.json",
            "--traces=traces",
            "--snapshots",
            snapshots.to_str().unwrap(),
        ],
        0,
    );
    let report: Report = serde_json::from_value(project.json("report.json")).unwrap();
    assert!(report.results.iter().all(|outcome| outcome.findings.is_empty()));
    // Only what it does not advertise may be skipped.
    assert_eq!(report.summary.undecided, 0);
    for outcome in report.results.iter().filter(|outcome| outcome.reason.is_some()) {
        assert_eq!(outcome.snapshot, None, "{} was launched and not decided", outcome.scenario);
    }
    own_frames::check(&report, &project);
    std::fs::remove_dir_all(project.path("traces")).unwrap();
    let left: Vec<_> = std::fs::read_dir(project.path("")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["report.json"]);
}
