//! One setting that is tuned: the map from an axis to its values. Its `min` is at 0, and its `max` at 1.

use serde::{Deserialize, Serialize};
use toml::Value;

use crate::common::config::{Fault, in_range, require};
use crate::methods::iterated_racing::{choice_at, coordinate_of};

const MOST_VALUES: usize = 1000;
/// The parts of a range among which its effect is measured.
const LEVELS: usize = 5;

/// docs/reference.md describes each key.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    pub key: String,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub start: Option<Value>,
    #[serde(default)]
    pub log: bool,
    #[serde(default)]
    pub integer: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ordered: bool,
    pub when: Option<String>,
    pub switch: Option<String>,
    /// The decimals that irace would keep. Only a parameter from an irace file has them.
    #[serde(skip)]
    pub digits: Option<u32>,
    /// In place of `min` and `max`: two ends that name other parameters, as an irace file has them.
    #[serde(skip)]
    pub dependent_range: Option<String>,
}

/// As an engine is given it.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn number_of(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|number| number as f64))
}

impl Parameter {
    pub fn check_domain(&self) -> Result<(), Fault> {
        if self.dependent_range.is_some() {
            return Ok(());
        } else if self.values.is_empty() {
            let (min, max) = self
                .min
                .zip(self.max)
                .ok_or(("key".into(), "needs a `min` and a `max`, or a list of `values`".into()))?;
            in_range("min", min, -1e15..=1e15)?;
            in_range("max", max, -1e15..=1e15)?;
            require("max", max > min, "must be above min")?;
            require("min", !self.log || min > 0.0, "must be above 0 on a log scale")?;
            require(
                "max",
                !self.integer || min.ceil() <= max,
                "no whole number lies from min to max",
            )?;
            return require("ordered", !self.ordered, "goes with `values`");
        }
        let has_range = self.min.or(self.max).is_some() || self.log || self.integer;
        require("values", !has_range, "cannot go with min, max, log or integer")?;
        require("values", self.values.len() <= MOST_VALUES, format!("the limit is {MOST_VALUES}"))?;
        let is_plain = |value: &Value| {
            !value.is_array() && !value.is_table() && !text_of(value).contains(char::is_control)
        };
        require(
            "values",
            self.values.iter().all(is_plain),
            "must be numbers, true, false, or texts of one line",
        )?;
        let is_first = |(place, value): (usize, &Value)| self.place_of(value) == Some(place);
        require("values", self.values.iter().enumerate().all(is_first), "has a value twice")
    }

    /// Takes `own`, or else the middle, if it has no start. A dependent range has no middle yet.
    pub fn complete_start(&mut self, own: Option<Value>) -> Result<(), Fault> {
        if self.values.is_empty() {
            let number =
                |start| number_of(start).ok_or(("start".into(), "must be a number".into()));
            let given = self.start.as_ref().or(own.as_ref()).map(number).transpose()?;
            if self.dependent_range.is_some() {
                self.start = given.map(Value::from);
                return Ok(());
            }
            let start = given.unwrap_or(self.number_at(0.5));
            self.start = Some(start.into());
            return in_range("start", start, self.range().0..=self.range().1);
        }
        let usual = own.and_then(|own| self.place_of(&own)).unwrap_or(if self.ordered {
            self.values.len() / 2
        } else {
            0
        });
        let place = self.start.as_ref().map_or(Some(usual), |start| self.place_of(start));
        self.start = Some(
            self.values[place.ok_or(("start".into(), "must be one of its values".into()))?].clone(),
        );
        Ok(())
    }

    /// A parameter with a dependent range, where that has these ends. `None` if no value lies between them.
    pub fn within(&self, min: f64, max: f64) -> Option<Self> {
        let (first, last, margin) = if self.integer {
            // irace truncates them too. The margin gives the first and the last a whole share.
            (min.trunc(), max.trunc(), 0.499_999)
        } else {
            let unit = 10_u64.pow(self.digits?) as f64;
            ((min * unit - 1e-6).ceil() / unit + 0.0, (max * unit + 1e-6).floor() / unit, 0.0)
        };
        let (min, max) = (Some(first - margin), Some(last + margin));
        (-1e15 <= first && first <= last && last <= 1e15).then(|| Self { min, max, ..self.clone() })
    }

    fn place_of(&self, value: &Value) -> Option<usize> {
        let is_same = |other: &Value| {
            text_of(other) == text_of(value)
                || number_of(other).is_some_and(|other| Some(other) == number_of(value))
        };
        self.values.iter().position(is_same)
    }

    /// The number of its values, if they have no order.
    pub fn choices(&self) -> Option<usize> {
        Some(self.values.len()).filter(|&count| count > 0 && !self.ordered)
    }

    /// The share of its axis that one whole number or one value takes.
    pub fn grain(&self) -> f64 {
        match self.values.len() {
            0 => f64::from(self.integer) / (self.range().1 - self.range().0),
            count => 1.0 / count as f64,
        }
    }

