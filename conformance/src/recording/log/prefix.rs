//! The text before a frame on a log's line, such as `2027-01-01T10:00:00Z DEBUG [acp] -->`.

use std::sync::LazyLock;

use regex::Regex;

const LONGEST: usize = 300;

/// Words that can tell the two directions apart. Which one is the client's is learned from the frames.
const DIRECTIONS: &str = "send sent sending tx out outgoing outbound write wrote writing stdin to \
                          recv receive received receiving rx in incoming inbound read stdout from \
                          client editor agent server c a s";
const NEUTRAL: &str = "trace debug info log verbose acp rpc json jsonrpc stdio wire raw data line frame message msg \
                       request response notification am pm utc gmt mon tue wed thu fri sat sun \
                       jan feb mar apr may jun jul aug sep oct nov dec";
/// A frame in a warning or an error is usually a quotation of one that the log has elsewhere.
const COMPLAINTS: &str = "error err warn warning failed";
const OTHER_PROTOCOLS: &str = "mcp lsp";

/// Parts that can hold any word: a tag in brackets, a logger's or a file's name, a `key=value`, and a part of a time.
static TAGS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[[^\]]*\]|\([^)]*\)|\S*\w(::|[./=_])\w\S*|\w*\d\w*").expect("it is valid"));
static WORDS_AND_ARROWS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\p{Alphabetic}+|[<>←→⇐⇒⬅➡«»]").expect("it is valid"));

#[derive(Debug, PartialEq)]
pub(super) enum Prefix {
    /// Nothing, or a time, a level, tags and a direction. It holds the words and arrows of the direction, if any.
    Known(String),
    /// The prefix names another protocol that uses JSON-RPC.
    OtherProtocol,
    /// Other text, which may only quote the frame.
    Unknown,
}

impl Prefix {
    pub fn of(text: &[u8]) -> Self {
        if text.is_empty() {
            return Self::Known(String::new());
        }
        if text.len() > LONGEST || text.contains(&b'"') {
            return Self::Unknown;
        }
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(text)).to_string().to_lowercase();
        let parts: Vec<_> = WORDS_AND_ARROWS.find_iter(&text).map(|part| part.as_str()).collect();
        if parts.iter().any(|part| is_in(OTHER_PROTOCOLS, part)) {
            return Self::OtherProtocol;
        }
        let is_direction = |part: &str| !part.starts_with(char::is_alphabetic) || is_in(DIRECTIONS, part);
        let is_known = WORDS_AND_ARROWS
            .find_iter(&TAGS.replace_all(&text, " "))
            .all(|part| is_direction(part.as_str()) || is_in(NEUTRAL, part.as_str()) || part.len() == 1);
        if !is_known || parts.iter().any(|part| is_in(COMPLAINTS, part)) {
            return Self::Unknown;
        }
        Self::Known(parts.into_iter().filter(|part| is_direction(part)).collect::<Vec<_>>().join(" "))
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
