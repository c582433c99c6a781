//! The games that every method plays, and the order in which workers get them.

use std::collections::HashSet;
use std::ops::Range;

use super::Campaign;
use super::series::SeriesId;
use crate::engine::play::{Contestant, Games};
use crate::kinds::shared::{Optimizer, STORED_GAMES};
use crate::methods::racing::{LookAhead, Standing, Upcoming, Verdict, forecast};
use crate::methods::stats::Sample;
use crate::runner::TaskId;

impl Campaign {
    /// Those of a milestone, of the method's `own` games, of the next look, and then of the forecast.
    pub(super) fn race_tasks(
        &self,
        own: impl IntoIterator<Item = Games>,
        count: usize,
        busy: &HashSet<TaskId>,
        ahead: &mut LookAhead,
    ) -> Vec<Games> {
        let milestone =
            (self.milestone_due() > 0).then(|| self.milestone_games(self.milestone_due()));
        let certain = milestone.into_iter().chain(own).flat_map(|games| self.tasks(games, busy));
        let mut tasks: Vec<_> = certain.take(count).collect();
        let room = count - tasks.len();
        let Some(next) = self.upcoming().filter(|_| room > 0) else { return tasks };
        tasks.extend(self.tasks(self.race_games(&next), busy).take(room));
        if tasks.len() < count && ahead.is_outdated() {
            let task_size = self.race_games(&next).natural_count();
            *ahead = self.forecast((busy.len() + room) as u64 * task_size);
        }
        while tasks.len() < count
            && let Some(mut look) = ahead.looks.pop_front()
        {
            if !look.overlaps(&next) && self.may_race(look.generation, look.candidate) {
                tasks.extend(self.tasks(self.race_games(&look), busy).take(count - tasks.len()));
            }
            if let Some(last) = tasks.get(count - 1) {
                look.games.start = last.numbers.end;
                ahead.looks.push_front(look);
            }
        }
        tasks
    }

    pub(super) fn games_between(
        &self,
        series: impl ToString,
        numbers: Range<u64>,
        mut players: [Contestant; 2],
    ) -> Games {
        // The second is a baseline, whose forfeits must give the first nothing.
        if let Contestant::Outside(baseline) = &mut players[1] {
            baseline.starting = None;
        }
        let games = Games::new(series.to_string(), numbers, self.seed, self.ruleset(), players);
        // An engine's games cannot be replayed, so all are stored.
        let store_below = if self.variants().is_some() { u64::MAX } else { STORED_GAMES };
        Games { store_below, random_moves: self.random_moves, ..games }
    }

    pub(super) fn race_games(&self, look: &Upcoming) -> Games {
        let challenger = self.search().challenger(look.generation, look.candidate);
        let players = [challenger, self.racer(self.steps(), None)];
        let series = self.race_series(look.generation, look.candidate);
        let games = self.games_between(series, look.games.clone(), players);
        Games { paired: self.settings.racing.sample == Sample::Pair, ..games }
    }

    pub(super) fn milestone_games(&self, games: u64) -> Games {
        let series = SeriesId::Milestone { baseline: self.steps() };
        self.games_between(series, 0..games, self.latest_and_first())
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
        let (racing, (later, failures)) = (&self.settings.racing, self.search().outlook());
        let races: Vec<_> = std::iter::once(self.state.race.clone()).chain(later).collect();
        let known = |look: &Upcoming| {
            let series = self.race_series(look.generation, look.candidate);
            Some(self.complete(series, look.games.end)?.tally(look.games.clone(), racing.sample))
        };
        let mut ahead =
            forecast(&races, racing, self.games_left(), games_in_flight, failures, known);
        let last = self.settings.budgets.max_iterations.unwrap_or(u64::MAX);
        ahead.wants_a_generation &=
            races.last().is_some_and(|race| race.generation < last && !race.standings.is_empty());
        ahead
    }
}