    /// The ends of its axis. It runs past the first and the last whole number as far as their neighbours' shares
    /// begin on the other side, so that each has a whole share.
    pub fn ends(&self) -> (f64, f64) {
        let (min, max) = self.range();
        let past =
            |end: f64, inwards| 2.0 * self.coordinate_at(end) - self.coordinate_at(end + inwards);
        if self.integer && self.dependent_range.is_none() {
            (past(min.ceil(), 0.5), past(max.floor(), -0.5))
        } else {
            (0.0, 1.0)
        }
    }

    pub fn clamp(&self, coordinate: f64) -> f64 {
        let (low, high) = self.ends();
        coordinate.clamp(low, high)
    }

    pub fn level_at(&self, coordinate: f64) -> usize {
        choice_at(coordinate, if self.values.is_empty() { LEVELS } else { self.values.len() })
    }

    pub fn start_coordinate(&self) -> f64 {
        let Some(start) = &self.start else { return 0.5 };
        match self.place_of(start) {
            Some(place) => coordinate_of(place, self.values.len()),
            None => number_of(start).map_or(0.5, |start| self.coordinate_at(start)),
        }
    }

    /// `None` if a dependent range leaves it out.
    pub fn start_value(&self) -> Option<Value> {
        let (min, max) = self.range();
        match self.start.as_ref().and_then(number_of).filter(|_| self.values.is_empty()) {
            Some(start) => (min..=max).contains(&start).then(|| self.value(start)),
            None => Some(self.value_at(self.start_coordinate())),
        }
    }

    /// A number has six figures, which is finer than any match can tell. A narrow range far from 0 needs more.
    pub fn value_at(&self, coordinate: f64) -> Value {
        if !self.values.is_empty() {
            return self.values[choice_at(coordinate, self.values.len())].clone();
        }
        let (min, max) = self.range();
        let shared = libm::log10(min.abs().max(max.abs()) / (max - min)) as usize;
        let number = self.number_at(coordinate.clamp(0.0, 1.0));
        let number = format!("{number:.*e}", shared.clamp(1, 12) + 4).parse().unwrap_or(min);
        self.value(number.clamp(min, max))
    }

    fn range(&self) -> (f64, f64) {
        (self.min.unwrap_or(0.0), self.max.unwrap_or(1.0))
    }

    fn scale(&self, number: f64) -> f64 {
        if self.log { libm::log(number) } else { number }
    }

    fn coordinate_at(&self, number: f64) -> f64 {
        let (min, max) = self.range();
        let [at, low, high] = [number, min, max].map(|number| self.scale(number));
        if low < high { (at - low) / (high - low) } else { 0.5 }
    }

    fn number_at(&self, coordinate: f64) -> f64 {
        let (min, max) = self.range();
        let scaled = self.scale(min) + coordinate * (self.scale(max) - self.scale(min));
        if self.log { libm::exp(scaled) } else { scaled }
    }

    /// Decimals are not dropped where the ends of the range need them.
    fn value(&self, number: f64) -> Value {
        let (min, max) = self.range();
        let rounded = |number: f64| {
            self.digits.map_or(number, |digits| {
                format!("{number:.*}", digits as usize).parse().unwrap_or(number)
            })
        };
        if self.integer {
            Value::Integer(number.round().clamp(min.ceil(), max.floor()) as i64)
        } else {
            Value::Float(if (rounded(min), rounded(max)) == (min, max) {
                rounded(number)
            } else {
                number
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In percent, from the least value.
    fn shares(parameter: &Parameter, (low, high): (f64, f64)) -> Vec<f64> {
        let at = |step| parameter.value_at(low + (high - low) * (f64::from(step) + 0.5) / 1000.0);
        let values = Vec::from_iter((0..1000).map(at));
        values.chunk_by(|a, b| a == b).map(|same| same.len() as f64 / 10.0).collect()
    }

    fn whole(min: f64, max: f64) -> Parameter {
        Parameter { min: Some(min), max: Some(max), integer: true, ..Parameter::default() }
    }

    #[test]
    fn the_end_values_of_an_integer_have_whole_shares_of_its_axis() {
        for one in [whole(1.0, 4.0), whole(-2.1, 1.9), whole(1e7, 1e7 + 3.0)] {
            assert_eq!(shares(&one, one.ends()), [25.0; 4]);
            assert_eq!(one.clamp(9.0), one.ends().1);
        }
        let dependent = whole(0.0, 1.0).within(1.9, 4.9).unwrap();
        assert_eq!(shares(&dependent, (0.0, 1.0)), [25.0; 4]);
        // irace gives n a share of ln((n + 1) / n) / ln(11).
        let log = Parameter { log: true, ..whole(1.0, 10.0) };
        let shares = shares(&log, log.ends());
        assert!((shares[0] - 28.9).abs() < 1.0 && (shares[9] - 4.0).abs() < 0.5, "{shares:?}");
    }
}
