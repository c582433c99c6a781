//! The constants of a search.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::tree::avoid::Avoid;
use crate::common::config::keys;
use crate::common::config::values::{auto, word};
use crate::engine::games::{
    Baseline, Playout, PlayoutPattern, PlayoutPolicy, Position, Rules, Start,
};
use crate::engine::lanes::Simd;
use crate::engine::patterns::{Matcher, Pattern};

/// A search stops when its root has this many visits, from all its ranks together, so that 32-bit counts never overflow.
pub const MAX_VISITS: u32 = 500_000_000;

keys! {
    /// The keys of an agent that say how it searches. docs/reference.md describes each.
    pub struct Settings(game: &Baseline) {
        /// UCT's c, for scores from 0 to 1.
        exploration: f64 = game.exploration, in 0.0..=100.0;
        /// The visits at which a move's own mean counts as much as its RAVE mean. 0 turns RAVE off.
        rave: f64 = game.rave;
        /// Virtual RAVE games at 50% that every move starts with.
        rave_prior: u32 = game.rave_prior, in 0..=10_000;
        #[serde(deserialize_with = "word")]
        policy: PlayoutPolicy = game.policy;
        /// What the game's own priors are multiplied by.
        knowledge: f64 = game.knowledge, in 0.0..=100.0;
        /// The scale of a progressive bias, to which the patterns then add their weights.
        bias: f64 = 0.0, in 0.0..=100.0;
        /// It resigns when its best move scores less.
        resign_below: f64 = game.resign_below, in 0.0..=0.5;
        /// The visits that a move needs before it gets a node.
        expand_after: u32 = game.expand_after, in 1..=1_000_000;
        /// The leaves that one tree gives to a batch. With none, they follow the budget.
        #[serde(with = "auto")]
        leaves: Option<u32> = None, in 1..=1024;
        /// The lost games that a move counts for each playout in flight through it.
        virtual_loss: u32 = 1, in 1..=100;
        /// A full tree stops growing, and the search goes on.
        tree_mb: u32 = 512, in 1..=1 << 20;
        /// Whether a search starts from what the last one found below its position.
        reuse_tree: bool = true;
        /// Whether proven wins and losses are backed up.
        prove: bool = true;
        /// With a model: PUCT's c, for scores from 0 to 1.
        cpuct: f64 = game.cpuct, in 0.0..=100.0;
        /// With a model: AlphaGo's λ, the share of a leaf's value that comes from playouts.
        mixing: f64 = 0.0, in 0.0..=1.0;
    }
}

/// What one rank may spend on a move.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Budget {
    /// This many playouts, whatever the tree already holds.
    Playouts(u32),
    /// This much wall time.
    Time(Duration),
}

/// How to search one game: settings and compiled patterns.
pub struct Policy<G: Position> {
    pub settings: Settings,
    pub avoid: Vec<Avoid>,
    pub(super) patterns: Matcher<G>,
    pub(super) guides: Vec<PlayoutPattern>,
}

impl<G: Position> Policy<G> {
    pub fn new(settings: Settings, patterns: &[Pattern], rules: &Rules) -> Self {
        let guides =
            patterns.iter().filter_map(|pattern| pattern.for_playouts(rules.game)).collect();
        Self { settings, avoid: Vec::new(), patterns: Matcher::new(patterns, rules), guides }
    }

    pub(super) fn play_out(
        &self,
        simd: Simd,
        starts: &[Start<G>],
        results: &mut Vec<Playout<G::Points>>,
    ) {
        // By the settings and not by the batch, so that a tree grows the same whichever trees share its batches.
        const LEAVES_FOR_THE_LANES: u32 = 12;
        let are_few = self.settings.leaves.unwrap_or(1) < LEAVES_FOR_THE_LANES;
        match &self.guides[..] {
            [] if are_few => G::play_out_few(simd, self.settings.policy, starts, results),
            [] => G::play_out(simd, self.settings.policy, starts, results),
            guides => G::play_out_guided(simd, self.settings.policy, guides, starts, results),
        }
    }
}

impl Budget {
    pub(crate) fn times(self, factor: u32) -> Self {
        match self {
            Self::Playouts(playouts) => {
                Self::Playouts(playouts.saturating_mul(factor).min(MAX_VISITS))
            }
            Self::Time(time) => Self::Time(time.saturating_mul(factor)),
        }
    }
}
