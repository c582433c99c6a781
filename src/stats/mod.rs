//! Scores, and intervals around them that are valid under the way the sampling stops.

mod betting;
mod bounds;
mod estimate;
mod normal;
mod ratings;
mod sample;
mod sprt;
mod tally;

pub use bounds::{Bound, spend};
pub use estimate::{Estimate, elo, normal_quantile};
pub use normal::standard_normal;
pub use ratings::{Pairing, ratings};
pub use sample::{mean, mean_interval, median, median_interval};
pub use sprt::{EloModel, sprt_bounds};
pub use tally::Tally;
