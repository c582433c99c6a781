//! A value with its interval.

use super::numbers::Precision;
use crate::common::Estimate;

/// A value, and its interval or else NaN. An end that the games do not bound is infinite, as the value is after a shut-out.
#[derive(Clone, Copy)]
pub struct Spread {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Spread {
    /// Left out of every figure.
    pub const UNKNOWN: Self = Self { value: f64::NAN, low: f64::NAN, high: f64::NAN };

    pub fn exact(value: f64) -> Self {
        Self { value, low: f64::NAN, high: f64::NAN }
    }

    /// With an interval where both its ends are known.
    pub fn between(value: f64, low: Option<f64>, high: Option<f64>) -> Self {
        Self { value, low: low.unwrap_or(f64::NAN), high: high.unwrap_or(f64::NAN) }
    }

    pub fn percent(&Estimate { score, low, high, .. }: &Estimate) -> Self {
        Self { value: score, low, high }.in_percent()
    }

    pub fn in_percent(self) -> Self {
        let [value, low, high] =
            [self.value, self.low, self.high].map(|share| (1e6 * share).round() / 1e4);
        Self { value, low, high }
    }

    pub fn has_interval(self) -> bool {
        !self.low.is_nan() && !self.high.is_nan() && (self.low.is_finite() || self.high.is_finite())
    }

    pub fn within(self, [least, most]: [f64; 2]) -> Self {
        Self { low: self.low.clamp(least, most), high: self.high.clamp(least, most), ..self }
    }

    /// One for all their numbers, which gives the width of the narrowest interval two significant figures.
    pub fn precision_of(spreads: impl Iterator<Item = Self> + Clone) -> Precision {
        let numbers = spreads.clone().flat_map(|Self { value, low, high }| [value, low, high]);
        let most = numbers
            .clone()
            .filter(|one| one.is_finite())
            .fold(0.0, |most, one| one.abs().max(most));
        let widths = spreads
            .map(|own| own.high - own.low)
            .filter(|width| width.is_finite() && *width > 1e-9 * most);
        widths.reduce(f64::min).map_or_else(|| Precision::of_values(numbers), Precision::showing)
    }

    pub fn precision(self) -> Precision {
        Self::precision_of([self].into_iter())
    }

    /// As in "1.81 to 1.87" or "at least 120".
    pub fn interval(self, precision: Precision) -> Option<String> {
        let [low, high] = [self.low, self.high].map(|end| precision.text(end));
        self.has_interval().then(|| match (self.low.is_finite(), self.high.is_finite()) {
            (true, true) => format!("{low} to {high}"),
            (true, false) => format!("at least {low}"),
            (false, _) => format!("at most {high}"),
        })
    }

    /// As in "1.84 (1.81 to 1.87)", or whichever of the two parts says something.
    pub fn text(self, precision: Precision) -> String {
        match self.interval(precision) {
            Some(bound) if self.value.is_infinite() => bound,
            Some(interval) => format!("{} ({interval})", precision.text(self.value)),
            None => precision.text(self.value),
        }
    }

    /// Puts the highest first. Infinite values go by their bounds, and unknown ones last.
    pub fn rank(self, other: Self) -> std::cmp::Ordering {
        let key = |Self { value, low, high }| {
            (
                !value.is_nan(),
                value.max(f64::NEG_INFINITY),
                if value > 0.0 { low } else { high }.max(f64::NEG_INFINITY),
            )
        };
        key(other).partial_cmp(&key(self)).expect("`max` leaves no NaN")
    }
}

impl From<[f64; 3]> for Spread {
    fn from([value, low, high]: [f64; 3]) -> Self {
        Self { value, low, high }
    }
}
