//! Moves that a search must leave out, as an analysis may ask.

use serde::{Deserialize, Serialize};

use crate::engine::games::{Color, Move, PointSet};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Avoid {
    pub color: Color,
    pub moves: Vec<Move>,
    /// It holds for this many moves from the root, counting both sides'.
    pub plies: usize,
}

impl Avoid {
    /// What `color` must avoid, `depth` moves below the root.
    pub fn points<P: PointSet>(all: &[Self], color: Color, depth: usize) -> P {
        let in_force = all.iter().filter(|avoid| avoid.color == color && depth < avoid.plies);
        in_force.fold(P::EMPTY, |points, avoid| points | P::of_moves(&avoid.moves))
    }
}
