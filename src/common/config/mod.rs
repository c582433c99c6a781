//! Reads the TOML files that users write: jobs and agents.
//!
//! A [`Document`] is what the user wrote. A [`Reader`] takes it a table at a time, over the defaults, and gives it
//! back [`Filled`] in. Any fault is named by a dotted path, from which the error finds the line or flag that caused it.

mod document;
mod input;
mod keys;
mod message;
mod reader;
mod sweep;
mod table;
pub mod values;

pub use document::Document;
pub use input::Input;
pub(crate) use keys::keys;
pub use keys::within;
pub use reader::{Filled, MAX_WIDTH, Reader};
pub use sweep::{Point, settings_label, sweep};
pub use table::{Difference, differences, entry, get, hide_env, remove, to_table};

/// A path within the table being checked, and what is wrong there.
pub type Fault = (String, String);

/// Fails unless the value at `key` is in `range`.
pub fn in_range<T: PartialOrd + std::fmt::Display>(
    key: &str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<(), Fault> {
    require(
        key,
        range.contains(&value),
        format!("must be from {} to {}, not {value}", range.start(), range.end()),
    )
}

pub fn require(key: &str, holds: bool, message: impl Into<String>) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err((key.to_owned(), message.into())) }
}

/// Whether a list has something in it, and nothing twice.
pub fn is_a_set<T: PartialEq>(list: &[T]) -> bool {
    !list.is_empty() && list.iter().enumerate().all(|(index, item)| !list[..index].contains(item))
}

/// Fails unless a list has from 1 to `most` items, and none twice.
pub fn distinct<T: PartialEq>(
    key: &str,
    list: &[T],
    most: usize,
    cause: &str,
) -> Result<(), Fault> {
    require(key, list.len() <= most && is_a_set(list), cause)
}
