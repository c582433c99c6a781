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

    /// The groups, of either colour, that have one of `some` and under two liberties. A group is settled as soon as
    /// its flood meets a second liberty, and its lane then goes on to the next, whatever the other lanes do.
    #[inline(always)]
    pub fn groups_in_atari([ours, theirs]: [Self; 2], mut some: Self, empty: Self) -> Self {
        let (mut found, mut part, mut stones) = (Self::empty(), Self::empty(), ours);
        let (mut goes_on, mut is_found) = (L::zero(), L::zero());
        loop {
            // All that a row needs is done together, so that only `part` takes up registers.
            let (mut takes_next, mut any, mut own) = (!goes_on, L::zero(), L::zero());
            each_row!(long row, {
                found.0[row] = found.0[row] | (part.0[row] & is_found);
                let left = some.0[row] & !part.0[row];
                some.0[row] = left;
                part.0[row] = (part.0[row] & goes_on) | (left & (L::zero() - left) & takes_next);
                takes_next = takes_next & left.is_zero();
                (any, own) = (any | part.0[row], own | (part.0[row] & ours.0[row]));
            });
            if !any.any() {
                return found;
            }
            let is_theirs = own.is_zero();
            each_row!(row, {
                stones.0[row] = (ours.0[row] & !is_theirs) | (theirs.0[row] & is_theirs);
            });
            part = stones.swept(part);
            let (in_atari, has_grown) = stones.grow(&mut part, &empty);
            (goes_on, is_found) = (in_atari & has_grown, in_atari & !has_grown);
        }
    }

    /// Adds to `part` those of these stones that are next to it. Returns the masks of the lanes where it had under
    /// two liberties, and where it has grown.
    #[inline(always)]
    fn grow(&self, part: &mut Self, empty: &Self) -> (L, L) {
        let [mut below, mut added, mut columns, mut shared] = [L::zero(); 4];
        each_row!(long row, {
            let (level, above) =
                (part.0[row], if row + 1 < N { part.0[row + 1] } else { L::zero() });
            let beside = (level << 1) | (level >> 1) | below | above;
            let (liberties, new) = (beside & empty.0[row], beside & self.0[row] & !level);
            // Two liberties differ in their column, or else share it.
            (shared, columns) = (shared | (columns & liberties), columns | liberties);
            (part.0[row], below, added) = (level | new, level, added | new);
        });
        ((shared | (columns & (columns - L::splat(1)))).is_zero(), !added.is_zero())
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
