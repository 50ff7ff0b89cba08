//! Finds secrets in running text: logs, commands, URLs, and JSON or source code that is quoted inside a string.

use super::{
    names,
    spelling::{ControlSequence, ESCAPE},
};

/// How the keys of well-known services begin, and JSON Web Tokens. The beginning stays, to show what was there.
const KEY_PREFIXES: [&str; 22] = [
    "sk-",
    "sk_live_",
    "sk_test_",
    "xai-",
    "gsk_",
    "hf_",
    "ghp_",
    "gho_",
    "ghr_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "pypi-AgE",
    "xapp-",
    "xoxb-",
    "xoxp-",
    "ya29.",
    "AKIA",
    "AIza",
    "eyJhbGciOi",
    "eyJ0eXAiOi",
];
/// Prefixes that ordinary words have too, as in `npm_config_cache`. A key goes on with [`RANDOM`] letters and digits.
const AMBIGUOUS_PREFIXES: [&str; 2] = ["npm_", "ASIA"];
/// Parameters that are secret in any URL.
const SECRET_PARAMETERS: [&str; 4] = ["key", "sig", "signature", "code"];
const SCHEMES: [&str; 2] = ["bearer ", "basic "];
const LONGEST_WORD: usize = 48;
/// A part of a URL that has this many letters and digits is taken to be generated.
const RANDOM: usize = 16;
/// How far ahead the end of a URL's password is looked for.
const LOOKAHEAD: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Plain,
    /// A secret comes after any spaces and an opening quote.
    BeforeSecret,
    /// After `Authorization:`, and this many bytes into one of [`SCHEMES`], which stays.
    Scheme(usize),
    /// In a secret, until this quote. `is_nested` says that the opening quote had a backslash, as the closing one will.
    Quoted { quote: u8, is_nested: bool },
    /// In a secret, until a quote or the end of the line.
    Header,
    /// In a secret, until the end of the word or one of these bytes.
    Until(&'static [u8]),
    /// In a secret without quotes.
    Word,
    /// In the credentials of a URL.
    Userinfo,
    /// In the body of a PEM private key, which spans lines.
    Pem,
}

/// For a URL whose read ends before it shows which part is secret.
const REST_OF_WORD: State = State::Until(b"");

/// Where the text is in the URL of an MCP server.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum ServerUrl {
    #[default]
    Outside,
    Path,
    Query,
}

/// The text from one byte on, as far as it is known.
#[derive(Clone, Copy)]
struct Rest<'a> {
    bytes: &'a [u8],
    /// The read ends here and the text may not. What depends on the missing bytes is taken to be secret.
    is_cut: bool,
}

#[derive(Debug, Default)]
pub(super) struct Text {
    /// The end of the text so far, without its secrets.
    tail: Vec<u8>,
    /// The last byte, secret or not. A backslash that is itself escaped counts as 0.
    previous: u8,
    state: State,
    control: ControlSequence,
    /// The text describes an MCP server, whose URLs and arguments carry credentials under any name.
    in_server: bool,
    url: ServerUrl,
}

impl Text {
    pub fn awaits_secret(&self) -> bool {
        matches!(self.state, State::BeforeSecret | State::Scheme(0))
    }

    /// Whether the next byte is secret, unless it ends the secret.
    pub fn is_in_secret(&self) -> bool {
        !matches!(self.state, State::Plain | State::Scheme(1..))
    }

    /// Starts on a text that has nothing to do with the one before.
    pub fn restart(&mut self, in_server: bool) {
        self.end_line();
        (self.state, self.in_server) = (State::Plain, in_server);
    }

    pub fn end_line(&mut self) {
        self.tail.clear();
        (self.previous, self.control, self.url) = Default::default();
        if self.state != State::Pem {
            self.state = State::Plain;
        }
    }

