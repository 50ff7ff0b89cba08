//! Strict YAML for every file that users write. The only module that names the YAML library.

use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_saphyr::{MergeKeyPolicy, Spanned};

/// What the library says of an unquoted `{agent}`, which YAML takes for a map.
const NOT_TEXT: &str = "expected string scalar";
const NOT_TEXT_EXPLAINED: &str = "expected text; put it in quotes if it starts with `{` or `[`";
/// What serde says of a bare `reject` that should be `reject: VALUE`.
const NO_VALUE: &str = "invalid type: unit variant, expected newtype variant";
const NO_VALUE_EXPLAINED: &str = "this needs a value: write it as `{NAME: VALUE}`";

/// A file that does not fit its format. The text shows the line with a caret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Parses one document. `origin` names the file in errors.
pub fn parse<T: DeserializeOwned>(source: &str, origin: &str) -> Result<T, Error> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        merge_keys: MergeKeyPolicy::Error,
        reject_unsupported_tags: true,
        emit_comments: false,
        budget: serde_saphyr::budget! { max_nodes: 5_000_000, max_events: 10_000_000 },
    };
    serde_saphyr::from_str_with_options(source, options).map_err(|error| {
        let text = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let text = text
            .trim_start_matches("error: ")
            .replace(NOT_TEXT, NOT_TEXT_EXPLAINED)
            .replace(NO_VALUE, NO_VALUE_EXPLAINED);
        Error(if text.contains("<input>") { text.replacen("<input>", origin, 1) } else { format!("{origin}: {text}") })
    })
}

/// Writes a value as YAML that [`parse`] reads back unchanged.
pub fn render<T: Serialize>(value: &T) -> String {
    let options = serde_saphyr::ser_options! { compact_list_indent: false, prefer_block_scalars: false };
    serde_saphyr::to_string_with_options(value, options).expect("plain data has a YAML form")
}

/// A value and the line it was written on. Lines do not take part in comparisons.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Located<T> {
    /// The value itself.
    pub value: T,
    /// From 1. A value that came from no file has 0.
    #[serde(skip)]
    pub line: u32,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<T>::deserialize(deserializer)?;
        let line = u32::try_from(spanned.referenced.line()).unwrap_or(0);
        Ok(Self { value: spanned.value, line })
    }
}

impl<T> From<T> for Located<T> {
    fn from(value: T) -> Self {
        Self { value, line: 0 }
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for Located<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}
