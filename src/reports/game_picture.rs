//! A game in progress as a picture, for reports, notebooks and the web page.

use super::pages::{GamePicture, Ground};
use crate::engine::games::{Board, Color, Grid, Move, Variant};

/// Larger numbers do not fit on a stone.
const MOST_NUMBERED: usize = 99;

/// With a dot on the last move, and no caption.
pub fn game_picture(board: &Board) -> GamePicture {
    let rules = board.rules();
    let name = |row, column, is_kept: fn(&char) -> bool| {
        rules.move_text(Move::Place { row, column }).chars().filter(is_kept).collect()
    };
    let stones = [Color::Black, Color::White].into_iter().flat_map(|color| {
        let points = board.stones(color).into_iter().filter_map(point_of);
        points.map(move |point| (point, color == Color::Black, None))
    });
    GamePicture {
        ground: match rules.grid() {
            Grid::Hexagonal => Ground::Hexagons,
            _ if board.moves_are_drops() => Ground::Slots,
            _ => Ground::Lines,
        },
        coordinates: [
            (0..rules.size.rows()).map(|row| name(row, 0, char::is_ascii_digit)).collect(),
            (0..rules.size.columns())
                .map(|column| name(0, column, char::is_ascii_alphabetic))
                .collect(),
        ],
        holes: (rules.game.about().holes)(Variant::from(&rules)).into(),
        stones: stones.collect(),
        last_move: board.moves().last().and_then(|&(_, mv)| point_of(mv)),
        moves: rules.game_text(board.moves()),
        caption: String::new(),
    }
}

/// Each stone has the number of its move, unless the game is too long for that.
pub fn numbered_picture(board: &Board, caption: String) -> GamePicture {
    let mut picture = GamePicture { caption, ..game_picture(board) };
    for (point, _, number) in &mut picture.stones {
        let ply = board.moves().iter().rposition(|&(_, mv)| point_of(mv) == Some(*point));
        *number = ply.map(|ply| ply + 1).filter(|_| board.moves().len() <= MOST_NUMBERED);
    }
    picture
}

/// Its row and its column.
pub fn point_of(mv: Move) -> Option<(u8, u8)> {
    if let Move::Place { row, column } = mv { Some((row, column)) } else { None }
}
