//! What a tuner needs to know of a candidate's results, whether they are games or a program's scores.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bounds::Bound;
use super::tally::Tally;

/// Some samples. Each is about 0 for a clear loss, and 1 for a clear win.
pub trait Record: Copy + Default + Serialize + DeserializeOwned {
    /// The samples that tell as much of a candidate as the mean of its rivals does.
    const PRIOR_SAMPLES: f64;

    fn samples(&self) -> u64;
    fn mean(&self) -> f64;
    /// The mean and its standard error, after adding a loss and a win, so that a few equal samples do not look certain.
    fn cautious(&self) -> (f64, f64);
    /// Bounds on the true mean, which all hold at once with probability 1 - `delta`.
    fn bounds(&self, delta: f64) -> (f64, f64);
    /// The record after one more stage of a race.
    fn after(self, stage: Self) -> Self;

    /// Whether it has failed where a rival has not.
    fn has_failed(&self) -> bool {
        false
    }
}

impl Record for Tally {
    const PRIOR_SAMPLES: f64 = 12.0;

    fn samples(&self) -> u64 {
        Self::samples(self)
    }

    fn mean(&self) -> f64 {
        Self::mean(self)
    }

    fn cautious(&self) -> (f64, f64) {
        (self.padded().mean(), self.padded().standard_error())
    }

    fn bounds(&self, delta: f64) -> (f64, f64) {
        Bound::Betting.interval(*self, delta)
    }

    fn after(self, stage: Self) -> Self {
        [self, stage].into_iter().sum()
    }
}
