//! What is tuned: a player, or a point of a test function.

use super::space::Space;
use crate::engine::play::{Contestant, Ruleset};
use crate::kinds::shared::{Arena, GameRange};
use crate::methods::evolution::Function;

pub enum Objective {
    Match(Box<MatchObjective>),
    /// With the standard deviation of its noise. The coordinator evaluates it, sooner than it could be sent.
    Function(Function, f64),
}

/// A candidate's settings are a point of the space.
pub struct MatchObjective {
    pub arena: Arena<Ruleset>,
    pub space: Space,
    pub opponent: Contestant,
    pub games: u64,
}

impl MatchObjective {
    pub fn on_trial(&self, point: &[f64]) -> Contestant {
        self.space.on_trial(&self.space.settings_at(point)).contestant()
    }

    /// The player at a point, against the opponent.
    pub fn trial(&self, series: String, games: u64, name: String, point: &[f64]) -> GameRange {
        let players = [(name, self.on_trial(point)), ("opponent".into(), self.opponent.clone())];
        self.arena.games(series, games, players)
    }
}
