//! Memory for counts.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU32;

use crate::engine::lanes::Block;

/// Blocks that begin on a cache line, so that no vector lies across two.
#[derive(Default)]
pub struct Blocks {
    /// Allocated as zeros, so that the system commits only the pages in use.
    cells: Box<[AtomicU32]>,
    first: usize,
}

impl Blocks {
    pub fn zeroed(len: usize) -> Self {
        let cells: Box<[AtomicU32]> = bytemuck::zeroed_slice_box(8 * len + 16);
        Self { first: cells.as_ptr().align_offset(64), cells }
    }

    /// Keeps the first `used`, and the rest are zeros.
    pub fn grow(&mut self, len: usize, used: usize) {
        let mut old = std::mem::replace(self, Self::zeroed(len));
        self[..used].swap_with_slice(&mut old[..used]);
    }
}

impl Deref for Blocks {
    type Target = [Block];

    #[inline(always)]
    fn deref(&self) -> &[Block] {
        self.cells[self.first..].as_chunks().0
    }
}

impl DerefMut for Blocks {
    fn deref_mut(&mut self) -> &mut [Block] {
        self.cells[self.first..].as_chunks_mut().0
    }
}
