//! The screen: a pool of patterns that all share the same games.
//!
//! ```text
//! for each round:
//!     for each pair of games:
//!         toss a sign s, mostly 0, for each weight w
//!         play the agent with w + c s against the agent with w - c s
//!         move each w by a step, towards the side that won
//! the bundle is the patterns whose weight has come clear of 0
//! ```
//!
//! That is simultaneous perturbation. Patterns for playouts have no weight to perturb, so a few are
//! on trial: in each block of games one side has each, by rows of a Hadamard matrix, so that their
//! effects do not mix.
//!
//! Self-play alone drifts to patterns that only beat their like. So in other rounds the agent with
//! w + c s plays a baseline, and is judged against the round's mean: the first, which validation
//! is against, or the latest, which the race is against.
//!
//! None of this proves anything. The bundle must still win a race on fresh games.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::config::values::one_or_many;
use crate::config::{Fault, in_range, require};
use crate::experiments::series::Series;
use crate::patterns::{MAX_WEIGHT, Pattern, Toss};
use crate::play::Games;
use crate::stats::Tally;

/// The games in which the sides keep the same playouts. The lanes of a task play these side by side.
pub const BLOCK: u64 = 32;
/// The standard errors by which a new pattern for playouts must lead, to be kept.
const CLEAR_LEAD: f64 = 2.5;

/// The `[rbgp.screen]` table. docs/rbgp.md describes each key.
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

/// Whom the agent with w + c s plays in a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Opponent {
    /// The agent with w - c s.
    Twin,
    First,
    Latest,
}

impl Default for Screening {
    fn default() -> Self {
        Self {
            pool: 80,
            playout_trials: 6,
            rounds: vec![Opponent::Twin, Opponent::First, Opponent::Latest, Opponent::First],
            round_games: 512,

            perturbation: 5,
            share: 0.15,
            step: 0.035,
            threshold: 0.7,
        }
    }
}

impl Screening {
    /// The most trials whose effects the rounds against the twin can tell apart.
    pub fn room_for_trials(&self) -> usize {
        let twins = self.rounds.iter().filter(|&&round| round == Opponent::Twin).count() as u64;
        (twins * self.round_games / BLOCK).checked_ilog2().map_or(0, |bits| 1 << bits)
    }

    pub fn check(&self) -> Result<(), Fault> {
        in_range("screen.pool", self.pool, 2..=5000)?;
        in_range("screen.playout_trials", self.playout_trials, 0..=14)?;
        require(
            "screen.rounds",
            (1..=1000).contains(&self.rounds.len()),
            "must list 1 to 1,000 opponents",
        )?;
        in_range("screen.round_games", self.round_games, BLOCK..=1 << 20)?;
        require(
            "screen.round_games",
            self.round_games.is_multiple_of(BLOCK),
            format!("must be a multiple of {BLOCK}"),
        )?;

        in_range("screen.perturbation", self.perturbation, 1..=1000)?;
        in_range("screen.share", self.share, 0.001..=1.0)?;
        in_range("screen.step", self.step, 0.0001..=1.0)?;
        in_range("screen.threshold", self.threshold, 0.0..=100.0)
    }
}

/// A pattern in the pool. It serves either the tree or the playouts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    #[serde(flatten)]
    pub pattern: Pattern,
    /// The generations that it has come through.
    pub age: u32,
}

/// The patterns of one generation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    pub generation: u64,
    pub tree: Vec<Member>,
    /// In the order in which they apply.
    pub playouts: Vec<Member>,
    /// The places in `playouts` of those on trial.
    pub trials: Vec<usize>,
}

/// Where a round leaves the pool.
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
    /// For each trial, the generation's pairs so far, as the side that had the pattern scored them.
    pub counts: Vec<Tally>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Screen {
    pub pool: Pool,
    pub latest: Screened,
    /// The candidate, once the rounds are over.
    pub bundle: Option<Vec<Pattern>>,
}

impl Screen {
    pub fn new(pool: Pool) -> Self {
        let weights = pool.tree.iter().map(|member| member.pattern.weight.into()).collect();
        let counts = vec![Tally::default(); pool.trials.len()];
        let latest = Screened {
            generation: pool.generation,
            round: 0,
            games: 0,
            score: 0.5,
            weights,
            counts,
        };
        Self { pool, latest, bundle: None }
    }

    /// That of the next round.
    pub fn series(&self) -> String {
        format!("s{}r{}", self.pool.generation, self.latest.round + 1)
    }

    pub fn blocks(settings: &Screening) -> impl Iterator<Item = Range<u64>> {
        (0..settings.round_games / BLOCK).map(|block| block * BLOCK..(block + 1) * BLOCK)
    }

    /// That of the next round, if one is left.
    pub fn opponent(&self, settings: &Screening) -> Option<Opponent> {
        settings.rounds.get(self.latest.round as usize).copied()
    }

