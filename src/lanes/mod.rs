//! Vector types, and the choice of instruction set at run time.
//!
//! A [`Kernel`] is written once against [`Isa`], and [`Simd::run`] compiles it for each instruction set.
//! Every operation here is exact (integers, or IEEE arithmetic with no fused or approximate step),
//! so all instruction sets give the same bits.
//!
//! Whatever a kernel calls with vectors must be `#[inline(always)]`, and must not be a closure:
//! a function that stays out of line is compiled without the instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod intrinsics;
mod portable;
mod random;
#[cfg(test)]
mod tests;

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Shl, Shr, Sub};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;

pub use random::Streams;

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

    /// Runs a loop of a kernel. Arrays let the compiler finish it before it is copied into its callers,
    /// which makes them quicker. Registers need it inlined, for their instructions.
    #[inline(always)]
    fn in_one_piece(steps: impl FnOnce()) {
        #[inline]
        fn apart(steps: impl FnOnce()) {
            steps();
        }
        if Self::IS_REGISTER { steps() } else { apart(steps) }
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

/// Eight `f32` lanes.
pub trait Floats: Copy + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    fn splat(value: f32) -> Self;
    fn sqrt(self) -> Self;
}

/// The vector types of one instruction set.
pub trait Isa {
    /// 16-bit lanes.
    type Narrow: Lanes;
    /// 32-bit lanes.
    type Wide: Lanes<Word = u32>;
    type Counts: Counts;
}

/// Work to be compiled for each instruction set. Mark `run` as `#[inline(always)]`.
pub trait Kernel {
    type Output;
    /// Whether it gains enough from AVX-512 to be compiled once more.
    const WANTS_AVX512: bool = false;
    /// Whether it is also compiled for 512-bit vectors.
    const WANTS_512_BITS: bool = false;

    /// Whether it has more boards than a 256-bit vector holds.
    fn fills_512_bits(&self) -> bool {
        false
    }

    fn run<I: Isa>(self) -> Self::Output;
}

/// An instruction set that kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simd {
    Portable,
    Avx2,
    /// AVX2's vectors, with AVX-512's registers and logic.
    Avx512Vl,
    /// The same, and 512-bit vectors for the kernels and batches that fill them.
    Avx512,
}

impl Simd {
    /// The best that this CPU has, unless `GRIDRACE_SIMD` names another that it has.
    pub fn chosen() -> Self {
        static CHOSEN: LazyLock<Simd> = LazyLock::new(|| {
            let asked = std::env::var("GRIDRACE_SIMD").unwrap_or_default();
            Simd::available()
                .find(|simd| simd.name().eq_ignore_ascii_case(&asked))
                .unwrap_or_else(Simd::best)
        });
        *CHOSEN
    }

    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::Portable)
    }

    /// Those that this CPU has, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let is_available = [true, avx2::is_available(), avx2::has_avx512(), avx512::is_available()];
        #[cfg(not(target_arch = "x86_64"))]
        let is_available = [true, false, false, false];
        [Self::Portable, Self::Avx2, Self::Avx512Vl, Self::Avx512]
            .into_iter()
            .zip(is_available)
            .filter_map(|(simd, has)| has.then_some(simd))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512Vl => "avx512vl",
            Self::Avx512 => "avx512",
        }
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 if const { K::WANTS_512_BITS } && kernel.fills_512_bits() => {
                avx512::run(kernel)
            }
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vl | Self::Avx512 if const { K::WANTS_AVX512 } => {
                avx2::run_with_avx512(kernel)
            }
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 | Self::Avx512Vl | Self::Avx512 => avx2::run(kernel),
            _ => kernel.run::<portable::Portable>(),
        }
    }
}
