//! Reads the TOML files that users write: jobs and agents.
//!
//! A [`Document`] is read a table at a time. Each read lays what the user wrote over the defaults,
//! and writes the result back, so that in the end the document has every default filled in. Any
//! fault is named by a dotted path, from which the error finds the line or flag that caused it.

mod document;
mod input;
mod message;
mod records;
mod sheet;
mod sweep;
mod table;
pub mod values;

pub use document::{Document, MAX_WIDTH};
pub use input::Input;
pub use sheet::{MAX_SHEET_BYTES, Row, Sheet};
pub use sweep::{Point, settings_label, sweep};
pub use table::{Difference, differences, entry, hide_env, to_table};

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
