//! Where each point of a board is in a network's arrays.
//!
//! The rows of the board lie end to end, with a margin of cells that are no point. So a neighbour is always at
//! the same offset, and the edges need no special case.

use super::shape::WINDOW;
use crate::engine::games::{Move, PointSet, Size, Slot, Symmetry};

/// The points whose sums stay in registers together.
pub const TILE: usize = 4;
const MARGIN: usize = WINDOW / 2;
/// The cell that stands for a pass. It is in the margin.
pub const PASS: usize = 0;

#[derive(Clone)]
pub struct Layout {
    pub size: Size,
    /// From a cell to the one above it.
    pub stride: usize,
    pub cells: usize,
    /// The cells that are points.
    pub points: Vec<usize>,
    /// The same, with the last one repeated to fill its tile.
    pub tiles: Vec<[usize; TILE]>,
}

impl Layout {
    pub fn new(size: Size) -> Self {
        let (rows, columns) = (usize::from(size.rows()), usize::from(size.columns()));
        let stride = columns + MARGIN;
        let cell = |point| (point / columns + MARGIN) * stride + point % columns + MARGIN;
        let points: Vec<_> = (0..rows * columns).map(cell).collect();
        let tile =
            |points: &[usize]| std::array::from_fn(|place| points[place.min(points.len() - 1)]);
        let tiles = points.chunks(TILE).map(tile).collect();
        Self { size, stride, cells: (rows + 2 * MARGIN) * stride + MARGIN, points, tiles }
    }

    /// By slot, the cell of its image.
    pub fn cells_of<P: PointSet>(&self, symmetry: Symmetry) -> Vec<usize> {
        let (board, mut cells) = (P::rectangle(self.size), vec![PASS; 8 * P::BYTES]);
        for slot @ Slot(index) in board.slots() {
            if let Move::Place { row, column } = symmetry.apply(P::move_at(slot), self.size) {
                let point =
                    usize::from(row) * usize::from(self.size.columns()) + usize::from(column);
                cells[usize::from(index)] = self.points[point];
            }
        }
        cells
    }

    /// The first cell of one row of the window around `cell`.
    #[inline(always)]
    pub fn window_row(&self, cell: usize, row: usize) -> usize {
        cell + row * self.stride - MARGIN * (self.stride + 1)
    }

    /// The first cell of one row of the 3x3 kernel around `cell`.
    #[inline(always)]
    pub fn kernel_row(&self, cell: usize, row: usize) -> usize {
        cell + row * self.stride - (self.stride + 1)
    }
}
