//! One race: candidates play the baseline until one is accepted or none is left.
//!
//! ```text
//! while S is not empty:
//!     select s in S                   Race::select
//!     double the games of s           Race::games_of_next_look
//!     compute the bounds of s         Race::judge
//!     if lb(s) > 0.501: accept s, and end
//!     else if ub(s) < 0.504: remove s from S
//!     else if a fresh candidate promises more than s: remove s from S
//! ```
//!
//! The last line is not the report's. A few random candidates gain far more than the rest, and a gain
//! of half the size takes four times the games to prove. So a mediocre candidate makes way for new
//! ones, as an arm does in a bandit with endless arms (Berry and others, 1997). The bar that it must
//! clear falls as they fail too.
//!
//! The k-th look at a candidate of generation g may err with probability δ · 6/(π²g²) · 1/λ · 6/(π²k²).
//! A betting bound holds at all looks at once, and needs no last factor.
//! That sums to δ over the campaign, so with probability 1 - δ every bound holds. Selection and
//! giving up only choose which looks happen, and cannot make a bound wrong.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::settings::Racing;
use crate::methods::stats::{Bound, Tally, spend};

/// A candidate is given up when it would need this many standard errors of luck to be accepted.
const HOPELESS: f64 = 2.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Racing,
    Accepted,
    Discarded,
    /// Given up at the cap, as unable to be accepted by then, or as below its bar.
    Undecided,
}

/// A look at a candidate, with everything that the verdict follows from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    pub generation: u64,
    pub candidate: usize,
    /// From 1.
    pub look: u64,
    /// All the candidate's games so far.
    pub games: u64,
    pub counts: Tally,
    pub delta: f64,
    pub low: f64,
    pub high: f64,
    pub verdict: Verdict,
}

/// Where a candidate stands after its last look.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Standing {
    pub looks: u64,
    pub games: u64,
    pub counts: Tally,
    pub low: f64,
    pub high: f64,
    pub verdict: Verdict,
    /// The order of selection, highest first.
    pub promise: f64,
    /// It is given up once its promise is below this.
    pub bar: f64,
}

impl Standing {
    fn promise_of(counts: Tally, settings: &Racing) -> f64 {
        counts.padded().mean() + settings.optimism * counts.padded().standard_error()
    }
}

/// The bar of a random candidate, once this many have failed against the baseline. The games that it
/// takes to prove the gain asked for grow as those spent on the failures do.
pub fn bar(failures: usize, target_gain: f64) -> f64 {
    const FAILURES_A_STEP: f64 = 16.0;
    0.5 + target_gain / (1.0 + failures as f64 / FAILURES_A_STEP).sqrt()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Race {
    /// From 1.
    pub generation: u64,
    pub standings: Vec<Standing>,
}

impl Race {
    pub fn new(generation: u64, candidates: usize) -> Self {
        Self::with_bars(generation, std::iter::repeat_n(0.0, candidates))
    }

    /// A candidate for each bar. One with a bar of 0 is never given up for a fresh one.
    pub fn with_bars(generation: u64, bars: impl Iterator<Item = f64>) -> Self {
        let standing = |bar| Standing { promise: f64::MAX, bar, ..Standing::default() };
        Self { generation, standings: bars.map(standing).collect() }
    }

    /// Takes the candidates that are still racing back to no games.
    pub fn start_again(&mut self) {
        for standing in self.standings.iter_mut().filter(|own| own.verdict == Verdict::Racing) {
            *standing = Standing { promise: f64::MAX, bar: standing.bar, ..Standing::default() };
        }
    }

    /// The candidate to look at next, or `None` when the race is over.
    ///
    /// Each gets a first look, and then the most promising goes first. Racing the highest upper
    /// bound instead would spend nearly every game on telling neutral candidates apart.
    pub fn select(&self) -> Option<usize> {
        if self.standings.iter().any(|standing| standing.verdict == Verdict::Accepted) {
            return None;
        }
        let best = self.racing().min_by(|(_, a), (_, b)| b.promise.total_cmp(&a.promise));
        best.map(|(candidate, _)| candidate)
    }

    /// The candidates that have no verdict yet.
    pub fn racing(&self) -> impl Iterator<Item = (usize, &Standing)> {
        self.standings.iter().enumerate().filter(|(_, own)| own.verdict == Verdict::Racing)
    }

    /// Looks at a confidence sequence are free, so they come each time that the games grow by a quarter.
    pub fn games_of_next_look(&self, candidate: usize, settings: &Racing) -> Range<u64> {
        let played = self.standings[candidate].games;
        if settings.bound != Bound::Betting {
            return played..played.saturating_mul(2).max(settings.first_look);
        }
        let more = (played / 4 - played / 4 % settings.first_look).max(settings.first_look);
        played..(played + more).min(settings.candidate_cap.unwrap_or(u64::MAX) & !1)
    }

    /// The next look at `candidate`, given the samples of its new games.
    pub fn judge(&self, candidate: usize, new_samples: Tally, settings: &Racing) -> Look {
        let interval = |counts, delta| settings.bound.interval(counts, delta);
        self.judge_by(interval, candidate, new_samples, settings)
    }

    /// As [`judge`](Self::judge), with other bounds for the counts and the look's share of δ.
    pub fn judge_by(
        &self,
        interval: impl Fn(Tally, f64) -> (f64, f64),
        candidate: usize,
        new_samples: Tally,
        settings: &Racing,
    ) -> Look {
        let Standing { looks, mut counts, bar, .. } = self.standings[candidate];
        counts += new_samples;
        let (look, games) = (looks + 1, self.games_of_next_look(candidate, settings).end);
        let delta = self.delta(look, settings);
        let (low, high) = interval(counts, delta);
        let verdict = if low > settings.accept_above {
            Verdict::Accepted
        } else if high < settings.discard_below {
            Verdict::Discarded
        } else if Standing::promise_of(counts, settings) < bar
            || self.should_give_up(look, games, counts, settings)
        {
            Verdict::Undecided
        } else {
            Verdict::Racing
        };
        let generation = self.generation;
        Look { generation, candidate, look, games, counts, delta, low, high, verdict }
    }

    pub fn apply(&mut self, look: &Look, settings: &Racing) {
        let &Look { candidate, look: looks, games, counts, low, high, verdict, .. } = look;
        let (promise, bar) =
            (Standing::promise_of(counts, settings), self.standings[candidate].bar);
        self.standings[candidate] =
            Standing { looks, games, counts, low, high, verdict, promise, bar };
    }

    fn delta(&self, look: u64, settings: &Racing) -> f64 {
        let of_candidate = spend(settings.delta, self.generation) / settings.lambda as f64;
        if settings.bound == Bound::Betting { of_candidate } else { spend(of_candidate, look) }
    }

    fn should_give_up(&self, look: u64, games: u64, counts: Tally, settings: &Racing) -> bool {
        let Some(cap) = settings.candidate_cap else { return false };
        let doublings = (cap / games).max(1).ilog2();
        let last_games =
            if settings.bound == Bound::Betting { cap & !1 } else { games << doublings };
        let (last_look, last_samples) =
            (look + u64::from(doublings), last_games / settings.sample.games());
        let last_radius =
            settings.bound.radius(last_samples, counts.variance(), self.delta(last_look, settings));
        let best_case = counts.mean() + HOPELESS * counts.padded().standard_error();
        games >= last_games || best_case - last_radius <= settings.accept_above
    }
}
