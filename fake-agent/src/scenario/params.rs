//! Typed parameters, and the durations and counts that can refer to them.

use std::{cell::RefCell, collections::BTreeMap, fmt, str::FromStr, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::Value;

use super::template::whole_reference;

/// The most that any count may be: repeats, chunks, jobs, bytes of padding.
pub const MAX_COUNT: u64 = 100_000_000;
const MAX_DURATION: Duration = Duration::from_secs(30 * 24 * 3600);

/// Why a text is not a [`Span`] or a [`Count`]. Each variant holds the text.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ValueError {
    /// The text is no duration.
    #[error("`{0}` is not a duration: write it like 50ms, 2s or 10m")]
    NotADuration(String),
    /// The duration is over the limit.
    #[error("`{0}` is longer than the limit of 30 days")]
    TooLong(String),
    /// The text is no whole number, or is over [`MAX_COUNT`].
    #[error("`{0}` is not a whole number from 0 to {MAX_COUNT}")]
    NotACount(String),
}

/// A parameter's type and value. `--set NAME=VALUE` replaces the value and keeps the type.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Param {
    /// Such as `50ms` or `2s`.
    Duration(Span),
    /// A whole number.
    Count(Count),
    /// Any text.
    Text(String),
}

/// Parameters by name.
pub type Params = BTreeMap<String, Param>;

impl Param {
    pub(super) fn set(&mut self, text: &str) -> Result<(), ValueError> {
        match self {
            Self::Duration(span) => *span = text.parse()?,
            Self::Count(count) => *count = text.parse()?,
            Self::Text(old) => text.clone_into(old),
        }
        Ok(())
    }

    pub(crate) fn to_value(&self) -> Value {
        match self {
            Self::Duration(span) => span.to_string().into(),
            Self::Count(count) => count.0.into(),
            Self::Text(text) => text.as_str().into(),
        }
    }
}

thread_local! {
    /// The parameters of the file being parsed. Serde's derives cannot pass state, and a reference has to be
    /// resolved during parsing for an error to point at its line.
    static IN_SCOPE: RefCell<Params> = const { RefCell::new(Params::new()) };
}

pub(super) fn with_params<T>(params: &Params, parse: impl FnOnce() -> T) -> T {
    IN_SCOPE.set(params.clone());
    let parsed = parse();
    IN_SCOPE.take();
    parsed
}

/// Reads a literal `T`, or a `${name}` for which `pick` finds a `T`.
fn literal_or_param<'de, D: Deserializer<'de>, T: FromStr<Err = ValueError>>(
    deserializer: D,
    kind: &str,
    pick: fn(&Param) -> Option<T>,
) -> Result<T, D::Error> {
    let text = match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        other => other.to_string(),
    };
    let Some(name) = whole_reference(&text) else {
        return text.parse().map_err(D::Error::custom);
    };
    IN_SCOPE.with_borrow(|params| {
        params.get(name).and_then(pick).ok_or_else(|| {
            let fitting = params.iter().filter(|(_, param)| pick(param).is_some());
            let choices = super::choices(fitting.map(|(name, _)| name));
            D::Error::custom(format!("`{name}` is not a {kind} under `params`; those are: {choices}"))
        })
    })
}

/// A length of time, written `50ms` or `2s`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
pub struct Span(#[schemars(with = "String")] pub Duration);

impl Span {
    /// That many milliseconds.
    pub const fn millis(millis: u64) -> Self {
        Self(Duration::from_millis(millis))
    }
}

impl FromStr for Span {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        match humantime::parse_duration(text) {
            Ok(duration) if duration <= MAX_DURATION => Ok(Self(duration)),
            Ok(_) => Err(ValueError::TooLong(text.into())),
            Err(_) => Err(ValueError::NotADuration(text.into())),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        literal_or_param(deserializer, "duration", |param| match param {
            Param::Duration(span) => Some(*span),
            _ => None,
        })
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A whole number up to [`MAX_COUNT`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Count(pub u64);

impl FromStr for Count {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        match text.parse() {
            Ok(count) if count <= MAX_COUNT => Ok(Self(count)),
            _ => Err(ValueError::NotACount(text.into())),
        }
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        literal_or_param(deserializer, "count", |param| match param {
            Param::Count(count) => Some(*count),
            _ => None,
        })
    }
}
