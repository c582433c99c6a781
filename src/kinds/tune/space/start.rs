//! The settings that tuning starts from, and validates its result against.

use rand::RngExt;
use toml::Value;

use super::{Breach, Space};
use crate::common::Seed;
use crate::kinds::tune::parameter::{Parameter, number_of, text_of};

const TRIES: u32 = 10_000;
/// The tries after which the search for a start covers every axis whole.
const WIDENING: f64 = 500.0;

impl Space {
    pub fn start(&self) -> Vec<f64> {
        let usual = |one: &Parameter| {
            if one.dependent_range.is_some() { 0.5 } else { one.start_coordinate() }
        };
        let mut point = Vec::from_iter(self.parameters.iter().map(usual));
        self.settle(|place, one| {
            point[place] = one.start_coordinate();
            one.start_value()
        });
        point
    }

    /// Takes a value for each parameter, as the start or as a point to try. Those of inactive parameters do not matter.
    pub(super) fn suggest(
        &mut self,
        values: &[Option<Value>],
        is_the_start: bool,
    ) -> Result<(), String> {
        let (mut point, mut starts, mut fault) = (self.start(), Vec::new(), None);
        let (_, breach) = self.settle(|place, one| {
            let given = values[place]
                .clone()
                .or_else(|| one.values.first().filter(|_| one.values.len() == 1).cloned());
            let mut own = Parameter { start: given.clone(), ..one.clone() };
            let is_whole = !one.integer
                || given.as_ref().and_then(number_of).is_some_and(|number| number.fract() == 0.0);
            let value = (given.is_some() && is_whole && own.complete_start(None).is_ok())
                .then(|| own.start_value())
                .flatten();
            if value.is_none() && fault.is_none() {
                fault = Some(format!(
                    "`{}` is active here, and {} is not in its domain",
                    one.key,
                    given.as_ref().map_or("NA".into(), text_of)
                ));
            }
            point[place] = own.start_coordinate();
            starts.push((place, own.start));
            value
        });
        if let Some(cause) = fault.or(breach.map(|_| "this configuration is forbidden".into())) {
            return Err(cause);
        } else if is_the_start {
            starts.into_iter().for_each(|(place, start)| self.parameters[place].start = start);
        } else {
            self.suggested.push(point);
        }
        Ok(())
    }

    /// If the starting settings may not be played, moves those that may move to some nearby that may.
    /// The job's seed has no part in it, so that runs with other seeds are validated against the same player.
    pub(super) fn find_start(&mut self, may_move: &[bool]) -> Result<(), Breach> {
        let Some(breach) = self.settle(|_, one| one.start_value()).1 else { return Ok(()) };
        let mut rng = Seed::new(0).rng();
        let allowed = (1..=TRIES).find_map(|tries| {
            let radius = f64::from(tries) / WIDENING;
            let (settings, breach) = self.settle(|place, one| {
                if !may_move[place] {
                    return one.start_value();
                }
                let (middle, (low, high)) = (one.start_coordinate(), one.ends());
                let (low, high) = (low.max(middle - radius), high.min(middle + radius));
                Some(one.value_at(low + (high - low) * rng.random::<f64>()))
            });
            breach.is_none().then(|| Vec::from_iter(settings.into_iter().map(|(_, value)| value)))
        });
        let moved = self.parameters.iter_mut().zip(allowed.ok_or(breach)?).zip(may_move);
        for ((Parameter { start, values, .. }, value), &may_move) in moved {
            if may_move && let Some(value) = value {
                // A range's start is stored as a real number, as `complete_start` leaves it.
                let number = number_of(&value).filter(|_| values.is_empty());
                *start = Some(number.map_or(value, Into::into));
            }
        }
        Ok(())
    }
}
