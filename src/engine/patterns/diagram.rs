//! A pattern's shape, and its text form.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::engine::games::{Cell, GameName, MAX_RADIUS, Offset};

const CELLS: [(char, Option<Cell>); 16] = [
    ('?', None),
    ('X', Some(Cell::Own)),
    ('O', Some(Cell::Opponent)),
    ('.', Some(Cell::Empty)),
    ('#', Some(Cell::OffBoard)),
    ('B', Some(Cell::Both)),
    ('M', Some(Cell::Mine)),
    ('T', Some(Cell::Theirs)),
    ('N', Some(Cell::Neither)),
    ('1', Some(Cell::OwnInAtari)),
    ('2', Some(Cell::OwnWithTwoLiberties)),
    ('C', Some(Cell::OpponentInAtari)),
    ('W', Some(Cell::OpponentWithTwoLiberties)),
    ('L', Some(Cell::LastMove)),
    ('E', Some(Cell::OwnEye)),
    ('F', Some(Cell::OpponentEye)),
];

/// The symbols that mark the move itself.
const MOVES: [(char, Option<Cell>); 3] =
    [('*', None), ('@', Some(Cell::Both)), ('!', Some(Cell::Mine))];

/// The cells that matter around a move. The others are "don't care".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagram(pub(super) Arc<BTreeMap<Offset, Cell>>);

impl Diagram {
    /// With `/` between rows.
    pub fn on_one_line(&self) -> String {
        self.to_string().trim_end().replace(' ', "").replace('\n', "/")
    }

    pub fn cells(&self) -> impl Iterator<Item = (Offset, Cell)> + '_ {
        self.0.iter().map(|(&offset, &cell)| (offset, cell))
    }

    /// The distinct rotations and reflections that `game` has, this one included.
    pub fn symmetries(&self, game: GameName) -> Vec<Self> {
        let images = game.about().symmetries.iter().map(|&symmetry| self.image(symmetry));
        let mut images = Vec::from_iter(images);
        images.sort();
        images.dedup();
        images
    }

    pub fn image(&self, symmetry: u8) -> Self {
        Self(Arc::new(
            self.cells().map(|(offset, cell)| (turned(offset, symmetry), cell)).collect(),
        ))
    }
}

/// Under one of a game's [`symmetries`](crate::engine::games::About::symmetries).
pub fn turned((row, column): Offset, symmetry: u8) -> Offset {
    let (row, column) = if symmetry & 4 == 0 { (row, column) } else { (column, row) };
    (if symmetry & 1 == 0 { row } else { -row }, if symmetry & 2 == 0 { column } else { -column })
}

impl From<BTreeMap<Offset, Cell>> for Diagram {
    fn from(cells: BTreeMap<Offset, Cell>) -> Self {
        Self(cells.into())
    }
}

impl Display for Diagram {
    /// A square with the move in the middle.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let radius =
            self.0.keys().map(|(row, column)| row.abs().max(column.abs())).fold(1, i8::max);
        for row in (-radius..=radius).rev() {
            for column in -radius..=radius {
                let symbols = if (row, column) == (0, 0) { &MOVES[..] } else { &CELLS };
                let cell = self.0.get(&(row, column)).copied();
                let (symbol, _) =
                    symbols.iter().find(|(_, meaning)| *meaning == cell).ok_or(fmt::Error)?;
                write!(f, "{symbol}{}", if column < radius { ' ' } else { '\n' })?;
            }
        }
        Ok(())
    }
}

impl FromStr for Diagram {
    type Err = String;

    /// Rows end at a line end or a `/`. Blanks and letter case do not matter.
    fn from_str(text: &str) -> Result<Self, String> {
        let rows: Vec<Vec<char>> = text
            .split(['\n', '/'])
            .map(|row| {
                row.chars().filter(|c| !c.is_whitespace()).map(|c| c.to_ascii_uppercase()).collect()
            })
            .filter(|row: &Vec<char>| !row.is_empty())
            .collect();
        let meaning = |table: &[(char, Option<Cell>)], symbol| {
            table.iter().find(|(known, _)| *known == symbol).map(|&(_, cell)| cell)
        };
        let (mut moves, mut cells) = (Vec::new(), Vec::new());
        for (y, row) in rows.iter().enumerate() {
            if row.len() != rows[0].len() {
                return Err(format!(
                    "row {} of the diagram has {} cells, and row 1 has {}",
                    y + 1,
                    row.len(),
                    rows[0].len()
                ));
            }
            for (x, &symbol) in row.iter().enumerate() {
                let as_move = meaning(&MOVES, symbol).inspect(|_| moves.push((y, x)));
                let cell = as_move.or(meaning(&CELLS, symbol)).ok_or_else(|| {
                    let known = CELLS.iter().chain(&MOVES).map(|(symbol, _)| symbol.to_string());
                    format!(
                        "row {} of the diagram has `{symbol}`; use {}",
                        y + 1,
                        known.collect::<Vec<_>>().join(" ")
                    )
                })?;
                cells.extend(cell.map(|cell| (y, x, cell)));
            }
        }
        let [(move_y, move_x)] = moves[..] else {
            return Err(format!(
                "a diagram marks one move with *, @ or !, and this one marks {}",
                moves.len()
            ));
        };
        let place = |(y, x, cell): (usize, usize, Cell)| {
            if y.abs_diff(move_y).max(x.abs_diff(move_x)) > MAX_RADIUS as usize {
                return Err(format!(
                    "a cell of the diagram is more than {MAX_RADIUS} points from the move"
                ));
            }
            Ok(((move_y.wrapping_sub(y) as i8, x.wrapping_sub(move_x) as i8), cell))
        };
        cells.into_iter().map(place).collect::<Result<_, _>>().map(Arc::new).map(Self)
    }
}

/// Files hold the text. Messages hold the cells, since a coordinator sends hundreds of diagrams with each task.
impl Serialize for Diagram {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Diagram {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return String::deserialize(deserializer)?.parse().map_err(D::Error::custom);
        }
        let diagram = Self(Arc::deserialize(deserializer)?);
        let is_near = |step| (-MAX_RADIUS..=MAX_RADIUS).contains(&step);
        let fits = diagram.cells().all(|((row, column), _)| is_near(row) && is_near(column));
        fits.then_some(diagram).ok_or_else(|| D::Error::custom("a cell is too far from the move"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diagram(text: &str) -> Diagram {
        text.parse().unwrap()
    }

    #[test]
    fn every_way_of_typing_a_diagram_means_the_same() {
        let clean = "? X ?\n? @ #\n? ? ?\n";
        for typed in [clean, "x?/@#", "\r\n  ?x?\r\n\r\n\t?@#\r\n"] {
            assert_eq!(diagram(typed).to_string(), clean);
        }
    }

    #[test]
    fn a_bad_diagram_names_its_fault() {
        for (text, fault) in [
            ("X?/*", "row 2 of the diagram has 1 cells"),
            ("X*/?Z", "row 2 of the diagram has `Z`"),
            ("X.O", "marks 0"),
            ("*@", "marks 2"),
            ("X???*", "more than 3 points"),
        ] {
            assert!(text.parse::<Diagram>().unwrap_err().contains(fault), "{text}");
        }
    }

    #[test]
    fn equal_images_count_once() {
        let counts =
            ["*", "X*X", "X*", "XO/?*"].map(|text| diagram(text).symmetries(GameName::Go).len());
        assert_eq!(counts, [1, 2, 4, 8]);
    }
}