    /// Takes the next part of the text, and calls `found` with the offset of each secret byte.
    pub fn scan(&mut self, part: &[u8], is_cut: bool, mut found: impl FnMut(usize)) {
        let mut at = 0;
        while at < part.len() {
            if self.state == State::Plain && self.control == ControlSequence::Outside {
                at += self.skip_ordinary(&part[at..]);
            }
            let Some(&byte) = part.get(at) else { break };
            if byte == b'\n' {
                self.end_line();
            } else if !self.control.takes(byte) {
                if self.take(Rest { bytes: &part[at..], is_cut }) {
                    found(at);
                }
                self.previous = if byte == b'\\' && self.previous == b'\\' { 0 } else { byte };
            }
            at += 1;
        }
    }

    /// Passes over the bytes after which no secret can start, and returns their number. Most bytes go this way.
    fn skip_ordinary(&mut self, bytes: &[u8]) -> usize {
        let mut previous = self.previous;
        let count = bytes.iter().position(|&byte| {
            let matters = matches!(byte, b':' | b'=' | b' ' | b'/' | b'?' | b'#' | b'\n' | ESCAPE);
            matters || may_end_prefix(std::mem::replace(&mut previous, byte), byte)
        });
        let ordinary = &bytes[..count.unwrap_or(bytes.len())];
        self.previous = ordinary.last().copied().unwrap_or(self.previous);
        self.extend_tail(ordinary);
        ordinary.len()
    }

