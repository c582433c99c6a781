//! Declares a group of keys in one place: their struct, their defaults and their limits.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::{Fault, in_range};

/// Each line is `key: Type = default, in limits;`, and the limits may be left out.
macro_rules! keys {
    ($(#[$about:meta])* pub struct $name:ident($($given:tt)*) {
        $($(#[$note:meta])* $key:ident: $type:ty = $default:expr $(, in $limits:expr)?;)*
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($(#[$note])* pub $key: $type,)*
        }

        impl $name {
            #[allow(dead_code)]
            pub const KEYS: &[&str] = &[$(stringify!($key)),*];

            pub const fn usual($($given)*) -> Self {
                Self { $($key: $default,)* }
            }

            pub fn check(&self) -> Result<(), $crate::common::config::Fault> {
                $($($crate::common::config::within(stringify!($key), self.$key, $limits)?;)?)*
                Ok(())
            }
        }
    };
}
pub(crate) use keys;

/// A key that has no value is within any limits.
pub fn within<T: PartialOrd + Display>(
    key: &str,
    value: impl Into<Option<T>>,
    limits: RangeInclusive<T>,
) -> Result<(), Fault> {
    value.into().map_or(Ok(()), |value| in_range(key, value, limits))
}
