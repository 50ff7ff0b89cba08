//! Secrets that have been seen once, and are then masked wherever they turn up again, such as in an error message.

use memchr::memmem;

const MOST: usize = 64;
const LONGEST: usize = 512;
/// A read that ends in this much of a secret is masked without waiting for the rest.
const SUSPECT: usize = 4;

/// The secrets of one agent process.
#[derive(Debug, Default)]
pub(in crate::trace) struct Known(Vec<Secret>);

#[derive(Debug)]
struct Secret {
    bytes: Vec<u8>,
    /// It may be no more than the value of some variable, such as the name of a folder.
    is_guess: bool,
}

/// One stream's place.
#[derive(Debug, Default)]
pub(in crate::trace) struct Place {
    /// Its last bytes, unmasked.
    recent: Vec<u8>,
    /// The masked word that it is in.
    word: Vec<u8>,
}

impl Known {
    /// Short values are passed over: they would match by chance. So are those that JSON spells otherwise.
    pub fn add(&mut self, secret: &[u8], is_guess: bool) {
        let is_plain = secret.iter().all(|byte| !byte.is_ascii_control() && !b"\"\\".contains(byte));
        if is_plain && (8..=LONGEST).contains(&secret.len()) && !self.0.iter().any(|own| own.bytes == secret) {
            self.0.truncate(MOST - 1);
            self.0.push(Secret { bytes: secret.to_vec(), is_guess });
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
        for Secret { bytes: secret, is_guess } in &self.0 {
            let unfinished = (SUSPECT..secret.len()).rev().find(|&length| text.ends_with(&secret[..length]));
            let whole = memmem::find_iter(text, secret).map(|at| (at, at + secret.len()));
            for (start, end) in whole.chain(unfinished.map(|length| (text.len() - length, text.len()))) {
                // An id or a folder can also be the value of a variable, and must stay what it was.
                if end > old && !text[..start].ends_with(br#"Id":""#) && !(*is_guess && is_in_path(&text[..start])) {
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
            let word = &place.word;
            if word.iter().any(u8::is_ascii_digit) && word.iter().any(u8::is_ascii_alphabetic) && word[0] != b'/' {
                self.add(word, true);
            }
            place.word.clear();
        }
    }
}

/// Whether what follows `before` is a part of a file's path, as opposed to an address on the web.
fn is_in_path(before: &[u8]) -> bool {
    let word = || before.rsplit(|byte| b" \"'".contains(byte)).next().unwrap_or_default();
    before.ends_with(b"/") && !word().starts_with(b"http")
}
