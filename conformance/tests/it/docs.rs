//! The examples in the README and in `docs/` work.
//!
//! A page's blocks are taken in order, in one empty folder. A block marked `file=NAME` is saved under that name. One
//! marked `sh test` is run and must succeed, or with `exit=N` end with that code. Each `yaml` block with a scenario's
//! or a profile's keys must load.

use std::{
    env, fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
    thread,
};

use acp_conformance::profile::Profile;

use crate::project::{Project, RUNNER, repository};

fn check_page(page: &Path) {
    let (project, text) = (Project::new(), fs::read_to_string(page).unwrap());
    let bin = tempfile::tempdir().unwrap();
    symlink(RUNNER, bin.path().join("acp-conformance")).unwrap();
    fs::write(bin.path().join("acp-fake-agent"), "#!/bin/sh\nexec acp-conformance agent \"$@\"\n").unwrap();
    fs::set_permissions(bin.path().join("acp-fake-agent"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", bin.path().display(), env::var("PATH").unwrap());

    for block in text.split("\n```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap();
        let words: Vec<_> = info.split_whitespace().collect();
        let option = |name| words.iter().find_map(|word| word.strip_prefix(name));
        let has_key = |keys: &[&str]| {
            words.first() == Some(&"yaml") && body.lines().any(|line| keys.iter().any(|key| line.starts_with(key)))
        };
        if let Some(name) = option("file=") {
            project.write(name, format!("{body}\n"));
        }
        if has_key(&["steps:", "on:"]) && !has_key(&["jobs:"]) {
            project.write(".example.yaml", body).run(&["list", ".example.yaml"], 0);
        } else if has_key(&["command:", "policy:", "actions:"]) {
            Profile::find(project.write(".example.yaml", body).path(".example.yaml").to_str().unwrap()).unwrap();
        } else if words.starts_with(&["sh", "test"]) {
            let code: i32 = option("exit=").map_or(0, |code| code.parse().unwrap());
            project
                .command("sh")
                .env("PATH", &path)
                .args(["-ec", body])
                .assert()
                .append_context("page", page.display().to_string())
                .code(code);
        }
    }
}

#[test]
fn the_examples_work() {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<_> = docs
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([repository().join("README.md")])
        .collect();
    thread::scope(|scope| pages.iter().for_each(|page| drop(scope.spawn(|| check_page(page)))));
}
