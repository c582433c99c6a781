//! The decisions of a program's race, as the log has them, and what they add up to.

use std::cmp::Ordering;
use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::common::{Seed, Shared, cut};
use crate::kinds::shared::program::CallResult;
use crate::methods::racing::{Look, Race, Racing, Verdict};
use crate::methods::stats::Tally;

/// How many past variants are remembered, so as not to race again.
const MEMORY: usize = 4096;

/// docs/reference.md describes each.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event")]
pub enum Event {
    /// Its first candidates are `listed` in the job, and the rest come from `calls` of the mutator.
    #[serde(rename = "variant_generation")]
    Generation { generation: u64, listed: usize, calls: usize, bar: Option<f64> },
    /// A candidate that has no variant of its own.
    #[serde(rename = "variant_dropped")]
    Dropped { generation: u64, candidate: usize, cause: String },
    #[serde(rename = "variant_look")]
    Look(TrialsLook),
}

/// A [`Look`], in the words of a program. `low` and `high` bound the share of trials that the candidate wins, where a tie is half a win.
#[derive(Clone, Serialize, Deserialize)]
pub struct TrialsLook {
    pub generation: u64,
    pub candidate: usize,
    look: u64,
    pub trials: u64,
    pub wins: u64,
    pub ties: u64,
    #[serde(flatten)]
    pub evidence: Evidence,
    delta: f64,
    pub low: f64,
    pub high: f64,
    pub verdict: Verdict,
}

