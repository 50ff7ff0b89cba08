//! Filler with the shape of what it replaces: the same lengths, white space, punctuation and character widths.
//!
//! The letters come from a counter, never from the text, so nothing can be worked back from them.

use std::collections::{HashMap, HashSet};

#[derive(Debug, Default)]
pub(super) struct Filler {
    state: u64,
    aliases: HashMap<String, String>,
    taken: HashSet<String>,
}

impl Filler {
    pub fn text(&mut self, text: &str) -> String {
        text.chars().map(|c| self.like(c)).collect()
    }

    /// The same filler each time for one name, and another for each other name.
    pub fn alias(&mut self, name: &str) -> String {
        if let Some(alias) = self.aliases.get(name) {
            return alias.clone();
        }
        let mut alias = self.text(name);
        for tries in 1.. {
            if self.taken.insert(alias.clone()) {
                break;
            }
            alias = self.text(&[name, &"x".repeat(tries / 8)].concat());
        }
        self.aliases.insert(name.into(), alias.clone());
        alias
    }

    fn like(&mut self, c: char) -> char {
        let (first, count) = match c {
            'a'..='z' => ('a', 26),
            'A'..='Z' => ('A', 26),
            '0'..='9' => ('0', 10),
            _ if c.is_ascii() || c.is_whitespace() => return c,
            _ if c.len_utf8() == 2 => ('à', 16),
            _ if c.len_utf8() == 3 => ('あ', 64),
            _ => ('🐀', 32),
        };
        char::from_u32(first as u32 + self.below(count)).unwrap_or(first)
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as u32 % bound
    }
}

/// A whole number with the same sign and as many digits, all ones. A minimum thus stays at or below its maximum.
pub(super) fn number(number: &serde_json::Number) -> i64 {
    let text = number.to_string();
    let digits = text.bytes().take_while(|byte| *byte != b'.').filter(u8::is_ascii_digit).count();
    let one = if text.starts_with('-') { -1 } else { 1 };
    (0..digits.min(18)).fold(0, |sum, _| sum * 10 + one)
}
