//! The settings that tuning starts from, and validates its result against.

use rand::RngExt;

use super::{Breach, Space};
use crate::common::Seed;
use crate::kinds::tune::parameter::{Parameter, number_of};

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
