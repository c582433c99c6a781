//! Lanes in 256-bit AVX2 registers.
//!
//! The types leave this folder only as the type parameter of a kernel that is started after a check
//! of the CPU. So whoever holds one may use AVX2.

#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Shl, Shr, Sub};

use super::intrinsics::{in_one_piece, logic, methods, operators, shifts};
use super::kernel::Kernel;
use super::traits::{Block, Counts, Floats, Isa, Lanes, MAX_LANES, Products};

#[inline]
pub fn is_available() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

#[inline]
pub fn run<K: Kernel>(kernel: K) -> K::Output {
    assert!(is_available(), "this CPU has no AVX2");
    // SAFETY: the CPU has every feature that this enables.
    unsafe { kernel.avx2::<Avx2>() }
}

pub fn has_avx512() -> bool {
    is_available() && is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("avx512bw")
}

/// The same vectors with AVX-512's encodings: twice the registers, and three-input logic.
pub fn run_with_avx512<K: Kernel>(kernel: K) -> K::Output {
    assert!(has_avx512(), "this CPU has no AVX-512");
    // SAFETY: the CPU has every feature that this enables.
    unsafe { kernel.avx512vl::<Avx2>() }
}

/// With any way to sum products.
pub(super) struct Avx2<P = U32x8>(PhantomData<P>);

impl<P: Products> Isa for Avx2<P> {
    type Narrow = U16x16;
    type Wide = U32x8;
    type Counts = U32x8;
    type Products = P;
}

#[derive(Clone, Copy)]
pub(super) struct U16x16(__m256i);

#[derive(Clone, Copy)]
pub(super) struct U32x8(__m256i);

#[derive(Clone, Copy)]
pub(super) struct F32x8(__m256);

macro_rules! lanes {
    ($vector:ty, $word:ty, { $($by_width:tt)* }) => {
        logic!($vector: _mm256_and_si256, _mm256_or_si256, _mm256_xor_si256);

        impl Lanes for $vector {
            const COUNT: usize = 32 / size_of::<$word>();
            const IS_REGISTER: bool = true;
            type Word = $word;

            in_one_piece!("avx2");

            #[inline(always)]
            fn word(value: u32) -> $word {
                value as $word
            }

            // `MAX_LANES` words are 32 bytes or more, so `load` and `store` stay in bounds.
            methods! {
                fn load(words: &[$word; MAX_LANES]) -> Self {
                    Self(_mm256_loadu_si256(words.as_ptr().cast()))
                }
                fn store(self) -> [$word; MAX_LANES] {
                    let mut words = [0; MAX_LANES];
                    _mm256_storeu_si256(words.as_mut_ptr().cast(), self.0);
                    words
                }
                fn mul_high(self, other: Self) -> Self { Self(_mm256_mulhi_epu16(self.0, other.0)) }
                fn any(self) -> bool { _mm256_testz_si256(self.0, self.0) == 0 }
            }
            methods! { $($by_width)* }
        }
    };
}

operators!(U16x16: Add add _mm256_add_epi16, Sub sub _mm256_sub_epi16);
shifts!(U16x16: Shl shl _mm256_sll_epi16, Shr shr _mm256_srl_epi16);
lanes!(U16x16, u16, {
    fn splat(value: u32) -> Self {
        Self(_mm256_set1_epi16(value as i16))
    }
    fn equals(self, other: Self) -> Self {
        Self(_mm256_cmpeq_epi16(self.0, other.0))
    }
    fn exceeds(self, other: Self) -> Self {
        Self(_mm256_cmpgt_epi16(self.0, other.0))
    }
    fn min(self, other: Self) -> Self {
        Self(_mm256_min_epu16(self.0, other.0))
    }
    fn count_ones(self) -> Self {
        Self(count_ones_16(self.0))
    }
    fn count_ones_by_byte(self) -> Self {
        Self(count_ones_8(self.0))
    }
});

operators!(U32x8: Add add _mm256_add_epi32, Sub sub _mm256_sub_epi32);
shifts!(U32x8: Shl shl _mm256_sll_epi32, Shr shr _mm256_srl_epi32);
lanes!(U32x8, u32, {
    fn splat(value: u32) -> Self {
        Self(_mm256_set1_epi32(value as i32))
    }
    fn equals(self, other: Self) -> Self {
        Self(_mm256_cmpeq_epi32(self.0, other.0))
    }
    fn exceeds(self, other: Self) -> Self {
        Self(_mm256_cmpgt_epi32(self.0, other.0))
    }
    fn min(self, other: Self) -> Self {
        Self(_mm256_min_epu32(self.0, other.0))
    }
    fn count_ones(self) -> Self {
        Self(_mm256_madd_epi16(count_ones_16(self.0), _mm256_set1_epi16(1)))
    }
});

