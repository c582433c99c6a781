//! Lanes in 512-bit registers, on CPUs that also count bits in them: Ice Lake, Zen 4 and later.
//!
//! The types are private to this file, and leave it only as the type parameter of a kernel that
//! [`run`] starts after checking the CPU.

#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Shl, Shr, Sub};

use super::avx2;
use super::intrinsics::{in_one_piece, logic, methods, operators, shifts};
use super::kernel::Kernel;
use super::traits::{Isa, Lanes, MAX_LANES};

pub fn is_available() -> bool {
    avx2::has_avx512()
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512bitalg")
        && is_x86_feature_detected!("avx512vpopcntdq")
}

pub fn run<K: Kernel>(kernel: K) -> K::Output {
    assert!(is_available(), "this CPU has no AVX-512 that counts bits");
    // SAFETY: the CPU has every feature that this enables.
    unsafe { kernel.avx512::<Avx512>() }
}

struct Avx512;

impl Isa for Avx512 {
    type Narrow = U16x32;
    type Wide = U32x16;
    type Counts = avx2::U32x8;
    type Products = avx2::U32x8;
}

#[derive(Clone, Copy)]
struct U16x32(__m512i);

#[derive(Clone, Copy)]
struct U32x16(__m512i);

macro_rules! lanes {
    ($vector:ty, $word:ty, $splat:ident, $spread:ident, $equal:ident, $greater:ident, $min:ident, $count:ident) => {
        logic!($vector: _mm512_and_si512, _mm512_or_si512, _mm512_xor_si512);

        impl Lanes for $vector {
            const COUNT: usize = 64 / size_of::<$word>();
            const IS_REGISTER: bool = true;
            type Word = $word;

            in_one_piece!("avx2,avx512vl,avx512bw,avx512dq,avx512bitalg,avx512vpopcntdq");

            #[inline(always)]
            fn word(value: u32) -> $word {
                value as $word
            }

            // `MAX_LANES` words are 64 bytes or more, so `load` and `store` stay in bounds.
            methods! {
                fn load(words: &[$word; MAX_LANES]) -> Self { Self(_mm512_loadu_si512(words.as_ptr().cast())) }
                fn store(self) -> [$word; MAX_LANES] {
                    let mut words = [0; MAX_LANES];
                    _mm512_storeu_si512(words.as_mut_ptr().cast(), self.0);
                    words
                }
                fn splat(value: u32) -> Self { Self($splat(value as _)) }
                fn equals(self, other: Self) -> Self { Self($spread($equal(self.0, other.0))) }
                fn exceeds(self, other: Self) -> Self { Self($spread($greater(self.0, other.0))) }
                fn min(self, other: Self) -> Self { Self($min(self.0, other.0)) }
                fn count_ones(self) -> Self { Self($count(self.0)) }
                fn mul_high(self, other: Self) -> Self { Self(_mm512_mulhi_epu16(self.0, other.0)) }
                fn any(self) -> bool { _mm512_test_epi64_mask(self.0, self.0) != 0 }
            }
        }
    };
}

operators!(U16x32: Add add _mm512_add_epi16, Sub sub _mm512_sub_epi16);
shifts!(U16x32: Shl shl _mm512_sll_epi16, Shr shr _mm512_srl_epi16);
lanes!(
    U16x32,
    u16,
    _mm512_set1_epi16,
    _mm512_movm_epi16,
    _mm512_cmpeq_epi16_mask,
    _mm512_cmpgt_epi16_mask,
    _mm512_min_epu16,
    _mm512_popcnt_epi16
);

operators!(U32x16: Add add _mm512_add_epi32, Sub sub _mm512_sub_epi32);
shifts!(U32x16: Shl shl _mm512_sll_epi32, Shr shr _mm512_srl_epi32);
lanes!(
    U32x16,
    u32,
    _mm512_set1_epi32,
    _mm512_movm_epi32,
    _mm512_cmpeq_epi32_mask,
    _mm512_cmpgt_epi32_mask,
    _mm512_min_epu32,
    _mm512_popcnt_epi32
);
