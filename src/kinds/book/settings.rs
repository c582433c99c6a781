//! The `[book]` table. docs/reference.md describes each key.

use crate::common::config::keys;

pub const MAX_LAMBDA: u64 = 50_000;

keys! {
    pub struct Settings(lambda: u64) {
        lambda: u64 = lambda, in 1..=MAX_LAMBDA;
        depth: usize = 8, in 1..=60;
        threshold: f64 = 0.5, in 0.0..=1.0;
        deviation: f64 = 0.3, in 0.0..=1.0;
        min_games: u64 = 24, in 1..=1 << 40;
    }
}
