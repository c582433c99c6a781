//! The results of a series of games, which arrive in any order and are used in their own.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::engine::play::{Games, Played};
use crate::methods::stats::{Sample, Tally};
use crate::runner::TaskId;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Series {
    /// The first agent's half points in every game up to the first that is missing.
    in_order: HalfPoints,
    /// Later results, by the number of their first game.
    early: BTreeMap<u64, Vec<u8>>,
    /// Of all the games in order, so that a long match need not count them again and again.
    pairs: Tally,
    /// The first game that the first player has forfeited.
    first_forfeit: Option<u64>,
    /// What each player has used.
    pub cpu_microseconds: [u64; 2],
}

/// A list of numbers from 0 to 2, four to a byte.
#[derive(Clone, Default, Serialize, Deserialize)]
struct HalfPoints {
    bytes: Vec<u8>,
    len: u64,
}

impl HalfPoints {
    fn push(&mut self, half_points: u8) {
        let byte = (self.len / 4) as usize;
        self.bytes.resize(byte + 1, 0);
        self.bytes[byte] |= half_points << (self.len % 4 * 2);
        self.len += 1;
    }

    fn at(&self, index: u64) -> u8 {
        (self.bytes[(index / 4) as usize] >> (index % 4 * 2)) & 3
    }
}

impl Series {
    /// That of games that have not begun.
    pub fn none() -> &'static Self {
        static NONE: Series = Series {
            in_order: HalfPoints { bytes: Vec::new(), len: 0 },
            early: BTreeMap::new(),
            pairs: Tally([0; 5]),
            first_forfeit: None,
            cpu_microseconds: [0; 2],
        };
        &NONE
    }

    /// Takes results, and says whether any was new. A game counts once, however often it is played.
    pub fn record(&mut self, played: &Played) -> Result<bool, String> {
        let half_points = |letter| {
            "LDW".find(letter).map(|n| n as u8).ok_or(format!("`{letter}` is not a result"))
        };
        let results: Vec<u8> = played.results.chars().map(half_points).collect::<Result<_, _>>()?;
        let is_new =
            self.missing(played.first..played.first.saturating_add(results.len() as u64)).is_some();
        if is_new {
            for (total, effort) in self.cpu_microseconds.iter_mut().zip(played.effort) {
                *total += effort.cpu_microseconds;
            }
            let own = played.forfeits.iter().filter(|forfeit| forfeit.player == 0);
            self.first_forfeit = own.map(|forfeit| forfeit.game).chain(self.first_forfeit).min();
            let kept = self.early.entry(played.first).or_default();
            kept.extend(&results[kept.len().min(results.len())..]);
        }
        while let Some(next) =
            self.early.first_entry().filter(|next| *next.key() <= self.in_order.len)
        {
            let (first, results) = next.remove_entry();
            for &result in results.iter().skip((self.in_order.len - first) as usize) {
                self.in_order.push(result);
            }
        }
        self.pairs += self.tally(2 * self.pairs.samples()..u64::MAX, Sample::Pair);
        Ok(is_new)
    }

    /// The first player's, in a game that is in order.
    pub fn half_points(&self, game: u64) -> Option<u8> {
        (game < self.in_order()).then(|| self.in_order.at(game))
    }

    /// Whether the first player has forfeited any of the first `games` games.
    pub fn has_a_forfeit_in(&self, games: u64) -> bool {
        self.first_forfeit.is_some_and(|game| game < games)
    }

    /// The pairs among the first `games` games that are in order.
    pub fn pairs(&self, games: u64) -> Tally {
        if games >= self.in_order() { self.pairs } else { self.tally(0..games, Sample::Pair) }
    }

    /// The number of games before the first that is missing.
    pub fn in_order(&self) -> u64 {
        self.in_order.len
    }

    /// The samples of those of `games` that are in order.
    pub fn tally(&self, games: Range<u64>, sample: Sample) -> Tally {
        let (size, mut tally): (u64, _) = (sample.games(), Tally::default());
        for index in 0..games.end.min(self.in_order()).saturating_sub(games.start) / size {
            let first = games.start + index * size;
            // A single game counts as both games of a pair.
            tally.count(self.in_order.at(first) + self.in_order.at(first + size - 1));
        }
        tally
    }

    /// The first run of missing games within `games`.
    fn missing(&self, games: Range<u64>) -> Option<Range<u64>> {
        let mut start = games.start.max(self.in_order());
        while let Some((first, results)) = self.early.range(..=start).next_back() {
            match first + results.len() as u64 {
                end if end > start => start = end,
                _ => break,
            }
        }
        let end =
            self.early.range(start..).next().map_or(games.end, |(&first, _)| first.min(games.end));
        Some(start..end).filter(|missing| !missing.is_empty())
    }

    /// Tasks like `whole` for those of its games that are neither known nor under way.
    pub fn tasks<'a>(
        &'a self,
        whole: impl Borrow<Games> + 'a,
        busy: &'a HashSet<TaskId>,
    ) -> impl Iterator<Item = Games> + 'a {
        let Games { series, numbers, .. } = whole.borrow();
        self.gaps(series, numbers.clone(), whole.borrow().natural_count(), busy)
            .map(move |numbers| whole.borrow().part(numbers))
    }

    /// The numbers of such tasks, of up to `size` games, for the series with this name.
    pub fn gaps<'a>(
        &'a self,
        name: &str,
        mut left: Range<u64>,
        size: u64,
        busy: &'a HashSet<TaskId>,
    ) -> impl Iterator<Item = Range<u64>> + use<'a> {
        let mut id = TaskId(name.into(), 0);
        std::iter::from_fn(move || {
            loop {
                let missing = self.missing(left.clone())?;
                // Cutting at multiples of the size gives the same tasks whatever has arrived.
                left.start = missing.end.min((missing.start + 1).next_multiple_of(size));
                id.1 = missing.start;
                if !busy.contains(&id) {
                    return Some(missing.start..left.start);
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(series: &mut Series, first: u64, results: &str) -> bool {
        series.record(&Played { first, results: results.into(), ..Played::default() }).unwrap()
    }

    #[test]
    fn results_count_once_and_only_in_order() {
        let mut series = Series::default();
        assert!(record(&mut series, 4, "WDLL"));
        assert!(!record(&mut series, 4, "WWWW"));
        assert_eq!(
            (series.in_order(), series.missing(0..10), series.missing(4..10)),
            (0, Some(0..4), Some(8..10))
        );
        assert!(record(&mut series, 0, "WWWL"));
        assert!(!record(&mut series, 0, "LLLL"));
        assert_eq!(series.tally(0..100, Sample::Pair), Tally([1, 0, 1, 1, 1]));
        assert_eq!(series.tally(2..6, Sample::Game), Tally([1, 0, 1, 0, 2]));
    }
}
