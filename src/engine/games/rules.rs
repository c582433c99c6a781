//! Which game is played on which board.

use serde::{Deserialize, Serialize};

use super::about::Variant;
use super::notation::{Color, Ko, Move, Size};
use super::points::PointSet;
use super::position::WithGame;
use super::registry::GameName;
use crate::common::Error;
use crate::common::config::Fault;

/// A game and its board.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rules {
    /// The game.
    pub game: GameName,
    /// The board.
    pub size: Size,
    /// Go: the points added to White's area.
    pub komi: f64,
    /// Go: which repetitions are illegal.
    pub ko: Ko,
    /// NoGo on 9x9: B5, C5, G5, H5, E2, E3, E7 and E8 are neither playable nor liberties.
    pub hollow: bool,
    /// Hex on a square board: White's first move may take over Black's stone.
    #[serde(default)]
    pub swap: bool,
    /// Go: the fixed handicap that a job's referee places before each game.
    pub(crate) handicap: usize,
}

impl Rules {
    /// The usual rules of `game`.
    pub fn new(game: GameName, size: Size) -> Self {
        Self { game, size, komi: 7.5, ko: Ko::Positional, hollow: false, swap: false, handicap: 0 }
    }

    /// Runs `code` on the smallest position type that holds the board.
    pub(crate) fn with_game<W: WithGame>(&self, code: W) -> W::Output {
        self.game.with_side(self.size.rows().max(self.size.columns()), code)
    }

    /// As SGF's `RU` has it.
    pub(crate) fn sgf_name(&self) -> &'static str {
        let about = self.game.about();
        (about.sgf_name)(self.into()).unwrap_or(about.title)
    }

    /// The komi, in a game that has one.
    pub(crate) fn komi_if_counted(&self) -> Option<f64> {
        self.game.about().is_counted.then_some(self.komi)
    }

    /// Fails if the game cannot be played on this board.
    pub(crate) fn check_size(&self) -> Result<(), Error> {
        (self.game.about().check_size)(self.size).map_err(Error::Input)
    }

    /// Checks the values of the game's own keys.
    pub(crate) fn check_keys(&self) -> Result<(), Fault> {
        (self.game.about().check)(self.into())
    }

    /// The points of the board.
    pub(crate) fn points<P: PointSet>(&self) -> P {
        Variant::from(self).points()
    }

    /// The moves that place this game's handicap.
    pub(crate) fn handicap_opening(&self) -> Vec<(Color, Move)> {
        self.handicap_stones(self.handicap)
            .into_iter()
            .flatten()
            .map(|stone| (Color::Black, stone))
            .collect()
    }

    /// Where GTP puts a fixed handicap, if the board has room for it.
    pub(crate) fn handicap_stones(&self, count: usize) -> Option<Vec<Move>> {
        (self.game.about().handicap)(self.size, count)
    }
}

impl From<&Rules> for Variant {
    fn from(&Rules { game, size, komi, hollow, swap, handicap, .. }: &Rules) -> Self {
        Self { about: game.about(), size, komi, hollow, swap, handicap }
    }
}
