//! A shape around a move, with its weight.

use serde::{Deserialize, Serialize};

use super::diagram::Diagram;
use crate::engine::games::{GameName, PlayoutPattern, PlayoutPolicy};

/// The largest weight of either sign.
pub const MAX_WEIGHT: i32 = 10_000;
/// What one unit of weight adds to a move's logit, in an agent that has a bias or a model.
pub const LOGIT_OF_A_WEIGHT: f32 = 0.1;

/// A shape around a move, and what the search should make of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    /// Virtual RAVE games for a move that matches: wins if positive, losses if negative. With a bias or a model,
    /// tenths of a logit.
    #[serde(default)]
    pub weight: i32,
    /// The chance in a hundred that a playout keeps to the moves that match, or avoids them if negative.
    #[serde(default)]
    pub playout: i32,
    /// Whether rotations and reflections match too.
    #[serde(default = "yes")]
    pub symmetric: bool,
    pub diagram: Diagram,
}

impl Pattern {
    /// A symmetric pattern for the tree.
    pub fn new(diagram: Diagram, weight: i32) -> Self {
        Self { weight, playout: 0, symmetric: true, diagram }
    }

    pub fn images(&self, game: GameName) -> Vec<Diagram> {
        if self.symmetric { self.diagram.symmetries(game) } else { vec![self.diagram.clone()] }
    }

    /// Whether playouts see all its cells.
    pub fn can_guide(&self, game: GameName, policy: PlayoutPolicy) -> bool {
        self.diagram.cells().all(|(_, cell)| (game.about().playouts_see)(cell, policy))
    }

    pub fn for_playouts(&self, game: GameName) -> Option<PlayoutPattern> {
        let images = || self.images(game).iter().map(|image| image.cells().collect()).collect();
        (self.playout != 0).then(|| PlayoutPattern { chance: self.playout, images: images() })
    }
}

fn yes() -> bool {
    true
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let rows = self.diagram.on_one_line();
        match (self.weight, self.playout) {
            (weight, 0) => write!(f, "{rows} {weight:+}"),
            (0, playout) => write!(f, "{rows} {playout:+}% in playouts"),
            (weight, playout) => write!(f, "{rows} {weight:+}, {playout:+}% in playouts"),
        }
    }
}
