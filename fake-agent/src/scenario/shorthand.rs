//! Short spellings: `idle` for `idle: {}`, and `say: hi` for `say: {text: hi}`.
//!
//! Untagged enums would do the same, but lose both the line and the cause of an error. These adapters turn the short
//! spelling into the long one and hand it to the derived code, which `#[serde(remote = …)]` leaves callable.
//! A type gives its own name there and not `Self`, because its JSON Schema is named after that.

use std::{fmt, iter, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{
        self, IntoDeserializer,
        value::{MapAccessDeserializer, MapDeserializer},
    },
};
use serde_json::{Map, Value};

/// A type with a long spelling, which is a map, and a short one.
pub(super) trait Shorthand: Sized {
    /// The field that a bare value stands for. An enum has none: a bare word names its variant.
    const MAIN: Option<&'static str>;

    fn long<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

pub(super) fn deserialize<'de, T: Shorthand, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    deserializer.deserialize_any(Either(PhantomData))
}

struct Either<T>(PhantomData<T>);

impl<T: Shorthand> Either<T> {
    fn bare<E: de::Error>(value: Value) -> Result<T, E> {
        let entry = match (T::MAIN, value) {
            (Some(field), value) => (field.to_owned(), value),
            (None, Value::String(variant)) => (variant, Value::Null),
            (None, other) => return Err(E::custom(format!("expected a name, found {other}"))),
        };
        let map = MapDeserializer::<_, serde_json::Error>::new(iter::once(entry));
        T::long(MapAccessDeserializer::new(map)).map_err(|error| match error.to_string() {
            text if text.ends_with("expected a string") => E::custom(text + ": put text in quotes"),
            text => E::custom(text),
        })
    }
}

impl<'de, T: Shorthand> de::Visitor<'de> for Either<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a name, a value or a map")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
        let value = T::long(MapAccessDeserializer::new(&mut map))?;
        if T::MAIN.is_none()
            && let Some(key) = map.next_key::<String>()?
        {
            let hint = "start a new step with `- `, or indent it under the step";
            return Err(de::Error::custom(format!("`{key}` is a second key in one step: {hint}")));
        }
        Ok(value)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, seq: A) -> Result<T, A::Error> {
        Self::bare(Value::deserialize(de::value::SeqAccessDeserializer::new(seq))?)
    }

    fn visit_unit<E: de::Error>(self) -> Result<T, E> {
        match T::MAIN {
            Some(_) => T::long(Value::Object(Map::new()).into_deserializer()).map_err(E::custom),
            None => Err(E::custom("this list item is empty")),
        }
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<T, E> {
        Self::bare(value.into())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<T, E> {
        Self::bare(value.into())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<T, E> {
        Self::bare(value.into())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<T, E> {
        Self::bare(value.into())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<T, E> {
        Self::bare(value.into())
    }
}

/// The shortest spelling of `long`. `blank` is the type's default, whose fields need no mention.
pub(super) fn shorten(main: Option<&str>, long: Value, blank: &Value) -> Value {
    let Value::Object(mut fields) = long else { return long };
    let Some(main) = main else {
        return match fields.iter().next() {
            Some((variant, Value::Null)) => variant.as_str().into(),
            _ => fields.into(),
        };
    };
    fields.retain(|key, value| blank.get(key) != Some(value) || (key == main && value.is_string()));
    match fields.get(main) {
        Some(value) if fields.len() == 1 && !value.is_object() => value.clone(),
        _ if fields.is_empty() => Value::Null,
        _ => fields.into(),
    }
}

/// Gives `#[serde(remote = …)]` types their short spelling. A struct names its main field.
macro_rules! shorthand {
    ($($type:ident $(. $main:literal)?),+ $(,)?) => {
        /// The name and the main field of each type in this module that has a short spelling.
        pub(super) const SHORTHANDS: &[(&str, Option<&str>)] = &[$((stringify!($type), shorthand!(@main $($main)?))),+];
    $(
        impl $crate::scenario::shorthand::Shorthand for $type {
            const MAIN: Option<&'static str> = shorthand!(@main $($main)?);

            fn long<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::deserialize(deserializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::scenario::shorthand::deserialize(deserializer)
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                use $crate::scenario::shorthand::{Shorthand, shorten};
                let long = |value: &Self| {
                    Self::serialize(value, serde_json::value::Serializer).map_err(serde::ser::Error::custom)
                };
                shorten(Self::MAIN, long(self)?, &shorthand!(@blank long $($main)?)).serialize(serializer)
            }
        }
    )+};
    (@main $main:literal) => { Some($main) };
    (@main) => { None };
    (@blank $long:ident $main:literal) => { $long(&Self::default())? };
    (@blank $long:ident) => { serde_json::Value::Null };
}
pub(super) use shorthand;

/// For fields where `null` is a value, not an absence.
pub(super) fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}
