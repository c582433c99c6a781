//! What is on the eight points around a point, as one number, and a table of those that are good shapes.

use std::array::from_fn;
use std::sync::LazyLock;

use crate::engine::games::go::shapes::Around;
use crate::engine::games::{Color, RING};

/// The steps to the four sides, and then to the four diagonals, on a board of up to `N` by `N`.
/// Direction `d ^ 2` is the opposite of `d`.
#[inline(always)]
pub const fn steps<const N: usize>() -> [isize; 8] {
    let (mut steps, mut place) = ([0; 8], 0);
    while place < 8 {
        let (up, right) = RING[place];
        steps[direction(place)] = up as isize * (N as isize + 1) + right as isize;
        place += 1;
    }
    steps
}

/// That of a place in [`RING`].
const fn direction(place: usize) -> usize {
    place / 2 + 4 * (place % 2)
}

/// The bits of the four sides, in a set of directions.
pub const SIDES: u32 = 0xf;

/// A byte for each colour, with a bit for each direction of [`steps`]. Off the board, both are set.
#[derive(Clone, Copy)]
pub struct Surroundings(pub u16);

impl Surroundings {
    pub const OFF_BOARD: u16 = 0x101;

    /// What a black stone adds to those of the row below it, its own row and the row above, from the left.
    pub const OF_A_STONE: [[u16; 4]; 3] = {
        let (mut rows, mut place) = ([[0; 4]; 3], 0);
        while place < 8 {
            let (up, right) = RING[place];
            rows[(1 + up) as usize][(1 + right) as usize] = 1 << (direction(place) ^ 2);
            place += 1;
        }
        rows
    };

    /// The directions that have a stone of `color`, or are off the board.
    #[inline(always)]
    pub fn closed_by(self, color: Color) -> u32 {
        u32::from(self.0) >> (8 * color as u32) & 0xff
    }

    /// The sides that have a stone of `color`.
    #[inline(always)]
    pub fn stones(self, color: Color) -> u32 {
        self.closed_by(color) & !self.closed_by(!color) & SIDES
    }

    #[inline(always)]
    pub fn empty(self) -> u32 {
        !(u32::from(self.0) | u32::from(self.0) >> 8) & 0xff
    }

    #[inline(always)]
    pub fn is_enclosed_by(self, color: Color) -> bool {
        self.closed_by(color) & SIDES == SIDES
    }

    /// An eye has own stones on every side, and at most one enemy on a diagonal, or none at the edge.
    #[inline(always)]
    pub fn is_an_eye_of(self, color: Color) -> bool {
        let (own, foe) = (self.closed_by(color), self.closed_by(!color));
        self.is_enclosed_by(color) & ((foe & !own).count_ones() + u32::from(own & foe != 0) < 2)
    }
}

/// By [`Surroundings`].
pub struct GoodShapes([bool; 1 << 16]);

impl GoodShapes {
    pub fn table() -> &'static Self {
        static TABLE: LazyLock<GoodShapes> =
            LazyLock::new(|| GoodShapes(from_fn(|bits| is_good(bits as u16))));
        fn is_good(bits: u16) -> bool {
            let having = |cell: u16| from_fn(|place| bits >> direction(place) & 0x101 == cell);
            Around::new(having(1), having(0x100), having(0x101).map(|off| !off)).is_good_shape()
        }
        &TABLE
    }

    #[inline(always)]
    pub fn contains(&self, Surroundings(bits): Surroundings) -> bool {
        self.0[usize::from(bits)]
    }
}
