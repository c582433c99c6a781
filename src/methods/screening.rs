//! Screening: many factors share the same games, and those that clearly help are kept.
//!
//! A factor either has a weight, or is only on or off. The weights are tuned together by SPSA. A few
//! on-off factors are on trial: in each block of games one side has each, by the rows of a Hadamard
//! matrix, so that their effects do not mix (Plackett and Burman, 1946).
//!
//! Self-play alone drifts to factors that only beat their like. So in other rounds the side with
//! w + c s plays a baseline, and is judged against the round's mean: the first baseline, which
//! validation is against, or the latest, which the race is against.
//!
//! None of this proves anything. What is kept must still win a race on fresh games.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::spsa::Spsa;
use crate::common::Seed;
use crate::common::config::values::one_or_many;
use crate::common::config::{Fault, in_range, require};
use crate::methods::stats::Tally;

/// The games in which the sides keep the same on-off factors.
pub const BLOCK: u64 = 32;
/// The standard errors by which a new on-off factor must lead, to be kept.
const CLEAR_LEAD: f64 = 2.5;

/// The `[rbgp.screen]` table. docs/reference.md describes each key.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Screening {
    pub pool: usize,
    pub playout_trials: usize,
    #[serde(deserialize_with = "one_or_many")]
    pub rounds: Vec<Opponent>,
    pub round_games: u64,

    pub perturbation: i32,
    pub share: f64,
    pub step: f64,
    pub threshold: f64,
}

/// Whom the side with w + c s plays in a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Opponent {
    /// The opposite perturbation, w - c s.
    #[serde(rename = "twin")]
    Opposite,
    First,
    Latest,
}

impl Default for Screening {
    fn default() -> Self {
        Self {
            pool: 80,
            playout_trials: 6,
            rounds: vec![Opponent::Opposite, Opponent::First, Opponent::Latest, Opponent::First],
            round_games: 512,

            perturbation: 5,
            share: 0.15,
            step: 0.035,
            threshold: 0.7,
        }
    }
}

impl Screening {
    /// For cores that play this many games at once. A generation then has about as many. Its extra games go to
    /// more factors, and to a better estimate of each. The step falls so that a weight's mean change stays as it was.
    pub fn widened(self, games_at_once: u64) -> Self {
        const MOST_GROWTH: f64 = 4.0;
        // Eight blocks keep the usual trials apart.
        let wanted = (games_at_once / self.rounds.len() as u64).next_multiple_of(8 * BLOCK);
        let round_games = wanted.max(self.round_games);
        let more_games = round_games as f64 / self.round_games as f64;
        let growth = more_games.sqrt().min(MOST_GROWTH);
        let rounded = |number: f64| (1e5 * number).round() / 1e5;
        Self {
            pool: (self.pool as f64 * growth) as usize,
            round_games,
            share: rounded(self.share / growth),
            step: rounded(self.step * growth / more_games),
            ..self
        }
    }

    pub fn generation_games(&self) -> u64 {
        self.rounds.len() as u64 * self.round_games
    }

    /// The generations to have under way, so that such cores have work while the oldest ends.
    pub fn generations_at_once(&self, games_at_once: u64) -> usize {
        1 + games_at_once.div_ceil(self.generation_games()).min(63) as usize
    }

    /// Whether a weight is too small to play.
    pub fn is_negligible(&self, weight: f64) -> bool {
        weight.abs() < self.threshold * f64::from(self.perturbation)
    }

    /// The most trials whose effects the rounds against the opposite perturbation can tell apart.
    pub fn room_for_trials(&self) -> usize {
        let blocks = self.twin_games(self.rounds.len()) / BLOCK;
        blocks.checked_ilog2().map_or(0, |bits| 1 << bits)
    }

    /// Those against the opposite perturbation, in this many of the first rounds.
    fn twin_games(&self, rounds: usize) -> u64 {
        let twins = self.rounds.iter().take(rounds).filter(|&&round| round == Opponent::Opposite);
        twins.count() as u64 * self.round_games
    }

    pub fn blocks(&self) -> impl Iterator<Item = Range<u64>> {
        (0..self.round_games / BLOCK).map(|block| block * BLOCK..(block + 1) * BLOCK)
    }

