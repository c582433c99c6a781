//! Sets of points, as bitboards.
//!
//! None of these functions is `inline(always)`. That copies a function's loops into its callers before they are
//! unrolled, which makes the build far longer.

use std::fmt::Debug;
use std::ops::{BitAnd, BitOr, BitXor, Not, Sub};

use super::notation::{Move, Size};
use crate::engine::lanes::MAX_LANES;

/// The steps, up and right, to a point's eight neighbours, in order round it.
pub const RING: [(i32, i32); 8] =
    [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];

/// A move as a small integer: its bit in a [`PointSet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub u16);

impl Slot {
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A set of points, with `&`, `|` and `-` as intersection, union and difference.
///
/// Point (row, column) is bit `row * (SIDE + 1) + column`. The spare column keeps a step sideways
/// from landing in the next row, and its first bit stands for a pass.
pub trait PointSet:
    Copy
    + Debug
    + Eq
    + Send
    + Sync
    + 'static
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Sub<Output = Self>
{
    /// The most rows and columns that fit.
    const SIDE: usize;
    const STRIDE: usize = Self::SIDE + 1;
    /// The bytes in use.
    const BYTES: usize = (Self::SIDE * Self::STRIDE).div_ceil(8);
    const PASS: Slot = Slot(Self::SIDE as u16);
    const EMPTY: Self;

    fn single(slot: Slot) -> Self;
    fn len(self) -> u32;
    fn first(self) -> Option<Slot>;
    /// Visits the slots in order, faster than [`slots`](Self::slots) does.
    fn each(self, visit: impl FnMut(Slot));
    fn byte(&self, index: usize) -> u8;
    fn row(self, row: usize) -> u32;
    /// Adds the points of `bits` to a row.
    fn with_row(self, row: usize, bits: u32) -> Self;
    /// The set whose rows are in one lane of `rows`, with no bit past the last column.
    fn from_lane<T: Copy + Into<u32>>(rows: &[[T; MAX_LANES]], lane: usize) -> Self;
    /// Bit `i` of the result is bit `i + offset` of `self`. The offset is within ±63.
    fn seen_at(self, offset: i32) -> Self;

    #[inline]
    fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    #[inline]
    fn contains(self, slot: Slot) -> bool {
        !(self & Self::single(slot)).is_empty()
    }

    /// The points next to any of these. Some may be off the board.
    #[inline]
    fn neighbours(self) -> Self {
        let stride = Self::STRIDE as i32;
        self.seen_at(1) | self.seen_at(-1) | self.seen_at(stride) | self.seen_at(-stride)
    }

    /// These points, and all that a path through `within` joins to them.
    #[inline]
    fn flood(mut self, within: Self) -> Self {
        loop {
            let grown = self | (self.neighbours() & within);
            if grown == self {
                return self;
            }
            self = grown;
        }
    }

    fn slots(mut self) -> impl Iterator<Item = Slot> {
        std::iter::from_fn(move || {
            let slot = self.first()?;
            self = self - Self::single(slot);
            Some(slot)
        })
    }

    /// The connected parts of `within` that hold any of these points, which are in it.
    fn groups_in(mut self, within: Self) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let group = Self::single(self.first()?).flood(within);
            self = self - group;
            Some(group)
        })
    }

    /// Of these stones, those whose group has one liberty, two, and so on.
    fn by_liberties<const MOST: usize>(self, empty: Self) -> [Self; MOST] {
        let mut found = [Self::EMPTY; MOST];
        for group in self.groups_in(self) {
            let liberties = (group.neighbours() & empty).len() as usize;
            if let Some(stones) = found.get_mut(liberties.wrapping_sub(1)) {
                *stones = *stones | group;
            }
        }
        found
    }

    /// Those of `moves` that have a slot.
    fn of_moves(moves: &[Move]) -> Self {
        let slots = moves.iter().filter_map(|&mv| Self::slot_of(mv));
        slots.fold(Self::EMPTY, |points, slot| points | Self::single(slot))
    }

    fn moves(self) -> Vec<Move> {
        self.slots().map(Self::move_at).collect()
    }

    fn rectangle(size: Size) -> Self {
        let full_row = (1 << size.columns()) - 1;
        (0..size.rows().into()).fold(Self::EMPTY, |set, row| set.with_row(row, full_row))
    }

    fn slot_of(mv: Move) -> Option<Slot> {
        match mv {
            Move::Place { row, column } => (usize::from(row.max(column)) < Self::SIDE)
                .then(|| Slot(u16::from(row) * Self::STRIDE as u16 + u16::from(column))),
            Move::Pass => Some(Self::PASS),
        }
    }

    fn move_at(slot: Slot) -> Move {
        if slot == Self::PASS {
            return Move::Pass;
        }
        let (row, column) = (slot.index() / Self::STRIDE, slot.index() % Self::STRIDE);
        Move::Place { row: row as u8, column: column as u8 }
    }
}

/// The points of a board of up to `N` by `N`, in `W` words.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Points<const N: usize, const W: usize>([u64; W]);

impl<const N: usize, const W: usize> PartialEq for Points<N, W> {
    /// Branch-free, where the derived comparison would call `memcmp`.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let mut differing = 0;
        for i in 0..W {
            differing |= self.0[i] ^ other.0[i];
        }
        differing == 0
    }
}

