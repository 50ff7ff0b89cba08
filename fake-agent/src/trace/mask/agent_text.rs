//! The text that the fake agent sent. It is no secret, wherever the client prints it: a client that streams
//! `{"token": TEXT}` has to be judged like one that streams `{"text": TEXT}`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Mark, masked_ranges, names, spelling::Conversion};

/// Output counts as the agent's where this many bytes in a row are, or a whole shorter word is.
const PIECE: usize = 6;

#[derive(Debug, Default)]
pub(super) struct AgentText {
    /// Each `text` in order, without white space, since a client joins the chunks of a message.
    chunks: Vec<u8>,
    /// Titles and error messages. Like a chunk, one can repeat what the client sent.
    prose: Vec<u8>,
    /// The other strings, such as names and states, which the scenario has chosen.
    terms: Vec<u8>,
}

/// Each run of [`PIECE`] bytes in an [`AgentText`].
pub(super) struct Pieces(BTreeSet<[u8; PIECE]>);

impl AgentText {
    /// Adds the strings of a frame or a note. `key` is the one that `value` is under.
    pub fn add(&mut self, key: &str, value: &Value) {
        match value {
            Value::String(text) => {
                let part = match key {
                    "text" => &mut self.chunks,
                    "title" | "message" => &mut self.prose,
                    _ if key != "stopReason" && names::holds_keyword(key.as_bytes()) => return,
                    _ => &mut self.terms,
                };
                part.extend_from_slice(&Conversion::DropLayout.apply(text.as_bytes()));
            }
            Value::Array(items) => items.iter().for_each(|item| self.add(key, item)),
            Value::Object(fields) => fields.iter().for_each(|(key, field)| self.add(key, field)),
            _ => {}
        }
    }

    pub fn parts(&self) -> [&[u8]; 3] {
        [&self.chunks, &self.prose, &self.terms]
    }

    pub fn terms(&self) -> &[u8] {
        &self.terms
    }

    pub fn pieces(&self) -> Pieces {
        let mut pieces = BTreeSet::new();
        for part in self.parts() {
            let mut previous = None;
            for start in 0..part.len() {
                // Padding repeats one piece for megabytes.
                let piece = padded(&part[start..]);
                if previous.replace(piece) != Some(piece) {
                    pieces.insert(piece);
                }
            }
        }
        Pieces(pieces)
    }
}

impl Pieces {
    /// Takes the marks off the bytes of `output` that spell the agent's text.
    pub fn unmark(&self, output: &[u8], marks: &mut [Mark]) {
        for range in masked_ranges(marks).collect::<Vec<_>>() {
            let masked = &output[range.clone()];
            let decoded = Conversion::Unescape.apply(masked);
            let decoded_is_agents = Conversion::Unescape.carry_back(masked, &self.cover(&decoded));
            let is_agents = self.cover(masked).into_iter().zip(decoded_is_agents);
            for (mark, (as_it_is, when_decoded)) in marks[range].iter_mut().zip(is_agents) {
                if as_it_is || when_decoded {
                    *mark = Mark::Clear;
                }
            }
        }
    }

    /// For each byte of `text`, whether it is the agent's. White space is, if any word is.
    fn cover(&self, text: &[u8]) -> Vec<bool> {
        let mut covered = Vec::with_capacity(text.len());
        for word in text.split_inclusive(u8::is_ascii_whitespace) {
            let plain = Conversion::DropLayout.apply(word);
            let mut flags = vec![false; plain.len()];
            let width = plain.len().clamp(1, PIECE);
            for (start, _) in plain.windows(width).enumerate().filter(|(_, piece)| self.has(piece)) {
                flags[start..start + width].fill(true);
            }
            covered.extend(Conversion::DropLayout.carry_back(word, &flags));
        }
        if covered.contains(&true) || text.trim_ascii().is_empty() {
            let is_word = Conversion::DropLayout.carry_back(text, &vec![true; text.len()]);
            covered.iter_mut().zip(is_word).for_each(|(flag, is_word)| *flag |= !is_word);
        }
        covered
    }

    fn has(&self, piece: &[u8]) -> bool {
        self.0.range(padded(piece)..).next().is_some_and(|next| next.starts_with(piece))
    }
}

/// The first [`PIECE`] bytes of `text`, with zeros for any that it lacks.
fn padded(text: &[u8]) -> [u8; PIECE] {
    std::array::from_fn(|at| text.get(at).copied().unwrap_or(0))
}
