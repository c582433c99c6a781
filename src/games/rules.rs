//! Which game is played on which board.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Color, Game, GameName, Move, PointSet, Size};
use crate::error::Error;

impl GameName {
    /// The board that a job has unless it says.
    pub(crate) fn usual_size(self) -> Size {
        let (rows, columns) = self.about().usual_size;
        Size::new(rows, columns).expect("these are sizes")
    }
}

/// Which repetitions Go forbids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Ko {
    /// Taking a single stone straight back.
    Simple,
    /// Any earlier arrangement of stones.
    Positional,
    /// Any earlier arrangement of stones with the same side to move.
    Situational,
}

/// Prints and parses the values of a type, in any letter case.
macro_rules! names {
    ($type:ident, $what:literal, $all:expr, $name:expr) => {
        impl Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str($name(*self))
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                let all = $all.iter().copied();
                all.clone().find(|&value| $name(value).eq_ignore_ascii_case(text)).ok_or_else(
                    || {
                        let choices = all.map($name).collect::<Vec<_>>().join(", ");
                        Error::Input(format!(
                            "`{text}` is not {}; the choices are {choices}",
                            $what
                        ))
                    },
                )
            }
        }
    };
}

names!(GameName, "a game", GameName::ALL, |game: GameName| game.about().name);
names!(Ko, "a ko rule", [Ko::Simple, Ko::Positional, Ko::Situational], |ko: Ko| [
    "simple",
    "positional",
    "situational"
][ko as usize]);

/// The points that the hollow 9x9 NoGo board lacks, as rows and columns from 0.
const HOLES: [(u8, u8); 8] = [(4, 1), (4, 2), (4, 6), (4, 7), (1, 4), (2, 4), (6, 4), (7, 4)];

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

/// Code that is generic over the game, to be run on the one that [`Rules`] name.
pub trait WithGame {
    type Output;

    fn call<G: Game>(self) -> Self::Output;
}

impl Rules {
    /// The usual rules of `game`.
    pub fn new(game: GameName, size: Size) -> Self {
        Self { game, size, komi: 7.5, ko: Ko::Positional, hollow: false, swap: false, handicap: 0 }
    }

    /// The largest komi of either sign.
    pub(crate) const MAX_KOMI: f64 = 1000.0;

    /// As SGF's `RU` has it.
    pub(crate) fn sgf_name(&self) -> &'static str {
        match self.game {
            GameName::NoGo if self.hollow => "Hollow NoGo",
            GameName::Hex if self.swap => "Hex with swap",
            game => game.about().sgf_name,
        }
    }

    /// The points of the board.
    pub(crate) fn points<P: PointSet>(&self) -> P {
        let holes = HOLES
            .iter()
            .filter(|_| self.hollow)
            .filter_map(|&(row, column)| P::slot_of(Move::Place { row, column }));
        holes.fold(P::rectangle(self.size), |points, hole| points - P::single(hole))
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
        let side = self.size.rows();
        let most = if side % 2 == 1 && side > 7 { 9 } else { 4 };
        if self.game != GameName::Go
            || side != self.size.columns()
            || side < 7
            || !(2..=most).contains(&count)
        {
            return None;
        }
        let (low, middle) = (if side >= 12 { 3 } else { 2 }, side / 2);
        let high = side - 1 - low;
        let stars = [
            (low, low),
            (high, high),
            (high, low),
            (low, high),
            (middle, low),
            (middle, high),
            (low, middle),
            (high, middle),
        ];
        let centre = (count > 4 && count % 2 == 1).then_some((middle, middle));
        let points = stars.into_iter().take(count - usize::from(centre.is_some())).chain(centre);
        Some(points.map(|(row, column)| Move::Place { row, column }).collect())
    }

    /// Runs `code` on the smallest position type that holds the board.
    pub(crate) fn with_game<W: WithGame>(&self, code: W) -> W::Output {
        self.game.with_side(self.size.rows().max(self.size.columns()), code)
    }
}
