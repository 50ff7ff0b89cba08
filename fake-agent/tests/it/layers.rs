//! The crate's modules have no cycles.

use std::{fs, path::Path};

/// Each module may use only those before it.
const LAYERS: [&str; 9] = ["wire", "dialect", "login", "scenario", "trace", "engine", "knobs", "stdio", "cli"];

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
    used
}

#[test]
fn no_module_uses_a_later_layer() {
    assert!(used_modules("use crate::{a::{b, c}, d};").iter().filter(|name| !name.is_empty()).eq(["a", "d"]));
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (index, layer) in LAYERS.iter().enumerate() {
        let path = if root.join(layer).is_dir() { root.join(layer) } else { root.join(format!("{layer}.rs")) };
        for used in used_modules(&source_of(&path)) {
            assert!(!LAYERS[index + 1..].contains(&used.as_str()), "{layer} uses {used}");
        }
    }
}
