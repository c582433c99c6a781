//! Hands a search's budget out to its threads, as numbered playouts.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::settings::{Budget, MAX_VISITS};
use super::tree::CacheAligned;
use crate::engine::stopwatch::Stopwatch;

pub struct PlayoutBudget {
    pub budget: Budget,
    /// Ends the search even if its budget is not spent.
    pub time_limit: Option<Duration>,
    /// What the root's counts have room for.
    pub most_visits: u32,
    /// This rank's share of the visits that the root still has room for.
    room: AtomicU32,
    ranks: u32,
    started: Stopwatch,
    /// No tree gets a playout of this number or above, for now.
    pub pause_at: AtomicU32,
    /// The playouts taken for each tree.
    claimed: Vec<CacheAligned<AtomicU32>>,
}

impl PlayoutBudget {
    pub fn new(budget: Budget, trees: usize, ranks: usize, most_visits: u32) -> Self {
        let (claimed, ranks) =
            ((0..trees).map(|_| CacheAligned::default()).collect(), ranks as u32);
        Self {
            budget,
            time_limit: None,
            most_visits,
            room: (most_visits / ranks).into(),
            ranks,
            started: Stopwatch::start(),
            pause_at: u32::MAX.into(),
            claimed,
        }
    }

    /// Leaves room for the visits that a root has already. A rank learns of the others' playouts only
    /// when they are added to its own, which is too late to stop the counts from overflowing.
    pub fn start_from(&self, visits: u32) {
        self.room.fetch_min(self.most_visits.saturating_sub(visits) / self.ranks, Relaxed);
    }

    /// The trees divide a budget of playouts evenly, and each gets one at least.
    pub fn most_playouts(&self, tree: usize) -> u32 {
        let all = if let Budget::Playouts(all) = self.budget { all } else { MAX_VISITS };
        let trees = self.claimed.len() as u32;
        ((all.min(self.room.load(Relaxed)) + (trees - 1 - tree as u32)) / trees).max(1)
    }

    pub fn claimed(&self, tree: usize) -> u32 {
        self.claimed[tree].load(Relaxed)
    }

    /// A search makes one batch however short its time.
    pub fn has_more(&self, tree: usize) -> bool {
        let is_past = |time| self.started.has_reached(time);
        let out_of_time = matches!(self.budget, Budget::Time(time) if is_past(time))
            || self.time_limit.is_some_and(is_past);
        let claimed = self.claimed(tree);
        claimed < self.most_playouts(tree) && !(out_of_time && claimed > 0)
    }

    pub fn any_has_more(&self) -> bool {
        (0..self.claimed.len()).any(|tree| self.has_more(tree))
    }

    /// The numbers of a tree's next `count` playouts.
    pub fn claim(&self, tree: usize, count: u32) -> Range<u32> {
        let (claimed, most) = (self.claimed(tree), self.most_playouts(tree));
        let pause_at = self.pause_at.load(Relaxed);
        if claimed >= pause_at || !self.has_more(tree) {
            return 0..0;
        }
        let count = count.min(pause_at - claimed);
        let first = self.claimed[tree].fetch_add(count, Relaxed);
        first.min(most)..most.min(first + count)
    }
}

/// The playouts of one tree that a thread has claimed and not yet begun.
///
/// A claim reads the clock, and writes where other threads do. So a thread claims several batches at
/// once, but at most a 64th of those that it has made, which is all that it can then be late by.
#[derive(Clone)]
pub struct Claim {
    numbers: Range<u32>,
    batch_size: u32,
    most_batches: u32,
    batches_made: u32,
}

impl Claim {
    const MOST_PLAYOUTS: u32 = 256;

    pub fn in_bulk(batch_size: u32) -> Self {
        Self { most_batches: Self::MOST_PLAYOUTS / batch_size, ..Self::by_batch(batch_size) }
    }

    /// For a search that acts on the count of what is claimed.
    pub fn by_batch(batch_size: u32) -> Self {
        Self { numbers: 0..0, batch_size, most_batches: 1, batches_made: 0 }
    }

    #[inline]
    pub fn next_batch(&mut self, claim: impl FnOnce(u32) -> Range<u32>) -> Range<u32> {
        if self.numbers.is_empty() {
            let batches = (self.batches_made / 64).min(self.most_batches).max(1);
            self.numbers = claim(batches * self.batch_size);
        }
        let batch = self.numbers.start..self.numbers.end.min(self.numbers.start + self.batch_size);
        (self.numbers.start, self.batches_made) = (batch.end, self.batches_made + 1);
        batch
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_the_ranks_and_trees_of_a_search_together_stay_within_32_bit_counts() {
        for budget in [Budget::Playouts(MAX_VISITS), Budget::Time(Duration::from_secs(86_400))] {
            for (trees, ranks, before) in [(1, 2, 0), (8, 64, 0), (32, 4096, 400_000_000)] {
                let playouts = PlayoutBudget::new(budget, trees, ranks, MAX_VISITS);
                playouts.start_from(before);
                let own: u64 = (0..trees).map(|tree| u64::from(playouts.most_playouts(tree))).sum();
                let (all, most) = (u64::from(before) + own * ranks as u64, u64::from(MAX_VISITS));
                assert!((most - ranks as u64..=most).contains(&all), "{all}");
            }
        }
    }

    #[test]
    fn claims_give_the_same_batches_and_run_at_most_a_64th_ahead() {
        let claims =
            [Claim::in_bulk(1), Claim::in_bulk(7), Claim::in_bulk(300), Claim::by_batch(7)];
        for (mut claim, runs_ahead) in claims.into_iter().zip([true, true, false, false]) {
            let playouts = PlayoutBudget::new(Budget::Playouts(100_003), 1, 1, MAX_VISITS);
            let (batch_size, mut most_ahead) = (claim.batch_size, 0);
            for first in (0..100_003).step_by(batch_size as usize) {
                let batch = claim.next_batch(|count| playouts.claim(0, count));
                assert_eq!(batch, first..(first + batch_size).min(100_003));
                let ahead = playouts.claimed(0).min(100_003) - batch.end;
                assert!(ahead <= first / 64);
                most_ahead = most_ahead.max(ahead);
            }
            assert!(claim.next_batch(|count| playouts.claim(0, count)).is_empty());
            assert_eq!(most_ahead > 0, runs_ahead);
        }
    }
}
