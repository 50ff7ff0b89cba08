//! The Rust example in the guide is the one that runs as a doc test.

use std::fs;

use crate::project::repository;

#[test]
fn the_guides_example_is_the_doc_test() {
    let read = |path| fs::read_to_string(repository().join(path)).unwrap();
    let (guide, source) = (read("docs/property-testing.md"), read("conformance/src/in_process/mod.rs"));
    let example = guide.split("```rust\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let visible = source.lines().filter_map(|line| line.strip_prefix("//!")).filter(|line| !line.starts_with(" # "));
    assert!(visible.map(|line| format!("{}\n", line.trim())).collect::<String>().contains(example));
}
