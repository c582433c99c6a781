//! The progressive bias of a node's moves (Chaslot and others, 2008), which `selection` adds to their values.
//!
//! A tree has these arrays only if its agent has a bias, so they cost the others nothing.

use super::edges::Edges;
use crate::engine::games::Position;
use crate::engine::lanes::{Block, Counts};

/// A move whose weights sum to this much less than the best move's has no bias, and none has less.
const RANGE: u32 = 60;
/// More than any sum of weights can be below 0.
const OFFSET: u32 = 1 << 30;

#[expect(clippy::needless_range_loop, reason = "a range of constant length is unrolled")]
impl<G: Position> Edges<'_, G> {
    /// Gives each move the sum of the weights of the `priors` that have it, shifted to lie from 0 to [`RANGE`].
    #[inline(always)]
    pub fn write_biases<C: Counts>(
        self,
        biases: &[Block],
        priors: &[(i32, G::Points)],
        legal: G::Points,
    ) {
        let mut best = C::zero();
        for i in 0..Self::WIDTH {
            let mut sums = C::splat(OFFSET);
            for (weight, moves) in priors {
                sums = sums + (self.mask::<C>(moves, i) & C::splat(*weight as u32));
            }
            best = best.max_signed(sums & self.mask::<C>(&legal, i));
            sums.write(&biases[i]);
        }
        let floor = C::splat((best.reduce_max_signed() as u32).max(RANGE) - RANGE);
        for block in biases {
            (C::read(block) - floor).max_signed(C::zero()).write(block);
        }
    }
}
