//! Follows the structure of JSON, to tell what each string and number is.

use super::names;

/// Deeper containers are taken to be like the one that holds them.
const MOST_NESTED: usize = 1024;
/// How much of the end of a string is kept, in case it is a name.
const LONGEST_NAME: usize = 96;

/// What a string is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// A key, an id, or a word of the protocol.
    Keyword,
    Text,
    /// Text in the description of an MCP server.
    ServerText,
    /// The value of a variable or a header, whose name does not say that it is secret.
    Setting,
    Secret,
}

/// What an object or array is part of.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Within {
    #[default]
    Frame,
    /// The `result` of a response itself, and nothing below it.
    Result,
    /// The user's answers to an elicitation.
    Answers,
    /// An elicitation's schema, in which a secret's name is only the name of a field.
    Form,
    Keywords,
    Servers,
    Settings,
    Secret,
}

#[derive(Clone, Copy, Debug, Default)]
struct Container {
    is_object: bool,
    within: Within,
}

#[derive(Debug, Default)]
pub(super) struct Structure {
    open: Vec<Container>,
    /// How many containers are open beyond [`MOST_NESTED`].
    too_deep: usize,
    /// The end of the current string, or else of the last one: a key, or in an array perhaps a flag.
    name: Vec<u8>,
    after_colon: bool,
    /// The current string is the value of a `name`.
    in_name_value: bool,
    /// The last `name` was a secret's, so the `value` beside it is that secret.
    value_is_secret: bool,
}

impl Structure {
    fn container(&self) -> Container {
        self.open.last().copied().unwrap_or_default()
    }

    /// The key of the value that comes next.
    fn key(&self) -> &[u8] {
        if self.after_colon { &self.name } else { &[] }
    }

    pub fn is_in_object(&self) -> bool {
        self.open.first().is_some_and(|outer| outer.is_object) || self.container().is_object
    }

    /// Whether a digit outside a string would be part of a secret.
    pub fn is_at_secret_number(&self) -> bool {
        matches!(self.container().within, Within::Secret | Within::Answers) || names::holds_secrets(self.key())
    }

    /// Takes a byte outside a string.
    pub fn take(&mut self, byte: u8) {
        match byte {
            b'{' | b'[' if self.open.len() == MOST_NESTED => self.too_deep += 1,
            b'{' | b'[' => {
                let is_object = byte == b'{';
                self.open.push(Container { is_object, within: self.within_next(is_object) });
                self.forget_key();
            }
            b'}' | b']' if self.too_deep > 0 => self.too_deep -= 1,
            b'}' | b']' => {
                self.open.pop();
                self.forget_key();
                self.value_is_secret = false;
            }
            b':' => self.after_colon = true,
            b',' => self.after_colon = false,
            _ => {}
        }
    }

    fn within_next(&self, is_object: bool) -> Within {
        let (key, within) = (self.key(), self.container().within);
        let is_frames_own = || self.open.iter().filter(|container| container.is_object).count() == 1;
        match within {
            Within::Answers | Within::Form | Within::Secret => within,
            _ if names::holds_secrets(key) => Within::Secret,
            Within::Settings => within,
            _ if names::holds_settings(key) => Within::Settings,
            Within::Servers => within,
            _ if names::holds_servers(key) => Within::Servers,
            _ if key == b"requestedSchema" => Within::Form,
            // No other result in ACP has an object as its `content`.
            Within::Result if is_object && key == b"content" => Within::Answers,
            _ if is_object && key == b"result" && is_frames_own() => Within::Result,
            _ if !is_object && names::holds_keyword(key) => Within::Keywords,
            _ => Within::Frame,
        }
    }

    /// Says what the string that starts here is.
    pub fn start_string(&mut self) -> Role {
        let role = self.next_role();
        self.in_name_value = self.key() == b"name";
        self.forget_key();
        role
    }

    fn next_role(&self) -> Role {
        let (Container { is_object, within }, key) = (self.container(), self.key());
        if is_object && !self.after_colon {
            return Role::Keyword;
        }
        let is_secret = names::holds_secrets(key)
            || (self.value_is_secret && key == b"value")
            || (!is_object && names::is_secret_flag(&self.name, within == Within::Servers));
        match within {
            _ if is_secret => Role::Secret,
            Within::Answers => Role::Secret,
            Within::Secret | Within::Settings if key == b"name" => Role::Text,
            Within::Secret => Role::Secret,
            Within::Settings => Role::Setting,
            _ if names::holds_settings(key) => Role::Setting,
            Within::Keywords => Role::Keyword,
            _ if names::holds_keyword(key) => Role::Keyword,
            Within::Servers => Role::ServerText,
            Within::Frame | Within::Result | Within::Form => Role::Text,
        }
    }

    /// Takes the next part of a string, with its escapes decoded.
    pub fn extend_string(&mut self, part: &[u8]) {
        self.name.extend_from_slice(&part[part.len().saturating_sub(LONGEST_NAME)..]);
        self.name.drain(..self.name.len().saturating_sub(LONGEST_NAME));
    }

    pub fn end_string(&mut self) {
        if self.in_name_value {
            self.value_is_secret = names::is_secret(&self.name) && !self.name.contains(&b' ');
        }
    }

    /// A line that is indented goes on with the containers of the line before, as in pretty-printed JSON. Any other
    /// starts afresh, so that a broken frame has no effect on the next.
    pub fn start_line(&mut self, is_indented: bool) {
        if !is_indented {
            self.open.clear();
            self.forget_key();
            (self.too_deep, self.value_is_secret) = (0, false);
        }
    }

    fn forget_key(&mut self) {
        self.name.clear();
        self.after_colon = false;
    }
}
