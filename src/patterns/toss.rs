//! Random changes to an agent's weights, made afresh for each pair of games.

use serde::{Deserialize, Serialize};

use crate::seed::Seed;

/// How an agent's weights are perturbed. Its opponent has the opposite `amount`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Toss {
    /// The leading patterns that take part.
    pub patterns: usize,
    /// The chance that one of them is changed.
    pub share: f64,
    pub amount: i32,
}

impl Toss {
    /// For each pattern, -1, 0 or 1 in the games that have this seed.
    pub fn signs(self, game: Seed) -> impl Iterator<Item = i32> {
        let (seed, below) = (game.named("toss"), (self.share * f64::from(u32::MAX)) as u64);
        (0..self.patterns as u64).map(move |pattern| match seed.child(pattern).bits() {
            bits if bits >> 32 > below => 0,
            bits => 2 * (bits & 1) as i32 - 1,
        })
    }

    /// What is added to each weight.
    pub fn nudges(self, game: Seed) -> impl Iterator<Item = i32> {
        self.signs(game).map(move |sign| sign * self.amount)
    }
}
