//! The same set of points on many boards at once, for playout kernels.
//!
//! A board is one word a row, and a vector holds the same row of every board. All lanes take the
//! same branch-free steps, and no lane's result depends on another's.

#![allow(clippy::needless_range_loop, reason = "rows of several planes are walked in step")]

use std::ops::{BitAnd, BitOr, BitXor, Sub};

use super::PointSet;
use crate::lanes::{Lanes, MAX_LANES, Streams};

/// A set of points on each of `L::COUNT` boards of up to `N` by `N`.
#[derive(Clone, Copy)]
pub struct Plane<L, const N: usize>(pub [L; N]);

macro_rules! set_operator {
    ($name:ident $method:ident |$a:ident, $b:ident| $row:expr) => {
        impl<L: Lanes, const N: usize> $name for Plane<L, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for row in 0..N {
                    let ($a, $b) = (self.0[row], other.0[row]);
                    self.0[row] = $row;
                }
                self
            }
        }
    };
}

set_operator!(BitAnd bitand |a, b| a & b);
set_operator!(BitOr bitor |a, b| a | b);
set_operator!(BitXor bitxor |a, b| a ^ b);
set_operator!(Sub sub |a, b| a & !b);

impl<L: Lanes, const N: usize> Plane<L, N> {
    #[inline(always)]
    pub fn empty() -> Self {
        Self([L::zero(); N])
    }

    /// One set a lane. Lanes past the last set are empty.
    #[inline(always)]
    pub fn load(sets: impl Iterator<Item = impl PointSet>) -> Self {
        let mut words = [[L::Word::default(); MAX_LANES]; N];
        for (lane, set) in sets.enumerate() {
            for (row, words) in words.iter_mut().enumerate() {
                words[lane] = L::word(set.row(row));
            }
        }
        let mut plane = Self::empty();
        for (row, words) in plane.0.iter_mut().zip(&words) {
            *row = L::load(words);
        }
        plane
    }

    /// Each lane's set.
    #[inline(always)]
    pub fn store<P: PointSet>(self) -> [P; MAX_LANES] {
        let mut words = [[L::Word::default(); MAX_LANES]; N];
        for (words, row) in words.iter_mut().zip(self.0) {
            *words = row.store();
        }
        let mut sets = [P::EMPTY; MAX_LANES];
        for (lane, set) in sets.iter_mut().enumerate().take(L::COUNT) {
            for (row, words) in words.iter().enumerate() {
                *set = set.with_row(row, words[lane].into());
            }
        }
        sets
    }

    /// The sets of the lanes in `mask`, and nothing in the others.
    #[inline(always)]
    pub fn only_in(self, mask: L) -> Self {
        self & Self([mask; N])
    }

    /// Nonzero in the lanes whose set has a point.
    #[inline(always)]
    pub fn any_row(self) -> L {
        let mut all = L::zero();
        for row in self.0 {
            all = all | row;
        }
        all
    }

    /// The points next to any of these. Some may be off the board.
    #[inline(always)]
    pub fn neighbours(self) -> Self {
        let mut next = self;
        for row in 0..N {
            let below = if row > 0 { self.0[row - 1] } else { L::zero() };
            let above = if row + 1 < N { self.0[row + 1] } else { L::zero() };
            next.0[row] = (self.0[row] << 1) | (self.0[row] >> 1) | below | above;
        }
        next
    }

    /// A uniformly random point of each set, and the mask of the lanes that had one.
    #[inline(always)]
    pub fn pick_point(self, random: &mut Streams<L>) -> (Self, L) {
        let mut points_up_to = [L::zero(); N];
        let mut total = L::zero();
        for row in 0..N {
            total = total + self.0[row].count_ones();
            points_up_to[row] = total;
        }
        let k = random.below(total);

        // The k-th point is in the first row whose running total passes k. Past that row,
        // `k - total` wraps round to a large number, so the minimum is its rank within the row.
        let mut in_row = Self::empty();
        let (mut passed, mut rank) = (L::zero(), k);
        for row in 0..N {
            let passes = points_up_to[row].exceeds(k);
            in_row.0[row] = passes ^ passed;
            passed = passes;
            rank = rank.min(k - points_up_to[row]);
        }

        let mut word = (self & in_row).any_row();
        for cleared in 0..N as u32 - 1 {
            // Adding a mask subtracts one, so this clears the lowest bit where the rank says to.
            word = word & (word + rank.exceeds(L::splat(cleared)));
        }
        (in_row.only_in(word & (L::zero() - word)), passed)
    }
}

/// Where a group of stones cannot continue: between a point and its neighbour on one side.
#[derive(Clone, Copy)]
pub struct Breaks<L, const N: usize> {
    right: Plane<L, N>,
    above: Plane<L, N>,
}

impl<L: Lanes, const N: usize> Breaks<L, N> {
    /// Wherever `set` ends.
    #[inline(always)]
    pub fn around(set: Plane<L, N>) -> Self {
        let mut breaks = Self { right: set, above: set };
        for row in 0..N {
            breaks.right.0[row] = set.0[row] ^ (set.0[row] >> 1);
            if row + 1 < N {
                breaks.above.0[row] = set.0[row] ^ set.0[row + 1];
            }
        }
        breaks
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self { right: self.right | other.right, above: self.above | other.above }
    }

    /// The stones whose group has no liberty, of both colours at once.
    ///
    /// Marks each stone with no empty neighbour, then unmarks along unbroken links until nothing
    /// changes in any lane.
    #[inline(always)]
    pub fn without_liberties(self, stones: Plane<L, N>, empty: Plane<L, N>) -> Plane<L, N> {
        let mut marked = stones - empty.neighbours();
        while marked.any_row().any() {
            for row in 0..N {
                marked.0[row] = self.unmark_along_row(&marked, row);
                if row > 0 {
                    marked.0[row] = marked.0[row] & (marked.0[row - 1] | self.above.0[row - 1]);
                }
            }
            // The first sweep leaves every upward link settled, so a second that changes nothing
            // shows that all links are.
            let mut changed = L::zero();
            for row in (0..N).rev() {
                let mut kept = self.unmark_along_row(&marked, row);
                if row + 1 < N {
                    kept = kept & (marked.0[row + 1] | self.above.0[row]);
                }
                changed = changed | (kept ^ marked.0[row]);
                marked.0[row] = kept;
            }
            if !changed.any() {
                break;
            }
        }
        marked
    }

    #[inline(always)]
    fn unmark_along_row(&self, marked: &Plane<L, N>, row: usize) -> L {
        let (marked, breaks) = (marked.0[row], self.right.0[row]);
        marked & ((marked >> 1) | breaks) & !(!(marked | breaks) << 1)
    }
}
