//! The statistics of a node's moves, as parallel arrays.
//!
//! Every slot has a place whether its move is legal or not. So a bitboard is directly the mask for a
//! RAVE update or a prior, and selection is a short vector loop with no branch. Where moves are drops, a
//! node has only as many places as the board is wide, and one more array to say which move is in each.
//!
//! A move has its own visits and wins, and a hint: what else is known of it. Trees merge by adding up gains,
//! so a hint that never grows stays as it is.
//!
//! | Formula   | A win counts   | `HintWeight`                  | `HintValue`           |
//! |-----------|----------------|-------------------------------|-----------------------|
//! | UCT       | 2              | RAVE games, the prior's first | their half points     |
//! | PUCT      | [`VALUE_UNIT`] | the move's prior              | the value of the node |

use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::amaf::{AmafSums, PackedResults};
use crate::engine::games::{Color, PointSet, Position, Slot};
use crate::engine::lanes::{Block, Counts, MAX_LANES};

/// How a tree's counts are read. `selection` has the formulas themselves.
#[derive(Clone, Copy, PartialEq)]
pub enum Formula {
    /// With or without RAVE.
    Uct,
    Puct,
}

impl Formula {
    /// What a win counts. Half points are the least in which a draw is a whole number.
    pub fn win(self) -> u32 {
        if self == Self::Puct { VALUE_UNIT } else { 2 }
    }
}

/// One of a node's arrays.
#[derive(Clone, Copy)]
pub enum Column {
    Visits,
    Wins,
    HintWeight,
    HintValue,
    /// The node that the move leads to, or 0.
    Child,
    /// The move's slot times [`SCATTER`], where moves are drops. An empty place has a pass.
    Tag,
}

/// The sign bit, in the hint's value for a move that no descent may take. It makes the move's value negative.
pub const BARRED: u32 = i32::MIN as u32;

/// What a win counts under PUCT.
pub const VALUE_UNIT: u32 = 128;
/// What a prior of 1 counts.
pub const PRIOR_UNIT: u32 = 1 << 24;

/// Slots times this are far apart where the slots are close.
pub const SCATTER: u32 = 317;

const FIRST_TAGS: [u32; MAX_LANES] = {
    let (mut tags, mut lane) = ([0; MAX_LANES], 0);
    while lane < MAX_LANES {
        tags[lane] = lane as u32 * SCATTER;
        lane += 1;
    }
    tags
};

pub struct Edges<'a, G> {
    blocks: &'a [Block],
    game: PhantomData<G>,
}

impl<G> Clone for Edges<'_, G> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<G> Copy for Edges<'_, G> {}

impl<'a, G: Position> Edges<'a, G> {
    /// The blocks of one array.
    pub const WIDTH: usize =
        if G::MOVES_ARE_DROPS { G::Points::SIDE.div_ceil(8) } else { G::Points::BYTES };
    pub const BLOCKS: usize = (Column::Tag as usize + G::MOVES_ARE_DROPS as usize) * Self::WIDTH;
    pub const COUNTS: usize = 8 * Column::Child as usize * Self::WIDTH;

    /// One of those that lie end to end in `blocks`.
    #[inline(always)]
    pub fn nth(blocks: &'a [Block], index: usize) -> Self {
        Self { blocks: &blocks[index * Self::BLOCKS..][..Self::BLOCKS], game: PhantomData }
    }

    /// A legal move's place in each array.
    #[inline(always)]
    pub fn place(slot: Slot) -> usize {
        if G::MOVES_ARE_DROPS { slot.index() % G::Points::STRIDE } else { slot.index() }
    }

    /// The legal move that has a place.
    #[inline(always)]
    pub fn slot_at(self, place: usize) -> Slot {
        if G::MOVES_ARE_DROPS { self.drop_at(place) } else { Slot(place as u16) }
    }

    /// The move in a place, where moves are drops.
    #[inline(always)]
    fn drop_at(self, place: usize) -> Slot {
        Slot((self.at(Column::Tag, place).load(Relaxed) / SCATTER) as u16)
    }

