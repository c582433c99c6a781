//! The games of the trained model against the starting agent.

use super::Training;
use super::events::Terms;
use super::settings::Settings;
use crate::engine::play::{Agent, Contestant};
use crate::engine::search::mcts::Budget;
use crate::kinds::shared::GameRange;

pub const VALIDATED: [&str; 2] = ["the trained agent", "the starting agent"];

impl Training {
    /// A model's games hardly vary outside self-play, so these have random moves even if self-play has none.
    pub(super) fn choose_terms(&self) -> Terms {
        let (rules, with_model) = (self.arena.rules, self.agent(Some(&self.state.learning)));
        let playouts = self.first.clone().playouts_against_a_model(&with_model, rules);
        Terms {
            playouts: playouts.filter(|_| self.first.model.is_none()),
            random_moves: self.settings.random_moves.max(Settings::usual_random_moves(rules)),
        }
    }

    /// As the validation has it. A log with no terms had those of self-play.
    pub(super) fn starting_agent(&self) -> Agent {
        match self.state.terms.and_then(|terms| terms.playouts) {
            Some(playouts) => self.first.clone().with_budget(Budget::Playouts(playouts)),
            None => self.agent(None),
        }
    }

    pub(super) fn validation_games(&self) -> GameRange {
        let start = self.starting_agent();
        let trained = self.result().map_or(start.clone(), |made| self.agent(Some(&made.model)));
        let players = [(VALIDATED[0], trained), (VALIDATED[1], start)]
            .map(|(name, agent)| (name.to_owned(), Contestant::BuiltIn(agent)));
        let mut range = self.arena.games(String::new(), 0, players);
        range.games.random_moves =
            self.state.terms.map_or(self.settings.random_moves, |terms| terms.random_moves);
        range
    }
}
