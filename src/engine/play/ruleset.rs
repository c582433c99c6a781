//! Whose rules a game is played by.

use serde::{Deserialize, Serialize};

use super::opening::Opening;
use super::outside::Program;
use crate::common::config::{Fault, in_range};
use crate::engine::games::{Board, GameName, Rules};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Ruleset {
    /// A game that gridrace plays itself.
    Board(Rules),
    External(Box<ExternalGame>),
}

/// A game that only another program knows. Its players are all outside engines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExternalGame {
    /// It answers GoGui's `gogui-rules_*` commands.
    pub referee: Program,
    /// The arguments of `boardsize`. With none, the referee is asked.
    pub size: Option<String>,
}

impl From<Rules> for Ruleset {
    fn from(rules: Rules) -> Self {
        Self::Board(rules)
    }
}

impl Ruleset {
    pub fn board(&self) -> Option<Rules> {
        if let Self::Board(rules) = self { Some(*rules) } else { None }
    }

    pub fn game(&self) -> Option<GameName> {
        self.board().map(|rules| rules.game)
    }

    pub fn referee(&self) -> Option<Program> {
        if let Self::External(game) = self { Some(game.referee.clone()) } else { None }
    }

    /// The random moves that give some 100,000 openings, as many for each side, on at most a quarter of the board.
    pub fn usual_random_moves(&self) -> usize {
        let Some(rules) = self.board() else { return 4 };
        let board = Board::new(rules);
        let choices = board.legal_moves(board.to_move()).len().max(2) as u64;
        let enough = (2..).step_by(2).find(|&moves| choices.pow(moves) >= 100_000).unwrap_or(0);
        (enough as usize).min(rules.size.points() / 4)
    }

    pub fn check_random_moves(&self, count: usize) -> Result<(), Fault> {
        match self.board() {
            Some(rules) => Opening::check_random_moves(count, rules),
            None => in_range("random_moves", count, 0..=1000),
        }
    }
}
