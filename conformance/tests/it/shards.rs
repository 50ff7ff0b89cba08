//! `--shard` and `merge`.

use std::thread;

use crate::switchable::{assert_has, project};

#[test]
fn shards_merge_into_the_verdict_of_the_whole_run() {
    let project = project();
    project.switch("faulty", true).judge("control ./own --json=whole.json", 1);
    // Five scenarios are dealt: control and risky-too, plain and risky, and reads, which is skipped.
    for (shard, code) in [(1, 1), (2, 1), (3, 3)] {
        project.judge(&format!("control ./own --shard={shard}/3 --json={shard}.json"), code);
    }
    let count = |report| project.statuses(report).as_object().unwrap().len();
    assert_eq!(["1.json", "2.json", "3.json"].map(count), [2, 2, 1]);
    project.write("2.json", format!("\u{feff}{}", project.read("2.json").replace('\n', "\r\n")));
    project.run(&["merge", "3.json", "1.json", "2.json", "--json=merged.json"], 1);
    assert_eq!(project.statuses("merged.json"), project.statuses("whole.json"));
    assert_eq!(project.json("merged.json")["summary"], project.json("whole.json")["summary"]);
}

#[test]
fn merge_notices_a_missing_duplicate_or_foreign_shard() {
    let project = project();
    project.judge("./own --shard=1/2 --json=1.json", 0);
    project.judge("./own --shard=2/2 --json=2.json", 0);
    project.judge("./own --shard=1/3 --json=third.json", 0);
    project.judge("./own --shard=2/2 --fail-on=must --json=lenient.json", 0);
    project.judge("./own/plain.yaml ./own/risky.yaml --shard=2/2 --json=fewer.json", 0);
    project.judge("./own/plain.yaml --json=whole.json", 0);
    project.write("info", r#"{"name":"switchable","version":"2"}"#).judge("./own --shard=2/2 --json=newer.json", 0);
    project.switch("broken", true).judge("./own --shard=2/2 --json=broken.json", 3);
    project.write("future.json", r#"{"format": 2}"#).write("cut.json", &project.read("2.json")[..40]);

    project.run(&["merge", "1.json", "2.json"], 0);
    project.run(&["merge", "whole.json"], 0);
    project.run(&["merge", "1.json", "broken.json"], 3);
    assert_has(&project.run(&["merge", "1.json"], 2), "only 1 of 2 shards are here; missing: 2/2");
    for (other, cause) in [
        ("1.json", "are both shard 1/2"),
        ("third.json", "they are shards 1/2 and 1/3"),
        ("lenient.json", "are not from the same run"),
        ("fewer.json", "are not from the same run"),
        ("newer.json", "their clients are"),
        ("whole.json", "whole.json is not a shard"),
        ("future.json", "this is format 2"),
        ("cut.json", "cut.json is not a report"),
    ] {
        assert_has(&project.run(&["merge", "1.json", other], 2), cause);
    }
    for shard in ["0/2", "3/2", "1/0", "2", "a/b"] {
        assert_has(&project.judge(&format!("--shard={shard}"), 2), "a shard is written I/N");
    }
}

#[test]
fn shards_can_update_one_baseline_at_the_same_time() {
    let project = &project();
    project.switch("faulty", true).judge("./own --baseline=whole.yaml --update", 0);
    thread::scope(|scope| {
        for shard in 1..=2 {
            scope.spawn(move || project.judge(&format!("./own --shard={shard}/2 --baseline=parts.yaml --update"), 0));
        }
    });
    assert_eq!(project.read("parts.yaml"), project.read("whole.yaml"));
}