macro_rules! set_operator {
    ($name:ident $method:ident $combine:expr) => {
        impl<const N: usize, const W: usize> $name for Points<N, W> {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self::from_words(|i| $combine(self.0[i], other.0[i]))
            }
        }
    };
}

set_operator!(BitAnd bitand u64::bitand);
set_operator!(BitOr bitor u64::bitor);
set_operator!(BitXor bitxor u64::bitxor);
set_operator!(Sub sub |a: u64, b: u64| a & !b);

/// The complement has bits that are not points, so intersect it with something.
impl<const N: usize, const W: usize> Not for Points<N, W> {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self::from_words(|i| !self.0[i])
    }
}

impl<const N: usize, const W: usize> Points<N, W> {
    /// A plain loop, since the compiler does not always inline `array::from_fn`.
    #[inline(always)]
    fn from_words(word: impl Fn(usize) -> u64) -> Self {
        let mut words = [0; W];
        for (i, place) in words.iter_mut().enumerate() {
            *place = word(i);
        }
        Self(words)
    }

    // These take a slot's number, and touch only its word.

    #[inline(always)]
    pub fn insert(&mut self, point: usize) {
        self.0[point / 64] |= 1 << (point % 64);
    }

    #[inline(always)]
    pub fn insert_unless_in(&mut self, point: usize, other: &Self) {
        self.0[point / 64] |= 1 << (point % 64) & !other.0[point / 64];
    }

    #[inline(always)]
    pub fn remove(&mut self, point: usize) {
        self.0[point / 64] &= !(1 << (point % 64));
    }

    #[inline(always)]
    pub fn in_word(&self, word: usize) -> InWord {
        InWord { bits: self.0[word], first: 64 * word }
    }

    /// Words `low` and `low + 1`, with zeros past either end.
    #[inline]
    fn two_words(self, low: usize) -> u128 {
        let word = |i: usize| u128::from(self.0.get(i).copied().unwrap_or(0));
        word(low) | (word(low.wrapping_add(1)) << 64)
    }
}

/// The slots' numbers in one word of a set.
pub struct InWord {
    bits: u64,
    first: usize,
}

impl Iterator for InWord {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let point = self.first + std::num::NonZero::new(self.bits)?.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(point)
    }
}

impl<const N: usize, const W: usize> PointSet for Points<N, W> {
    const SIDE: usize = N;
    const EMPTY: Self = {
        assert!(W == (N * (N + 1)).div_ceil(64));
        Self([0; W])
    };

    #[inline]
    fn single(slot: Slot) -> Self {
        Self::from_words(|i| u64::from(slot.index() / 64 == i) << (slot.0 % 64))
    }

    #[inline]
    fn len(self) -> u32 {
        let mut len = 0;
        for i in 0..W {
            len += self.0[i].count_ones();
        }
        len
    }

    #[inline]
    fn first(self) -> Option<Slot> {
        let i = self.0.iter().position(|&word| word != 0)?;
        Some(Slot(64 * i as u16 + self.0[i].trailing_zeros() as u16))
    }

    #[inline]
    fn each(self, mut visit: impl FnMut(Slot)) {
        for word in 0..W {
            for point in self.in_word(word) {
                visit(Slot(point as u16));
            }
        }
    }

    /// One load, where a shift of its word would take several steps.
    #[inline]
    fn byte(&self, index: usize) -> u8 {
        bytemuck::cast_slice(&self.0)[if cfg!(target_endian = "big") { index ^ 7 } else { index }]
    }

    #[inline]
    fn row(self, row: usize) -> u32 {
        let start = row * Self::STRIDE;
        (self.two_words(start / 64) >> (start % 64)) as u32 & ((1 << N) - 1)
    }

    #[inline]
    fn with_row(mut self, row: usize, bits: u32) -> Self {
        let start = row * Self::STRIDE;
        let placed = u128::from(bits) << (start % 64);
        self.0[start / 64] |= placed as u64;
        if let Some(next) = self.0.get_mut(start / 64 + 1) {
            *next |= (placed >> 64) as u64;
        }
        self
    }

    /// A word at a time, so that each is built in a register.
    #[inline]
    fn from_lane<T: Copy + Into<u32>>(rows: &[[T; MAX_LANES]], lane: usize) -> Self {
        let mut words = [0; W];
        for (i, word) in words.iter_mut().enumerate() {
            let first = 64 * i / Self::STRIDE;
            let bits = |row: usize| u64::from(rows[row][lane].into());
            *word = bits(first) >> (64 * i - first * Self::STRIDE);
            for row in first + 1..(64 * (i + 1)).div_ceil(Self::STRIDE).min(N) {
                *word |= bits(row) << (row * Self::STRIDE - 64 * i);
            }
        }
        Self(words)
    }

    #[inline]
    fn seen_at(self, offset: i32) -> Self {
        debug_assert!(offset.abs() < 64);

        Self::from_words(|i| {
            let words =
                if offset < 0 { self.two_words(i.wrapping_sub(1)) } else { self.two_words(i) };
            (words >> (offset & 63)) as u64
        })
    }
}
