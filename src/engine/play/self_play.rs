//! Which moves of a game of self-play are searched in full, and what is kept of those searches.
//!
//! As in KataGo (Wu, 2019), a game begins with a varied number of moves that are only drawn from the priors, and
//! once it is decided most of its searches are short. Neither sort of move is learned from.

use serde::{Deserialize, Serialize};

use crate::common::Seed;
use crate::engine::games::Size;
use crate::engine::model::{Target, Targets};

/// The most moves that are drawn, over the side of a square with the board's points.
const MOST_DRAWN: f32 = 1.6;
/// They are at most this share of the points too.
const MOST_SHARE_DRAWN: f32 = 0.25;
/// A game is decided while its last two scores are within this of 0 or 1.
const DECIDED: f32 = 0.1;
/// One in so many of its searches is then full.
const FULL_ONE_IN: u64 = 4;
const SHORT_SEARCH: u32 = 4;

#[derive(Clone, Serialize, Deserialize)]
pub struct Notes {
    /// The moves that are yet to be drawn.
    to_draw: usize,
    /// How many of the latest scores were near 0 or 1.
    clear_scores: u32,
    pub targets: Targets,
}

impl Notes {
    /// No moves are drawn unless both players would draw theirs, which `is_even` says.
    pub fn new(size: Size, game: Seed, is_even: bool) -> Self {
        let points = if is_even { size.points() as f32 } else { 0.0 };
        let most = (MOST_DRAWN * points.sqrt()).min(MOST_SHARE_DRAWN * points);
        let to_draw = (game.named("drawn").bits() % (most as u64 + 1)) as usize;
        Self { to_draw, clear_scores: 0, targets: Targets::default() }
    }

    /// Those of the next move, if it is not to be searched in full.
    pub fn fewer_playouts(&self, seed: Seed) -> Option<u32> {
        let is_short =
            self.clear_scores >= 2 && !seed.named("full").bits().is_multiple_of(FULL_ONE_IN);
        if self.to_draw > 0 { Some(1) } else { is_short.then_some(SHORT_SEARCH) }
    }

    /// Notes a move. It has a target if it was searched in full.
    pub fn add(&mut self, target: Option<Target>, seed: Seed) {
        let target = target.unwrap_or_default();
        self.to_draw = self.to_draw.saturating_sub(1);
        if let Some(score) = target.score {
            self.clear_scores =
                if score.min(1.0 - score) < DECIDED { self.clear_scores + 1 } else { 0 };
        }
        self.targets.push(&target, seed.named("rounding"));
    }
}
