//! Work that is compiled once for each instruction set.

#![allow(unsafe_code)]

use super::traits::Isa;

/// Mark `run` as `#[inline(always)]`, and let [`entry_points`] write the other methods.
pub trait Kernel: Sized {
    type Output;
    /// Whether it gains enough from AVX-512 to be compiled once more.
    const WANTS_AVX512: bool = false;
    /// Whether it is also compiled for 512-bit vectors.
    const WANTS_512_BITS: bool = false;
    /// Whether its work is [`Products`](super::Products), for which some CPUs have an instruction.
    const WANTS_VNNI: bool = false;

    /// Whether this run has more work than a 256-bit vector holds.
    fn fills_512_bits(&self) -> bool {
        true
    }

    fn run<I: Isa>(self) -> Self::Output;

    fn portable<I: Isa>(self) -> Self::Output;
    declare_entry_points!(avx2 avx_vnni avx512vl avx512_vnni avx512);
}

macro_rules! declare_entry_points {
    ($($name:ident)*) => {$(
        /// # Safety
        ///
        /// The CPU must have the features that [`entry_points`] enables for it.
        #[cfg(target_arch = "x86_64")]
        unsafe fn $name<I: Isa>(self) -> Self::Output;
    )*};
}

/// The methods of a [`Kernel`] that hold its code for each instruction set. A generic function would do, but a
/// symbol's name leaves out type parameters, and a profile would show all kernels as one.
macro_rules! entry_points {
    () => {
        #[inline(never)]
        fn portable<I: $crate::engine::lanes::Isa>(self) -> Self::Output {
            self.run::<I>()
        }
        entry_points!(
            avx2 "avx2",
            avx_vnni "avxvnni",
            avx512vl "avx512vl,avx512bw",
            avx512_vnni "avx512vl,avx512bw,avx512vnni",
            avx512 "avx512vl,avx512bw,avx512dq,avx512bitalg,avx512vpopcntdq"
        );
    };
    ($($name:ident $features:literal),*) => {$(
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        #[target_feature(enable = $features)]
        unsafe fn $name<I: $crate::engine::lanes::Isa>(self) -> Self::Output {
            self.run::<I>()
        }
    )*};
}

use declare_entry_points;
pub(crate) use entry_points;