    pub fn check(&self) -> Result<(), Fault> {
        in_range("screen.pool", self.pool, 2..=5000)?;
        in_range("screen.playout_trials", self.playout_trials, 0..=14)?;
        let has_rounds = (1..=1000).contains(&self.rounds.len());
        require("screen.rounds", has_rounds, "must list 1 to 1,000 opponents")?;
        in_range("screen.round_games", self.round_games, BLOCK..=1 << 20)?;
        let is_in_blocks = self.round_games.is_multiple_of(BLOCK);
        require("screen.round_games", is_in_blocks, format!("must be a multiple of {BLOCK}"))?;

        in_range("screen.perturbation", self.perturbation, 1..=1000)?;
        in_range("screen.share", self.share, 0.001..=1.0)?;
        in_range("screen.step", self.step, 0.0001..=1.0)?;
        in_range("screen.threshold", self.threshold, 0.0..=100.0)
    }
}

/// Where a round leaves the factors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Screened {
    pub generation: u64,
    /// From 1.
    pub round: u64,
    /// This round's.
    pub games: u64,
    /// That of the side with w + c s.
    pub score: f64,
    pub weights: Vec<f64>,
    /// For each trial, the generation's pairs so far, as the side that had the factor scored them.
    pub counts: Vec<Tally>,
}

impl Screened {
    /// Before the first round.
    pub fn start(generation: u64, weights: Vec<f64>, trials: usize) -> Self {
        let counts = vec![Tally::default(); trials];
        Self { generation, round: 0, games: 0, score: 0.5, weights, counts }
    }

    /// That of the next round, if one is left.
    pub fn opponent(&self, settings: &Screening) -> Option<Opponent> {
        settings.rounds.get(self.round as usize).copied()
    }

    /// The weights as they play: 0 unless past the threshold.
    pub fn played_weights(&self, settings: &Screening) -> impl Iterator<Item = i32> {
        let played =
            |&weight: &f64| if settings.is_negligible(weight) { 0 } else { weight.round() as i32 };
        self.weights.iter().map(played)
    }

    /// Whether the side with w + c s has a factor that is on trial, in a game of the next round.
    pub fn is_with_first_side(&self, trial: usize, game: u64, settings: &Screening) -> bool {
        let block = (settings.twin_games(self.round as usize) + game) / BLOCK;
        ((trial as u64 + 1) & block).count_ones().is_multiple_of(2)
    }

    /// The next round. Each of its `pairs` has the seed of its signs, and the quarters that w + c s scored.
    /// `ages` are the weights', and none grows past `largest`.
    pub fn learn(
        &self,
        pairs: &[(Seed, u8)],
        ages: &[u32],
        largest: f64,
        settings: &Screening,
    ) -> Self {
        let mut spsa = Spsa::new(self.weights.len(), settings.perturbation, settings.share);
        let (mut all, mut counts) = (Tally::default(), self.counts.clone());
        pairs.iter().for_each(|&(_, quarters)| all.count(quarters));
        let (is_fixed, mean) = (self.opponent(settings) != Some(Opponent::Opposite), all.mean());
        for (&(signs, quarters), game) in pairs.iter().zip((0..).step_by(2)) {
            let score = f64::from(quarters) / 4.0;
            // Against a baseline the weights differ by c and not 2c, so a result says half as much.
            spsa.observe(signs, if is_fixed { 4.0 * (score - mean) } else { 2.0 * score - 1.0 });
            for (trial, counts) in counts.iter_mut().enumerate().filter(|_| !is_fixed) {
                let is_first = self.is_with_first_side(trial, game, settings);
                counts.count(if is_first { quarters } else { 4 - quarters });
            }
        }
        let moved = |(index, (weight, &age)): (usize, (&f64, &u32))| {
            let weight = weight + spsa.change(index, age, settings.step);
            (100.0 * weight.clamp(-largest, largest)).round() / 100.0
        };
        Self {
            generation: self.generation,
            round: self.round + 1,
            games: settings.round_games,
            score: mean,
            weights: self.weights.iter().zip(ages).enumerate().map(moved).collect(),
            counts,
        }
    }

    /// Whether a factor has passed its trial. A new one must lead clearly, and an old one must not trail.
    pub fn has_passed(&self, trial: usize, age: u32) -> bool {
        let counts = self.counts[trial].padded();
        counts.mean() - 0.5 > counts.standard_error() * if age == 0 { CLEAR_LEAD } else { -0.5 }
    }
}
