//! `method = "race"`: λ candidates a generation, each the baseline and one more pattern.
//!
//! For an outside engine, a candidate is a whole new text from the user's mutator. One that wins must
//! also hold its ground against earlier baselines.

mod breeding;
mod hall_of_fame;
mod population;

use std::collections::HashSet;

pub use population::Population;
use population::race_among;

use super::campaign::Campaign;
use super::events::Event;
use super::search::Search;
use super::series::SeriesId;
use crate::common::{Halt, Result};
use crate::engine::play::{Contestant, Games};
use crate::kinds::shared::GameRange;
use crate::methods::racing::{LookAhead, Race};
use crate::runner::TaskId;

pub struct Racer<'a> {
    pub campaign: &'a Campaign,
    pub population: &'a Population,
}

impl Search for Racer<'_> {
    /// Those that have begun.
    fn generations(&self) -> u64 {
        self.campaign.state.race.generation
    }

    fn may_stop(&self) -> bool {
        self.campaign.state.race.select().is_none()
    }

    fn has_no_candidates(&self) -> bool {
        self.generations() > 0 && self.population.candidates.is_empty()
    }

    /// A milestone comes before the hall of fame, whichever games arrive first.
    fn next_games(&self) -> u64 {
        let first = match self.campaign.milestone_due() {
            0 if self.winner().is_some() => self.hall_size(),
            games => games,
        };
        first + self.campaign.look_size()
    }

    fn decide(&self, halt: &Halt) -> Result<Option<Event>> {
        let campaign = self.campaign;
        if self.may_stop() {
            self.next_generation(halt).map(Some)
        // Only patterns are bred ahead. They cost little, and a call of the user's mutator may cost much.
        } else if campaign.look_ahead.wants_a_generation && campaign.variants().is_none() {
            self.next_reserve(halt).map(Some)
        } else if campaign.milestone_due() > 0 {
            Ok(campaign.milestone())
        } else {
            Ok(campaign.next_look().and_then(|look| self.past_the_hall(look)))
        }
    }

    fn challenger(&self, generation: u64, candidate: usize) -> Contestant {
        let ahead = self.population.ahead(generation.saturating_sub(self.generations()) as usize);
        self.campaign.racer(self.campaign.steps(), ahead.get(candidate))
    }

    fn candidate_name(&self, candidate: usize) -> String {
        self.population.candidates[candidate].to_string()
    }

    fn tasks(&self, count: usize, busy: &HashSet<TaskId>, ahead: &mut LookAhead) -> Vec<Games> {
        let hall = self.winner().map(|look| self.hall_games(look.generation, look.candidate));
        let hall = hall.into_iter().flatten().map(|range| range.games);
        self.campaign.race_tasks(hall, count, busy, ahead)
    }

    fn still_wants(&self, series: SeriesId) -> bool {
        let SeriesId::Hall { generation, candidate, .. } = series else { return false };
        self.winner()
            .is_some_and(|look| (look.generation, look.candidate) == (generation, candidate))
    }

    fn games_counted(&self, decision: &Event) -> Vec<GameRange> {
        let Event::HallOfFame(test) = decision else { return Vec::new() };
        self.hall_games(test.generation, test.candidate)
    }

    fn outlook(&self) -> (Vec<Race>, usize) {
        let last = self.campaign.settings.budgets.max_iterations.unwrap_or(u64::MAX);
        let later = (self.generations() + 1..=last).zip(&self.population.reserve);
        let later = later.zip(1..).map(|((generation, candidates), ahead)| {
            race_among(generation, candidates, self.bar(ahead), &self.campaign.own)
        });
        (later.collect(), self.population.failures())
    }
}
