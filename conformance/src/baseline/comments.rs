//! Keeps a user's comments when a YAML file is written anew.

use acp_fake_agent::yaml;
use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// `new` with the comments of `file`, each by the line that it was on, or where that line used to be.
pub(super) fn carry(file: &str, new: &str) -> String {
    let file: Vec<_> = file.trim_start_matches('\u{feff}').lines().map(str::trim_end).collect();
    let data = read(&file);
    let (old, comments): (Vec<_>, Vec<_>) = (0..file.len()).map(|index| split(&file, index, &data)).unzip();
    let new: Vec<_> = new.lines().collect();
    let mut lines = Vec::new();
    for change in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, from, to) = change.as_tag_tuple();
        if tag == DiffTag::Equal {
            lines.extend(from.map(|at| format!("{}{}", old[at], comments[at])));
        } else {
            let orphans = from.filter(|&at| !comments[at].is_empty());
            lines.extend(
                orphans.map(|at| if old[at].is_empty() { comments[at] } else { comments[at].trim() }.to_owned()),
            );
            lines.extend(new[to].iter().map(|&line| line.to_owned()));
        }
    }
    lines.join("\n") + "\n"
}

/// One line's content, and its comment with the space before it. A comment is what can go without changing the data.
fn split<'a>(file: &[&'a str], index: usize, data: &Option<Value>) -> (&'a str, &'a str) {
    let line = file[index];
    let opens_comment = |&at: &usize| read(&[&file[..index], &[&line[..at]], &file[index + 1..]].concat()) == *data;
    let start = line.match_indices('#').map(|(at, _)| at).find(opens_comment);
    line.split_at(line[..start.unwrap_or(line.len())].trim_end().len())
}

fn read(lines: &[&str]) -> Option<Value> {
    yaml::parse(&lines.join("\n"), "").ok()
}
