//! The constants of a search.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::avoid::Avoid;
use super::model_policy::ModelPolicy;
use crate::common::Gpu;
use crate::engine::games::{Playout, PlayoutPattern, PlayoutPolicy, Position, Rules, Start};
use crate::engine::lanes::Simd;
use crate::engine::patterns::{Matcher, Pattern};

/// A search stops when its root has this many visits, from all its ranks together, so that 32-bit counts never overflow.
pub const MAX_VISITS: u32 = 500_000_000;

/// The constants of a search.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// UCT's c, for scores from 0 to 1.
    pub exploration: f32,
    /// The visits at which a move's own mean counts as much as its RAVE mean. 0 turns RAVE off.
    pub rave: f32,
    /// Virtual RAVE games at 50% that every move starts with.
    pub rave_prior: u32,
    pub policy: PlayoutPolicy,
    /// What the game's own priors are multiplied by.
    pub knowledge: f32,
    /// The visits that a move needs before it gets a node.
    pub expand_after: u32,
    /// The leaves that one tree gives to a batch of playouts.
    pub leaves: u32,
    /// The lost games that a move counts for each playout in flight through it.
    pub virtual_loss: u32,
    /// A full tree stops growing, and the search goes on.
    pub tree_mb: u32,
    /// Whether a search starts from what the last one found below its position.
    pub reuse_tree: bool,
    /// Whether proven wins and losses are backed up.
    #[serde(default)]
    pub prove: bool,
    /// Whether, without RAVE, a prior counts as visits in UCT's term. Jobs of revision 1 do without.
    #[serde(default)]
    pub explores_priors: bool,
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
    pub model: Option<ModelPolicy<G>>,
    pub(super) patterns: Matcher<G>,
    guides: Vec<PlayoutPattern>,
}

impl<G: Position> Policy<G> {
    pub fn new(settings: Settings, patterns: &[Pattern], rules: &Rules) -> Self {
        let guides =
            patterns.iter().filter_map(|pattern| pattern.for_playouts(rules.game)).collect();
        Self {
            settings,
            avoid: Vec::new(),
            model: None,
            patterns: Matcher::new(patterns, rules),
            guides,
        }
    }

    pub(super) fn play_out(
        &self,
        simd: Simd,
        starts: &[Start<G>],
        results: &mut Vec<Playout<G::Points>>,
    ) {
        match &self.guides[..] {
            [] => G::play_out(simd, self.settings.policy, starts, results),
            guides => G::play_out_guided(simd, self.settings.policy, guides, starts, results),
        }
    }

    pub(super) fn play_out_on(
        &self,
        gpu: &Gpu,
        starts: &[Start<G>],
    ) -> Option<Vec<Playout<G::Points>>> {
        G::play_out_on(gpu, &self.guides, starts)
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
