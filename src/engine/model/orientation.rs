//! Chooses one of a position's images, and the same one for all of them.

use crate::common::Seed;
use crate::engine::games::{PointSet, Size, Slot, Symmetry};

/// The most symmetries that a board has.
const MOST: usize = 8;

pub struct Orientations {
    count: usize,
    /// By slot and then by symmetry, its image.
    images: Vec<[Slot; MOST]>,
    /// By slot, by whose stone it is and then by symmetry, a random number of its image, as in Zobrist hashing.
    keys: Vec<[[u32; MOST]; 2]>,
}

impl Orientations {
    pub fn new<P: PointSet>(symmetries: &[Symmetry], size: Size) -> Self {
        let mut images = vec![[P::PASS; MOST]; 8 * P::BYTES];
        for slot in P::rectangle(size).slots() {
            for (image, symmetry) in images[slot.index()].iter_mut().zip(symmetries) {
                *image = P::slot_of(symmetry.apply(P::move_at(slot), size))
                    .expect("an image is on the board");
            }
        }
        let key = |side, image: Slot| Seed::new(side).child(image.0.into()).bits() as u32;
        let keys = |images: &[Slot; MOST]| [0, 1].map(|side| images.map(|image| key(side, image)));
        Self { count: symmetries.len(), keys: images.iter().map(keys).collect(), images }
    }

    /// The number of the symmetry that gives the least hash of the mover's stones and the other side's, and that hash.
    #[inline]
    pub fn standard<P: PointSet>(&self, stones: [P; 2]) -> (usize, u32) {
        let (mut hashes, mut best) = ([0; MOST], 0);
        for side in 0..2 {
            stones[side].each(|slot| {
                let keys = &self.keys[slot.index()][side];
                for symmetry in 0..MOST {
                    hashes[symmetry] ^= keys[symmetry];
                }
            });
        }
        for symmetry in 1..self.count {
            best = if hashes[symmetry] < hashes[best] { symmetry } else { best };
        }
        (best, hashes[best])
    }

    #[inline]
    pub fn image(&self, symmetry: usize, slot: Slot) -> Slot {
        self.images[slot.index()][symmetry]
    }
}
