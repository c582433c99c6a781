//! Products of bytes, summed by one instruction. Cascade Lake and every later CPU with AVX-512 has it for 512-bit
//! registers, and Alder Lake and later for 256-bit ones, as AVX-VNNI.
//!
//! The types are private to this file, and leave it only as the type parameter of a kernel that is started
//! after a check of the CPU.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::avx2::{self, Avx2};
use super::intrinsics::methods;
use super::kernel::Kernel;
use super::traits::Products;

pub fn has_256_bits() -> bool {
    avx2::is_available() && is_x86_feature_detected!("avxvnni")
}

pub fn run_in_256_bits<K: Kernel>(kernel: K) -> K::Output {
    assert!(has_256_bits(), "this CPU has no AVX-VNNI");
    // SAFETY: the CPU has every feature that this enables.
    unsafe { kernel.avx_vnni::<Avx2<I32x8>>() }
}

pub fn has_512_bits() -> bool {
    avx2::has_avx512() && is_x86_feature_detected!("avx512vnni")
}

pub fn run_in_512_bits<K: Kernel>(kernel: K) -> K::Output {
    assert!(has_512_bits(), "this CPU has no AVX-512 VNNI");
    // SAFETY: the CPU has every feature that this enables.
    unsafe { kernel.avx512_vnni::<Avx2<I32x16>>() }
}

macro_rules! products {
    ($name:ident($register:ty; $count:literal): $splat:ident, $load:ident, $store:ident, $dot:ident) => {
        #[derive(Clone, Copy)]
        struct $name($register);

        impl Products for $name {
            const COUNT: usize = $count;

            methods! {
                fn repeat(word: i32) -> Self { Self($splat(word)) }
                fn from_words(words: &[i32]) -> Self { Self($load(words[..$count].as_ptr().cast())) }
                fn to_words(self, words: &mut [i32]) { $store(words[..$count].as_mut_ptr().cast(), self.0) }
                fn add_products(self, inputs: Self, weights: Self) -> Self {
                    Self($dot(self.0, inputs.0, weights.0))
                }
            }
        }
    };
}

products!(I32x8(__m256i; 8): _mm256_set1_epi32, _mm256_loadu_si256, _mm256_storeu_si256, _mm256_dpbusd_avx_epi32);
products!(I32x16(__m512i; 16): _mm512_set1_epi32, _mm512_loadu_si512, _mm512_storeu_si512, _mm512_dpbusd_epi32);