    fn extend_tail(&mut self, bytes: &[u8]) {
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(LONGEST_WORD)..]);
        if self.tail.len() > 4 * LONGEST_WORD {
            self.tail.drain(..self.tail.len() - LONGEST_WORD);
        }
    }

    /// Whether the first byte of `rest` is secret.
    fn take(&mut self, rest: Rest) -> bool {
        let byte = rest.bytes[0];
        match (self.state, byte) {
            (State::Plain, _) => {}
            (State::BeforeSecret | State::Scheme(0), b' ' | b'\t' | b'\\' | b'>') | (State::Pem, b'\\' | b'\r') => {
                return false;
            }
            (State::BeforeSecret | State::Scheme(0), b'"' | b'\'') => {
                self.state = State::Quoted { quote: byte, is_nested: self.previous == b'\\' };
                return false;
            }
            // A comparison, a variable or a structure.
            (State::BeforeSecret | State::Scheme(0), b'=' | b':' | b'$' | b'{' | b'[' | b'\r') => {}
            (State::BeforeSecret, _) => {
                self.state = State::Word;
                return self.take(rest);
            }
            (State::Scheme(at), _) => {
                if SCHEMES.iter().any(|scheme| scheme.as_bytes().get(at) == Some(&byte.to_ascii_lowercase())) {
                    self.state = if byte == b' ' { State::BeforeSecret } else { State::Scheme(at + 1) };
                    return false;
                }
                self.state = State::Header;
                return self.take(rest);
            }
            (State::Userinfo, b'@') => match rest.next().word(b"/") {
                (host, _) if host.contains(&b'@') => return true,
                (_, true) => {
                    self.state = REST_OF_WORD;
                    return true;
                }
                (_, false) => {}
            },
            _ if !self.ends_secret(rest) => return true,
            _ => {}
        }
        // In JSON that is quoted inside a string, a slash may still be escaped.
        while byte == b'/' && self.tail.last() == Some(&b'\\') {
            self.tail.pop();
        }
        self.state = self.state_after(rest);
        self.extend_tail(&[byte]);
        if self.state == State::Plain && may_end_prefix(self.previous, byte) && self.ends_key_prefix(rest.next()) {
            self.state = State::Word;
        }
        false
    }

    fn ends_secret(&self, rest: Rest) -> bool {
        let byte = rest.bytes[0];
        match self.state {
            State::Quoted { quote, is_nested: true } => byte == quote || rest.bytes.starts_with(&[b'\\', quote]),
            State::Quoted { quote, is_nested: false } => byte == quote && self.previous != b'\\',
            State::Header => !matches!(byte, b' ' | b'\t') && rest.is_at_gap(),
            State::Until(ends) => ends.contains(&byte) || rest.is_at_gap(),
            State::Word => rest.is_at_gap() || (b"&,;}])".contains(&byte) && !rest.next().continues_secret()),
            State::Pem => byte == b'"' || rest.bytes.starts_with(b"--") || [self.previous, byte] == *b"--",
            State::Userinfo => rest.is_at_gap(),
            State::Plain | State::BeforeSecret | State::Scheme(_) => true,
        }
    }

    /// The state after the first byte of `rest`, which is not secret.
    fn state_after(&mut self, rest: Rest) -> State {
        if self.in_server
            && let Some(state) = self.state_in_server(rest)
        {
            return state;
        }
        match rest.bytes[0] {
            b':' if self.is_in_authority() && rest.next().may_be_url_password() => State::Userinfo,
            b':' if self.ends_with("authorization") => State::Scheme(0),
            b':' if self.ends_with("cookie") => State::Header,
            b':' if self.is_in_user_argument() => REST_OF_WORD,
            b':' if names::is_secret(self.last_word(b"")) => State::BeforeSecret,
            // The colon is that of `:=`, or of a type.
            b'=' if names::is_secret(self.last_word(b":")) => State::BeforeSecret,
            b'=' if self.ends_with_secret_parameter() => State::Until(b"&#"),
            b' ' if self.ends_with("bearer") => State::BeforeSecret,
            b' ' if !self.ends_with(" ") && self.ends_with_secret_flag() => State::BeforeSecret,
            b'-' if self.ends_pem_header() => State::Pem,
            _ => State::Plain,
        }
    }

    /// In a server's URL, the credentials, each query value and each generated part of the path are secret.
    fn state_in_server(&mut self, rest: Rest) -> Option<State> {
        match (self.url, rest.bytes[0]) {
            (_, b' ') => self.url = ServerUrl::Outside,
            (ServerUrl::Outside, b'/') if self.tail.ends_with(b":/") => {
                self.url = ServerUrl::Path;
                return match rest.next().word(b"/?") {
                    (authority, _) if authority.contains(&b'@') => Some(State::Userinfo),
                    (_, is_cut) => is_cut.then_some(REST_OF_WORD),
                };
            }
            (ServerUrl::Outside, b'=') if names::is_secret_flag(self.last_word(b""), true) => {
                return Some(State::Header);
            }
            (ServerUrl::Path, b'/') => return rest.next().may_be_random(b"/?#").then_some(State::Until(b"/?#")),
            (ServerUrl::Path, b'?' | b'#') => {
                self.url = ServerUrl::Query;
                return rest.next().may_be_random(b"=&").then_some(State::Until(b"=&"));
            }
            (ServerUrl::Query, b'=') => return Some(State::Until(b"&#")),
            _ => {}
        }
        None
    }

    fn ends_with(&self, text: &str) -> bool {
        let start = self.tail.len().checked_sub(text.len());
        start.is_some_and(|start| self.tail[start..].eq_ignore_ascii_case(text.as_bytes()))
    }

    /// The bytes in `gaps` part words too.
    fn last_word(&self, gaps: &[u8]) -> &[u8] {
        let is_gap = |byte: &u8| matches!(byte, b' ' | b'\t' | b'\r' | b'"' | b'\'' | b'\\') || gaps.contains(byte);
        self.tail.rsplit(is_gap).find(|word| !word.is_empty()).unwrap_or_default()
    }

    fn ends_with_secret_flag(&self) -> bool {
        let word = self.last_word(b"");
        (self.in_server || word.starts_with(b"--")) && names::is_secret_flag(word, self.in_server)
    }

    fn ends_with_secret_parameter(&self) -> bool {
        let start = self.tail.iter().rposition(|byte| matches!(byte, b'?' | b'&'));
        start.is_some_and(|at| SECRET_PARAMETERS.iter().any(|name| name.as_bytes() == &self.tail[at + 1..]))
    }

    fn is_in_authority(&self) -> bool {
        self.tail.iter().rposition(|byte| b"/ @[".contains(byte)).is_some_and(|at| self.tail[..=at].ends_with(b"://"))
    }

    /// Whether the last word is the user of `curl -u user:password`.
    fn is_in_user_argument(&self) -> bool {
        matches!(self.tail.rsplit(|byte| *byte == b' ').nth(1), Some(b"-u" | b"--user"))
    }

    fn ends_pem_header(&self) -> bool {
        let has = |text: &[u8]| self.tail.windows(text.len()).any(|window| window == text);
        (self.tail.ends_with(b"PRIVATE KEY----") || self.tail.ends_with(b"PRIVATE KEY BLOCK----"))
            && has(b"-BEGIN")
            && !has(b"-END")
    }

    fn ends_key_prefix(&self, after: Rest) -> bool {
        let starts_word =
            |before: &[u8]| before.last().is_none_or(|byte| !byte.is_ascii_alphanumeric() && !b"+/-_".contains(byte));
        let is_there = |prefix: &&str| self.tail.strip_suffix(prefix.as_bytes()).is_some_and(starts_word);
        KEY_PREFIXES.iter().any(is_there) || (AMBIGUOUS_PREFIXES.iter().any(is_there) && after.may_be_random(b"_-./="))
    }
}

