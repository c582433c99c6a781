//! Colours, moves, ko rules and board sizes as people write them.

use std::fmt::{self, Display};
use std::ops::{Index, IndexMut, Not};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::common::Error;

/// The most rows, and the most columns, of a board.
pub const MAX_SIDE: u8 = 19;

/// GTP's column letters, which skip I.
pub const COLUMNS: &[u8; MAX_SIDE as usize] = b"ABCDEFGHJKLMNOPQRST";

/// The one of `all` that prints as `text`, in any letter case.
pub fn find_named<T: Copy + Display>(text: &str, what: &str, all: &[T]) -> Result<T, Error> {
    let names: Vec<_> = all.iter().map(T::to_string).collect();
    let found = names.iter().position(|name| name.eq_ignore_ascii_case(text));
    found.map(|index| all[index]).ok_or_else(|| {
        Error::Input(format!("`{text}` is not {what}; the choices are {}", names.join(", ")))
    })
}

/// A side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Color {
    /// Moves first.
    Black,
    /// Moves second.
    White,
}

impl Color {
    /// `B` or `W`, as GTP and SGF have it.
    pub(crate) fn letter(self) -> char {
        ['B', 'W'][self]
    }

    pub(crate) fn name(self) -> &'static str {
        ["black", "white"][self]
    }
}

impl Not for Color {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        match self {
            Self::Black => Self::White,
            Self::White => Self::Black,
        }
    }
}

impl<T> Index<Color> for [T; 2] {
    type Output = T;

    #[inline(always)]
    fn index(&self, color: Color) -> &T {
        &self[color as usize]
    }
}

impl<T> IndexMut<Color> for [T; 2] {
    #[inline(always)]
    fn index_mut(&mut self, color: Color) -> &mut T {
        &mut self[color as usize]
    }
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.to_ascii_lowercase().as_str() {
            "b" | "black" => Ok(Self::Black),
            "w" | "white" => Ok(Self::White),
            _ => Err(Error::Input(format!("`{text}` is not a colour; write black or white"))),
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

impl Ko {
    const ALL: [Self; 3] = [Self::Simple, Self::Positional, Self::Situational];
}

impl Display for Ko {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["simple", "positional", "situational"][*self as usize])
    }
}

impl FromStr for Ko {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        find_named(text, "a ko rule", &Self::ALL)
    }
}

/// How a game ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// This side won.
    Win(Color),
    /// Neither side won.
    Draw,
}

impl Outcome {
    /// The outcome of a game that Black leads by `margin`.
    pub(crate) fn of_margin(margin: f64) -> Self {
        match margin {
            0.0 => Self::Draw,
            _ => Self::Win(if margin > 0.0 { Color::Black } else { Color::White }),
        }
    }

    /// 2 for a win, 1 for a draw, 0 for a loss.
    #[inline(always)]
    pub(crate) fn half_points(self, color: Color) -> u32 {
        match self {
            Self::Win(winner) => 2 * u32::from(winner == color),
            Self::Draw => 1,
        }
    }
}

/// A move, written as in GTP: `A1` is the bottom left point. [`Rules::move_text`](crate::Rules::move_text) has Hex's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Move {
    /// A stone on a point.
    Place {
        /// From 0, at the bottom.
        row: u8,
        /// From 0, at the left.
        column: u8,
    },
    /// No stone: a pass, or in Hex the swap.
    Pass,
}

impl Move {
    /// The points of the rectangle between two corners, each a row and a column, a row after another.
    pub(crate) fn between(one: (u8, u8), other: (u8, u8)) -> impl Iterator<Item = Self> {
        let span = |a: u8, b: u8| a.min(b)..=a.max(b);
        let row = move |row| span(one.1, other.1).map(move |column| Self::Place { row, column });
        span(one.0, other.0).flat_map(row)
    }
}

impl Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Place { row, column } => {
                let letter = COLUMNS.get(usize::from(column)).map_or('?', |&letter| letter.into());
                write!(f, "{letter}{}", u32::from(row) + 1)
            }
            Self::Pass => f.write_str("pass"),
        }
    }
}

impl FromStr for Move {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let point = || {
            let (letter, number) = text.split_at_checked(1)?;
            let letter = letter.as_bytes()[0].to_ascii_uppercase();
            let column = COLUMNS.iter().position(|&column| column == letter)? as u8;
            let row = number.parse::<u8>().ok()?.checked_sub(1)?;
            Some(Self::Place { row, column })
        };
        let pass = text.eq_ignore_ascii_case("pass").then_some(Self::Pass);
        pass.or_else(point)
            .ok_or_else(|| Error::Input(format!("`{text}` is not a move such as D4")))
    }
}

/// The size of a board, written `9` or `3x5` (rows, then columns).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    rows: u8,
    columns: u8,
}

impl Size {
    /// Fails unless both sides are from 1 to 19.
    pub fn new(rows: u8, columns: u8) -> Result<Self, Error> {
        if [rows, columns].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            Ok(Self { rows, columns })
        } else {
            Err(Error::Input(format!("a board has 1 to {MAX_SIDE} rows and columns")))
        }
    }

    /// The number of rows.
    pub fn rows(self) -> u8 {
        self.rows
    }

    /// The number of columns.
    pub fn columns(self) -> u8 {
        self.columns
    }

    pub(crate) fn points(self) -> usize {
        usize::from(self.rows) * usize::from(self.columns)
    }
}

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.rows == self.columns {
            write!(f, "{}", self.rows)
        } else {
            write!(f, "{}x{}", self.rows, self.columns)
        }
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (rows, columns) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
        let side = |side: &str| match side.trim().parse::<i64>() {
            Ok(side) => Ok(u8::try_from(side).unwrap_or(0)),
            Err(_) => Err(Error::Input(format!("`{text}` is not a size such as 9 or \"3x5\""))),
        };
        Self::new(side(rows)?, side(columns)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_use_gtp_coordinates() {
        assert_eq!("j10".parse::<Move>().unwrap(), Move::Place { row: 9, column: 8 });
        assert_eq!(Move::Place { row: 18, column: 18 }.to_string(), "T19");
        assert_eq!("PASS".parse::<Move>().unwrap(), Move::Pass);
        for bad in ["", "I3", "A0", "A", "é1", "A999"] {
            assert!(bad.parse::<Move>().is_err(), "{bad}");
        }
    }

    #[test]
    fn sizes_give_rows_then_columns() {
        assert_eq!("3 X 5".parse::<Size>().unwrap(), Size { rows: 3, columns: 5 });
        assert_eq!("9".parse::<Size>().unwrap().to_string(), "9");
        for bad in ["0", "20", "-3", "265", "3x", "3x4x5", "nine"] {
            assert!(bad.parse::<Size>().is_err(), "{bad}");
        }
    }
}
