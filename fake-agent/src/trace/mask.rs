//! Masks secrets in a stream of JSON lines, byte for byte, so that lengths and boundaries stay as they were.

/// Words that make a key, a flag or a `name=` secret when it ends with one. Compared in lowercase, letters only.
const SECRET_ENDINGS: [&str; 11] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "accesskey",
    "privatekey",
    "secretkey",
    "authorization",
    "cookie",
];
/// Keys under which every value is secret, except a `name`.
const SECRET_GROUPS: [&str; 4] = ["env", "headers", "credentials", "credential"];
const LONGEST_WORD: usize = 48;

/// Replaces each byte of a secret with `*`. It keeps its place between calls, so a secret can span reads.
///
/// Secret are: values under `env`, `headers` and `credentials`; values of keys such as `apiKey` and `accessToken`; an
/// argument after a flag such as `--token`; and in any text, what follows `token=`, `Bearer ` or a URL's `user:`.
///
/// ```
/// let mut frame = *br#"{"env":[{"name":"KEY","value":"hunter2"}],"cwd":"/"}"#;
/// acp_fake_agent::trace::Masker::default().mask(&mut frame);
/// assert_eq!(&frame, br#"{"env":[{"name":"KEY","value":"*******"}],"cwd":"/"}"#);
/// ```
#[derive(Debug, Default)]
pub struct Masker {
    /// For each open object or array: whether it is an object, and whether it is inside a secret group.
    open: Vec<(bool, bool)>,
    /// The letters of the last key, or in an array of the last flag.
    key: Vec<u8>,
    /// In an object: the next string is a value.
    after_colon: bool,
    string: Option<Role>,
    after_backslash: bool,
    /// The end of the text so far, in lowercase.
    tail: Vec<u8>,
    /// A secret inside text runs until a delimiter.
    in_word: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Key,
    Secret,
    Text,
}

impl Masker {
    /// Masks a whole text.
    pub fn masked(text: &str) -> String {
        let mut bytes = text.as_bytes().to_vec();
        Self::default().mask(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Masks the next bytes of the stream.
    pub fn mask(&mut self, bytes: &mut [u8]) {
        for at in 0..bytes.len() {
            let byte = bytes[at];
            let secret = match self.string {
                _ if byte == b'\n' => {
                    self.end_line();
                    false
                }
                Some(role) => self.in_string(role, &bytes[at..]),
                None => self.between_strings(&bytes[at..]),
            };
            if secret {
                bytes[at] = b'*';
            }
        }
    }

    fn end_line(&mut self) {
        self.open.clear();
        self.key.clear();
        self.tail.clear();
        (self.after_colon, self.string, self.after_backslash, self.in_word) = (false, None, false, false);
    }

    fn between_strings(&mut self, rest: &[u8]) -> bool {
        let (in_object, in_group) = self.open.last().copied().unwrap_or_default();
        match rest[0] {
            b'"' => {
                self.string = Some(match in_object && !self.after_colon {
                    true => Role::Key,
                    false if names_secret(&self.key) || (in_group && self.key != b"name") => Role::Secret,
                    false => Role::Text,
                });
                self.tail.clear();
                self.in_word = false;
                return false;
            }
            opening @ (b'{' | b'[') if self.open.len() < 1024 => {
                let starts_group = SECRET_GROUPS.iter().any(|group| group.as_bytes() == self.key);
                self.open.push((opening == b'{', in_group || starts_group));
                self.key.clear();
                self.after_colon = false;
            }
            b'}' | b']' => {
                self.open.pop();
                self.key.clear();
            }
            b':' => self.after_colon = true,
            b',' => self.after_colon = false,
            _ => {}
        }
        // A line that is not JSON is text too.
        self.in_text(rest)
    }

    fn in_string(&mut self, role: Role, rest: &[u8]) -> bool {
        let escaped = std::mem::take(&mut self.after_backslash);
        match rest[0] {
            b'"' if !escaped => {
                let is_flag = role == Role::Text && self.tail.starts_with(b"-") && !self.tail.contains(&b'=');
                self.key.clear();
                if role == Role::Key || is_flag {
                    self.key.extend(self.tail.iter().filter(|byte| byte.is_ascii_alphabetic()));
                }
                self.tail.clear();
                (self.string, self.in_word) = (None, false);
                return false;
            }
            b'\\' if !escaped => self.after_backslash = true,
            _ => {}
        }
        role == Role::Secret || self.in_text(rest)
    }

    fn in_text(&mut self, rest: &[u8]) -> bool {
        let byte = rest[0];
        if self.in_word && !b" \t\r&@'\\,;}]".contains(&byte) {
            return true;
        }
        self.in_word = match byte {
            b'=' => names_secret(&self.tail.iter().copied().filter(|byte| !b"-_".contains(byte)).collect::<Vec<_>>()),
            b' ' => self.tail.ends_with(b"bearer"),
            b':' => starts_url_password(&self.tail, rest),
            _ => false,
        };
        if self.tail.len() == 2 * LONGEST_WORD {
            self.tail.drain(..LONGEST_WORD);
        }
        self.tail.push(byte.to_ascii_lowercase());
        false
    }
}

fn names_secret(word: &[u8]) -> bool {
    SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending.as_bytes()))
}

/// Whether the colon at the start of `rest` is the one in `://user:password@host`.
fn starts_url_password(tail: &[u8], rest: &[u8]) -> bool {
    let in_authority =
        tail.iter().rposition(|byte| b"/ ".contains(byte)).is_some_and(|at| tail[..=at].ends_with(b"://"));
    in_authority && rest.iter().take(512).find(|byte| b"@/\" \n".contains(byte)) == Some(&b'@')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_secret_is_masked_and_nothing_else() {
        let cases = [
            (
                r#"{"headers":[{"name":"X","value":"a\"b"}],"k":"v"}"#,
                r#"{"headers":[{"name":"X","value":"****"}],"k":"v"}"#,
            ),
            (r#"{"env":{"A":"bc"},"value":"kept"}"#, r#"{"env":{"A":"**"},"value":"kept"}"#),
            (r#"{"api_key": "abc", "maxTokens": 5, "a":"b"}"#, r#"{"api_key": "***", "maxTokens": 5, "a":"b"}"#),
            (
                r#"{"args":["--token","abc","x","--api-key=de","y"]}"#,
                r#"{"args":["--token","***","x","--api-key=**","y"]}"#,
            ),
            (
                r#"{"url":"https://me:pw@h:80/?access_token=ab&x=1"}"#,
                r#"{"url":"https://me:**@h:80/?access_token=**&x=1"}"#,
            ),
            ("sent Authorization: Bearer abc.def to it", "sent Authorization: Bearer ******* to it"),
            (r#"{"text":"the token is kept","n":"x"}"#, r#"{"text":"the token is kept","n":"x"}"#),
        ];
        for (text, expected) in cases {
            assert_eq!(Masker::masked(text), expected);
        }
    }

    #[test]
    fn a_secret_that_spans_reads_is_masked() {
        let frame = br#"{"env":[{"name":"K","value":"hunter2"}]}"#;
        for cut in 0..frame.len() {
            let (mut bytes, mut masker) = (*frame, Masker::default());
            let (first, second) = bytes.split_at_mut(cut);
            masker.mask(first);
            masker.mask(second);
            assert_eq!(&bytes, br#"{"env":[{"name":"K","value":"*******"}]}"#);
        }
    }
}
