//! Which game is played on which board, and the registry of games.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::nogo::NoGo;
use super::{Game, Size};
use crate::error::Error;

/// A game that gridrace plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum GameName {
    /// Go in which a move may neither capture nor be suicide, and a side with no move loses.
    NoGo,
}

const NAMES: [(GameName, &str); 1] = [(GameName::NoGo, "nogo")];

impl Display for GameName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(NAMES[*self as usize].1)
    }
}

impl FromStr for GameName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let known = NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(text));
        known.map(|&(game, _)| game).ok_or_else(|| {
            let names = NAMES.map(|(_, name)| name).join(", ");
            Error::Input(format!("`{text}` is not a game that this build plays; it has: {names}"))
        })
    }
}

/// A game and its board.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rules {
    /// The game.
    pub game: GameName,
    /// The board.
    pub size: Size,
}

/// Code that is generic over the game, to be run on the one that [`Rules`] name.
pub trait WithGame {
    type Output;

    fn call<G: Game>(self) -> Self::Output;
}

impl Rules {
    /// The usual rules of `game`.
    pub fn new(game: GameName, size: Size) -> Self {
        Self { game, size }
    }

    /// Picks the smallest position type that holds the board. There are few, to bound build time.
    pub(crate) fn with_game<W: WithGame>(&self, code: W) -> W::Output {
        macro_rules! by_size {
            ($game:ident) => {
                match self.size.rows().max(self.size.columns()) {
                    ..=7 => code.call::<$game<7, 1>>(),
                    8..=9 => code.call::<$game<9, 2>>(),
                    10..=13 => code.call::<$game<13, 3>>(),
                    14.. => code.call::<$game<19, 6>>(),
                }
            };
        }
        match self.game {
            GameName::NoGo => by_size!(NoGo),
        }
    }
}
