//! Masks secrets byte for byte, so that lengths and boundaries stay as they were.
//!
//! [`Masker`] knows a secret by its place or its form, and [`Secrets`] by its value. Both put a [`Mark`] on each byte,
//! and [`overwrite`] then acts on the marks.

mod agent_text;
mod json;
mod names;
mod records;
mod spelling;
mod stream;
#[cfg(test)]
mod tests;
mod text;
mod values;

use std::ops::Range;

use memchr::{memchr2, memchr3};

pub(super) use self::stream::LiveStream;
pub use self::values::Secrets;
use self::{
    json::{Role, Structure},
    spelling::{ControlSequence, Conversion, Unit},
    text::Text,
};

/// What is known of one byte.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Clear,
    /// JSON's syntax, a key, an id or a word of the protocol. To mask it would change what a frame means.
    Keyword,
    /// Part of a variable or a header, which is masked because it could be secret.
    Setting,
    Secret,
    /// A digit of a secret JSON number.
    SecretDigit,
}

impl Mark {
    fn is_masked(self) -> bool {
        !matches!(self, Self::Clear | Self::Keyword)
    }
}

/// Replaces each byte of a secret with `*`, or in a JSON number with `1`. It keeps its place between calls, so a
/// secret can span reads. JSON stays JSON, and how it escapes a character makes no difference.
///
/// Secret are: values under `env` and `headers`; anything under a key such as `apiKey` or `credentials`; answers to an
/// elicitation; the credentials in an MCP server's URL and arguments; an argument after a flag such as `--token`; and
/// in any text, what follows `token=`, `password:`, `Bearer ` or a URL's `user:`, the keys of well-known services, and
/// private keys.
///
/// ```
/// let mut frame = *br#"{"env":[{"name":"KEY","value":"hunter2"}],"cwd":"/"}"#;
/// acp_fake_agent::trace::Masker::default().mask(&mut frame);
/// assert_eq!(&frame, br#"{"env":[{"name":"KEY","value":"*******"}],"cwd":"/"}"#);
/// ```
#[derive(Debug, Default)]
pub struct Masker {
    structure: Structure,
    text: Text,
    control: ControlSequence,
    /// The role of the string that the stream is in.
    string: Option<Role>,
    is_mid_line: bool,
    masked_last_byte: bool,
    /// The start of the escape in which the last read ended.
    unfinished: Vec<u8>,
}

impl Masker {
    /// Masks a whole text.
    pub fn masked(text: &str) -> String {
        Secrets::default().masked(text)
    }

    /// Where a whole text has secrets, each with any prefix such as `sk-`. A variable or a header whose name is not a
    /// secret's counts only if its value is long enough to be one, and is no path.
    pub fn find(text: &str) -> Vec<Range<usize>> {
        let bytes = text.as_bytes();
        let marks = Self::marks_of(bytes);
        let is_in_prefix = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
        masked_ranges(&marks)
            .filter(|range| marks[range.start] != Mark::Setting || (range.len() >= 8 && bytes[range.start] != b'/'))
            .map(|range| range.start - bytes[..range.start].iter().rev().take_while(is_in_prefix).count()..range.end)
            .collect()
    }

    /// Masks the next bytes of the stream.
    pub fn mask(&mut self, bytes: &mut [u8]) {
        self.mask_with(bytes, |_, _| {});
    }

    /// `add_marks` gets the bytes as they came, and can mark more of them.
    fn mask_with(&mut self, bytes: &mut [u8], add_marks: impl FnOnce(&[u8], &mut [Mark])) {
        let mut joined = std::mem::take(&mut self.unfinished);
        let written = joined.len();
        joined.extend_from_slice(bytes);
        let mut marks = self.scan(&joined, true);
        add_marks(bytes, &mut marks[written..]);
        // A character that spans reads is masked whole or not at all, so that UTF-8 stays UTF-8.
        let continued = joined.iter().take(3).take_while(|byte| matches!(byte, 0x80..0xc0)).count();
        marks[..continued].fill(if self.masked_last_byte { Mark::Secret } else { Mark::Clear });
        self.masked_last_byte = marks.last().map_or(self.masked_last_byte, |mark| mark.is_masked());
        overwrite(&mut joined, &marks, written);
        bytes.copy_from_slice(&joined[written..]);
    }

    fn marks_of(whole: &[u8]) -> Vec<Mark> {
        Self::default().scan(whole, false)
    }

