//! What every method shares: the race under way, its looks, and the milestones.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use super::events::{Event, Milestone};
use super::mine::{Mine, Teacher};
use super::race::Population;
use super::screen::Pipeline;
use super::series::SeriesId;
use super::settings::{Method, Settings};
use super::totals::Totals;
use super::variants::Variants;
use crate::common::Estimate;
use crate::engine::games::Rules;
use crate::engine::play::{Agent, Ruleset};
use crate::kinds::shared::Series;
use crate::methods::racing::{Look, LookAhead, Race, Upcoming, Verdict};

pub struct Campaign {
    pub(super) settings: Settings,
    pub(super) seed: u64,
    pub(super) subject: Subject,
    pub(super) random_moves: usize,
    pub(super) teacher: Teacher,
    /// The candidates that the job lists.
    pub(super) own: Vec<Candidate>,
    pub(super) state: State,
    pub(super) look_ahead: LookAhead,
}

/// What a campaign improves.
pub enum Subject {
    /// The first baseline, which gains patterns.
    Agent(Agent, Rules),
    Engine(Variants, Ruleset),
}

#[derive(Serialize, Deserialize)]
pub struct State {
    pub method: MethodState,
    pub race: Race,
    pub totals: Totals,
    /// Results that a decision may still need, by their series' names.
    pub series: HashMap<String, Series>,
}

#[derive(Serialize, Deserialize)]
pub enum MethodState {
    Race(Population),
    Screen(Pipeline),
    Mine(Box<Mine>),
}

impl Campaign {
    pub(super) fn new(settings: Settings, seed: u64, subject: Subject) -> Self {
        let (own, first_patterns) = match &subject {
            Subject::Agent(first, _) => (
                settings.candidates.iter().cloned().map(Candidate::Pattern).collect(),
                &first.patterns[..],
            ),
            Subject::Engine(variants, _) => (variants.listed.clone(), &[][..]),
        };
        let method = match settings.method {
            Method::Race => MethodState::Race(Population::new(&own)),
            Method::Screen => MethodState::Screen(Pipeline::new(first_patterns)),
            Method::Mine => MethodState::Mine(Box::default()),
        };
        let (race, totals, series, look_ahead, teacher) = Default::default();
        let state = State { method, race, totals, series };
        Self { settings, seed, subject, random_moves: 0, teacher, own, state, look_ahead }
    }

    /// The number of the latest baseline.
    pub(super) fn steps(&self) -> usize {
        self.state.totals.steps()
    }

    /// A series, once it has its first `games` games.
    pub(super) fn complete(&self, series: SeriesId, games: u64) -> Option<&Series> {
        self.state.series.get(&series.to_string()).filter(|series| series.in_order() >= games)
    }

    pub(super) fn games_left(&self) -> u64 {
        let most = self.settings.budgets.max_games.unwrap_or(u64::MAX);
        most.saturating_sub(self.state.totals.search_games)
    }

    /// The games that the latest baseline has yet to play against the first.
    pub(super) fn milestone_due(&self) -> u64 {
        let last = self.state.totals.milestones.last();
        let measured = last.map_or(0, |milestone| milestone.accepted);
        if self.steps() > measured { self.settings.milestone_games } else { 0 }
    }

    /// That milestone, if its games are in.
    pub(super) fn milestone(&self) -> Option<Event> {
        let (accepted, games) = (self.steps(), self.milestone_due());
        let counts = self.complete(SeriesId::Milestone { baseline: accepted }, games)?.pairs(games);
        let estimate = Estimate::of_pairs(counts, self.settings.budgets.confidence);
        Some(Event::Milestone(Milestone { accepted, games, estimate, counts }))
    }

    pub(super) fn race_series(&self, generation: u64, candidate: usize) -> SeriesId {
        SeriesId::Race { baseline: self.steps(), generation, candidate }
    }

    /// The games of the next look, unless the race is over.
    pub(super) fn upcoming(&self) -> Option<Upcoming> {
        let race = &self.state.race;
        let candidate = race.select()?;
        let games = race.games_of_next_look(candidate, &self.settings.racing);
        Some(Upcoming { generation: race.generation, candidate, games })
    }

    /// Those of the next look, in this race or else in the next.
    pub(super) fn look_size(&self) -> u64 {
        let games = self.upcoming().map_or(0..self.settings.racing.first_look, |look| look.games);
        games.end - games.start
    }

    /// The next look, if its games are in.
    pub(super) fn next_look(&self) -> Option<Look> {
        let (Upcoming { generation, candidate, games }, racing) =
            (self.upcoming()?, &self.settings.racing);
        let series = self.complete(self.race_series(generation, candidate), games.end)?;
        let look = self.state.race.judge(candidate, series.tally(games, racing.sample), racing);
        let verdict = if self.has_crashed(&look) { Verdict::Discarded } else { look.verdict };
        Some(Look { verdict, ..look })
    }

    /// Whether a variant has forfeited one of a look's games.
    fn has_crashed(&self, look: &Look) -> bool {
        let series = self.complete(self.race_series(look.generation, look.candidate), 0);
        self.variants().is_some() && series.is_some_and(|own| own.has_a_forfeit_in(look.games))
    }

    pub(super) fn apply_look(&mut self, look: &Look) -> Result<Option<String>, String> {
        let before = self.state.race.standings.get(look.candidate).filter(|before| {
            (look.generation, look.look) == (self.state.race.generation, before.looks + 1)
                && look.games > before.games
        });
        let before = before.ok_or("this look does not follow from the lines before it")?;
        let new_games = look.games - before.games;
        self.state.totals.crashed += u64::from(self.has_crashed(look));
        let State { method, race, totals, .. } = &mut self.state;
        race.apply(look, &self.settings.racing);
        totals.count_look(look, new_games);
        let accepted = match method {
            MethodState::Race(population) => population.settle(look, totals),
            MethodState::Screen(pipeline) => pipeline.settle(look, totals),
            MethodState::Mine(mine) => mine.settle(look, totals),
        };
        let (score, low) = (100.0 * look.counts.mean(), 100.0 * look.low);
        let Look { generation, games, .. } = look;
        Ok(accepted.map(|name| {
            format!("generation {generation}: accepted {name}, {score:.1}% in {games} games (at least {low:.1}%)")
        }))
    }
}
