//! One text has many spellings: JSON can escape any character, and a terminal can wrap and colour it.
//!
//! Secrets are looked for in a plain form of the bytes. A [`Conversion`] makes that form, and carries what was found
//! in it back to the original bytes.

use std::borrow::Cow;

use memchr::memchr;

pub(super) const ESCAPE: u8 = 0x1b;

/// What the bytes at the start of a text stand for. Each variant has their number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unit {
    /// Themselves.
    Literal(usize),
    /// One character.
    Escape(usize, char),
    /// Nothing that is part of a word.
    Layout(usize),
    /// The text ends in the middle of an escape.
    Unfinished(usize),
}

impl Unit {
    pub fn length(self) -> usize {
        let (Self::Literal(length) | Self::Escape(length, _) | Self::Layout(length) | Self::Unfinished(length)) = self;
        length
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Conversion {
    /// Decodes one level of JSON escapes.
    Unescape,
    /// Drops white space and a terminal's control sequences.
    DropLayout,
}

impl Conversion {
    /// Each unit of `original`, with its offset.
    pub fn units(self, original: &[u8]) -> impl Iterator<Item = (usize, Unit)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let (at, rest) = (next, original.get(next..).filter(|rest| !rest.is_empty())?);
            let unit = match self {
                Self::Unescape => json_unit(rest),
                Self::DropLayout => layout_unit(rest),
            };
            next += unit.length();
            Some((at, unit))
        })
    }

    pub fn apply(self, original: &[u8]) -> Cow<'_, [u8]> {
        let mut converted = Vec::new();
        for (at, unit) in self.units(original) {
            match unit {
                Unit::Literal(length) if length == original.len() => return Cow::Borrowed(original),
                Unit::Literal(length) => converted.extend_from_slice(&original[at..at + length]),
                Unit::Escape(_, character) => converted.extend(character.encode_utf8(&mut [0; 4]).bytes()),
                Unit::Layout(_) | Unit::Unfinished(_) => {}
            }
        }
        Cow::Owned(converted)
    }

    /// Turns a flag for each converted byte into a flag for each original byte. An unfinished escape is flagged if the
    /// last character before it is, white space aside.
    pub fn carry_back(self, original: &[u8], mut flags: &[bool]) -> Vec<bool> {
        let mut carried = Vec::with_capacity(original.len());
        let mut last_flag = false;
        for (at, unit) in self.units(original) {
            let (used, flag) = match unit {
                Unit::Literal(length) => {
                    carried.extend_from_slice(&flags[..length]);
                    let last = original[at..at + length].iter().rposition(|byte| !byte.is_ascii_whitespace());
                    last_flag = last.map_or(last_flag, |last| flags[last]);
                    flags = &flags[length..];
                    continue;
                }
                Unit::Escape(_, character) => (character.len_utf8(), flags[..character.len_utf8()].contains(&true)),
                Unit::Layout(_) => (0, false),
                Unit::Unfinished(_) => (0, last_flag),
            };
            if matches!(unit, Unit::Escape(_, character) if !character.is_ascii_whitespace()) {
                last_flag = flag;
            }
            carried.extend(std::iter::repeat_n(flag, unit.length()));
            flags = &flags[used..];
        }
        carried
    }
}

/// A backslash that starts no JSON escape stands for itself.
pub(super) fn json_unit(text: &[u8]) -> Unit {
    match text {
        [b'\\'] => Unit::Unfinished(1),
        [b'\\', same @ (b'"' | b'\\' | b'/'), ..] => Unit::Escape(2, char::from(*same)),
        [b'\\', b'b', ..] => Unit::Escape(2, '\x08'),
        [b'\\', b'f', ..] => Unit::Escape(2, '\x0c'),
        [b'\\', b'n', ..] => Unit::Escape(2, '\n'),
        [b'\\', b'r', ..] => Unit::Escape(2, '\r'),
        [b'\\', b't', ..] => Unit::Escape(2, '\t'),
        [b'\\', ..] => unicode_escape(text),
        _ => Unit::Literal(memchr(b'\\', text).unwrap_or(text.len())),
    }
}

/// A surrogate pair is one unit, since half of one is not legal JSON to most parsers.
fn unicode_escape(text: &[u8]) -> Unit {
    let first = match code_unit(text) {
        Ok(first) => first,
        Err(unit) => return unit,
    };
    if !(0xd800..0xdc00).contains(&first) {
        return Unit::Escape(6, char::from_u32(first.into()).unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    match code_unit(&text[6..]).map(|second| char::decode_utf16([first, second]).next()) {
        Ok(Some(Ok(character))) => Unit::Escape(12, character),
        Err(Unit::Unfinished(_)) => Unit::Unfinished(text.len()),
        _ => Unit::Escape(6, char::REPLACEMENT_CHARACTER),
    }
}

/// The number in the `\uXXXX` that `text` starts with, or else the unit that it starts with.
fn code_unit(text: &[u8]) -> Result<u16, Unit> {
    let mut code = 0;
    for at in 0..6 {
        let byte = *text.get(at).ok_or(Unit::Unfinished(text.len()))?;
        match (at, byte, char::from(byte).to_digit(16)) {
            (0, b'\\', _) | (1, b'u', _) => {}
            (2.., _, Some(digit)) => code = code << 4 | digit as u16,
            _ => return Err(Unit::Literal(1)),
        }
    }
    Ok(code)
}

fn layout_unit(text: &[u8]) -> Unit {
    match text {
        [ESCAPE, b'[', sequence @ ..] => {
            let parameters = sequence.iter().take_while(|byte| is_control_parameter(**byte)).count();
            let has_end = sequence.get(parameters).is_some_and(u8::is_ascii_alphabetic);
            Unit::Layout(2 + parameters + usize::from(has_end))
        }
        [..=b' ', ..] => Unit::Layout(1),
        _ => Unit::Literal(text.iter().position(|byte| *byte <= b' ').unwrap_or(text.len())),
    }
}

fn is_control_parameter(byte: u8) -> bool {
    (b'0'..=b'?').contains(&byte)
}

/// Follows a terminal's control sequences, such as colour codes, one byte at a time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum ControlSequence {
    #[default]
    Outside,
    AfterEscape,
    Inside,
}

impl ControlSequence {
    /// Whether `byte` is part of a sequence.
    pub fn takes(&mut self, byte: u8) -> bool {
        let (next, is_part) = match (*self, byte) {
            (_, ESCAPE) => (Self::AfterEscape, true),
            (Self::AfterEscape, b'[') => (Self::Inside, true),
            (Self::Inside, _) if is_control_parameter(byte) => (Self::Inside, true),
            (Self::Inside, _) => (Self::Outside, byte.is_ascii_alphabetic()),
            _ => (Self::Outside, false),
        };
        *self = next;
        is_part
    }
}
