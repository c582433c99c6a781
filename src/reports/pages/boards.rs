//! What a picture of a board shows, apart from how it is drawn. A point is a row and a column, from the bottom left.

use serde_json::{Value, json};

pub enum BoardPicture {
    Pattern(PatternPicture),
    Game(GamePicture),
}

pub struct PatternPicture {
    /// It may be empty.
    pub label: String,
    /// With `/` between its rows.
    pub diagram: String,
    pub is_hexagonal: bool,
    pub weight: i32,
    /// Its chance in playouts.
    pub playout: i32,
    /// Of the legal moves, those that it matches.
    pub share: Option<f64>,
    /// A position where it matters.
    pub position: Option<PositionPicture>,
}

/// Black is to move.
pub struct PositionPicture {
    pub size: (u8, u8),
    /// Black's and White's.
    pub stones: [Vec<(u8, u8)>; 2],
    pub last_move: Option<(u8, u8)>,
    /// The move that a pattern favours, and any that would come first without it.
    pub chosen: Option<(u8, u8)>,
    pub instead: Option<(u8, u8)>,
    /// The game up to and with the chosen move.
    pub moves: String,
}

/// A position of a game.
pub struct GamePicture {
    pub ground: Ground,
    /// The names of the rows, and of the columns.
    pub coordinates: [Vec<String>; 2],
    /// Those that the board lacks.
    pub holes: Vec<(u8, u8)>,
    /// Each stone's point, whether it is Black's, and any number on it.
    pub stones: Vec<((u8, u8), bool, Option<usize>)>,
    pub last_move: Option<(u8, u8)>,
    /// The game so far.
    pub moves: String,
    pub caption: String,
}

/// What the stones lie on.
#[derive(Clone, Copy, PartialEq)]
pub enum Ground {
    Lines,
    /// Black's sides are the top and the bottom.
    Hexagons,
    /// As in Connect Four.
    Slots,
}

impl BoardPicture {
    pub const MOST_DRAWN: usize = 60;

    pub(super) fn data(&self) -> Value {
        match self {
            Self::Pattern(PatternPicture {
                label,
                diagram,
                weight,
                playout,
                share,
                position,
                ..
            }) => {
                let mut row = json!({ "diagram": diagram, "weight": weight, "playout": playout, "label": label });
                if let Some(share) = share {
                    (row["share"], row["moves"]) =
                        (json!(share), json!(position.as_ref().map(|own| &own.moves)));
                }
                row
            }
            Self::Game(GamePicture { moves, caption, .. }) => {
                json!({ "moves": moves, "note": caption })
            }
        }
    }
}