/// A quick test that holds for the last two bytes of each key prefix, and of a PEM header.
fn may_end_prefix(previous: u8, last: u8) -> bool {
    matches!(
        (previous, last),
        (_, b'-' | b'_') | (b'9', b'.') | (b'I', b'A') | (b'z', b'a') | (b'O', b'i') | (b'g', b'E')
    )
}

impl<'a> Rest<'a> {
    fn next(self) -> Self {
        Self { bytes: &self.bytes[1..], ..self }
    }

    /// Whether a word ends here. A backslash ends it only if it escapes a quote or white space.
    fn is_at_gap(self) -> bool {
        matches!(
            self.bytes,
            [b' ' | b'\t' | b'\r' | b'\n' | b'"' | b'\'', ..] | [b'\\', b'"' | b'\'' | b'n' | b'r' | b't', ..]
        )
    }

    /// The word that starts here, up to any of `ends`, and whether the end of the read has cut it short.
    fn word(self, ends: &[u8]) -> (&'a [u8], bool) {
        let near = self.bytes.len().min(LOOKAHEAD);
        let is_end =
            |&at: &usize| ends.contains(&self.bytes[at]) || Self { bytes: &self.bytes[at..], ..self }.is_at_gap();
        let length = (0..near).find(is_end).unwrap_or(near);
        (&self.bytes[..length], self.is_cut && length == self.bytes.len())
    }

    fn may_be_random(self, ends: &[u8]) -> bool {
        let (word, is_cut) = self.word(ends);
        is_cut || (word.len() >= RANDOM && names::mixes_letters_and_digits(word))
    }

    /// Whether this is what follows the colon in `://user:password@host`, and not a port.
    fn may_be_url_password(self) -> bool {
        let (word, is_cut) = self.word(b"");
        let digits = word.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_port = digits > 0 && matches!(word.get(digits), Some(b'/' | b'\\'));
        !is_port && (is_cut || word.contains(&b'@'))
    }

    /// After punctuation in a secret: whether more of the secret follows, and not the next `name=`.
    fn continues_secret(self) -> bool {
        let name = self.bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte)).count();
        match self.bytes.get(name) {
            None => self.is_cut || name > 0,
            Some(after) => name > 0 && !matches!(after, b'=' | b':'),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_test_lets_every_prefix_through() {
        for prefix in KEY_PREFIXES.iter().chain(&AMBIGUOUS_PREFIXES) {
            assert!(matches!(prefix.as_bytes(), [.., previous, last] if may_end_prefix(*previous, *last)), "{prefix}");
        }
    }
}
