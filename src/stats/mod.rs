//! Scores, and intervals around them that are valid under the way the sampling stops.

mod bounds;
mod estimate;
mod tally;

pub use bounds::{Bound, spend};
pub use estimate::{Estimate, elo};
pub use tally::Tally;
