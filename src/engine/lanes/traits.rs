//! What a vector can do, whatever the instruction set.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Shl, Shr, Sub};
use std::sync::atomic::AtomicU32;

/// The most lanes in any vector.
pub const MAX_LANES: usize = 32;

/// Eight counters that threads may share.
pub type Block = [AtomicU32; 8];

/// A vector of unsigned words with wrapping arithmetic. A *mask* has each lane all ones or zero.
pub trait Lanes:
    Copy
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const COUNT: usize;
    /// Whether this is a register of the CPU, and not an array.
    const IS_REGISTER: bool;
    type Word: Copy + Default + Into<u32>;

    /// The low bits of `value`.
    fn word(value: u32) -> Self::Word;
    fn splat(value: u32) -> Self;
    /// Takes the first `COUNT` words.
    fn load(words: &[Self::Word; MAX_LANES]) -> Self;
    /// Fills the first `COUNT` words.
    fn store(self) -> [Self::Word; MAX_LANES];

    fn equals(self, other: Self) -> Self;
    /// Compares as signed numbers.
    fn exceeds(self, other: Self) -> Self;
    /// Compares as unsigned numbers.
    fn min(self, other: Self) -> Self;
    fn count_ones(self) -> Self;
    /// `self * other >> 16`, of values below 2^16.
    fn mul_high(self, other: Self) -> Self;
    /// Whether any bit is set in any lane.
    fn any(self) -> bool;

    /// Runs a short step of a kernel. The compiler finishes it alone, and only then copies it into its callers.
    /// Its time grows faster than a function's length, so that makes a kernel several times quicker to build.
    #[inline(always)]
    fn in_one_piece(steps: impl FnOnce()) {
        #[inline]
        fn apart(steps: impl FnOnce()) {
            steps();
        }
        apart(steps);
    }

    /// Those of each of a word's two low bytes, in its place.
    #[inline(always)]
    fn count_ones_by_byte(self) -> Self {
        (self & Self::splat(0xff)).count_ones() | ((self >> 8).count_ones() << 8)
    }

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(0)
    }

    #[inline(always)]
    fn only_lane(lane: usize) -> Self {
        let mut words = [Self::word(0); MAX_LANES];
        words[lane] = Self::word(!0);
        Self::load(&words)
    }

    /// Copies the lanes in `mask` from another vector.
    #[inline(always)]
    fn take_lanes(&mut self, mask: Self, from: Self) {
        *self = *self ^ ((*self ^ from) & mask);
    }

    /// The mask of the lanes that are zero.
    #[inline(always)]
    fn is_zero(self) -> Self {
        self.equals(Self::zero())
    }
}

/// Eight 32-bit lanes, for the statistics of a tree's edges.
pub trait Counts: Lanes<Word = u32> {
    type Floats: Floats;

    /// Eight relaxed loads.
    fn read(block: &Block) -> Self;
    /// Eight relaxed stores.
    fn write(self, block: &Block);
    /// The mask whose lane `i` is bit `i` of `bits`.
    fn from_bits(bits: u8) -> Self;
    /// The lanes as signed numbers, rounded to the nearest float.
    fn to_floats(self) -> Self::Floats;
    fn from_float_bits(floats: Self::Floats) -> Self;
    fn max_signed(self, other: Self) -> Self;
    fn reduce_max_signed(self) -> i32;
}

/// `f32` lanes.
pub trait Floats: Copy + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    fn splat(value: f32) -> Self;
    fn sqrt(self) -> Self;
}

/// 32-bit lanes that sum the products of bytes.
pub trait Products: Copy {
    const COUNT: usize;
    /// Whether a run of products is summed in two halves of 16 bits, one for each pair of bytes. The caller must
    /// then end each run before a half can overflow.
    const HAS_SHORT_RUNS: bool = false;

    fn repeat(word: i32) -> Self;
    /// Takes the first `COUNT` words.
    fn from_words(words: &[i32]) -> Self;
    /// Fills the first `COUNT` words.
    fn to_words(self, words: &mut [i32]);
    /// A run that adds to these totals.
    #[inline(always)]
    fn begin_run(self) -> Self {
        self
    }
    /// The totals after a `run` that they began. A short run counts `factor` times, and for any other that is 1.
    #[inline(always)]
    fn end_run(self, run: Self, _factor: i16) -> Self {
        run
    }
    /// Adds to each lane of a run the dot product of its four bytes in `inputs`, which are from 0 to 127, and its
    /// four signed bytes in `weights`.
    fn add_products(self, inputs: Self, weights: Self) -> Self;
}

/// The vector types of one instruction set.
pub trait Isa {
    /// 16-bit lanes.
    type Narrow: Lanes;
    /// 32-bit lanes.
    type Wide: Lanes<Word = u32>;
    type Counts: Counts;
    type Products: Products;
}
