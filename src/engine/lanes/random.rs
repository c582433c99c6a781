//! A random stream for each lane.

use super::traits::{Lanes, MAX_LANES};
use crate::common::Seed;

/// Chris Doty-Humphrey's SFC16 in every lane. A lane's stream depends on its own seed alone, and is
/// the same in words of any width.
#[derive(Clone, Copy)]
pub struct Streams<L> {
    state: [L; 4],
}

impl<L: Lanes> Streams<L> {
    #[inline(always)]
    pub fn new(seeds: impl Iterator<Item = Seed>) -> Self {
        let mut words = [[L::Word::default(); MAX_LANES]; 4];
        for (lane, seed) in seeds.enumerate() {
            for (quarter, words) in words.iter_mut().enumerate() {
                words[lane] = L::word((seed.bits() >> (16 * quarter)) as u32 & 0xffff);
            }
        }
        let [a, b, c, counter] = &words;
        Self { state: [L::load(a), L::load(b), L::load(c), L::load(counter)] }
    }

    /// Copies the streams of the lanes in `mask`.
    #[inline(always)]
    pub fn take_lanes(&mut self, mask: L, from: &Self) {
        for word in 0..4 {
            self.state[word].take_lanes(mask, from.state[word]);
        }
    }

    /// A number below `bound` in each lane, or 0 where `bound` is 0.
    /// Each number's chance is within 2^-16 of uniform.
    #[inline(always)]
    pub fn below(&mut self, bound: L) -> L {
        self.sixteen_bits().mul_high(bound)
    }

    #[inline(always)]
    pub fn sixteen_bits(&mut self) -> L {
        let low = L::splat(0xffff);
        let [a, b, c, counter] = self.state;
        let output = (a + b + counter) & low;
        self.state = [
            b ^ (b >> 5),
            (c + (c << 3)) & low,
            (((c << 6) | (c >> 10)) + output) & low,
            counter + L::splat(1),
        ];
        output
    }
}
