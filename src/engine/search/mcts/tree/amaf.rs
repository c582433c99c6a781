//! All-moves-as-first (AMAF) counts (Brügmann, 1993), which RAVE learns from. Those of several playouts
//! are summed, so that a node takes them all in one pass.

use std::marker::PhantomData;
use std::ops::AddAssign;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::engine::games::{Color, Outcome, PointSet, Slot};
use crate::engine::lanes::{Block, Counts};

/// Four bytes: Black's games and half points, and then White's.
#[derive(Clone, Copy, Default)]
pub struct PackedResults(u32);

impl PackedResults {
    /// The most whose half points fit a byte.
    pub const MOST_GAMES: usize = 127;

    #[inline(always)]
    pub fn of(outcome: Outcome) -> Self {
        let side = |color| (1 | outcome.half_points(color) << 8) << Self::shift(color);
        Self(side(Color::Black) | side(Color::White))
    }

    /// One colour's games and half points.
    #[inline(always)]
    pub fn seen_by(self, color: Color) -> (u32, u32) {
        (self.0 >> Self::shift(color) & 0xff, self.0 >> (Self::shift(color) + 8) & 0xff)
    }

    /// [`seen_by`](Self::seen_by) for the results in a vector.
    #[inline(always)]
    pub fn lanes_seen_by<C: Counts>(results: C, color: Color) -> (C, C) {
        let side = results >> Self::shift(color);
        (side & C::splat(0xff), (side >> 8) & C::splat(0xff))
    }

    #[inline(always)]
    fn only(self, color: Color) -> u32 {
        self.0 & 0xffff << Self::shift(color)
    }

    #[inline(always)]
    fn shift(color: Color) -> u32 {
        [0, 16][color]
    }
}

impl AddAssign for PackedResults {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

/// For each point, a [`PackedResults`] in which a colour has the playouts where it was the first to play there.
/// A pass has none.
#[derive(Clone, Copy)]
pub struct AmafSums<'a, P> {
    blocks: &'a [Block],
    points: PhantomData<P>,
}

impl<'a, P: PointSet> AmafSums<'a, P> {
    /// One of those that lie end to end in `blocks`.
    #[inline(always)]
    pub fn nth(blocks: &'a [Block], index: usize) -> Self {
        Self { blocks: &blocks[index * P::BYTES..][..P::BYTES], points: PhantomData }
    }

    #[inline(always)]
    pub fn add_playout<C: Counts>(self, played: [P; 2], results: PackedResults) {
        let (black, white) =
            (C::splat(results.only(Color::Black)), C::splat(results.only(Color::White)));
        let pass = P::single(P::PASS);
        let (by_black, by_white) = (played[Color::Black] - pass, played[Color::White] - pass);
        for i in 0..P::BYTES {
            let gains =
                (C::from_bits(by_black.byte(i)) & black) | (C::from_bits(by_white.byte(i)) & white);
            (C::read(&self.blocks[i]) + gains).write(&self.blocks[i]);
        }
    }

    /// Adds those of the node that `mover` reaches by `slot`, whose playouts come to `results`.
    #[inline(always)]
    pub fn add_child<C: Counts>(
        self,
        child: Self,
        mover: Color,
        slot: Slot,
        results: PackedResults,
    ) {
        let before = self.cell(slot).load(Relaxed);
        self.add::<C>(child);
        self.cell(slot)
            .store(if slot == P::PASS { 0 } else { before + results.only(mover) }, Relaxed);
    }

    #[inline(always)]
    pub fn add<C: Counts>(self, other: Self) {
        for i in 0..P::BYTES {
            (C::read(&self.blocks[i]) + C::read(&other.blocks[i])).write(&self.blocks[i]);
        }
    }

    #[inline(always)]
    pub fn clear<C: Counts>(self) {
        for i in 0..P::BYTES {
            C::zero().write(&self.blocks[i]);
        }
    }

    #[inline(always)]
    pub fn cell(self, slot: Slot) -> &'a AtomicU32 {
        &self.blocks[slot.index() / 8][slot.index() % 8]
    }

    #[inline(always)]
    pub fn block(self, index: usize) -> &'a Block {
        &self.blocks[index]
    }
}