/// What a candidate's trials show, besides who won each.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// Over those on which both gave a score.
    pub total_gain: f64,
    pub failures: u64,
    pub baseline_failures: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Slot {
    /// By its place among the job's.
    Listed(usize),
    /// The mutator has yet to answer.
    Called,
    /// With its hash.
    Mutant(Shared<String>, u64),
    Failed(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    pub race: Race,
    /// One for each candidate of the race.
    pub slots: Vec<Slot>,
    /// Each generation has new trials. This is the number of the first.
    pub first_trial: u64,
    /// The places of the job's own variants that have no verdict yet.
    pub waiting: Vec<usize>,
    /// Hashes of the latest that earlier generations raced against the current baseline.
    pub tried: VecDeque<u64>,
    /// The same for those of this generation that have a verdict.
    judged: Vec<u64>,
    pub accepted: Vec<(Shared<String>, TrialsLook)>,
    pub discarded: u64,
    pub undecided: u64,
    /// The latest calls in a row that failed, as they came; and that gave no new variant, in their own order.
    pub failed_calls: u64,
    pub barren_calls: u64,
    pub mutator_failures: u64,
    pub last_mutator_failure: String,
}

impl Evidence {
    /// Takes the costs of the candidate and of the baseline, and returns the candidate's sample in quarters.
    pub fn add(&mut self, [own, best]: [Option<f64>; 2]) -> u8 {
        self.total_gain += best.zip(own).map_or(0.0, |(best, own)| best - own);
        self.failures += u64::from(own.is_none());
        self.baseline_failures += u64::from(best.is_none());
        match own.unwrap_or(f64::INFINITY).partial_cmp(&best.unwrap_or(f64::INFINITY)) {
            Some(Ordering::Less) => 4,
            Some(Ordering::Equal) => 2,
            _ => 0,
        }
    }
}

impl TrialsLook {
    pub fn new(own: Look, evidence: Evidence) -> Self {
        let Look { generation, candidate, look, games: trials, counts, delta, low, high, verdict } =
            own;
        let Tally([_, _, ties, _, wins]) = counts;
        Self {
            generation,
            candidate,
            look,
            trials,
            wins,
            ties,
            evidence,
            delta,
            low,
            high,
            verdict,
        }
    }

    pub fn counts(&self) -> Tally {
        Tally([self.trials.saturating_sub(self.wins + self.ties), 0, self.ties, 0, self.wins])
    }

    fn as_look(&self) -> Look {
        let Self { generation, candidate, look, trials: games, delta, low, high, verdict, .. } =
            *self;
        Look {
            generation,
            candidate,
            look,
            games,
            counts: self.counts(),
            delta,
            low,
            high,
            verdict,
        }
    }
}

pub fn hash(text: &str) -> u64 {
    Seed::new(0).named(text).bits()
}

impl State {
    pub fn new(listed: usize) -> Self {
        Self { waiting: (0..listed).collect(), ..Self::default() }
    }

    /// `None` while that is the first variant.
    pub fn best(&self) -> Option<&Shared<String>> {
        self.accepted.last().map(|(text, _)| text)
    }

    pub fn series_of(&self, candidate: usize) -> String {
        format!("g{}c{candidate}", self.race.generation)
    }

    pub fn series_of_mutator(&self) -> String {
        format!("m{}", self.race.generation)
    }

    pub fn record_variant(
        &mut self,
        CallResult { series, first, variant, failure, .. }: CallResult,
    ) {
        let is_current = series == self.series_of_mutator();
        if let Some(slot @ Slot::Called) = self.slots.get_mut(first as usize).filter(|_| is_current)
        {
            self.failed_calls = if variant.is_some() { 0 } else { self.failed_calls + 1 };
            *slot = variant.map_or(Slot::Failed(cut(&failure.unwrap_or_default(), 400)), |text| {
                let hash = hash(&text);
                Slot::Mutant(text.into(), hash)
            });
        }
    }

    /// A look comes with its candidate's text.
    pub fn apply(
        &mut self,
        event: Event,
        text: Option<Shared<String>>,
        racing: &Racing,
    ) -> Result<Option<String>, String> {
        let is_racing = |generation, candidate| {
            generation == self.race.generation
                && self.race.racing().any(|(own, _)| own == candidate)
        };
        match (event, text) {
            (Event::Generation { generation, listed, calls, bar }, _)
                if generation == self.race.generation + 1
                    && listed <= self.waiting.len()
                    && listed + calls <= racing.lambda =>
            {
                self.first_trial +=
                    self.race.standings.iter().map(|own| own.games).max().unwrap_or(0);
                self.tried.extend(self.judged.drain(..));
                self.tried.drain(..self.tried.len().saturating_sub(MEMORY));
                self.slots = self.waiting[..listed].iter().copied().map(Slot::Listed).collect();
                self.slots.resize(listed + calls, Slot::Called);
                // The user's own are never given up for fresh ones.
                let bars =
                    (0..listed + calls).map(|place| bar.filter(|_| place >= listed).unwrap_or(0.0));
                self.race = Race::with_bars(generation, bars);
                Ok(None)
            }
            (Event::Dropped { generation, candidate, cause }, _)
                if is_racing(generation, candidate) =>
            {
                self.race.standings[candidate].verdict = Verdict::Discarded;
                if !self.stop_waiting(candidate) {
                    self.barren_calls += 1;
                    (self.mutator_failures, self.last_mutator_failure) =
                        (self.mutator_failures + 1, cause);
                }
                Ok(None)
            }
            (Event::Look(look), Some(text)) if is_racing(look.generation, look.candidate) => {
                Ok(self.apply_look(look, text, racing))
            }
            _ => Err("this decision does not follow from the lines before it".into()),
        }
    }

    /// Says whether the candidate is one of the job's own.
    fn stop_waiting(&mut self, candidate: usize) -> bool {
        let Slot::Listed(place) = self.slots[candidate] else { return false };
        self.waiting.retain(|&own| own != place);
        true
    }

    fn apply_look(
        &mut self,
        look: TrialsLook,
        text: Shared<String>,
        racing: &Racing,
    ) -> Option<String> {
        self.race.apply(&look.as_look(), racing);
        self.barren_calls = 0;
        match look.verdict {
            Verdict::Racing => return None,
            Verdict::Discarded => self.discarded += 1,
            Verdict::Undecided => self.undecided += 1,
            Verdict::Accepted => {}
        }
        self.stop_waiting(look.candidate);
        self.judged.push(hash(&text));
        if look.verdict != Verdict::Accepted {
            return None;
        }
        let TrialsLook { generation, trials, wins, ties, .. } = look;
        (self.tried, self.judged) = Default::default();
        self.accepted.push((text, look));
        Some(format!(
            "generation {generation}: accepted a variant that is better more often than not; of {trials} trials it won {wins} and tied {ties}"
        ))
    }
}
