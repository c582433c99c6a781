//! Which moves of a game of self-play are searched in full, and what is kept of those searches.
//!
//! As in KataGo (Wu, 2019), a game begins with a varied number of moves that are only drawn from the priors. Then
//! half of its searches are short, which is playout cap randomisation, and more once the game is decided. The value
//! needs many games, and the policy long searches, so only the full searches are learned from.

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
/// One in so many searches is full, before that and then.
const FULL_ONE_IN: u64 = 2;
const DECIDED_FULL_ONE_IN: u64 = 4;
const SHORT_SEARCH: u32 = 4;

#[derive(Clone, Serialize, Deserialize)]
pub struct Notes {
    /// Whether both players draw moves and cut searches short. Otherwise that would only handicap one.
    is_even: bool,
    /// The moves that are yet to be drawn.
    to_draw: usize,
    /// How many of the latest scores were near 0 or 1.
    clear_scores: u32,
    pub targets: Targets,
}

impl Notes {
    pub fn new(size: Size, game: Seed, is_even: bool) -> Self {
        let points = if is_even { size.points() as f32 } else { 0.0 };
        let most = (MOST_DRAWN * points.sqrt()).min(MOST_SHARE_DRAWN * points);
        let to_draw = (game.named("drawn").bits() % (most as u64 + 1)) as usize;
        Self { is_even, to_draw, clear_scores: 0, targets: Targets::default() }
    }

    /// Those of the next move, if it is not to be searched in full.
    pub fn fewer_playouts(&self, seed: Seed) -> Option<u32> {
        let full_one_in = match self.clear_scores {
            2.. => DECIDED_FULL_ONE_IN,
            _ if self.is_even => FULL_ONE_IN,
            _ => 1,
        };
        let is_short = !seed.named("full").bits().is_multiple_of(full_one_in);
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
