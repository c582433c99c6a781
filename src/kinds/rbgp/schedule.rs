//! The games of a campaign: their names, their players, and the order in which workers get them.

use std::collections::HashSet;
use std::ops::Range;

use super::{Campaign, State};
use crate::engine::play::{Contestant, Games};
use crate::kinds::shared::{Optimizer, STORED_GAMES};
use crate::methods::racing::{LookAhead, Standing, Upcoming, Verdict, forecast};
use crate::methods::stats::Sample;
use crate::runner::TaskId;

impl Campaign {
    /// Those of the look that comes next, and then those that the forecast expects.
    pub(super) fn race_tasks(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Games> {
        let race = &self.state.race;
        let Some(next) = race.select().map(|candidate| Upcoming {
            generation: race.generation,
            candidate,
            games: race.games_of_next_look(candidate, &self.settings.racing),
        }) else {
            return Vec::new();
        };
        let mut tasks: Vec<_> = self.tasks(self.race_games(&next), busy).take(count).collect();
        if tasks.len() < count && self.look_ahead.is_outdated() {
            let task_size = self.race_games(&next).natural_count();
            self.look_ahead = self.forecast((busy.len() + count) as u64 * task_size);
        }
        while tasks.len() < count
            && let Some(mut look) = self.look_ahead.looks.pop_front()
        {
            if !look.overlaps(&next) && self.may_race(look.generation, look.candidate) {
                tasks.extend(self.tasks(self.race_games(&look), busy).take(count - tasks.len()));
            }
            if let Some(last) = tasks.get(count - 1) {
                look.games.start = last.numbers.end;
                self.look_ahead.looks.push_front(look);
            }
        }
        tasks
    }

    /// Names the baseline too, since the same generation on another baseline plays other games.
    pub(super) fn series_name(&self, generation: u64, candidate: usize) -> String {
        format!("b{}g{generation}c{candidate}", self.state.totals.steps())
    }

    /// The generation and the candidate of a series against the current baseline.
    pub(super) fn parse_series(&self, name: &str) -> Option<(u64, usize)> {
        let (generation, candidate) =
            name.strip_prefix(&format!("b{}g", self.state.totals.steps()))?.split_once('c')?;
        generation.parse().ok().zip(candidate.parse().ok())
    }

    pub(super) fn games_between(
        &self,
        series: String,
        numbers: Range<u64>,
        mut players: [Contestant; 2],
    ) -> Games {
        // The second is a baseline, whose forfeits must give the first nothing.
        if let Contestant::Outside(baseline) = &mut players[1] {
            baseline.starting = None;
        }
        let games = Games::new(series, numbers, self.seed, self.ruleset(), players);
        // An engine's games cannot be replayed, so all are stored.
        let store_below = if self.variants().is_some() { u64::MAX } else { STORED_GAMES };
        Games { store_below, random_moves: self.random_moves, ..games }
    }

    pub(super) fn challenger(&self, generation: u64, candidate: usize) -> Contestant {
        let State { population, race, totals, .. } = &self.state;
        let candidates = population.ahead(generation.saturating_sub(race.generation) as usize);
        match self.bundle() {
            Some(bundle) => Contestant::BuiltIn(self.contender(bundle.clone())),
            None => self.racer(totals.steps(), candidates.get(candidate)),
        }
    }

    pub(super) fn race_games(&self, look: &Upcoming) -> Games {
        let players = [
            self.challenger(look.generation, look.candidate),
            self.racer(self.state.totals.steps(), None),
        ];
        let series = self.series_name(look.generation, look.candidate);
        let games = self.games_between(series, look.games.clone(), players);
        Games { paired: self.settings.racing.sample == Sample::Pair, ..games }
    }

    pub(super) fn milestone_series(&self) -> String {
        format!("m{}", self.state.totals.steps())
    }

    pub(super) fn milestone_games(&self, games: u64) -> Games {
        self.games_between(self.milestone_series(), 0..games, self.latest_and_first())
    }

    /// Tasks for those of `games` that are neither known nor under way.
    pub(super) fn tasks<'a>(
        &'a self,
        games: Games,
        busy: &'a HashSet<TaskId>,
    ) -> impl Iterator<Item = Games> {
        self.series(&games.series).tasks(games, busy)
    }

    pub(super) fn may_race(&self, generation: u64, candidate: usize) -> bool {
        let is_racing = |standing: &Standing| standing.verdict == Verdict::Racing;
        let race = &self.state.race;
        generation > race.generation
            || (generation == race.generation
                && race.standings.get(candidate).is_some_and(is_racing))
    }

    /// `games_in_flight` is as many as the workers can play at once.
    fn forecast(&self, games_in_flight: u64) -> LookAhead {
        let State { population, race, series, .. } = &self.state;
        let last = self.settings.budgets.max_iterations.unwrap_or(u64::MAX);
        let later = (race.generation + 1..=last).zip(&population.reserve);
        let later = later.zip(1..).map(|((generation, candidates), ahead)| {
            self.race_among(generation, candidates, self.bar(ahead))
        });
        let races: Vec<_> = std::iter::once(race.clone()).chain(later).collect();
        let known = |look: &Upcoming| {
            let series = series.get(&self.series_name(look.generation, look.candidate))?;
            (series.in_order() >= look.games.end)
                .then(|| series.tally(look.games.clone(), self.settings.racing.sample))
        };
        let mut look_ahead = forecast(
            &races,
            &self.settings.racing,
            self.games_left(),
            games_in_flight,
            population.failures(),
            known,
        );
        look_ahead.wants_a_generation &=
            races.last().is_some_and(|race| race.generation < last && !race.standings.is_empty());
        look_ahead
    }
}
