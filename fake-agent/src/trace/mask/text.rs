//! Finds secrets in running text: logs, commands, URLs, and JSON or source code that is quoted inside a string.

/// Words that make a name secret when it ends with one. Compared without case, `-` and `_`.
const SECRET_ENDINGS: [&str; 13] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "accesskey",
    "privatekey",
    "secretkey",
    "secretkeybase",
    "authorization",
    "cookie",
    "credential",
];
/// The same for variables, where these exact endings are enough.
const VARIABLE_ENDINGS: [&str; 3] = ["_KEY", "_PASS", "_PWD"];
/// How the keys of well-known services begin, and JSON Web Tokens. The beginning stays, to show what was there.
const KEY_PREFIXES: [&str; 15] = [
    "sk-",
    "sk_live_",
    "xai-",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "AIza",
    "eyJhbGciOi",
    "eyJ0eXAiOi",
];
const SCHEMES: [&str; 2] = ["bearer ", "basic "];
const LONGEST_WORD: usize = 48;

pub(super) fn names_secret(name: &[u8]) -> bool {
    let letters = || name.iter().rev().filter(|byte| !b"-_".contains(byte)).map(u8::to_ascii_lowercase);
    VARIABLE_ENDINGS.iter().any(|ending| name.ends_with(ending.as_bytes()))
        || SECRET_ENDINGS.iter().any(|ending| letters().take(ending.len()).eq(ending.bytes().rev()))
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Plain,
    /// A secret comes after any spaces and an opening quote.
    Lead,
    /// So far this many bytes of one of [`SCHEMES`], which stays.
    Scheme(usize),
    /// In a secret, until one of these bytes or a backslash.
    Until(&'static [u8]),
    /// In a secret without quotes.
    Word,
    /// In the password of a URL.
    Password,
    /// In the body of a PEM private key, which spans lines.
    Pem,
}

const REST_OF_HEADER: State = State::Until(b"\"'\r");
const BETWEEN_WORDS: &[u8] = b" \t\r\n\"'\\";

#[derive(Debug, Default)]
pub(super) struct Text {
    /// The end of the text so far, without its secrets.
    tail: Vec<u8>,
    state: State,
}

impl Text {
    pub fn tail(&self) -> &[u8] {
        &self.tail
    }

    pub fn awaits_secret(&self) -> bool {
        matches!(self.state, State::Lead | State::Scheme(0))
    }

    pub fn end(&mut self) {
        self.tail.clear();
        self.state = State::Plain;
    }

    pub fn end_line(&mut self) {
        self.tail.clear();
        self.state = if self.state == State::Pem { State::Pem } else { State::Plain };
    }

    /// Whether the first byte of `rest` is secret. A backslash never is, so that JSON stays JSON.
    pub fn take(&mut self, rest: &[u8]) -> bool {
        let byte = rest[0];
        match (self.state, byte) {
            (State::Plain, _) => {}
            (State::Lead | State::Scheme(0), b' ' | b'\t' | b'\\' | b'>') | (State::Pem, b'\\' | b'\r') => {
                return false;
            }
            (State::Lead | State::Scheme(0), b'"' | b'\'') => return self.enter(State::Until(b"\"'")),
            // A comparison, a variable or a structure.
            (State::Lead | State::Scheme(0), b'=' | b':' | b'$' | b'{' | b'[' | b'\r') => {}
            (State::Pem, _) if byte == b'"' || rest.starts_with(b"--") => {}
            (State::Pem, _) => return true,
            (State::Scheme(at), _) => {
                let next = |scheme: &&str| scheme.as_bytes().get(at) == Some(&byte.to_ascii_lowercase());
                if SCHEMES.iter().any(next) {
                    return self.enter(if byte == b' ' { State::Lead } else { State::Scheme(at + 1) });
                }
                self.state = REST_OF_HEADER;
                return self.take(rest);
            }
            (State::Lead, _) => {
                self.state = State::Word;
                return self.take(rest);
            }
            (State::Until(ends), _) if byte != b'\\' && !ends.contains(&byte) => return true,
            (State::Word, _) if !ends_word(rest) => return true,
            (State::Password, _) if !ends_password(rest) => return true,
            (State::Until(_) | State::Word | State::Password, _) => {}
        }
        let state = self.state_after(rest);
        if self.tail.len() == 2 * LONGEST_WORD {
            self.tail.drain(..LONGEST_WORD);
        }
        self.tail.push(byte);
        self.enter(if state == State::Plain { self.after_prefix(byte) } else { state })
    }

    fn enter(&mut self, state: State) -> bool {
        self.state = state;
        false
    }

    fn state_after(&self, rest: &[u8]) -> State {
        // The colon is that of `:=`, or of a type.
        let is_gap = |byte: &u8| BETWEEN_WORDS.contains(byte) || (*byte == b':' && rest[0] == b'=');
        let last_word = || self.tail.rsplit(is_gap).find(|word| !word.is_empty()).unwrap_or_default();
        let ends_with = |text: &[u8]| {
            self.tail.len().checked_sub(text.len()).is_some_and(|at| self.tail[at..].eq_ignore_ascii_case(text))
        };
        match rest[0] {
            b':' if starts_url_password(&self.tail, rest) => State::Password,
            b':' if ends_with(b"authorization") => State::Scheme(0),
            b':' if ends_with(b"cookie") => REST_OF_HEADER,
            b'=' | b':' if names_secret(last_word()) => State::Lead,
            b' ' if ends_with(b"bearer") => State::Lead,
            b' ' if last_word().starts_with(b"--") && !ends_with(b" ") && names_secret(last_word()) => State::Lead,
            b'-' if (self.tail.ends_with(b"PRIVATE KEY----") || self.tail.ends_with(b"PRIVATE KEY BLOCK----"))
                && self.tail.windows(6).any(|word| word == b"-BEGIN")
                && !self.tail.windows(4).any(|word| word == b"-END") =>
            {
                State::Pem
            }
            _ => State::Plain,
        }
    }

    fn after_prefix(&self, last: u8) -> State {
        let starts_word =
            |before: &[u8]| before.last().is_none_or(|byte| !byte.is_ascii_alphanumeric() && !b"+/-_".contains(byte));
        let is_prefix = |prefix: &&str| self.tail.strip_suffix(prefix.as_bytes()).is_some_and(starts_word);
        if matches!(last, b'-' | b'_' | b'A' | b'a' | b'i') && KEY_PREFIXES.iter().any(is_prefix) {
            State::Word
        } else {
            State::Plain
        }
    }
}

fn first_word(text: &[u8]) -> &[u8] {
    text.split(|byte| BETWEEN_WORDS.contains(byte)).next().unwrap_or_default()
}

/// Punctuation is part of a secret if more of the secret follows, and not the next `name=`.
fn ends_word(rest: &[u8]) -> bool {
    let goes_on = || {
        let name = rest[1..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte)).count();
        name > 0 && !matches!(rest.get(1 + name), Some(b'=' | b':'))
    };
    BETWEEN_WORDS.contains(&rest[0]) || (b"&,;}])".contains(&rest[0]) && !goes_on())
}

/// The host comes after the last `@` before the path.
fn ends_password(rest: &[u8]) -> bool {
    let is_last = || !first_word(near(&rest[1..])).iter().take_while(|byte| **byte != b'/').any(|byte| *byte == b'@');
    BETWEEN_WORDS.contains(&rest[0]) || (rest[0] == b'@' && is_last())
}

/// As far as the end of a URL's password is looked for.
fn near(text: &[u8]) -> &[u8] {
    &text[..text.len().min(4096)]
}

/// Whether the colon at the start of `rest` is the one in `://user:password@host`. If the read ends before that shows,
/// it is taken to be.
fn starts_url_password(tail: &[u8], rest: &[u8]) -> bool {
    let in_authority =
        tail.iter().rposition(|byte| b"/ @[".contains(byte)).is_some_and(|at| tail[..=at].ends_with(b"://"));
    in_authority && {
        let word = first_word(near(&rest[1..]));
        let digits = word.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_port = digits > 0 && matches!(word.get(digits), None | Some(b'/'));
        !is_port && (word.contains(&b'@') || 1 + word.len() == rest.len())
    }
}
