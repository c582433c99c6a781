//! A value for each point of one board.
//!
//! A point is its slot's number, so a bitboard's spare column lies between the rows here too. With a margin
//! before and after, the neighbours of any point can be read with no test.

use std::ops::{Index, IndexMut};

/// More than the largest board has. As a power of two, it shows the compiler cheaply that a place is in bounds.
const POINTS: usize = 512;
/// More than the longest step to a neighbour.
const MARGIN: usize = 32;

#[repr(align(32))]
pub struct ByPoint<T>([T; POINTS + 2 * MARGIN]);

impl<T: Copy> ByPoint<T> {
    #[inline(always)]
    pub fn all(value: T) -> Self {
        Self([value; _])
    }

    /// Takes those of a board of up to `N` by `N`.
    #[inline(always)]
    pub fn copy_from<const N: usize>(&mut self, other: &Self) {
        for point in 0..N * (N + 1) {
            self[point] = other[point];
        }
    }

    #[inline(always)]
    pub fn beside(&self, point: usize, step: isize) -> T {
        self.0[place(point, step)]
    }

    /// Those from one step away on.
    #[inline(always)]
    pub fn onward(&mut self, point: usize, step: isize) -> &mut [T] {
        &mut self.0[place(point, step)..]
    }
}

#[inline(always)]
fn place(point: usize, step: isize) -> usize {
    point % POINTS + MARGIN.wrapping_add_signed(step)
}

impl<T> Index<usize> for ByPoint<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, point: usize) -> &T {
        &self.0[place(point, 0)]
    }
}

impl<T> IndexMut<usize> for ByPoint<T> {
    #[inline(always)]
    fn index_mut(&mut self, point: usize) -> &mut T {
        &mut self.0[place(point, 0)]
    }
}
