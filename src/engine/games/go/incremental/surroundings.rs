//! What is on the eight points around a point, as one number, and a table of those that are good shapes.

use std::array::from_fn;
use std::sync::LazyLock;

use super::rows::{POINTS, STRIDE};
use crate::engine::games::RING;
use crate::engine::games::go::shapes::Around;

/// What is at a point. A stone is its colour's number.
pub const EMPTY: u8 = 2;
pub const OFF_BOARD: u8 = 3;

/// Two bits for each step of [`RING`].
#[derive(Clone, Copy)]
pub struct Surroundings(pub u16);

/// The point that is one step of [`RING`] away.
#[inline(always)]
pub fn step(point: usize, direction: usize) -> usize {
    let (up, right) = RING[direction];
    point.wrapping_add_signed(up as isize * STRIDE as isize + right as isize) % POINTS
}

impl Surroundings {
    #[inline(always)]
    pub fn of(cells: &[u8; POINTS], point: usize) -> Self {
        let mut bits = 0;
        for direction in 0..8 {
            bits |= u16::from(cells[step(point, direction)]) << (2 * direction);
        }
        Self(bits)
    }

    #[inline(always)]
    pub fn empty_neighbours(self) -> u32 {
        (self.0 >> 1 & !self.0 & 0x1111).count_ones()
    }
}

/// A bit for each [`Surroundings`].
pub struct GoodShapes([u64; 1 << 10]);

impl GoodShapes {
    pub fn table() -> &'static Self {
        static TABLE: LazyLock<GoodShapes> = LazyLock::new(|| GoodShapes(from_fn(word)));
        fn word(index: usize) -> u64 {
            let having = |cell: u8| {
                from_fn(|direction| {
                    let has = |bit: &usize| {
                        (index << 6 | bit) >> (2 * direction) & 3 == usize::from(cell)
                    };
                    (0..64).filter(has).fold(0, |word, bit| word | 1_u64 << bit)
                })
            };
            Around::new(having(0), having(1), having(OFF_BOARD).map(|off| !off)).is_good_shape()
        }
        &TABLE
    }

    #[inline(always)]
    pub fn contains(&self, Surroundings(bits): Surroundings) -> bool {
        self.0[usize::from(bits / 64)] >> (bits % 64) & 1 != 0
    }
}
