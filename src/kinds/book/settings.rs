//! The `[book]` table. docs/reference.md describes each key.

use crate::common::config::keys;

pub const MAX_LAMBDA: u64 = 50_000;

keys! {
    pub struct Settings(lambda: u64, searches: u64) {
        lambda: u64 = lambda, in 1..=MAX_LAMBDA;
        searches: u64 = searches, in 0..=1 << 20;
        search_factor: u32 = 25, in 2..=100_000;
        depth: usize = 8, in 1..=60;
        threshold: f64 = 0.5, in 0.0..=1.0;
        deviation: f64 = 0.3, in 0.0..=1.0;
        min_games: u64 = 24, in 1..=1 << 40;
    }
}
