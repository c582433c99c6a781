//! Game records in the Smart Game Format.

mod read;
mod record;
mod syntax;
#[cfg(test)]
mod tests;
mod write;

pub use read::{NOT_SGF, read, read_each, read_variations, read_with_default_size};
pub use record::{Action, Record, Variation};
