//! The games of a generation, and their players.

use super::Training;
use super::state::Candidate;
use crate::common::Shared;
use crate::engine::model::{Model, StudiedGame};
use crate::engine::play::{Agent, Contestant};
use crate::kinds::shared::{GameRange, Optimizer};

impl Training {
    /// The starting agent with a model. With none, it gets playouts for a model's cost: on a small board, few
    /// enough that a first model can win its race.
    pub(super) fn agent(&self, model: Option<&Shared<Model>>) -> Agent {
        let with = |model: &Shared<Model>| self.first.clone().with_model("", model.clone());
        match model.or(self.first.model.as_ref()) {
            Some(model) => with(model),
            None => self.first.clone().charged(&with(&self.state.latest), self.arena.rules.game),
        }
    }

    pub(super) fn explorer(&self, model: Option<&Shared<Model>>) -> Contestant {
        let mut agent = self.agent(model);
        if agent.model.is_some() {
            (agent.explores, agent.settings.reuse_tree) = (true, false);
        }
        // The end of a game shows who owns each point.
        agent.settings.resign_below = 0.0;
        Contestant::BuiltIn(agent)
    }

    /// This generation's: those of the race, and those of the milestone.
    pub(super) fn self_play(&self) -> Vec<GameRange> {
        let (Self { state, settings, .. }, generation) = (self, self.generation());
        let (best, candidate) = (state.best.as_ref(), state.candidate.as_ref());
        let baseline = (format!("baseline {}", state.accepted.len()), self.explorer(best));
        let contender =
            candidate.map_or(baseline.clone(), |Candidate { model, made_in, .. }| {
                (format!("model {made_in}"), self.explorer(Some(model)))
            });
        let range = |(letter, count): (char, u64)| {
            let mut range = self.arena.games(
                format!("{letter}{generation}"),
                count,
                [contender.clone(), baseline.clone()],
            );
            let games = &mut range.games;
            (games.store_below, games.random_moves, games.paired) =
                (u64::MAX, settings.random_moves, candidate.is_some());
            range
        };
        let counts = [('g', settings.race_games()), ('m', settings.games - settings.race_games())];
        counts.into_iter().map(range).collect()
    }

    /// This generation's games, once they are all in.
    pub(super) fn studied_games(&self) -> Vec<StudiedGame> {
        let opening = self.arena.rules.handicap + self.settings.random_moves;
        let mut studied = Vec::new();
        for (series, games) in &self.state.moves {
            for (&number, moves) in games {
                let for_black =
                    |first: u8| if number.is_multiple_of(2) { first } else { 2 - first };
                let half_points =
                    self.series(series).half_points(number).map(for_black).map(u32::from);
                studied.push(StudiedGame { moves: moves.clone(), opening, half_points });
            }
        }
        studied
    }
}
