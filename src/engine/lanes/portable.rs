//! Lanes as plain arrays, in loops simple enough for the compiler to vectorise on any CPU.
//!
//! Nothing here is `inline(always)`: that copies each loop before it is optimised, and adds minutes to the build.

use std::array::from_fn;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Shl, Shr, Sub};
use std::sync::atomic::Ordering::Relaxed;

use super::traits::{Block, Counts, Floats, Isa, Lanes, MAX_LANES, Products};

pub struct Portable;

impl Isa for Portable {
    type Narrow = Array<u16, 8>;
    type Wide = Array<u32, 8>;
    type Counts = Array<u32, 8>;
    type Products = Array<i32, 8>;
}

#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct Array<T, const N: usize>([T; N]);

impl<T: Copy, const N: usize> Array<T, N> {
    #[inline]
    fn zip(mut self, other: Self, f: impl Fn(T, T) -> T) -> Self {
        for lane in 0..N {
            self.0[lane] = f(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline]
    fn map(self, f: impl Fn(T) -> T) -> Self {
        self.zip(self, |a, _| f(a))
    }
}

macro_rules! operators {
    ($word:ty: $($name:ident $method:ident $f:expr),*) => {$(
        impl<const N: usize> $name for Array<$word, N> {
            type Output = Self;
            #[inline]
            fn $method(self, other: Self) -> Self {
                self.zip(other, $f)
            }
        }
    )*};
}

macro_rules! shifts {
    ($word:ty: $($name:ident $method:ident),*) => {$(
        impl<const N: usize> $name<u32> for Array<$word, N> {
            type Output = Self;
            #[inline]
            fn $method(self, bits: u32) -> Self {
                self.map(|a| a.$method(bits))
            }
        }
    )*};
}

macro_rules! lanes {
    ($word:ty, $signed:ty) => {
        operators!($word: BitAnd bitand |a, b| a & b, BitOr bitor |a, b| a | b);
        operators!($word: BitXor bitxor |a, b| a ^ b);
        operators!($word: Add add <$word>::wrapping_add, Sub sub <$word>::wrapping_sub);
        shifts!($word: Shl shl, Shr shr);

        impl<const N: usize> Not for Array<$word, N> {
            type Output = Self;
            #[inline]
            fn not(self) -> Self {
                self.map(|a| !a)
            }
        }

        impl<const N: usize> Lanes for Array<$word, N> {
            const COUNT: usize = N;
            const IS_REGISTER: bool = false;
            type Word = $word;

            #[inline]
            fn word(value: u32) -> $word {
                value as $word
            }
            #[inline]
            fn splat(value: u32) -> Self {
                Self([value as $word; N])
            }
            #[inline]
            fn load(words: &[$word; MAX_LANES]) -> Self {
                Self(from_fn(|lane| words[lane]))
            }
            #[inline]
            fn store(self) -> [$word; MAX_LANES] {
                let mut words = [0; MAX_LANES];
                *words.first_chunk_mut().expect("no vector has more lanes") = self.0;
                words
            }
            #[inline]
            fn equals(self, other: Self) -> Self {
                self.zip(other, |a, b| if a == b { !0 } else { 0 })
            }
            #[inline]
            fn exceeds(self, other: Self) -> Self {
                self.zip(other, |a, b| if a as $signed > b as $signed { !0 } else { 0 })
            }
            #[inline]
            fn min(self, other: Self) -> Self {
                self.zip(other, <$word>::min)
            }
            #[inline]
            fn count_ones(self) -> Self {
                self.map(|a| a.count_ones() as $word)
            }
            #[inline]
            fn mul_high(self, other: Self) -> Self {
                self.zip(other, |a, b| ((u32::from(a) * u32::from(b)) >> 16) as $word)
            }
            #[inline]
            fn any(self) -> bool {
                self.0.iter().fold(0, |all, word| all | word) != 0
            }
        }
    };
}

lanes!(u16, i16);
lanes!(u32, i32);
operators!(f32: Add add |a, b| a + b, Mul mul |a, b| a * b, Div div |a, b| a / b);

impl Counts for Array<u32, 8> {
    type Floats = Array<f32, 8>;

    #[inline]
    fn read(block: &Block) -> Self {
        Self(from_fn(|lane| block[lane].load(Relaxed)))
    }
    #[inline]
    fn write(self, block: &Block) {
        for (lane, cell) in block.iter().enumerate() {
            cell.store(self.0[lane], Relaxed);
        }
    }
    #[inline]
    fn from_bits(bits: u8) -> Self {
        let own_bit = Self(from_fn(|lane| 1 << lane));
        (Self::splat(bits.into()) & own_bit).equals(own_bit)
    }
    #[inline]
    fn to_floats(self) -> Self::Floats {
        Array(from_fn(|lane| self.0[lane] as i32 as f32))
    }
    #[inline]
    fn from_float_bits(floats: Self::Floats) -> Self {
        Self(from_fn(|lane| floats.0[lane].to_bits()))
    }
    #[inline]
    fn max_signed(self, other: Self) -> Self {
        self.zip(other, |a, b| (a as i32).max(b as i32) as u32)
    }
    #[inline]
    fn reduce_max_signed(self) -> i32 {
        self.0.iter().fold(i32::MIN, |best, &word| best.max(word as i32))
    }
}

impl Floats for Array<f32, 8> {
    #[inline]
    fn splat(value: f32) -> Self {
        Self([value; 8])
    }
    #[inline]
    fn sqrt(self) -> Self {
        self.map(f32::sqrt)
    }
}

impl Products for Array<i32, 8> {
    const COUNT: usize = 8;

    #[inline]
    fn repeat(word: i32) -> Self {
        Self([word; 8])
    }
    #[inline]
    fn from_words(words: &[i32]) -> Self {
        Self(*words.first_chunk().expect("there is one for each lane"))
    }
    #[inline]
    fn to_words(self, words: &mut [i32]) {
        *words.first_chunk_mut().expect("there is one for each lane") = self.0;
    }
    #[inline]
    fn add_products(self, inputs: Self, weights: Self) -> Self {
        let product =
            |a: i32, b: i32, shift| i32::from((a >> shift) as i8) * i32::from((b >> shift) as i8);
        let dot =
            |a, b| product(a, b, 0) + product(a, b, 8) + product(a, b, 16) + product(a, b, 24);
        self.zip(inputs.zip(weights, dot), i32::wrapping_add)
    }
}
