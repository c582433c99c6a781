//! The model from which new configurations are drawn. It treats each axis by itself.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::methods::stats::standard_normal;

/// How far an iteration moves each. A spread and a chance move slowly, or luck would settle them.
const MEAN_RATE: f64 = 0.8;
const CHANCE_RATE: f64 = 0.25;
const FIRST_SPREAD: f64 = 0.3;
const LEAST_SPREAD: f64 = 0.002;
/// The share of a choice's draws that ignore the model, so that no value is lost for good.
const EXPLORATION: f64 = 0.06;

/// The rates that depend on how much a result tells.
#[derive(Clone, Copy)]
pub struct Rates {
    spread: f64,
    /// A mean's rate has halved after this many iterations, so that it comes to average many.
    halved_after: f64,
}

impl Rates {
    pub const GAMES: Self = Self { spread: 0.2, halved_after: 5.0 };
    pub const SCORES: Self = Self { spread: 0.3, halved_after: 10.0 };
}

/// What the model knows of one axis.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Marginal {
    Normal { mean: f64, spread: f64 },
    Chances(Vec<f64>),
}

/// A choice among n values has n equal parts of its axis.
pub fn choice_at(coordinate: f64, count: usize) -> usize {
    ((coordinate * count as f64) as usize).min(count - 1)
}

pub fn coordinate_of(choice: usize, count: usize) -> f64 {
    (choice as f64 + 0.5) / count as f64
}

impl Marginal {
    /// For a choice among this many values, or else for numbers.
    pub fn new(choices: Option<usize>) -> Self {
        choices.map_or(Self::Normal { mean: 0.5, spread: FIRST_SPREAD }, |count| {
            Self::Chances(vec![1.0 / count as f64; count])
        })
    }

    pub fn spread(&self) -> Option<f64> {
        if let Self::Normal { spread, .. } = self { Some(*spread) } else { None }
    }

    pub fn centre(&self) -> f64 {
        match self {
            Self::Normal { mean, .. } => *mean,
            Self::Chances(chances) => {
                let likeliest =
                    (0..chances.len()).min_by(|&a, &b| chances[b].total_cmp(&chances[a]));
                coordinate_of(likeliest.unwrap_or(0), chances.len())
            }
        }
    }

    /// Around `parent` if there is one, and otherwise around the centre. The axis runs from `low` to `high`.
    pub fn draw(&self, parent: Option<f64>, (low, high): (f64, f64), rng: &mut impl Rng) -> f64 {
        match (self, parent) {
            (Self::Normal { mean, spread }, _) => {
                let (centre, spread) =
                    parent.map_or((*mean, *spread), |parent| (parent, spread / 2.0));
                // A point past an end plays as that end. Folded back, it would keep the mean from a best value there.
                centre + (high - low) * spread * standard_normal(rng)
            }
            (Self::Chances(_), Some(parent)) if rng.random_bool(0.7) => parent,
            (Self::Chances(_), _) if rng.random_bool(EXPLORATION) => rng.random(),
            (Self::Chances(chances), _) => {
                let mut left: f64 = rng.random();
                let drawn = chances.iter().position(|chance| {
                    left -= chance;
                    left < 0.0
                });
                coordinate_of(drawn.unwrap_or(0), chances.len())
            }
        }
    }

    /// `best` are coordinates with their weights, which sum to 1 less that of the points where the axis has no effect.
    pub fn learn(
        &mut self,
        best: &[(f64, f64)],
        (low, high): (f64, f64),
        iterations: u32,
        rates: Rates,
    ) {
        let sum = |term: &dyn Fn(f64) -> f64| {
            best.iter().map(|&(at, weight)| weight * term(at)).sum::<f64>()
        };
        match self {
            Self::Normal { mean, spread } => {
                let variance = *spread * *spread;
                *spread = (variance
                    + rates.spread * sum(&|at| (at - *mean) * (at - *mean) - variance))
                .sqrt()
                .clamp(LEAST_SPREAD, FIRST_SPREAD);
                *mean += MEAN_RATE / (1.0 + f64::from(iterations) / rates.halved_after)
                    * sum(&|at| at - *mean);
                *mean = mean.clamp(low, high);
            }
            Self::Chances(chances) => {
                let count = chances.len();
                for (choice, chance) in chances.iter_mut().enumerate() {
                    *chance += CHANCE_RATE
                        * sum(&|at| f64::from(choice_at(at, count) == choice) - *chance);
                }
            }
        }
    }
}
