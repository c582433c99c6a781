//! Counts the games of a match that were played again move for move.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::common::{Seed, WordHashing};
use crate::engine::play::Played;

const MOST_REMEMBERED: usize = 1 << 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Repeats {
    fingerprints: HashSet<u64, WordHashing>,
    count: u64,
}

impl Repeats {
    /// Takes new results. A game repeats one of the same series and the same colours.
    pub fn record(&mut self, played: &Played) {
        let series = Seed::new(0).named(&played.series);
        for (number, moves) in (played.first..).zip(&played.moves) {
            let word =
                |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| (word << 8) | u64::from(byte));
            let words = moves.as_bytes().chunks(8).map(word);
            let fingerprint = words.fold(series.child(number % 2), Seed::child).bits();
            let is_known = if self.fingerprints.len() < MOST_REMEMBERED {
                !self.fingerprints.insert(fingerprint)
            } else {
                self.fingerprints.contains(&fingerprint)
            };
            let is_forfeit = played.forfeits.iter().any(|forfeit| forfeit.game == number);
            self.count += u64::from(is_known && !is_forfeit);
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }
}
