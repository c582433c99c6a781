//! The statistics of a node's moves, as parallel arrays indexed by [`Slot`].
//!
//! Every slot has a place whether its move is legal or not. So a bitboard is directly the mask for a
//! RAVE update or a prior, and selection is a short vector loop with no branch.
//!
//! Wins are counted in half points, so that a draw is a whole number.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::games::{PointSet, Slot};
use crate::lanes::{Block, Counts, Floats};

/// One of a node's arrays.
#[derive(Clone, Copy)]
pub enum Column {
    Visits,
    Wins,
    RaveVisits,
    RaveWins,
    /// The node that the move leads to, or 0.
    Child,
}

/// The RAVE wins of an illegal move, which keep its value below that of any legal one.
const ILLEGAL: u32 = i32::MIN as u32;

/// The constants of [`Edges::best`] at one node.
pub struct Formula {
    /// c sqrt(ln N), in half points.
    pub exploration: f32,
    /// One over the RAVE equivalence.
    pub bias: f32,
}

#[derive(Clone, Copy)]
pub struct Edges<'a, P> {
    blocks: &'a [Block],
    points: PhantomData<P>,
}

impl<'a, P: PointSet> Edges<'a, P> {
    pub const BLOCKS: usize = 5 * P::BYTES;
    pub const COUNTS: usize = 8 * Column::Child as usize * P::BYTES;

    #[inline(always)]
    pub fn new(blocks: &'a [Block]) -> Self {
        Self { blocks: &blocks[..Self::BLOCKS], points: PhantomData }
    }

