//! A hasher for keys of one word, where the standard one would take most of a lookup's time.

use std::hash::{BuildHasherDefault, Hasher};

use super::seed::Seed;

pub type WordHashing = BuildHasherDefault<WordHasher>;

#[derive(Default)]
pub struct WordHasher(u64);

impl Hasher for WordHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytemuck::pod_read_unaligned(bytes);
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = word;
    }

    #[inline]
    fn finish(&self) -> u64 {
        Seed::new(self.0).bits()
    }
}
