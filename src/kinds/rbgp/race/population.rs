//! The state of the method: who races in each generation.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::kinds::rbgp::candidate::Candidate;
use crate::kinds::rbgp::events::Event;
use crate::kinds::rbgp::settings::Settings;
use crate::kinds::rbgp::totals::Totals;
use crate::methods::racing::{HallOfFame, Look, Race, Verdict};

/// How many past candidates are remembered, so as not to be drawn again.
const MEMORY: usize = 4096;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Population {
    /// Those of the current race.
    pub candidates: Vec<Candidate>,
    /// Those of the next ones, unless something is accepted first. Spare workers begin on them early.
    pub reserve: VecDeque<Vec<Candidate>>,
    /// The user's own that have no verdict yet.
    waiting: Vec<Candidate>,
    /// The latest that raced against the current baseline.
    pub tried: VecDeque<Candidate>,
    pub hall: HallOfFame,
}

impl Population {
    pub fn new(own: &[Candidate]) -> Self {
        let mut waiting = Vec::new();
        for candidate in own {
            if !waiting.contains(candidate) {
                waiting.push(candidate.clone());
            }
        }
        Self { waiting, ..Self::default() }
    }

    /// The first of the λ candidates to follow `race`: the user's, then the best of those that an acceptance
    /// cut short. Random ones follow. All start from no games, since the baseline may have changed.
    pub fn carried(&self, race: &Race, settings: &Settings) -> Vec<Candidate> {
        let mut cut_short: Vec<_> = race
            .racing()
            .map(|(place, own)| (own.counts.mean(), &self.candidates[place]))
            .collect();
        cut_short.retain(|(score, candidate)| *score > 0.5 && !self.waiting.contains(candidate));
        cut_short.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        let most = settings.carry.min(settings.racing.lambda / 2);
        let carried = cut_short.into_iter().take(most).map(|(_, candidate)| candidate);
        self.waiting.iter().chain(carried).take(settings.racing.lambda).cloned().collect()
    }

    pub fn first_unbred(&self, race: &Race) -> u64 {
        race.generation + 1 + self.reserve.len() as u64
    }

    /// The candidates of a generation this far after the current one, if they are known.
    pub fn ahead(&self, generations: usize) -> &[Candidate] {
        let mut known = std::iter::once(&self.candidates).chain(&self.reserve);
        known.nth(generations).map_or(&[], Vec::as_slice)
    }

    /// Of earlier generations against the current baseline, as far as they are remembered.
    pub fn failures(&self) -> usize {
        self.tried.len().saturating_sub(self.candidates.len())
    }

    /// The same, as it will be in the generation that comes this far after the current one.
    pub fn failures_before(&self, generations: usize) -> usize {
        let reserved = self.reserve.iter().take(generations - 1).map(Vec::len);
        self.tried.len() + reserved.sum::<usize>()
    }

    /// The population as it will be if this generation and all in reserve accept nothing.
    pub fn after_rejecting_all(&self) -> Self {
        let mut after = self.clone();
        loop {
            after.waiting.retain(|waiting| !after.candidates.contains(waiting));
            let Some(next) = after.reserve.front().cloned() else { return after };
            after.start(next);
        }
    }

    fn start(&mut self, candidates: Vec<Candidate>) {
        self.tried.extend(candidates.iter().cloned());
        self.tried.drain(..self.tried.len().saturating_sub(MEMORY));
        self.reserve.pop_front();
        self.candidates = candidates;
    }

    /// Takes one of the method's own decisions, and returns the race that it begins.
    pub fn apply(
        &mut self,
        event: Event,
        race: &Race,
        totals: &mut Totals,
        own: &[Candidate],
    ) -> Result<Option<Race>, String> {
        match event {
            Event::Generation { generation, candidates, bar, mutator_failures }
                if generation == race.generation + 1 =>
            {
                for cause in mutator_failures {
                    totals.mutator_failures += 1;
                    totals.last_mutator_failure = cause;
                }
                self.start(candidates);
                return Ok(Some(race_among(generation, &self.candidates, bar, own)));
            }
            Event::Reserve { generation, candidates } if generation == self.first_unbred(race) => {
                self.reserve.push_back(candidates);
            }
            Event::HallOfFame(test) => {
                totals.search_games += test.games;
                self.hall.test = Some(test);
            }
            _ => return Err("this generation does not follow the last".into()),
        }
        Ok(None)
    }

    /// Takes note of a look, and names the candidate if it is accepted.
    pub fn settle(&mut self, look: &Look, totals: &mut Totals) -> Option<String> {
        let candidate = &self.candidates[look.candidate];
        self.hall.settle(look);
        if look.verdict != Verdict::Racing {
            self.waiting.retain(|waiting| waiting != candidate);
        }
        let acceptance = totals.acceptance(look)?;
        totals.accepted.push((candidate.clone(), acceptance));
        (self.tried, self.reserve) = Default::default();
        Some(candidate.to_string())
    }
}

/// A race in which the user's `own` candidates have no bar.
pub fn race_among(generation: u64, all: &[Candidate], bar: Option<f64>, own: &[Candidate]) -> Race {
    let bar = |candidate| bar.filter(|_| !own.contains(candidate)).unwrap_or(0.0);
    Race::with_bars(generation, all.iter().map(bar))
}
