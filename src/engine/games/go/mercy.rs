//! The mercy rule, which Pachi also has: a heavy playout ends at a capture that leaves one side far ahead in stones.
//!
//! What follows would only fill the cleared space, and those are the longest playouts, for which a batch waits.

use super::position::Go;
use crate::engine::games::{Color, PointSet};

#[derive(Clone, Copy, PartialEq)]
pub enum Mercy {
    On,
    /// For playouts whose last position matters.
    Off,
}

impl Mercy {
    /// By colour, how much its lead in stones must grow.
    ///
    /// From the empty board, one or two playouts in a hundred would end otherwise if it went on. Half of the lead must be
    /// won in the playout itself, because the stones that it starts with may be dead.
    pub fn gains_needed<const N: usize, const W: usize>(self, start: &Go<N, W>) -> [i16; 2] {
        const NEVER: i32 = 10_000;
        let decisive = (3 * start.board().len()).isqrt().max(16) as i32;
        let [black, white] = [start.stones[0].len() as i32, start.stones[1].len() as i32];
        let lead = black - white - start.komi / 100;
        let needed = |color: Color| match self {
            Self::On => (decisive + [-lead, lead][color]).clamp(decisive / 2, NEVER) as i16,
            Self::Off => NEVER as i16,
        };
        [needed(Color::Black), needed(Color::White)]
    }
}
