//! Patterns in playouts: they narrow each lane's choice of moves, by shifts and ANDs on planes.

use super::cell::{Cell, MAX_RADIUS, Offset};
use super::plane::Plane;
use crate::engine::lanes::{Lanes, Streams};

const MARGIN: usize = MAX_RADIUS as usize;
/// Those of the largest board, and a margin below and above.
const ROWS: usize = 19 + 2 * MARGIN;

/// A pattern as playouts use it.
#[derive(Clone, Debug)]
pub struct PlayoutPattern {
    /// The chance in a hundred that a move is kept to the matching points, or away from them if negative.
    pub chance: i32,
    /// A point matches if all the cells of any of these hold around it.
    pub images: Vec<Vec<(Offset, Cell)>>,
}

/// Some patterns, and the boards as they see them.
pub struct Guide<'a, L, const N: usize> {
    guides: &'a [PlayoutPattern],
    /// A plane for each kind of cell, with a margin on every side, so that any offset is a slice and a
    /// shift. That of [`Cell::OffBoard`] holds the board.
    planes: [[L; ROWS]; Cell::COUNT],
    is_wanted: [bool; Cell::COUNT],
}

impl<'a, L: Lanes, const N: usize> Guide<'a, L, N> {
    #[inline(always)]
    pub fn new(guides: &'a [PlayoutPattern]) -> Self {
        const { assert!(N + MARGIN <= 8 * size_of::<L::Word>() || N > 16) };
        let mut is_wanted = [false; Cell::COUNT];
        for &(_, cell) in guides.iter().filter_map(|pattern| pattern.images.first()).flatten() {
            is_wanted[cell as usize] = true;
        }
        Self { guides, planes: [[L::zero(); ROWS]; Cell::COUNT], is_wanted }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.guides.is_empty()
    }

    #[inline(always)]
    pub fn wants(&self, cells: &[Cell]) -> bool {
        let mut is_wanted = false;
        for &cell in cells {
            is_wanted |= self.is_wanted[cell as usize];
        }
        is_wanted
    }

    #[inline(always)]
    pub fn show(&mut self, cell: Cell, points: Plane<L, N>) {
        if self.is_wanted[cell as usize] {
            let rows = self.planes[cell as usize][MARGIN..].first_chunk_mut();
            *rows.expect("a plane has room for every board") = points.moved_right(MARGIN as u32).0;
        }
    }

    /// Shows the cells that follow from the stones alone.
    #[inline(always)]
    pub fn show_stones(&mut self, board: Plane<L, N>, own: Plane<L, N>, foe: Plane<L, N>) {
        let empty = board ^ own ^ foe;
        self.show(Cell::OffBoard, board);
        self.show(Cell::Own, own);
        self.show(Cell::Opponent, foe);
        self.show(Cell::Empty, empty);
        if self.wants(&[Cell::OwnEye, Cell::OpponentEye]) {
            let nearly_closed = (empty & empty.neighbours()) - empty.twice_beside();
            self.show(Cell::OwnEye, nearly_closed - foe.neighbours());
            self.show(Cell::OpponentEye, nearly_closed - own.neighbours());
        }
    }

    /// Each pattern in turn, by its chance, narrows `choices`, unless that would leave none.
    #[inline(always)]
    pub fn narrow(&self, mut choices: Plane<L, N>, random: &mut Streams<L>) -> Plane<L, N> {
        for pattern in self.guides {
            let matched = self.matches(pattern, choices);
            let barred = if pattern.chance > 0 { choices ^ matched } else { matched };
            let is_heeded =
                L::splat(pattern.chance.unsigned_abs()).exceeds(random.below(L::splat(100)));
            choices = choices ^ barred.only_in(is_heeded & !(choices ^ barred).any_row().is_zero());
        }
        choices
    }

    #[inline(always)]
    fn matches(&self, pattern: &PlayoutPattern, among: Plane<L, N>) -> Plane<L, N> {
        let mut matched = Plane::empty();
        for image in &pattern.images {
            let mut left = among;
            for &((up, right), cell) in image {
                let rows = &self.planes[cell as usize][(MAX_RADIUS + up) as usize..];
                let flip = L::splat(if cell == Cell::OffBoard { !0 } else { 0 });
                left = left.where_set(rows, (MAX_RADIUS + right) as u32, flip);
            }
            matched = matched | left;
        }
        matched
    }
}
