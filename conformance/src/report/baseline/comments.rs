//! Keeps a user's comments when a baseline is written anew.

use std::{collections::HashMap, fmt};

use acp_fake_agent::yaml::{self, Located};
use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, SeqAccess},
};
use serde_json::Value;

/// Copies the comments of `file` into `new`, each at its own key or item. Comments on a removed item go to the end.
pub(super) fn carry(file: &str, new: &str) -> String {
    let file: Vec<_> = file.trim_start_matches('\u{feff}').lines().map(str::trim_end).collect();
    let (data, old_places) = (read(&file), places(&file.join("\n")));
    let new_places: HashMap<_, _> = places(new).into_iter().map(|(line, path)| (path, line)).collect();
    let mut lines: Vec<_> = new.lines().map(|line| (Vec::new(), line.to_owned())).collect();
    let mut loose = Vec::new();
    for index in 0..file.len() {
        let Some((content, comment)) = split(&file, index, &data) else { continue };
        let place = old_places.iter().find(|(line, _)| *line >= index);
        let is_behind = !content.is_empty() && place.is_some_and(|(line, _)| *line == index);
        match place.and_then(|(_, path)| lines.get_mut(*new_places.get(path)?)) {
            Some((_, line)) if is_behind => line.push_str(comment),
            Some((above, line)) => above.push([&line[..line.len() - line.trim_start().len()], comment.trim()].concat()),
            None => loose.push(comment.trim().to_owned()),
        }
    }
    let lines = lines.into_iter().flat_map(|(above, line)| above.into_iter().chain([line]));
    lines.chain(loose).map(|line| line + "\n").collect()
}

/// One line's content, and its comment with the space before it. Text is a comment if the data does not need it.
fn split<'a>(file: &[&'a str], index: usize, data: &Option<Value>) -> Option<(&'a str, &'a str)> {
    let line = file[index];
    let opens_comment = |&at: &usize| read(&[&file[..index], &[&line[..at]], &file[index + 1..]].concat()) == *data;
    let start = line.match_indices('#').map(|(at, _)| at).find(opens_comment)?;
    Some(line.split_at(line[..start].trim_end().len()))
}

fn read(lines: &[&str]) -> Option<Value> {
    yaml::parse(&lines.join("\n"), "").ok()
}

/// The line of each key and item, from 0 and in order, with a name that does not depend on the file's layout.
fn places(text: &str) -> Vec<(usize, String)> {
    let mut all = Vec::new();
    yaml::parse::<Node>(text, "").iter().for_each(|root| root.list("", &mut all));
    all
}

enum Node {
    Map(Vec<(Located<String>, Node)>),
    List(Vec<Located<Node>>),
    Scalar(String),
}

impl Node {
    fn list(&self, path: &str, all: &mut Vec<(usize, String)>) {
        let children: Vec<_> = match self {
            Self::Map(fields) => fields.iter().map(|(key, value)| (key.line, key.value.clone(), value)).collect(),
            Self::List(items) => items.iter().map(|item| (item.line, item.name(), &item.value)).collect(),
            Self::Scalar(_) => return,
        };
        for (line, name, child) in children {
            let path = format!("{path}\0{name}");
            all.push(((line as usize).saturating_sub(1), path.clone()));
            child.list(&path, all);
        }
    }

    /// An entry is identified by its rule and its reason.
    fn name(&self) -> String {
        match self {
            Self::Map(fields) => ["rule", "reason"]
                .map(|name| fields.iter().find(|(key, _)| key.value == name).map(|(_, value)| value.name()))
                .map(Option::unwrap_or_default)
                .join("\0"),
            Self::List(_) => String::new(),
            Self::Scalar(text) => text.clone(),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visitor)
    }
}

struct Visitor;

macro_rules! scalars {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E>(self, value: $type) -> Result<Node, E> {
            Ok(Node::Scalar(value.to_string()))
        }
    )*};
}

impl<'de> de::Visitor<'de> for Visitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(visit_str: &str, visit_bool: bool, visit_u64: u64, visit_i64: i64, visit_f64: f64);

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(String::new()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Map)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_stays_with_what_it_is_about() {
        let old = "\
# top
format: 1
known:
# about b
- reason: \"long  # text\" # first line of b
  rule: b
  scenarios:
  - y # why y
  - gone # why gone
  # above x
  - x
- {rule: b, reason: other, scenarios: [z]} # the other b
";
        let new = "\
format: 1
known:
  - rule: a
    reason: new
    scenarios:
      - x
  - rule: b
    reason: 'long  # text'
    scenarios:
      - x
      - y
  - rule: b
    reason: other
    scenarios:
      - z
";
        let expected = "\
# top
format: 1
known:
  - rule: a
    reason: new
    scenarios:
      - x
  # about b
  - rule: b # first line of b
    reason: 'long  # text'
    scenarios:
      # above x
      - x
      - y # why y
  - rule: b # the other b
    reason: other
    scenarios:
      - z
# why gone
";
        assert_eq!(carry(old, new), expected);
        assert_eq!(carry(expected, new), expected);
    }
}
