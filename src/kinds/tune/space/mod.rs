//! All the parameters, with their conditions: the map from points to players.

mod read;
mod start;

use toml::Value;

use super::condition::{Condition, Datum};
use super::parameter::{Parameter, number_of, text_of};
use super::player::{Setting, TunedPlayer};
use crate::engine::play::outside::Program;
use crate::methods::iterated_racing::Domain;

pub struct Space {
    player: TunedPlayer,
    pub parameters: Vec<Parameter>,
    /// One for each parameter, after those of the parameters that it names.
    rules: Vec<Rule>,
    forbidden: Vec<Condition>,
    /// The points that the user wants tried first, besides the start.
    pub suggested: Vec<Vec<f64>>,
}

/// How a parameter depends on others.
struct Rule {
    place: usize,
    when: Option<Condition>,
    range: Option<[Condition; 2]>,
}

/// Why some settings may not be played, with the place of the parameter or of the condition.
#[derive(Clone, Copy)]
enum Breach {
    Range(usize),
    Forbidden(usize),
}

impl Space {
    /// Whether only racing can search it.
    pub fn needs_racing(&self) -> bool {
        let needs_it = |one: &Parameter| one.choices() > Some(1) || one.dependent_range.is_some();
        !self.forbidden.is_empty()
            || !self.suggested.is_empty()
            || self.parameters.iter().any(needs_it)
    }

    /// Past the ends of an axis every point plays alike, and nothing would lead back.
    pub fn clamp(&self, point: impl IntoIterator<Item = f64>) -> Vec<f64> {
        self.parameters.iter().zip(point).map(|(one, coordinate)| one.clamp(coordinate)).collect()
    }

    /// With none of its parameters set.
    pub fn blank_player(&self) -> &TunedPlayer {
        &self.player
    }

    pub fn starting_player(&self) -> TunedPlayer {
        self.player.with(&self.starting_settings())
    }

    /// The player with these settings. If it cannot start where the starting player can, that costs it only its games.
    pub fn on_trial(&self, settings: &[Setting]) -> TunedPlayer {
        match (self.player(settings), self.starting_player()) {
            (TunedPlayer::Outside(program), TunedPlayer::Outside(starting)) => {
                TunedPlayer::Outside(Program { starting: Some(starting.into()), ..program })
            }
            (player, _) => player,
        }
    }

    pub fn player(&self, settings: &[Setting]) -> TunedPlayer {
        self.player.with(settings)
    }

    /// Whether points within `radius` of `point` are, for every parameter, the same whole number or
    /// within a hundredth of the range.
    pub fn is_flat(&self, point: &[f64], radius: f64) -> bool {
        self.parameters.iter().zip(point).all(|(one, coordinate)| {
            radius < 0.01 || one.value_at(coordinate - radius) == one.value_at(coordinate + radius)
        })
    }

    /// An object from the key of each active parameter to its value.
    pub fn values(&self, point: &[f64]) -> serde_json::Value {
        values_of(self.settings_at(point))
    }

    /// The settings that have these [`values`](Self::values), if the player can take them.
    pub fn settings_of(&self, values: &serde_json::Value) -> Option<Vec<Setting<'_>>> {
        let value_of = |one: &Parameter| {
            let Some(value) = values.get(&one.key) else { return Some(None) };
            let value = serde_json::from_value(value.clone()).ok()?;
            self.player.check(one, &value).is_ok().then_some(Some(value))
        };
        self.parameters.iter().map(|one| Some((one, value_of(one)?))).collect()
    }

    pub fn starting_settings(&self) -> Vec<Setting<'_>> {
        self.settle(|_, one| one.start_value()).0
    }

    pub fn settings_at(&self, point: &[f64]) -> Vec<Setting<'_>> {
        self.settle(|place, one| Some(one.value_at(point[place]))).0
    }

    /// `value_of` is given each active parameter and its place, with the range that the others leave it.
    /// As in irace, a parameter is not active if its range names one that is not.
    fn settle(
        &self,
        mut value_of: impl FnMut(usize, &Parameter) -> Option<Value>,
    ) -> (Vec<Setting<'_>>, Option<Breach>) {
        let mut settings = Vec::from_iter(self.parameters.iter().map(|one| (one, None)));
        let (mut data, mut breach) = (vec![Datum::Missing; settings.len()], None);
        for &Rule { place, ref when, ref range } in &self.rules {
            let parameter = &self.parameters[place];
            let ends = range.as_ref().map(|ends| ends.each_ref().map(|end| end.number(&data)));
            let value = match ends {
                _ if when.as_ref().is_some_and(|when| !when.holds(&data)) => continue,
                None => value_of(place, parameter),
                Some([Some(min), Some(max)]) => parameter
                    .within(min, max)
                    .and_then(|narrowed| value_of(place, &narrowed))
                    .filter(|value| self.player.check(parameter, value).is_ok()),
                Some(_) => continue,
            };
            match &value {
                Some(value) => data[place] = datum(value),
                None => breach = breach.or(Some(Breach::Range(place))),
            }
            settings[place].1 = value;
        }
        let forbidden = self.forbidden.iter().position(|condition| condition.holds(&data));
        (settings, breach.or(forbidden.map(Breach::Forbidden)))
    }
}

impl Domain for Space {
    fn ends(&self) -> Vec<(f64, f64)> {
        self.parameters.iter().map(Parameter::ends).collect()
    }

    fn choices(&self) -> Vec<Option<usize>> {
        self.parameters.iter().map(Parameter::choices).collect()
    }

    fn active(&self, point: &[f64]) -> Vec<bool> {
        self.settings_at(point).iter().map(|(_, value)| value.is_some()).collect()
    }

    fn identity(&self, point: &[f64]) -> Option<String> {
        let (settings, breach) = self.settle(|place, one| Some(one.value_at(point[place])));
        breach.is_none().then(|| values_of(settings).to_string())
    }
}

pub fn values_of(settings: Vec<Setting>) -> serde_json::Value {
    let named = |(one, value): Setting| Some((one.key.clone(), serde_json::json!(value?)));
    settings.into_iter().filter_map(named).collect()
}

fn datum(value: &Value) -> Datum {
    let plain = value.as_bool().map(Datum::Truth).or(value.as_integer().map(Datum::Whole));
    let plain = plain.or(number_of(value).map(Datum::Number));
    plain.unwrap_or_else(|| Datum::Text(text_of(value)))
}