#[inline]
#[target_feature(enable = "avx2")]
fn count_ones_16(words: __m256i) -> __m256i {
    _mm256_maddubs_epi16(count_ones_8(words), _mm256_set1_epi8(1))
}

/// Looks each nibble up in a table.
#[inline]
#[target_feature(enable = "avx2")]
fn count_ones_8(words: __m256i) -> __m256i {
    let table = _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    let table = _mm256_broadcastsi128_si256(table);
    let nibble = _mm256_set1_epi8(0x0f);
    let low = _mm256_shuffle_epi8(table, _mm256_and_si256(words, nibble));
    let high = _mm256_shuffle_epi8(table, _mm256_and_si256(_mm256_srli_epi16::<4>(words), nibble));
    _mm256_add_epi8(low, high)
}

#[inline]
#[target_feature(enable = "avx2")]
fn read_relaxed(block: &Block) -> __m256i {
    let value;
    // SAFETY: the block is 32 readable bytes. x86 never tears an aligned 4-byte element of a vector
    // access, so this is eight relaxed atomic loads; an intrinsic would be a data race.
    unsafe {
        asm!("vmovdqu {}, [{}]", out(ymm_reg) value, in(reg) block.as_ptr(),
             options(pure, readonly, nostack, preserves_flags));
    }
    value
}

#[inline]
#[target_feature(enable = "avx2")]
fn write_relaxed(value: __m256i, block: &Block) {
    // SAFETY: as in `read_relaxed`, and atomics may be written through a shared reference.
    unsafe {
        asm!("vmovdqu [{}], {}", in(reg) block.as_ptr(), in(ymm_reg) value,
             options(nostack, preserves_flags));
    }
}

impl Counts for U32x8 {
    type Floats = F32x8;

    methods! {
        fn read(block: &Block) -> Self { Self(read_relaxed(block)) }
        fn write(self, block: &Block) { write_relaxed(self.0, block) }
        fn from_bits(bits: u8) -> Self {
            let own_bit = Self(_mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128));
            (Self(_mm256_set1_epi8(bits as i8)) & own_bit).equals(own_bit)
        }
        fn to_floats(self) -> F32x8 { F32x8(_mm256_cvtepi32_ps(self.0)) }
        fn from_float_bits(floats: F32x8) -> Self { Self(_mm256_castps_si256(floats.0)) }
        fn max_signed(self, other: Self) -> Self { Self(_mm256_max_epi32(self.0, other.0)) }
        fn reduce_max_signed(self) -> i32 {
            let upper = _mm256_extracti128_si256::<1>(self.0);
            let four = _mm_max_epi32(_mm256_castsi256_si128(self.0), upper);
            let two = _mm_max_epi32(four, _mm_shuffle_epi32::<0b01_00_11_10>(four));
            _mm_cvtsi128_si32(_mm_max_epi32(two, _mm_shuffle_epi32::<0b10_11_00_01>(two)))
        }
    }
}

operators!(F32x8: Add add _mm256_add_ps, Mul mul _mm256_mul_ps, Div div _mm256_div_ps);

impl Floats for F32x8 {
    methods! {
        fn splat(value: f32) -> Self { Self(_mm256_set1_ps(value)) }
        fn sqrt(self) -> Self { Self(_mm256_sqrt_ps(self.0)) }
    }
}

impl Products for U32x8 {
    const COUNT: usize = 8;
    const HAS_SHORT_RUNS: bool = true;

    methods! {
        fn repeat(word: i32) -> Self { Self(_mm256_set1_epi32(word)) }
        fn from_words(words: &[i32]) -> Self { Self(_mm256_loadu_si256(words[..8].as_ptr().cast())) }
        fn to_words(self, words: &mut [i32]) {
            _mm256_storeu_si256(words[..8].as_mut_ptr().cast(), self.0)
        }
        fn begin_run(self) -> Self { Self(_mm256_setzero_si256()) }
        fn end_run(self, run: Self, factor: i16) -> Self { self + Self(_mm256_madd_epi16(run.0, _mm256_set1_epi16(factor))) }
        fn add_products(self, inputs: Self, weights: Self) -> Self {
            // With inputs below 128, the sum of two products cannot saturate.
            Self(_mm256_add_epi16(self.0, _mm256_maddubs_epi16(inputs.0, weights.0)))
        }
    }
}
