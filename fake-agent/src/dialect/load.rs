//! From a name, a file or inline data to a [`Dialect`], and back.

use std::{
    borrow::Cow,
    fmt, fs, io,
    path::Path,
    str::FromStr,
    sync::{Arc, LazyLock},
};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Dialect, DialectData};
use crate::{suggest::choices, yaml};

/// The default is JSON in a file of its own, so that a plain agent parses no other dialect and no YAML.
static DEFAULT: LazyLock<Dialect> =
    LazyLock::new(|| Dialect(Arc::new(serde_json::from_str(include_str!("default.json")).expect("tests load it"))));

/// Every built-in dialect, the default first.
static BUILT_IN: LazyLock<Vec<Dialect>> = LazyLock::new(|| {
    let others: Vec<DialectData> = serde_json::from_str(include_str!("built_in.json")).expect("tests load these");
    [Dialect::default()].into_iter().chain(others.into_iter().map(|data| Dialect(Arc::new(data)))).collect()
});

/// Why a dialect did not load.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The name is neither built in nor a file.
    #[error("`{0}` is neither a built-in dialect nor a file; the built-in ones are: {names}", names = built_in_names())]
    Unknown(String),
    /// The file could not be read.
    #[error("cannot read {origin}: {cause}")]
    Read {
        /// The file.
        origin: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is not a dialect.
    #[error(transparent)]
    Syntax(#[from] yaml::Error),
}

fn built_in_names() -> String {
    choices(BUILT_IN.iter().map(Dialect::to_string))
}

impl Dialect {
    /// The built-in dialects.
    pub fn all() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().cloned()
    }

    /// The built-in dialect of that name.
    pub fn built_in(name: &str) -> Option<Self> {
        BUILT_IN.iter().find(|dialect| dialect.name.as_deref() == Some(name)).cloned()
    }

    /// The built-in dialect of that name, or else the file.
    pub fn find(name: &str) -> Result<Self, Error> {
        if let Some(dialect) = Self::built_in(name) {
            return Ok(dialect);
        }
        if !Path::new(name).exists() {
            return Err(Error::Unknown(name.into()));
        }
        let text = fs::read_to_string(name).map_err(|cause| Error::Read { origin: name.into(), cause })?;
        Self::from_yaml(&text, name)
    }

    /// Parses the text of a dialect file. `origin` names the file in errors.
    pub fn from_yaml(text: &str, origin: &str) -> Result<Self, Error> {
        Ok(Self(Arc::new(yaml::parse(text, origin)?)))
    }

    /// The dialect's data as a file that [`Self::from_yaml`] reads back.
    pub fn to_yaml(&self) -> String {
        yaml::render(&*self.0)
    }
}

impl Default for Dialect {
    fn default() -> Self {
        DEFAULT.clone()
    }
}

impl FromStr for Dialect {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::find(name)
    }
}

/// Takes a built-in name or the data. It never reads a file, so scenarios and traces are complete in themselves.
impl<'de> Deserialize<'de> for Dialect {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NameOrData)
    }
}

struct NameOrData;

impl<'de> de::Visitor<'de> for NameOrData {
    type Value = Dialect;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the name of a built-in dialect, or a map with `busy`")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Dialect, E> {
        Dialect::built_in(name)
            .ok_or_else(|| E::custom(format!("`{name}` is not a dialect; those are: {}", built_in_names())))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Dialect, A::Error> {
        DialectData::deserialize(de::value::MapAccessDeserializer::new(map)).map(|data| Dialect(Arc::new(data)))
    }
}

/// A built-in dialect is written as its name, and any other as its data.
impl Serialize for Dialect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if BUILT_IN.contains(self) { serializer.collect_str(self) } else { self.0.serialize(serializer) }
    }
}

impl JsonSchema for Dialect {
    fn schema_name() -> Cow<'static, str> {
        "Dialect".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let names: Vec<_> = BUILT_IN.iter().map(Self::to_string).collect();
        json_schema!({"anyOf": [{"enum": names}, generator.subschema_for::<DialectData>()]})
    }
}
