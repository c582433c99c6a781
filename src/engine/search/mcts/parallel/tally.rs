//! All the counts of a node at once. A loop over atomics is not compiled to vectors, so these are kernels.

use std::sync::atomic::AtomicU32;

use crate::engine::lanes::{Block, Counts, Isa, Kernel, Lanes, MAX_LANES, Simd, entry_points};
use crate::engine::search::mcts::tree::edges::BARRED;

#[derive(Clone, Copy)]
pub struct Tally<'a> {
    blocks: &'a [Block],
    simd: Simd,
}

impl<'a> Tally<'a> {
    pub fn new(counts: &'a [AtomicU32], simd: Simd) -> Self {
        Self { blocks: counts.as_chunks().0, simd }
    }

    /// Without the marks of the moves that are barred.
    pub fn read(self) -> Vec<u32> {
        self.above(&vec![0; 8 * self.blocks.len()])
    }

    /// The visits and the wins of all the moves.
    pub fn totals(self) -> (u64, u64) {
        self.simd.run(Totals(self.blocks))
    }

    /// What they have more than `base`, without those marks.
    pub fn above(self, base: &[u32]) -> Vec<u32> {
        self.simd.run(Above(self.blocks, base))
    }

    /// The moves that are barred stay so.
    pub fn set(self, values: &[u32]) {
        self.simd.run(Apply(Change::Set, self.blocks, values));
    }

    pub fn add(self, amounts: &[u32]) {
        self.simd.run(Apply(Change::Add, self.blocks, amounts));
    }

    pub fn subtract(self, amounts: &[u32]) {
        self.simd.run(Apply(Change::Subtract, self.blocks, amounts));
    }
}

#[inline(always)]
fn load<C: Counts>(values: &[u32], block: usize) -> C {
    let mut lanes = [0; MAX_LANES];
    lanes.as_chunks_mut::<8>().0[0] = values.as_chunks().0[block];
    C::load(&lanes)
}

struct Totals<'a>(&'a [Block]);

impl Kernel for Totals<'_> {
    type Output = (u64, u64);
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) -> (u64, u64) {
        let (width, [mut visits, mut wins]) = (self.0.len() / 4, [I::Counts::zero(); 2]);
        for i in 0..width {
            visits = visits + I::Counts::read(&self.0[i]);
            wins = wins + I::Counts::read(&self.0[width + i]);
        }
        let (visits, wins, mut totals) = (visits.store(), wins.store(), (0, 0));
        for lane in 0..8 {
            totals = (totals.0 + u64::from(visits[lane]), totals.1 + u64::from(wins[lane]));
        }
        totals
    }
}

struct Above<'a>(&'a [Block], &'a [u32]);

impl Kernel for Above<'_> {
    type Output = Vec<u32>;
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) -> Vec<u32> {
        let (Self(blocks, base), zero) = (self, I::Counts::zero());
        let mut gains = vec![0; base.len()];
        for (i, block) in blocks.iter().enumerate() {
            let counts = I::Counts::read(block) & I::Counts::splat(!BARRED);
            let lanes = (counts - load(base, i)).max_signed(zero).store();
            gains.as_chunks_mut::<8>().0[i] = lanes.as_chunks().0[0];
        }
        gains
    }
}

enum Change {
    Set,
    Add,
    Subtract,
}

struct Apply<'a>(Change, &'a [Block], &'a [u32]);

impl Kernel for Apply<'_> {
    type Output = ();
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let Self(change, blocks, values) = self;
        for (i, block) in blocks.iter().enumerate() {
            let (counts, values) = (I::Counts::read(block), load(values, i));
            let counts = match change {
                Change::Set => counts & I::Counts::splat(BARRED) | values,
                Change::Add => counts + values,
                Change::Subtract => counts - values,
            };
            counts.write(block);
        }
    }
}
