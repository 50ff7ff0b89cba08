//! Masks a stream one read at a time, for a trace that is written as it happens.

use super::{
    Mark, Masker, Secrets,
    values::{Search, before_backslashes},
};

/// A masked word that is longer than this is not remembered.
const LONGEST_WORD: usize = 4096;

#[derive(Debug, Default)]
pub(in crate::trace) struct LiveStream {
    masker: Masker,
    has_frames: bool,
    /// The last bytes, unmasked, in which a value may have begun.
    recent: Vec<u8>,
    /// The masked word that the stream is in.
    word: Vec<u8>,
}

impl LiveStream {
    /// One side of a conversation. The default is a log.
    pub fn of_frames() -> Self {
        Self { has_frames: true, ..Self::default() }
    }

    /// Masks the next read. What is masked for its place joins `secrets`, to be masked wherever it turns up again.
    pub fn mask(&mut self, bytes: &mut [u8], secrets: &mut Secrets) {
        self.masker.mask_with(bytes, |raw, marks| {
            learn(&mut self.word, raw, marks, secrets);
            if secrets.is_empty() {
                return;
            }
            self.recent.extend_from_slice(raw);
            let ends_line = raw.ends_with(b"\n");
            secrets.mark(&self.recent, marks, Search { in_frames: self.has_frames, is_cut: !ends_line });
            let kept = if ends_line && self.has_frames { 0 } else { secrets.reach() };
            self.recent.drain(..before_backslashes(&self.recent, self.recent.len().saturating_sub(kept)));
        });
    }
}

/// Offers each masked word to `secrets`. `word` holds one that the read ends in.
pub(super) fn learn(word: &mut Vec<u8>, raw: &[u8], marks: &[Mark], secrets: &mut Secrets) {
    for (&byte, mark) in raw.iter().zip(marks) {
        if mark.is_masked() && byte != b' ' {
            if word.len() < LONGEST_WORD {
                word.push(byte);
            }
        } else if !word.is_empty() {
            secrets.guess(word);
            word.clear();
        }
    }
}
