//! Scores, and intervals around them that are valid under the way the sampling stops.

mod betting;
mod blocks;
mod bounds;
mod crossing;
mod differences;
mod effects;
mod estimate;
mod measurements;
mod normal;
mod ratings;
mod record;
mod sprt;
mod tally;

pub use blocks::{Comparison, Moments};
pub use bounds::{Bound, spend};
pub use crossing::Crossing;
pub use differences::{Difference, holm};
pub use effects::MainEffect;
pub use estimate::{elo, normal_quantile};
pub use measurements::{mean, mean_interval, median, median_interval, skewed_mean_interval};
pub use normal::standard_normal;
pub use ratings::{BradleyTerry, Encounter};
pub use record::Record;
pub use sprt::{EloModel, sprt_bounds};
pub use tally::{Sample, Tally, check_games};
