//! Secrets that have been seen once, and are then masked wherever they turn up again, such as in an error message.

use memchr::memmem;

const MOST: usize = 64;
const LONGEST: usize = 512;
/// A read that ends in this much of a secret is masked without waiting for the rest.
const SUSPECT: usize = 4;

/// The secrets of one agent process.
#[derive(Debug, Default)]
pub(in crate::trace) struct Known(Vec<Vec<u8>>);

/// One stream's place.
#[derive(Debug, Default)]
pub(in crate::trace) struct Place {
    /// Its last bytes, unmasked.
    recent: Vec<u8>,
    /// The masked word that it is in.
    word: Vec<u8>,
}

impl Known {
    /// Short values and paths are passed over: they would match by chance.
    pub fn add(&mut self, secret: &[u8]) {
        let is_plain = secret.iter().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(byte));
        if is_plain
            && (8..=LONGEST).contains(&secret.len())
            && secret[0] != b'/'
            && !self.0.iter().any(|own| own == secret)
        {
            self.0.truncate(MOST - 1);
            self.0.push(secret.to_vec());
        }
    }

    /// Learns from what has been masked in `masked`, and masks more of it. `raw` is the same bytes as they came.
    pub fn mask(&mut self, place: &mut Place, raw: &[u8], masked: &mut [u8]) {
        if raw != masked || !place.word.is_empty() {
            self.learn(place, raw, masked);
        }
        if self.0.is_empty() {
            return;
        }
        let old = place.recent.len();
        place.recent.extend_from_slice(raw);
        let text = &place.recent;
        for secret in &self.0 {
            let unfinished = (SUSPECT..secret.len()).rev().find(|&length| text.ends_with(&secret[..length]));
            let whole = memmem::find_iter(text, secret).map(|at| (at, at + secret.len()));
            for (start, end) in whole.chain(unfinished.map(|length| (text.len() - length, text.len()))) {
                // An id or a folder can also be the value of a variable, and must stay what it was.
                if end > old && !text[..start].ends_with(br#"Id":""#) && !text[..start].ends_with(b"/") {
                    masked[start.saturating_sub(old)..end - old].fill(b'*');
                }
            }
        }
        place.recent.drain(..place.recent.len().saturating_sub(LONGEST + 8));
    }

    /// Whatever is under `env` is masked, so only a word with both letters and digits is taken for a secret.
    fn learn(&mut self, place: &mut Place, raw: &[u8], masked: &[u8]) {
        for (&byte, &shown) in raw.iter().zip(masked) {
            if byte != shown && byte != b' ' {
                place.word.extend((place.word.len() <= LONGEST).then_some(byte));
                continue;
            }
            if place.word.iter().any(u8::is_ascii_digit) && place.word.iter().any(u8::is_ascii_alphabetic) {
                self.add(&place.word);
            }
            place.word.clear();
        }
    }
}
