//! What the name of a JSON key, a flag or a variable says about its value.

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
/// Endings that count only in this exact spelling. `Pwd` is from database connection strings.
const EXACT_ENDINGS: [&str; 5] = ["_KEY", "_PASS", "_PWD", "_PAT", "Pwd"];
/// Endings of keys that hold settings, any of which may be secret. `tokens` is here because its numbers are counts.
const SETTINGS_ENDINGS: [&str; 4] = ["headers", "envvars", "environmentvariables", "tokens"];
/// Flags whose value is secret in an MCP server's arguments. In other commands they often mean something else.
const SERVER_FLAG_ENDINGS: [&str; 8] = ["-key", "-auth", "-pass", "-pat", "-header", "-H", "-u", "-user"];
/// Keys whose values the judge compares with ACP's vocabulary, with another frame, or with a scenario.
const KEYWORD_KEYS: [&str; 23] = [
    "action",
    "additionalDirectories",
    "apiType",
    "audience",
    "blob",
    "category",
    "cursor",
    "cwd",
    "id",
    "jsonrpc",
    "kind",
    "method",
    "mimeType",
    "mode",
    "outcome",
    "path",
    "priority",
    "rule",
    "sessionUpdate",
    "state",
    "status",
    "stopReason",
    "type",
];

/// The end of a name in lower case, without `-` and `_`.
struct Ending {
    letters: [u8; 24],
}

impl Ending {
    fn of(name: &[u8]) -> Self {
        let mut letters = [0; 24];
        let from_the_end = name.iter().rev().filter(|byte| !matches!(byte, b'-' | b'_'));
        for (slot, byte) in letters.iter_mut().rev().zip(from_the_end) {
            *slot = byte.to_ascii_lowercase();
        }
        Self { letters }
    }

    fn is_one_of(&self, endings: &[&str]) -> bool {
        endings.iter().any(|ending| ending.as_bytes().last() == self.letters.last() && self.ends_with(ending))
    }

    fn ends_with(&self, ending: &str) -> bool {
        self.letters.ends_with(ending.as_bytes())
    }
}

/// Whether `name` is that of one secret, such as `apiKey`, `--token` or `DB_PASS_2`.
pub(super) fn is_secret(name: &[u8]) -> bool {
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let name = name[..name.len() - digits].strip_suffix(b"_").filter(|_| digits > 0).unwrap_or(name);
    EXACT_ENDINGS.iter().any(|ending| name.ends_with(ending.as_bytes())) || Ending::of(name).is_one_of(&SECRET_ENDINGS)
}

/// Whether `name` is that of one secret or of several, such as `apiKeys`.
pub(super) fn holds_secrets(name: &[u8]) -> bool {
    match name {
        [singular @ .., b's' | b'S'] if is_secret(singular) => !Ending::of(name).ends_with("tokens"),
        _ => is_secret(name),
    }
}

/// Whether `key` holds environment variables or HTTP headers.
pub(super) fn holds_settings(key: &[u8]) -> bool {
    key.eq_ignore_ascii_case(b"env")
        || key.ends_with(b"Env")
        || key.ends_with(b"_env")
        || Ending::of(key).is_one_of(&SETTINGS_ENDINGS)
}

pub(super) fn holds_servers(key: &[u8]) -> bool {
    matches!(key, b"mcpServers" | b"mcp_servers")
}

pub(super) fn holds_keyword(key: &[u8]) -> bool {
    key.ends_with(b"Id") || KEYWORD_KEYS.iter().any(|known| known.as_bytes() == key)
}

/// Whether the argument after `flag` is secret. `in_server` says that these are an MCP server's arguments.
pub(super) fn is_secret_flag(flag: &[u8], in_server: bool) -> bool {
    let is_servers = || SERVER_FLAG_ENDINGS.iter().any(|ending| flag.ends_with(ending.as_bytes()));
    flag.starts_with(b"-") && !flag.contains(&b'=') && (is_secret(flag) || (in_server && is_servers()))
}

/// Whether `text` has both letters and digits, as a generated secret does and a word does not.
pub(super) fn mixes_letters_and_digits(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_digit) && text.iter().any(u8::is_ascii_alphabetic)
}
