//! Which game is played on which board, and the registry of games.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::connect4::Connect4;
use super::go::Go;
use super::hex::Hex;
use super::nogo::NoGo;
use super::{Color, Game, Move, PointSet, Size};
use crate::error::Error;

/// A game that gridrace plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum GameName {
    /// Go in which a move may neither capture nor be suicide, and a side with no move loses.
    NoGo,
    /// Go with area scoring and no suicide.
    Go,
    /// Black joins the top and the bottom, and White the left and the right.
    Hex,
    /// Discs fall to the bottom of their columns, and four in a line win.
    Connect4,
}

impl GameName {
    /// The board that a job has unless it says.
    pub(crate) fn usual_size(self) -> Size {
        let (rows, columns) = [(9, 9), (9, 9), (11, 11), (6, 7)][self as usize];
        Size::new(rows, columns).expect("these are sizes")
    }

    /// The maps of the grid that keep its neighbours. In each, bit 0 flips the rows, bit 1 flips the
    /// columns, and bit 2 exchanges the two.
    pub(crate) fn symmetries(self) -> &'static [u8] {
        match self {
            Self::NoGo | Self::Go => &[0, 1, 2, 3, 4, 5, 6, 7],
            Self::Hex => &[0, 3, 4, 7],
            Self::Connect4 => &[0, 2],
        }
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

/// Prints and parses the variants of an enum, in any letter case.
macro_rules! names {
    ($type:ident, $what:literal: $($variant:ident $name:literal),*) => {
        impl Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $name),* })
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                match text.to_ascii_lowercase().as_str() {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(Error::Input(format!("`{text}` is not {}; the choices are {}", $what, [$($name),*].join(", ")))),
                }
            }
        }
    };
}

names!(GameName, "a game": NoGo "nogo", Go "go", Hex "hex", Connect4 "connect4");
names!(Ko, "a ko rule": Simple "simple", Positional "positional", Situational "situational");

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
            GameName::Go => "Chinese",
            GameName::NoGo if self.hollow => "Hollow NoGo",
            GameName::NoGo => "NoGo",
            GameName::Hex if self.swap => "Hex with swap",
            GameName::Hex => "Hex",
            GameName::Connect4 => "Connect Four",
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

    /// Picks the smallest position type that holds the board. There are few, to bound build time.
    pub(crate) fn with_game<W: WithGame>(&self, code: W) -> W::Output {
        match (self.game, self.size.rows().max(self.size.columns())) {
            (GameName::NoGo, ..=7) => code.call::<NoGo<7, 1>>(),
            (GameName::NoGo, 8..=9) => code.call::<NoGo<9, 2>>(),
            (GameName::NoGo, 10..=13) => code.call::<NoGo<13, 3>>(),
            (GameName::NoGo, 14..) => code.call::<NoGo<19, 6>>(),
            (GameName::Go, ..=9) => code.call::<Go<9, 2>>(),
            (GameName::Go, 10..=13) => code.call::<Go<13, 3>>(),
            (GameName::Go, 14..) => code.call::<Go<19, 6>>(),
            (GameName::Hex, ..=7) => code.call::<Hex<7, 1>>(),
            (GameName::Hex, 8..=11) => code.call::<Hex<11, 3>>(),
            (GameName::Hex, 12..=13) => code.call::<Hex<13, 3>>(),
            (GameName::Hex, 14..) => code.call::<Hex<19, 6>>(),
            (GameName::Connect4, ..=7) => code.call::<Connect4<7, 1>>(),
            (GameName::Connect4, 8..) => code.call::<Connect4<19, 6>>(),
        }
    }
}
