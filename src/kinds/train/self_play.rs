//! The games of a generation, and their players.

use super::Training;
use super::events::{MILESTONE, RACE, SERIES};
use super::settings::Settings;
use super::state::{Lineup, Made};
use crate::common::Shared;
use crate::engine::model::Model;
use crate::engine::play::{Agent, Contestant};
use crate::kinds::shared::GameRange;

/// At first, playouts know far more than the model does. So the starting agent plays until the model has had lessons
/// on this many games. On a large board, that saves it many thousands of its own.
const STARTING_GAMES: u64 = 512;
/// Playouts then give this share of a leaf's value in self-play.
const FIRST_MIXING: f64 = 0.5;
/// That is halved after this many games, and is a third after twice as many.
const GAMES_TO_HALVE_MIXING: f64 = 2000.0;
/// With less, the playouts are not worth their time.
const LEAST_MIXING: f64 = 0.07;

impl Training {
    /// The starting agent with a model. With none, it gets playouts for a model's cost: on a small board, few
    /// enough that a first model can win its race.
    pub(super) fn agent(&self, model: Option<&Shared<Model>>) -> Agent {
        let with = |model: &Shared<Model>| self.first.clone().with_model("", model.clone());
        match model.or(self.first.own_model()) {
            Some(model) => with(model),
            None => self.first.clone().charged(&with(&self.state.learning), self.arena.rules.game),
        }
    }

    /// As it plays in a generation, with its name.
    pub(super) fn explorer(&self, made: Option<&Made>, generation: u64) -> (String, Contestant) {
        let mut agent = self.agent(made.map(|made| &made.model));
        if agent.model.is_some() {
            let games = generation.saturating_mul(self.settings.games) as f64;
            let mixing = FIRST_MIXING / (1.0 + games / GAMES_TO_HALVE_MIXING);
            agent.settings.mixing = if mixing < LEAST_MIXING { 0.0 } else { mixing };
            (agent.explores, agent.settings.reuse_tree) = (true, false);
        }
        // The end of a game shows who owns each point.
        agent.settings.resign_below = 0.0;
        let name = made.map_or("start".into(), |made| format!("model {}", made.generation));
        (name, Contestant::BuiltIn(agent))
    }

    pub(super) fn contest_games(&self, lineup: &Lineup) -> u64 {
        if lineup.contest.is_some() { self.settings.contest_games() } else { 0 }
    }

    /// Those of the generation that is so far `ahead` of this one, if this many are its candidate's.
    pub(super) fn games_ahead(&self, ahead: usize, contest_games: u64) -> Vec<GameRange> {
        let (Lineup { newest, contest }, generation) =
            (&self.state.lineups[ahead], self.generation() + ahead as u64);
        let race_games = Settings::race_games(contest_games);
        let counts = [race_games, contest_games - race_games, self.settings.games - contest_games];
        let is_a_beginner = self.first.model.is_none()
            && self.settings.records.is_none()
            && newest.generation.saturating_sub(1) * self.settings.games < STARTING_GAMES;
        let range = |(letter, count): (char, u64)| {
            let players = match contest {
                _ if ![RACE, MILESTONE].contains(&letter) => {
                    [Some(newest).filter(|_| !is_a_beginner); 2]
                }
                Some((candidate, best)) => [Some(candidate), best.as_ref()],
                None => [None; 2],
            };
            let mut range = self.arena.games(
                format!("{letter}{generation}"),
                count,
                players.map(|made| self.explorer(made, generation)),
            );
            (range.games.store_below, range.games.paired) =
                (u64::MAX, [RACE, MILESTONE].contains(&letter));
            range
        };
        SERIES.into_iter().zip(counts).filter(|&(_, count)| count > 0).map(range).collect()
    }

    /// The generations whose games may be played now. The budgets leave some out.
    pub(super) fn open_generations(&self) -> usize {
        let Self { state, settings: Settings { games, budgets, .. }, .. } = self;
        let by_games =
            budgets.max_games.map(|most| most.saturating_sub(state.search_games) / games);
        let by_generations =
            budgets.max_iterations.map(|most| most.saturating_sub(state.generations));
        let known = if self.is_reading_records() { 0 } else { state.lineups.len() as u64 };
        by_games.into_iter().chain(by_generations).fold(known, u64::min) as usize
    }
}