    #[inline(always)]
    fn at(self, column: Column, place: usize) -> &'a AtomicU32 {
        &self.blocks[Self::WIDTH * column as usize + place / 8][place % 8]
    }

    #[inline(always)]
    pub fn cell(self, column: Column, slot: Slot) -> &'a AtomicU32 {
        self.at(column, Self::place(slot))
    }

    #[inline(always)]
    pub fn get(self, column: Column, slot: Slot) -> u32 {
        self.cell(column, slot).load(Relaxed)
    }

    /// Every visit and win count, always in the same order.
    pub fn counts(self) -> &'a [AtomicU32] {
        &self.blocks.as_flattened()[..Self::COUNTS]
    }

    #[inline(always)]
    pub fn block(self, column: Column, index: usize) -> &'a Block {
        &self.blocks[Self::WIDTH * column as usize + index]
    }

    /// The slots of a block's moves, times [`SCATTER`].
    #[inline(always)]
    pub fn tags<C: Counts>(self, block: usize) -> C {
        if G::MOVES_ARE_DROPS {
            C::read(self.block(Column::Tag, block))
        } else {
            C::load(&FIRST_TAGS) + C::splat(8 * block as u32 * SCATTER)
        }
    }

    /// The mask of a block's places that hold one of `moves`.
    #[inline(always)]
    pub(super) fn mask<C: Counts>(self, moves: &G::Points, block: usize) -> C {
        if !G::MOVES_ARE_DROPS {
            return C::from_bits(moves.byte(block));
        }
        let mut bits = 0;
        for lane in 0..8 {
            bits |= u8::from(moves.contains(self.drop_at(8 * block + lane))) << lane;
        }
        C::from_bits(bits)
    }

    /// Starts each legal move with no visit, and `even_games` of RAVE at 50%.
    #[inline(always)]
    pub fn reset<C: Counts>(self, legal: G::Points, even_games: u32) {
        if G::MOVES_ARE_DROPS {
            for i in 0..Self::WIDTH {
                C::splat(u32::from(G::Points::PASS.0) * SCATTER).write(self.block(Column::Tag, i));
            }
            for slot in legal.slots() {
                self.cell(Column::Tag, slot).store(u32::from(slot.0) * SCATTER, Relaxed);
            }
        }
        for i in 0..Self::WIDTH {
            for column in [Column::Visits, Column::Wins, Column::Child] {
                C::zero().write(self.block(column, i));
            }
            C::splat(even_games).write(self.block(Column::HintWeight, i));
            let illegal = C::splat(BARRED) & !self.mask::<C>(&legal, i);
            (C::splat(even_games) | illegal).write(self.block(Column::HintValue, i));
        }
    }

    /// Only one thread at a time may bar a move or add to the RAVE counts of a node.
    #[inline(always)]
    pub fn bar(self, slot: Slot) {
        self.cell(Column::HintValue, slot)
            .store(self.get(Column::HintValue, slot) | BARRED, Relaxed);
    }

    #[inline(always)]
    pub fn is_barred(self, slot: Slot) -> bool {
        self.get(Column::HintValue, slot) & BARRED != 0
    }

    /// Adds to the RAVE counts of `moves`. Only one thread at a time may do so at a node.
    #[inline(always)]
    pub fn add_rave<C: Counts>(self, moves: G::Points, games: u32, half_points: u32) {
        for i in 0..Self::WIDTH {
            let mask = self.mask::<C>(&moves, i);
            self.add_rave_block(i, (mask & C::splat(games), mask & C::splat(half_points)));
        }
    }

    /// [`add_rave`](Self::add_rave) for several playouts.
    #[inline(always)]
    pub fn add_amaf<C: Counts>(self, amaf: AmafSums<G::Points>, mover: Color) {
        for i in 0..Self::WIDTH {
            let results = if G::MOVES_ARE_DROPS {
                let mut results = [0; MAX_LANES];
                for (lane, results) in results[..8].iter_mut().enumerate() {
                    *results = amaf.cell(self.drop_at(8 * i + lane)).load(Relaxed);
                }
                C::load(&results)
            } else {
                C::read(amaf.block(i))
            };
            self.add_rave_block(i, PackedResults::lanes_seen_by(results, mover));
        }
    }

    #[inline(always)]
    fn add_rave_block<C: Counts>(self, block: usize, (games, half_points): (C, C)) {
        for (column, gains) in [(Column::HintWeight, games), (Column::HintValue, half_points)] {
            let block = self.block(column, block);
            (C::read(block) + gains).write(block);
        }
    }

    /// Gives `moves` virtual RAVE wins, or losses if `weight` is negative.
    #[inline(always)]
    pub fn add_prior<C: Counts>(self, moves: G::Points, weight: i32) {
        self.add_rave::<C>(moves, weight.unsigned_abs(), 2 * weight.max(0) as u32);
    }

    /// A move's prior, under PUCT.
    pub fn prior(self, slot: Slot) -> f32 {
        self.get(Column::HintWeight, slot) as f32 / PRIOR_UNIT as f32
    }

    /// The score that the model gave the node, under PUCT. Each of its moves has it.
    pub fn value(self, slot: Slot) -> f32 {
        (self.get(Column::HintValue, slot) & !BARRED) as f32 / VALUE_UNIT as f32
    }

    /// Takes all but the children.
    #[inline(always)]
    pub fn copy_from<C: Counts>(self, other: Self) {
        for i in 0..Self::COUNTS / 8 {
            C::read(&other.blocks[i]).write(&self.blocks[i]);
        }
        if G::MOVES_ARE_DROPS {
            for i in 0..Self::WIDTH {
                other.tags::<C>(i).write(self.block(Column::Tag, i));
            }
        }
    }

    /// Adds what `copy` has more than `original`. The caller must be the one writer of the RAVE counts.
    #[inline(always)]
    pub fn add_gains<C: Counts>(self, copy: Self, original: Self) {
        for i in 0..Self::COUNTS / 8 {
            let gains = C::read(&copy.blocks[i]) - C::read(&original.blocks[i]);
            if !gains.any() {
                continue;
            } else if i >= Column::HintWeight as usize * Self::WIDTH {
                (C::read(&self.blocks[i]) + gains).write(&self.blocks[i]);
                continue;
            }
            let gains = gains.store();
            for (lane, count) in self.blocks[i].iter().enumerate() {
                if gains[lane] != 0 {
                    count.fetch_add(gains[lane], Relaxed);
                }
            }
        }
    }
}
