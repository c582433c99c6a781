//! Guesses which looks a race will ask for next, so that many workers can play their games early.
//!
//! It runs a copy of the race on imagined results. A wrong guess wastes games, but changes nothing.

use std::ops::Range;

use super::Settings;
use super::race::{Race, Verdict};
use crate::stats::Tally;

/// Candidates and their games, in the order in which they are likely to be needed. The first is certain.
/// `known` gives the samples that have already arrived for some games of a candidate.
pub fn forecast<'a>(
    race: &Race,
    settings: &'a Settings,
    mut games_left: u64,
    known: impl Fn(usize, Range<u64>) -> Tally + 'a,
) -> impl Iterator<Item = (usize, Range<u64>)> + 'a {
    let mut race = race.clone();
    std::iter::from_fn(move || {
        let candidate = race.select()?;
        let games = race.games_of_next_look(candidate, settings);
        games_left = games_left.checked_sub(games.end - games.start)?;

        let mut samples = known(candidate, games.clone());
        let mut evidence = race.standings[candidate].counts;
        evidence += samples;
        samples += imagine(
            evidence,
            (games.end - games.start) / settings.sample.games() - samples.samples(),
        );
        let mut look = race.judge(candidate, samples, settings);
        if look.verdict == Verdict::Accepted {
            // Workers to spare had better prepare for its failing than stay idle.
            look.verdict = Verdict::Undecided;
        }
        race.apply(&look, settings);
        Some((candidate, games))
    })
}

/// `count` samples spread like `evidence`, drawn towards 50% as most candidates turn out.
fn imagine(mut evidence: Tally, count: u64) -> Tally {
    evidence += Tally([8, 0, 16, 0, 8]);
    let mut imagined = Tally(
        evidence
            .0
            .map(|n| (u128::from(n) * u128::from(count) / u128::from(evidence.samples())) as u64),
    );
    imagined.0[2] += count - imagined.samples();
    imagined
}