    /// `may_go_on` says that `bytes` are one read, and not all there is.
    fn scan(&mut self, bytes: &[u8], may_go_on: bool) -> Vec<Mark> {
        let mut marks = vec![Mark::Clear; bytes.len()];
        let mut start = 0;
        while let Some(&first) = bytes.get(start) {
            if !std::mem::replace(&mut self.is_mid_line, true) {
                self.structure.start_line(matches!(first, b' ' | b'\t'));
            }
            let rest = &bytes[start..];
            let length = match self.string {
                Some(_) => string_length(rest),
                None => memchr2(b'"', b'\n', rest).unwrap_or(rest.len()),
            };
            let (part, is_cut) = (&rest[..length], may_go_on && length == rest.len());
            let part_marks = &mut marks[start..start + length];
            match self.string {
                Some(role) => self.scan_string(role, part, is_cut, part_marks),
                None => self.scan_between_strings(part, is_cut, part_marks),
            }
            match rest.get(length) {
                Some(b'"') => self.take_quote(),
                Some(_) => {
                    self.text.end_line();
                    (self.string, self.is_mid_line) = (None, false);
                }
                None => {}
            }
            start += length + 1;
        }
        marks
    }

    fn take_quote(&mut self) {
        self.string = if self.string.is_some() {
            self.structure.end_string();
            None
        } else {
            let role = self.structure.start_string();
            Some(if self.text.awaits_secret() { Role::Secret } else { role })
        };
        self.text.restart(self.string == Some(Role::ServerText));
    }

    fn scan_between_strings(&mut self, part: &[u8], is_cut: bool, marks: &mut [Mark]) {
        for (&byte, mark) in part.iter().zip(&mut *marks) {
            if self.control.takes(byte) {
                continue;
            }
            self.structure.take(byte);
            if byte.is_ascii_digit() && self.structure.is_at_secret_number() {
                *mark = Mark::SecretDigit;
            } else if self.structure.is_in_object() {
                *mark = Mark::Keyword;
            }
        }
        // A line that is not JSON is text too.
        self.text.scan(part, is_cut, |at| marks[at] = Mark::Secret);
    }

    fn scan_string(&mut self, role: Role, part: &[u8], is_cut: bool, marks: &mut [Mark]) {
        if is_cut && let Some((at, Unit::Unfinished(_))) = Conversion::Unescape.units(part).last() {
            self.unfinished = part[at..].into();
        }
        let decoded = Conversion::Unescape.apply(part);
        self.structure.extend_string(&decoded);
        match role {
            Role::Secret => return marks.fill(Mark::Secret),
            Role::Setting => return marks.fill(Mark::Setting),
            Role::Keyword => marks.fill(Mark::Keyword),
            Role::Text | Role::ServerText => {}
        }
        let mut found = Vec::new();
        self.text.scan(&decoded, is_cut, |at| {
            found.resize(decoded.len(), false);
            found[at] = true;
        });
        if !found.is_empty() {
            let carried = Conversion::Unescape.carry_back(part, &found);
            marks
                .iter_mut()
                .zip(carried)
                .filter(|(_, is_secret)| *is_secret)
                .for_each(|(mark, _)| *mark = Mark::Secret);
        }
        if is_cut && self.text.is_in_secret() {
            marks[part.len() - self.unfinished.len()..].fill(Mark::Secret);
        }
    }
}

/// How many bytes come before the end of the current string, or of its line.
fn string_length(bytes: &[u8]) -> usize {
    let mut from = 0;
    while let Some(offset) = memchr3(b'"', b'\n', b'\\', &bytes[from..]) {
        from += offset;
        match bytes[from..] {
            [b'\\', b'"' | b'\\', ..] => from += 2,
            [b'\\', ..] => from += 1,
            _ => return from,
        }
    }
    bytes.len()
}

fn masked_ranges(marks: &[Mark]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + marks[end..].iter().position(|mark| mark.is_masked())?;
        end = start + marks[start..].iter().take_while(|mark| mark.is_masked()).count();
        Some(start..end)
    })
}

/// Overwrites the marked bytes, and keeps JSON legal. The first `written` bytes are from an earlier read, and can no
/// longer be changed.
fn overwrite(bytes: &mut [u8], marks: &[Mark], written: usize) {
    // Without a branch for each byte, this is fast for the many reads that have no secret.
    if !marks.iter().fold(false, |any, mark| any | mark.is_masked()) {
        return;
    }
    let mut start = 0;
    while start < bytes.len() {
        let unit = spelling::json_unit(&bytes[start..]);
        let range = start..start + unit.length();
        let (unit_bytes, unit_marks) = (&mut bytes[range.clone()], &marks[range]);
        match unit {
            Unit::Literal(_) => {
                for (byte, mark) in unit_bytes.iter_mut().zip(unit_marks).filter(|(_, mark)| mark.is_masked()) {
                    *byte = if *mark == Mark::SecretDigit { b'1' } else { b'*' };
                }
            }
            _ if !unit_marks.iter().any(|mark| mark.is_masked()) => {}
            Unit::Escape(..) if start >= written => unit_bytes.fill(b'*'),
            // An escape that spans reads has to stay an escape, so only the last two digits of a `\uXXXX` change.
            _ => unit_bytes.iter_mut().take(6).skip(4).for_each(|digit| *digit = b'1'),
        }
        start += unit.length();
    }
}
