//! Masks secrets in a stream of JSON lines, byte for byte, so that lengths and boundaries stay as they were.

mod known;
mod text;

pub(super) use self::known::{Known, Place};
use self::text::{Text, names_secret};

/// Keys under which every value is secret, except a `name`.
const SECRET_GROUPS: [&str; 4] = ["env", "headers", "credentials", "credential"];

/// The key of a form's schema, in which such a name is only that of a field.
const FORM: &[u8] = b"requestedSchema";

/// Replaces each byte of a secret with `*`, or in a JSON number with `1`. It keeps its place between calls, so a
/// secret can span reads.
///
/// Secret are: values under `env`, `headers` and `credentials`; values of keys such as `apiKey` and `accessToken`; an
/// argument after a flag such as `--token`; and in any text, what follows `token=`, `password:`, `Bearer ` or a URL's
/// `user:`, the keys of well-known services, and private keys.
///
/// ```
/// let mut frame = *br#"{"env":[{"name":"KEY","value":"hunter2"}],"cwd":"/"}"#;
/// acp_fake_agent::trace::Masker::default().mask(&mut frame);
/// assert_eq!(&frame, br#"{"env":[{"name":"KEY","value":"*******"}],"cwd":"/"}"#);
/// ```
#[derive(Debug, Default)]
pub struct Masker {
    /// For each open object or array: whether it is an object, and what it is part of.
    open: Vec<(bool, Within)>,
    /// The last key, or in an array the last flag.
    key: Vec<u8>,
    /// In an object: the next string is a value.
    after_colon: bool,
    string: Option<Role>,
    after_backslash: bool,
    /// The last `name` was a secret's, so the `value` beside it is that secret.
    named_secret: bool,
    text: Text,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Within {
    #[default]
    Frame,
    Group,
    Form,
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
        let mut places = 0..bytes.len();
        while let Some(at) = places.next() {
            let byte = bytes[at];
            if let Some(length) = self.colour(&bytes[at..]) {
                places.start = at + length;
                continue;
            }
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
            } else if byte.is_ascii_digit() && self.is_in_secret_number() {
                bytes[at] = b'1';
            }
        }
    }

    /// The length of a terminal's colour code at the start of `rest`. Logs put those between a name and its value.
    fn colour(&self, rest: &[u8]) -> Option<usize> {
        let code = rest.strip_prefix(b"\x1b[").or_else(|| rest.strip_prefix(br"\u001b["))?;
        let numbers = code.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
        let is_text = !self.after_backslash && self.string != Some(Role::Secret);
        (is_text && code.get(numbers) == Some(&b'm')).then_some(rest.len() - code.len() + numbers + 1)
    }

    fn is_in_secret_number(&self) -> bool {
        self.string.is_none() && self.after_colon && !self.open.is_empty() && names_secret(&self.key)
    }

    fn end_line(&mut self) {
        self.open.clear();
        self.key.clear();
        self.text.end_line();
        (self.after_colon, self.string, self.after_backslash, self.named_secret) = (false, None, false, false);
    }

    fn between_strings(&mut self, rest: &[u8]) -> bool {
        let (in_object, within) = self.open.last().copied().unwrap_or_default();
        match rest[0] {
            b'"' => {
                let is_secret = || {
                    names_secret(&self.key)
                        || (within == Within::Group && self.key != b"name")
                        || (self.named_secret && self.key == b"value")
                };
                self.string = Some(match in_object && !self.after_colon {
                    _ if self.text.awaits_secret() => Role::Secret,
                    true => Role::Key,
                    false if is_secret() => Role::Secret,
                    false => Role::Text,
                });
                self.text.end();
                return false;
            }
            opening @ (b'{' | b'[') if self.open.len() < 1024 => {
                let starts_group = SECRET_GROUPS.iter().any(|group| group.as_bytes().eq_ignore_ascii_case(&self.key));
                let within = match within {
                    Within::Frame if starts_group => Within::Group,
                    Within::Frame if self.key == FORM => Within::Form,
                    _ => within,
                };
                self.open.push((opening == b'{', within));
                self.key.clear();
                self.after_colon = false;
            }
            b'}' | b']' => {
                self.open.pop();
                self.key.clear();
                self.named_secret = false;
            }
            b':' => self.after_colon = true,
            b',' => self.after_colon = false,
            _ => {}
        }
        // A line that is not JSON is text too.
        self.text.take(rest)
    }

    fn in_string(&mut self, role: Role, rest: &[u8]) -> bool {
        let escaped = std::mem::take(&mut self.after_backslash);
        match rest[0] {
            b'"' if !escaped => {
                let tail = self.text.tail();
                let is_flag = role == Role::Text && tail.starts_with(b"-") && !tail.contains(&b'=');
                if role == Role::Text && self.key == b"name" {
                    self.named_secret = names_secret(tail) && !tail.contains(&b' ');
                }
                self.key.clear();
                if role == Role::Key || is_flag {
                    self.key.extend(tail);
                }
                self.text.end();
                self.string = None;
                return false;
            }
            b'\\' if !escaped => self.after_backslash = true,
            // Such as `\n`. Masking its letter would spoil the JSON.
            byte if escaped && role != Role::Secret && byte != b'"' => {
                match byte {
                    b'u' => self.text.end(),
                    b't' => drop(self.text.take(b"\t")),
                    _ => self.text.end_line(),
                }
                return false;
            }
            _ => {}
        }
        role == Role::Secret || self.text.take(rest)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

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
            ("Authorization: Basic dXNlcg== sent", "Authorization: Basic ******** sent"),
            (r#"curl -H "Authorization: Token ab" x"#, r#"curl -H "Authorization: ********" x"#),
            ("key \x1b[32msk-ab\x1b[0m ok", "key \x1b[32msk-**\x1b[0m ok"),
            (r#"["token\u001b[0m\u001b[2m=\u001b[0mab"]"#, r#"["token\u001b[0m\u001b[2m=\u001b[0m**"]"#),
            ("DB_PASS=a;b&c, token=d&x=1", "DB_PASS=*****, token=*&x=1"),
            ("pg://me:a@b@db/x@y pg://me:a/b@db h://h:80/@x", "pg://me:***@db/x@y pg://me:***@db h://h:80/@x"),
            ("password:\tab 'token' => 'cd' token := ef", "password:\t** 'token' => '**' token := **"),
            (r#"["password:\tab"]"#, r#"["password:\t**"]"#),
            ("apiKey: string = 'ab'", "apiKey: ****** = '**'"),
            (r#"{"password": 4070, "n": 23}"#, r#"{"password": 1111, "n": 23}"#),
            (
                "-----BEGIN PGP PRIVATE KEY BLOCK-----\nA-B: c\n\nde\n-----END PGP PRIVATE KEY BLOCK-----\nok",
                "-----BEGIN PGP PRIVATE KEY BLOCK-----\n******\n\n**\n-----END PGP PRIVATE KEY BLOCK-----\nok",
            ),
            (
                r#"{"requestedSchema":{"properties":{"env":{"type":"string"}}},"env":{"A":"b"}}"#,
                r#"{"requestedSchema":{"properties":{"env":{"type":"string"}}},"env":{"A":"*"}}"#,
            ),
            ("Cookie: a=b; c=d", "Cookie:*********"),
            (r#"export OPENAI_KEY="ab cd" X=1"#, r#"export OPENAI_KEY="*****" X=1"#),
            ("{ apiKey: 'ab', n: 1 } password: cd", "{ apiKey: '**', n: 1 } password: **"),
            ("run --api-key abc --fast now", "run --api-key *** --fast now"),
            ("bad key sk-ant-a1 in task-7 (ghp_b2)", "bad key sk-****** in task-7 (ghp_**)"),
            (r#"{"out":"{\"token\": \"ab\"}\nsk-cd\n"}"#, r#"{"out":"{\"token\": \"**\"}\nsk-**\n"}"#),
            (
                r#"[{"name":"GH_TOKEN","value":"ab"},{"value":"c"}]"#,
                r#"[{"name":"GH_TOKEN","value":"**"},{"value":"c"}]"#,
            ),
            (
                r#"["-----BEGIN PRIVATE KEY-----\nab\ncd\n-----END PRIVATE KEY-----\nok"]"#,
                r#"["-----BEGIN PRIVATE KEY-----\n**\n**\n-----END PRIVATE KEY-----\nok"]"#,
            ),
            ("if token == $TOKEN at http://h:80/x", "if token == $TOKEN at http://h:80/x"),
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

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn masked_json_is_json_of_the_same_length(
            text in r#"(token|=|:| |"|'|\\|\n|\t|\x01|\x1b\[|0m|é|;|sk-|Bearer|://|@|-----BEGIN PRIVATE KEY-----|Cookie|a){0,12}"#,
        ) {
            let frame = serde_json::json!({"text": text, &text: [1, text], "env": {"a": text}, "n": 2}).to_string();
            let masked = Masker::masked(&frame);
            prop_assert_eq!(masked.len(), frame.len());
            prop_assert_eq!(&serde_json::from_str::<serde_json::Value>(&masked)?["n"], 2);
        }
    }
}
