//! Seeds, derived from the job's seed and from *what* is being drawn, never from where it runs.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// A node in a tree of independent random streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seed(u64);

impl Seed {
    #[inline]
    pub fn new(seed: u64) -> Self {
        Self(mix(seed))
    }

    /// The `index`-th stream below this one: that output of SplitMix64.
    #[inline(always)]
    pub fn child(self, index: u64) -> Self {
        const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;
        let step = index.wrapping_add(1).wrapping_mul(GOLDEN_GAMMA);
        Self(mix(self.0.wrapping_add(step)))
    }

    /// The stream below this one that serves `purpose`.
    pub fn named(self, purpose: &str) -> Self {
        purpose.bytes().fold(self, |seed, byte| seed.child(byte.into()))
    }

    /// An endless list of -1, 0 and 1. Each is other than 0 with the chance `share`.
    pub fn signs(self, share: f64) -> impl Iterator<Item = i32> {
        let below = (share * f64::from(u32::MAX)) as u64;
        (0..).map(move |index| match self.child(index).bits() {
            bits if bits >> 32 > below => 0,
            bits => 2 * (bits & 1) as i32 - 1,
        })
    }

    /// 64 well-mixed bits.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// A generator whose output is the same in every release of `rand`.
    pub fn rng(self) -> Xoshiro256PlusPlus {
        Xoshiro256PlusPlus::seed_from_u64(self.0)
    }
}

#[inline(always)]
fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn children_follow_splitmix64() {
        assert_eq!(Seed(0).child(0).bits(), 0xe220_a839_7b1d_cdaf);
        assert_eq!(Seed(0).child(1).bits(), 0x6e78_9e6a_a1b9_65f4);
    }

    #[test]
    fn nearby_paths_do_not_collide() {
        let mut seen = HashSet::new();
        for job in 0..20 {
            for series in 0..50 {
                for game in 0..50 {
                    assert!(seen.insert(Seed::new(job).child(series).child(game).bits()));
                }
            }
        }
    }
}
