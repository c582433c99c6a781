//! A candidate that has beaten the baseline must hold its ground against earlier ones.
//!
//! Strength is far from transitive: a candidate may only exploit the latest change, and lose what that had
//! gained. So before it is accepted, a candidate plays a hall of fame (Rosin and Belew, 1997):
//!
//! ```text
//! the first baseline:        it must come within a standard error of the best score so far
//! the two before the latest: it must score a half
//! ```
//!
//! This can only refuse a candidate, so the race's guarantee stands.

use serde::{Deserialize, Serialize};

use super::race::{Look, Verdict};
use crate::methods::stats::Tally;

const RECENT: usize = 2;

/// A candidate's games against the hall of fame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HallOfFameTest {
    pub generation: u64,
    pub candidate: usize,
    /// Against all of them.
    pub games: u64,
    /// The first is against baseline 0.
    pub scores: Vec<HallScore>,
    pub passed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HallScore {
    /// The acceptances that made this baseline.
    pub baseline: usize,
    pub counts: Tally,
    /// The least score that passes.
    pub least: f64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct HallOfFame {
    /// The best that any baseline has done against the first.
    record: Option<Tally>,
    /// That of the candidate whose look comes next.
    pub test: Option<HallOfFameTest>,
}

impl HallOfFame {
    /// The baselines to play, when `latest` is the number of the one that was just beaten.
    pub fn members(latest: usize) -> impl Iterator<Item = usize> {
        std::iter::once(0).chain(latest.saturating_sub(RECENT).max(1)..latest)
    }

    /// Takes note of the look that follows a test. A race's own score flatters, so it sets no record.
    pub fn settle(&mut self, look: &Look) {
        let test = self.test.take().filter(|_| look.verdict == Verdict::Accepted);
        let against_first = test.and_then(|test| Some(test.scores.first()?.counts));
        self.record = against_first
            .into_iter()
            .chain(self.record)
            .max_by(|a, b| a.mean().total_cmp(&b.mean()));
    }

    /// The least score that passes against a baseline.
    pub fn least(&self, baseline: usize, counts: Tally) -> f64 {
        // The first winner has just beaten the first baseline, and plays it again only to set the record.
        let Some(record) = self.record else { return 0.0 };
        let [own, other] = [counts, record].map(|counts| counts.padded().standard_error());
        let error = (own * own + other * other).sqrt();
        if baseline == 0 { (record.mean() - error).max(0.5) } else { 0.5 }
    }
}
