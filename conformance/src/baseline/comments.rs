//! Keeps a user's comments when a YAML file is written anew.

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// `new` with the comments of `file`, each by the line that it was on, or where that line used to be.
///
/// `data` is what `file` holds, written without comments. It tells a comment from a `#` inside a value.
pub(super) fn carry(file: &str, data: &str, new: &str) -> String {
    let (old, comments): (Vec<_>, Vec<_>) =
        file.trim_start_matches('\u{feff}').lines().map(|line| split(line, data)).unzip();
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

/// A line's content, and its comment with the space before it.
fn split<'a>(line: &'a str, data: &str) -> (&'a str, &'a str) {
    let line = line.trim_end();
    let opens_comment = |&at: &usize| {
        let rest = line[at..].trim_end_matches(['"', '\'']);
        line[..at].chars().next_back().is_none_or(char::is_whitespace) && !data.contains(rest)
    };
    let start = line.match_indices('#').map(|(at, _)| at).find(opens_comment);
    line.split_at(line[..start.unwrap_or(line.len())].trim_end().len())
}
