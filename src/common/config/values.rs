//! How values that are not plain numbers or text are written in files. In a message they keep their own form.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml::Value;

/// A value that is written as it prints: as a whole number if it prints as one, or else as text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Written<T>(pub T);

impl<T: Display> Serialize for Written<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = self.0.to_string();
        if !serializer.is_human_readable() {
            return text.serialize(serializer);
        }
        text.parse().map_or(Value::String(text), Value::Integer).serialize(serializer)
    }
}

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Written<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = if deserializer.is_human_readable() {
            let value = Value::deserialize(deserializer)?;
            value.as_str().map_or_else(|| value.to_string(), String::from)
        } else {
            String::deserialize(deserializer)?
        };
        text.trim().parse().map(Self).map_err(D::Error::custom)
    }
}

/// A length of time, such as `500ms`, `1.5s` or `2h 30m`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Time(pub Duration);

impl Display for Time {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const LONGEST: Duration = Duration::from_secs(10 * 366 * 24 * 3600);
        // In lower case, `30M` is minutes and not months.
        match humantime::parse_duration(&text.to_lowercase()) {
            Ok(time) if !time.is_zero() && time <= LONGEST => Ok(Self(time)),
            Ok(_) => Err(format!("a time must be above zero and at most 10 years, not `{text}`")),
            Err(_) => Err(format!(
                "`{text}` is not a time with a unit, such as \"500ms\", \"10s\" or \"2h 30m\""
            )),
        }
    }
}

/// For `deserialize_with`: one of an enum's names, in any letter case.
pub fn word<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<T, D::Error> {
    if !deserializer.is_human_readable() {
        return T::deserialize(deserializer);
    }
    let word = String::deserialize(deserializer)?.trim().to_lowercase();
    T::deserialize(serde::de::value::StringDeserializer::new(word))
}

/// For `deserialize_with`: a list, or one value that stands for a list of one. Words may be in any case.
pub fn one_or_many<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let values = match Value::deserialize(deserializer)? {
        Value::Array(values) => values,
        value => vec![value],
    };
    let plain = |value: Value| {
        value.as_str().map(|word| word.trim().to_lowercase().into()).unwrap_or(value)
    };
    values
        .into_iter()
        .map(|value| {
            T::deserialize(plain(value)).map_err(|cause| D::Error::custom(cause.message()))
        })
        .collect()
}

/// Defines a module for `#[serde(with)]` that writes `None` as a word, since TOML has no null.
macro_rules! optional {
    ($word:ident) => {
        pub mod $word {
            use super::*;

            pub fn serialize<S: Serializer>(
                value: &Option<impl Serialize>,
                serializer: S,
            ) -> Result<S::Ok, S::Error> {
                match value {
                    _ if !serializer.is_human_readable() => value.serialize(serializer),
                    Some(value) => value.serialize(serializer),
                    None => serializer.serialize_str(stringify!($word)),
                }
            }

            pub fn deserialize<'de, D: Deserializer<'de>, T: DeserializeOwned>(
                deserializer: D,
            ) -> Result<Option<T>, D::Error> {
                if !deserializer.is_human_readable() {
                    return Option::deserialize(deserializer);
                }
                match Value::deserialize(deserializer)? {
                    Value::String(text) if text.trim().eq_ignore_ascii_case(stringify!($word)) => {
                        Ok(None)
                    }
                    value => T::deserialize(value).map(Some).map_err(|cause| {
                        let cause = super::super::message::from_serde(cause.message(), &[]);
                        D::Error::custom(format!(
                            "{cause} (\"{}\" is also allowed)",
                            stringify!($word)
                        ))
                    }),
                }
            }
        }
    };
}

optional!(auto);
optional!(none);
