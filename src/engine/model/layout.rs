//! Where each point of a board is in a network's arrays.
//!
//! The rows of the board lie end to end, with a margin of cells that are no point. So a neighbour is always at
//! the same offset, and the edges need no special case.

use std::ops::Range;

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
    /// By cell.
    pub is_a_point: Vec<bool>,
    /// The same in another order, with the last one repeated to fill its tile.
    pub tiles: Vec<Tile>,
}

#[derive(Clone)]
pub struct Tile {
    pub cells: [usize; TILE],
    /// The rows and the columns of a 3x3 kernel that are on the board at any of its points.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Layout {
    pub fn new(size: Size) -> Self {
        let (rows, columns) = (usize::from(size.rows()), usize::from(size.columns()));
        let stride = columns + MARGIN;
        let cell = |point| (point / columns + MARGIN) * stride + point % columns + MARGIN;
        let points: Vec<_> = (0..rows * columns).map(cell).collect();
        let on_board = |place: usize, count: usize| {
            (usize::from(place == 0), 2 + usize::from(place + 1 < count))
        };
        let tile = |points: &[usize]| {
            let reach = |of: &dyn Fn(usize) -> (usize, usize)| {
                let (first, end) = points
                    .iter()
                    .map(|&point| of(point))
                    .fold((1, 2), |all, one| (all.0.min(one.0), all.1.max(one.1)));
                first..end
            };
            Tile {
                cells: std::array::from_fn(|place| cell(points[place.min(points.len() - 1)])),
                rows: reach(&|point| on_board(point / columns, rows)),
                columns: reach(&|point| on_board(point % columns, columns)),
            }
        };
        // Round the edge first, so that most of its tiles can leave out a third of the kernel.
        let mut order = Vec::from_iter(0..rows * columns);
        order.sort_by_key(|&point| match (point / columns, point % columns) {
            (0, column) if column + 1 < columns => (0, column),
            (row, column) if column + 1 == columns && row + 1 < rows => (1, row),
            (row, column) if row + 1 == rows && column > 0 => (2, columns - column),
            (row, 0) => (3, rows - row),
            _ => (4, point),
        });
        let tiles = order.chunks(TILE).map(tile).collect();
        let mut is_a_point = vec![false; (rows + 2 * MARGIN) * stride + MARGIN];
        points.iter().for_each(|&cell| is_a_point[cell] = true);
        Self { size, stride, cells: is_a_point.len(), points, is_a_point, tiles }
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

    /// The cells of one row of the board.
    #[inline(always)]
    pub fn row(&self, row: usize) -> Range<usize> {
        let first = (row + MARGIN) * self.stride + MARGIN;
        first..first + self.stride - MARGIN
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.size.rows().into()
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