    #[inline(always)]
    pub fn cell(self, column: Column, slot: Slot) -> &'a AtomicU32 {
        &self.blocks.as_flattened()[8 * P::BYTES * column as usize + slot.index()]
    }

    #[inline(always)]
    pub fn get(self, column: Column, slot: Slot) -> u32 {
        self.cell(column, slot).load(Relaxed)
    }

    /// Every visit and win count, always in the same order.
    pub fn counts(self) -> &'a [AtomicU32] {
        self.blocks[..Column::Child as usize * P::BYTES].as_flattened()
    }

    #[inline(always)]
    fn block(self, column: Column, index: usize) -> &'a Block {
        &self.blocks[P::BYTES * column as usize + index]
    }

    /// Starts each legal move with no visit, and `even_games` of RAVE at 50%.
    #[inline(always)]
    pub fn reset<C: Counts>(self, legal: P, even_games: u32) {
        for i in 0..P::BYTES {
            for column in [Column::Visits, Column::Wins, Column::Child] {
                C::zero().write(self.block(column, i));
            }
            C::splat(even_games).write(self.block(Column::RaveVisits, i));
            let illegal = C::splat(ILLEGAL) & !C::from_bits(legal.byte(i));
            (C::splat(even_games) | illegal).write(self.block(Column::RaveWins, i));
        }
    }

    /// Adds to the RAVE counts of `moves`. Only one thread at a time may do so at a node.
    #[inline(always)]
    pub fn add_rave<C: Counts>(self, moves: P, games: u32, half_points: u32) {
        for i in 0..P::BYTES {
            let mask = C::from_bits(moves.byte(i));
            for (column, amount) in [(Column::RaveVisits, games), (Column::RaveWins, half_points)] {
                let block = self.block(column, i);
                (C::read(block) + (mask & C::splat(amount))).write(block);
            }
        }
    }

    /// Writes these counts over those of two others.
    #[inline(always)]
    pub fn copy_counts<C: Counts>(self, first: Self, second: Self) {
        for i in 0..Self::COUNTS / 8 {
            let counts = C::read(&self.blocks[i]);
            counts.write(&first.blocks[i]);
            counts.write(&second.blocks[i]);
        }
    }

    /// Adds what `copy` has more than `original`. The caller must be the one writer of the RAVE counts.
    #[inline(always)]
    pub fn add_gains<C: Counts>(self, copy: Self, original: Self) {
        for i in 0..Self::COUNTS / 8 {
            let gains = C::read(&copy.blocks[i]) - C::read(&original.blocks[i]);
            if !gains.any() {
                continue;
            } else if i >= Column::RaveVisits as usize * P::BYTES {
                (C::read(&self.blocks[i]) + gains).write(&self.blocks[i]);
                continue;
            }
            for (count, gain) in
                self.blocks[i].iter().zip(gains.store()).filter(|&(_, gain)| gain != 0)
            {
                count.fetch_add(gain, Relaxed);
            }
        }
    }

    /// Gives `moves` virtual RAVE wins, or losses if `weight` is negative.
    #[inline(always)]
    pub fn add_prior<C: Counts>(self, moves: P, weight: i32) {
        self.add_rave::<C>(moves, weight.unsigned_abs(), 2 * weight.max(0) as u32);
    }

    /// The legal move of highest value, with ties broken by `salt`.
    ///
    /// With n visits and w wins, and m and v the same for RAVE, the value is Gelly and Silver's
    /// β v/m + (1 - β)(w/n + c sqrt(ln N / n)), where β = m / (m + n + m n bias).
    /// Over one denominator, that takes a single division. With m = 0 it is plain UCT.
    #[inline(always)]
    pub fn best<C: Counts>(self, formula: &Formula, salt: u32) -> Option<Slot> {
        let float = C::Floats::splat;
        let mut tags = C::load(&tie::FIRST_TAGS) + C::splat(salt);
        let shuffle = salt >> 9;
        let mut best = C::splat(!0);
        for i in 0..P::BYTES {
            let n = C::read(self.block(Column::Visits, i)).to_floats();
            let mut w = C::read(self.block(Column::Wins, i)).to_floats();
            let m = C::read(self.block(Column::RaveVisits, i)).to_floats();
            let v = C::read(self.block(Column::RaveWins, i)).to_floats();
            if formula.exploration > 0.0 {
                w = w + float(formula.exploration) * n.sqrt();
            }
            let own_weight = float(1.0) + m * float(formula.bias);
            // The small terms rank a move with no games at all above every other.
            let value = (v + float(1e-6) + w * own_weight) / (m + float(1e-12) + n * own_weight);
            let key = (C::from_float_bits(value) & C::splat(!tie::MASK))
                | ((tags ^ C::splat(shuffle)) & C::splat(tie::MASK));
            best = best.max_signed(key);
            tags = tags + C::splat(8 * tie::SCATTER);
        }
        let key = u32::try_from(best.reduce_max_signed()).ok()?;
        Some(Slot(
            ((key ^ shuffle).wrapping_sub(salt).wrapping_mul(tie::GATHER) & tie::MASK) as u16,
        ))
    }

    /// [`best`](Self::best) by the same formula, a move at a time. Without `has_rave`, m and v are 0.
    #[inline(always)]
    pub fn best_of(
        self,
        mut legal: P,
        formula: &Formula,
        has_rave: bool,
        salt: u32,
    ) -> Option<Slot> {
        let mut best = None::<u64>;
        while let Some(slot) = legal.first() {
            legal = legal - P::single(slot);
            let get = |column| self.get(column, slot) as i32 as f32;
            let (n, w) = (get(Column::Visits), get(Column::Wins));
            let w = w + formula.exploration * n.sqrt();
            let value = if has_rave {
                let (m, v) = (get(Column::RaveVisits), get(Column::RaveWins));
                let own_weight = 1.0 + m * formula.bias;
                (v + 1e-6 + w * own_weight) / (m + 1e-12 + n * own_weight)
            } else {
                (1e-6 + w) / (1e-12 + n)
            };
            let tag = (u32::from(slot.0).wrapping_mul(tie::SCATTER).wrapping_add(salt)
                ^ (salt >> 9))
                & tie::MASK;
            best = best.max(Some(
                u64::from((value.to_bits() & !tie::MASK) | tag) << 16 | u64::from(slot.0),
            ));
        }
        best.map(|key| Slot(key as u16))
    }
}

/// Positive floats order as integers do, so a tag in a value's last nine bits lets one maximum find
/// both the best value and its slot. The tag is a salted `slot * SCATTER`, to spread ties over the board.
mod tie {
    use crate::lanes::MAX_LANES;

    pub const MASK: u32 = 511;
    pub const SCATTER: u32 = 317;
    pub const GATHER: u32 = 21;
    const _: () = assert!((SCATTER * GATHER) & MASK == 1);

    pub const FIRST_TAGS: [u32; MAX_LANES] = {
        let (mut tags, mut lane) = ([0; MAX_LANES], 0);
        while lane < MAX_LANES {
            tags[lane] = lane as u32 * SCATTER;
            lane += 1;
        }
        tags
    };
}
