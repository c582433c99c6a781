//! The groups of some stones, in every lane, found by flooding from a few of them.
//!
//! A flood goes on until the last lane is complete. So each round spreads far, by [`Plane::swept`], and the step
//! that tests for the end also spreads.

use super::plane::{Plane, each_row};
use crate::engine::lanes::Lanes;

impl<L: Lanes, const N: usize> Plane<L, N> {
    /// The groups of these stones that have one of `some`.
    #[inline(always)]
    pub fn groups_of(self, mut some: Self) -> Self {
        while some.any_row().any() {
            some = self.swept(some);
            let added = (some.neighbours() & self) - some;
            if !added.any_row().any() {
                break;
            }
            some = some | added;
        }
        some
    }

    /// The group of these stones that has `part`, and the mask of the lanes where it has under two liberties. In
    /// the others it may be incomplete, since a lane is settled as soon as its flood meets a second liberty.
    #[inline(always)]
    pub fn group_in_atari(self, mut part: Self, empty: Self) -> (Self, L) {
        loop {
            part = self.swept(part);
            let beside = part.neighbours();
            let (in_atari, added) = (!(beside & empty).has_several(), (beside & self) - part);
            part = part | added;
            if !(added.any_row() & in_atari).any() {
                return (part, in_atari);
            }
        }
    }

    /// The groups of these stones that have one of `some` and under two liberties.
    #[inline(always)]
    pub fn groups_in_atari(self, mut some: Self, empty: Self) -> Self {
        let mut found = Self::empty();
        while some.any_row().any() {
            let (group, is_in_atari) = self.group_in_atari(some.first_point(), empty);
            found = found | group.only_in(is_in_atari);
            some = some - group;
        }
        found
    }

    /// Spreads `part` through these stones, up the board and down again. A row is spread sideways before it takes
    /// from the last, so that only two steps wait for each other.
    #[inline(always)]
    fn swept(self, mut part: Self) -> Self {
        each_row!(row, {
            let below = if row > 0 { part.0[row - 1] } else { L::zero() };
            part.0[row] = along_a_row(part.0[row], self.0[row]) | (below & self.0[row]);
        });
        each_row!(from_top, {
            let row = N - 1 - from_top;
            let above = if row + 1 < N { part.0[row + 1] } else { L::zero() };
            part.0[row] = along_a_row(part.0[row], self.0[row]) | (above & self.0[row]);
        });
        part
    }
}

/// One step to the left, and all the way to the right, as a carry runs through a sum.
#[inline(always)]
fn along_a_row<L: Lanes>(part: L, stones: L) -> L {
    part | (stones & ((part >> 1) | !(stones + part)))
}