    /// The patterns and the toss of the side with this sign, in the next round's block that has `game`.
    pub fn side(&self, sign: i32, game: u64, settings: &Screening) -> (Vec<Pattern>, Toss) {
        let plays = |&(place, member): &(usize, &Member)| match self.trial_at(place) {
            Some(_) if self.opponent(settings) != Some(Opponent::Twin) => member.age > 0,
            Some(trial) => self.is_with_first_side(trial, game, settings) == (sign > 0),
            None => true,
        };
        let playouts =
            self.pool.playouts.iter().enumerate().filter(plays).map(|(_, member)| member.clone());
        let patterns = self.tree(settings).chain(playouts).map(|member| member.pattern);
        (patterns.collect(), self.toss(sign, settings))
    }

    /// The next round, from its `results`. `games` give the seeds.
    pub fn learn(&self, games: &Games, results: &Series, settings: &Screening) -> Screened {
        let (mut leads, mut counts) = (vec![0.0; self.pool.tree.len()], self.latest.counts.clone());
        let (is_fixed, mean) = (
            self.opponent(settings) != Some(Opponent::Twin),
            results.pairs(settings.round_games).mean(),
        );
        for first in (0..settings.round_games).step_by(2) {
            let quarters: u8 =
                (first..first + 2).filter_map(|game| results.half_points(game)).sum();
            let score = f64::from(quarters) / 4.0;
            // Against a baseline the weights differ by c and not 2c, so a result says half as much.
            let edge = if is_fixed { 4.0 * (score - mean) } else { 2.0 * score - 1.0 };
            for (lead, sign) in
                leads.iter_mut().zip(self.toss(1, settings).signs(games.seed_of(first)))
            {
                *lead += f64::from(sign) * edge;
            }
            for (trial, counts) in counts.iter_mut().enumerate().filter(|_| !is_fixed) {
                counts.count(if self.is_with_first_side(trial, first, settings) {
                    quarters
                } else {
                    4 - quarters
                });
            }
        }
        // An old pattern's weight rests on more games, so it moves less. None moves past what was played.
        let moved = |((weight, lead), member): ((&f64, f64), &Member)| {
            let step = settings.step * lead / f64::from(member.age + 1).sqrt();
            let weight = weight + f64::from(settings.perturbation) * step.clamp(-1.0, 1.0);
            (100.0 * weight.clamp(-f64::from(MAX_WEIGHT), MAX_WEIGHT.into())).round() / 100.0
        };
        Screened {
            generation: self.pool.generation,
            round: self.latest.round + 1,
            games: settings.round_games,
            score: mean,
            weights: self
                .latest
                .weights
                .iter()
                .zip(leads)
                .zip(&self.pool.tree)
                .map(moved)
                .collect(),
            counts,
        }
    }

    /// The patterns that have earned a place, for the tree and for playouts. At most half the pool
    /// stays, so that there is always room for new ones.
    pub fn survivors(&self, settings: &Screening) -> [Vec<Member>; 2] {
        let mut tree: Vec<_> =
            self.tree(settings).filter(|member| member.pattern.weight != 0).collect();
        tree.sort_by_key(|member| -member.pattern.weight.abs());
        tree.truncate(settings.pool / 2);
        let stays = |&(place, member): &(usize, &Member)| {
            let Some(trial) = self.trial_at(place) else {
                return true;
            };
            let counts = self.latest.counts[trial].padded();
            counts.mean() - 0.5
                > counts.standard_error() * if member.age == 0 { CLEAR_LEAD } else { -0.5 }
        };
        [
            tree,
            self.pool
                .playouts
                .iter()
                .enumerate()
                .filter(stays)
                .map(|(_, member)| member.clone())
                .collect(),
        ]
    }

    /// The tree's patterns with their weights as they play: 0 unless past the threshold.
    fn tree(&self, settings: &Screening) -> impl Iterator<Item = Member> {
        let least = settings.threshold * f64::from(settings.perturbation);
        self.pool.tree.iter().zip(&self.latest.weights).map(move |(member, &weight)| {
            let weight = if weight.abs() < least { 0 } else { weight.round() as i32 };
            Member { pattern: Pattern { weight, ..member.pattern.clone() }, age: member.age }
        })
    }

    fn toss(&self, sign: i32, settings: &Screening) -> Toss {
        Toss {
            patterns: self.pool.tree.len(),
            share: settings.share,
            amount: sign * settings.perturbation,
        }
    }

    fn trial_at(&self, place: usize) -> Option<usize> {
        self.pool.trials.iter().position(|&trial| trial == place)
    }

    fn is_with_first_side(&self, trial: usize, game: u64, settings: &Screening) -> bool {
        let earlier = settings
            .rounds
            .iter()
            .take(self.latest.round as usize)
            .filter(|&&round| round == Opponent::Twin);
        let block = (earlier.count() as u64 * settings.round_games + game) / BLOCK;
        ((trial as u64 + 1) & block).count_ones().is_multiple_of(2)
    }
}
