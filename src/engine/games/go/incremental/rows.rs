//! A set of points on one board, as a word for each row.
//!
//! A margin surrounds the board, so that the neighbours of any point can be read with no test.

use crate::engine::games::{PointSet, Slot};

pub const MARGIN: usize = 2;
/// The bits of a row.
pub const STRIDE: usize = 32;
/// A point is `row * STRIDE + column`, counted from the margin's corner, and is less than this.
pub const POINTS: usize = STRIDE * STRIDE;
/// Enough pairs of rows for the largest board.
const PAIRS: usize = 10;

#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Rows(pub [u32; STRIDE]);

#[inline]
pub fn point_of<P: PointSet>(slot: Slot) -> usize {
    (slot.index() / P::STRIDE + MARGIN) * STRIDE + slot.index() % P::STRIDE + MARGIN
}

#[inline(always)]
pub fn neighbours(point: usize) -> [usize; 4] {
    let at = |step: usize| point.wrapping_add(step) % POINTS;
    [at(1), at(POINTS - 1), at(STRIDE), at(POINTS - STRIDE)]
}

impl Rows {
    pub const EMPTY: Self = Self([0; STRIDE]);

    pub fn of<P: PointSet>(set: P) -> Self {
        let mut rows = Self::EMPTY;
        (0..P::SIDE).for_each(|row| rows.0[row + MARGIN] = set.row(row) << MARGIN);
        rows
    }

    pub fn set<P: PointSet>(&self) -> P {
        (0..P::SIDE).fold(P::EMPTY, |set, row| set.with_row(row, self.0[row + MARGIN] >> MARGIN))
    }

    #[inline(always)]
    pub fn contains(&self, point: usize) -> bool {
        self.0[point / STRIDE % STRIDE] >> (point % STRIDE) & 1 != 0
    }

    #[inline(always)]
    pub fn insert(&mut self, point: usize) {
        self.0[point / STRIDE % STRIDE] |= 1 << (point % STRIDE);
    }

    #[inline(always)]
    pub fn remove(&mut self, point: usize) {
        self.0[point / STRIDE % STRIDE] &= !(1 << (point % STRIDE));
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        let mut any = 0;
        for pair in 0..PAIRS {
            any |= self.pair(pair);
        }
        any == 0
    }

    /// The 3x3 square around a point, row after row.
    #[inline(always)]
    pub fn square(&self, point: usize) -> u32 {
        let (corner, mut square) = (point - STRIDE - 1, 0);
        for row in 0..3 {
            square |=
                (self.0[(corner / STRIDE + row) % STRIDE] >> (corner % STRIDE) & 7) << (3 * row);
        }
        square
    }

    /// The point at which `rank_among`, given their number, points; or `None` if there is none.
    #[inline(always)]
    pub fn pick(&self, rank_among: impl FnOnce(u32) -> u32) -> Option<usize> {
        let mut before = [0; PAIRS + 1];
        for pair in 0..PAIRS {
            before[pair + 1] = before[pair] + self.pair(pair).count_ones();
        }
        let (rank, mut pair) = (rank_among(before[PAIRS]), 0);
        for next in 1..PAIRS + 1 {
            pair += usize::from(before[next] <= rank);
        }
        if pair >= PAIRS {
            return None;
        }
        Some((MARGIN + 2 * pair) * STRIDE + nth_bit::<6>(self.pair(pair), rank - before[pair]))
    }

    #[inline(always)]
    fn pair(&self, pair: usize) -> u64 {
        u64::from(self.0[MARGIN + 2 * pair]) | u64::from(self.0[MARGIN + 2 * pair + 1]) << STRIDE
    }
}

/// The place of the set bit that has `rank` others below it, in a word of 2^`HALVINGS` bits.
#[inline(always)]
pub fn nth_bit<const HALVINGS: u32>(word: u64, mut rank: u32) -> usize {
    let mut place = 0;
    for halving in 1..HALVINGS + 1 {
        let half = 1 << (HALVINGS - halving);
        let below = (word >> place & ((1 << half) - 1)).count_ones();
        let is_above = u32::from(rank >= below).wrapping_neg();
        (place, rank) = (place + (half & is_above), rank - (below & is_above));
    }
    place as usize
}
