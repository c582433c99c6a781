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
mod kernel;
mod portable;
mod random;
#[cfg(test)]
mod tests;
mod traits;
#[cfg(target_arch = "x86_64")]
mod vnni;

pub use kernel::Kernel;
pub(crate) use kernel::entry_points;
pub use random::Streams;
pub use traits::{Block, Counts, Floats, Isa, Lanes, MAX_LANES, Products};

use std::sync::LazyLock;

/// An instruction set that kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simd {
    Portable,
    Avx2,
    /// AVX2, and VNNI for models.
    AvxVnni,
    /// AVX2's vectors, with AVX-512's registers and logic. Models use VNNI if the CPU has it.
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
        let is_available = [
            true,
            avx2::is_available(),
            vnni::has_256_bits(),
            avx2::has_avx512(),
            avx512::is_available(),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let is_available = [true, false, false, false, false];
        [Self::Portable, Self::Avx2, Self::AvxVnni, Self::Avx512Vl, Self::Avx512]
            .into_iter()
            .zip(is_available)
            .filter_map(|(simd, has)| has.then_some(simd))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::AvxVnni => "avxvnni",
            Self::Avx512Vl => "avx512vl",
            Self::Avx512 => "avx512",
        }
    }

    #[inline]
    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vl | Self::Avx512
                if const { K::WANTS_VNNI } && kernel.fills_512_bits() && vnni::has_512_bits() =>
            {
                vnni::run_in_512_bits(kernel)
            }
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni if const { K::WANTS_VNNI } => vnni::run_in_256_bits(kernel),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 if const { K::WANTS_512_BITS } && kernel.fills_512_bits() => {
                avx512::run(kernel)
            }
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vl | Self::Avx512 if const { K::WANTS_AVX512 } => {
                avx2::run_with_avx512(kernel)
            }
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 | Self::AvxVnni | Self::Avx512Vl | Self::Avx512 => avx2::run(kernel),
            _ => kernel.portable::<portable::Portable>(),
        }
    }
}
