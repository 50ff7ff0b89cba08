//! Neither crate has a cycle among its modules: each module uses only those that are listed before it.

use std::{collections::BTreeSet, fs, path::Path};

use crate::project::repository;

const FAKE_AGENT: &str =
    "suggest yaml platform output_file wire dialect login scenario trace clock engine knobs stdio control cli";
const CONFORMANCE: &str =
    "atomic platform conversation client reference model judge run report recording explore in_process spawned cli";

fn source_of(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source_of(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

/// The first name of each path under `crate::`, also inside `crate::{…}`.
fn used_modules(source: &str) -> Vec<String> {
    let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let first_name = |path: &str| path.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    let mut used = Vec::new();
    for path in code.split("crate::").skip(1) {
        used.push(first_name(path));
        let mut depth = 0;
        for (at, character) in path.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (0, _) => break,
                (1, '{' | ',') => used.push(first_name(&path[at + 1..])),
                _ => {}
            }
        }
    }
    used.retain(|name: &String| !name.is_empty());
    used
}

fn assert_layers(folder: &str, layers: &str) {
    let layers: Vec<_> = layers.split(' ').collect();
    let mut modules = BTreeSet::new();
    for entry in fs::read_dir(repository().join(folder).join("src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap().to_owned();
        if module == "lib" || module == "main" {
            continue;
        }
        let index = layers.iter().position(|layer| *layer == module);
        let index = index.unwrap_or_else(|| panic!("give `{module}` a place among the layers of {folder}"));
        for used in used_modules(&source_of(&path)) {
            assert!(layers[..=index].contains(&used.as_str()), "`{module}` uses `{used}`, which is no earlier layer");
        }
        modules.insert(module);
    }
    assert_eq!(modules.len(), layers.len(), "a layer of {folder} is gone");
}

#[test]
fn nested_imports_are_read() {
    assert_eq!(used_modules("use crate::{a::{b, c}, d};\n// crate::e\ncrate::f::g()"), ["a", "d", "f"]);
}

#[test]
fn the_fake_agents_modules_have_no_cycle() {
    assert_layers("fake-agent", FAKE_AGENT);
}

#[test]
fn the_runners_modules_have_no_cycle() {
    assert_layers("conformance", CONFORMANCE);
}
