//! The 3x3 square around one point of each lane, packed into a single word.
//!
//! Its three rows differ modulo 3, and with a neighbour on each side a row is five bits wide. So row `r` is turned
//! round its word by `5 (r mod 3)` bits, and the three never meet, wherever the square is.

use super::plane::{Plane, each_row};
use crate::engine::lanes::Lanes;

pub struct Square<L, const N: usize> {
    /// By row, the mask of the lanes whose square has it.
    rows: Plane<L, N>,
    three_columns: L,
}

impl<L: Lanes, const N: usize> Square<L, N> {
    const BITS: u32 = 8 * size_of::<L::Word>() as u32;

    /// `centre` has at most one point in a lane.
    #[inline(always)]
    pub fn around(centre: Plane<L, N>) -> Self {
        let (mut rows, column) = (centre, centre.any_row());
        each_row!(row, {
            let [above, _, _, _, below, ..] = centre.ring_of_row(row);
            rows.0[row] = !(above | centre.0[row] | below).is_zero();
        });
        Self { rows, three_columns: widened(column) }
    }

    /// For each step of [`RING`](super::RING), the square's points that have one of `set` that step away.
    #[inline(always)]
    pub fn rings(&self, set: Plane<L, N>) -> [L; 8] {
        let (mut above, mut level, mut below) = ([L::zero(); 3], [L::zero(); 3], [L::zero(); 3]);
        each_row!(row, {
            let ([up, _, _, _, down, ..], mask) = (set.ring_of_row(row), self.rows.0[row]);
            above[row % 3] = above[row % 3] | (up & mask);
            level[row % 3] = level[row % 3] | (set.0[row] & mask);
            below[row % 3] = below[row % 3] | (down & mask);
        });
        let (above, level, below) = (self.pack(above), self.pack(level), self.pack(below));
        let right = Self::BITS - 1;
        [
            above,
            Self::turned(above, right),
            Self::turned(level, right),
            Self::turned(below, right),
            below,
            Self::turned(below, 1),
            Self::turned(level, 1),
            Self::turned(above, 1),
        ]
    }

    #[inline(always)]
    pub fn unpack(&self, word: L) -> Plane<L, N> {
        let rows = [word, Self::turned(word, Self::BITS - 5), Self::turned(word, Self::BITS - 10)];
        let mut plane = self.rows;
        each_row!(row, {
            plane.0[row] = plane.0[row] & rows[row % 3] & self.three_columns;
        });
        plane
    }

    #[inline(always)]
    fn pack(&self, [a, b, c]: [L; 3]) -> L {
        let columns = widened(self.three_columns);
        (a & columns) | Self::turned(b & columns, 5) | Self::turned(c & columns, 10)
    }

    #[inline(always)]
    fn turned(word: L, bits: u32) -> L {
        (word << bits) | (word >> (Self::BITS - bits))
    }
}

#[inline(always)]
fn widened<L: Lanes>(columns: L) -> L {
    columns | (columns << 1) | (columns >> 1)
}
