//! Patterns and lines of play, as a report draws them.

use crate::engine::games::{Color, Grid, Move, Rules};
use crate::engine::patterns::Pattern;
use crate::reports::pages::{BoardPicture, LineOfPlay, PatternPicture};

pub const PATTERN_KEY: &str = "The ring is the move, and black is the mover. A faded point may hold anything, and a dark one is \
    off the board. B, M, T and N are legal for both sides, the mover, the other and neither; E and F are their eyes in the \
    making; L is the last move; and a stone's number is its liberties.";

/// Those that guide playouts come first.
pub fn pattern_pictures<'a>(
    rules: Rules,
    patterns: impl Iterator<Item = &'a Pattern>,
) -> Vec<BoardPicture> {
    let (for_tree, guides): (Vec<_>, Vec<_>) = patterns.partition(|pattern| pattern.playout == 0);
    guides
        .into_iter()
        .chain(for_tree)
        .map(|pattern| pattern_picture(rules, pattern, String::new()))
        .collect()
}

pub fn pattern_picture(rules: Rules, pattern: &Pattern, label: String) -> BoardPicture {
    BoardPicture::Pattern(PatternPicture {
        label,
        diagram: pattern.diagram.on_one_line(),
        is_hexagonal: rules.grid() == Grid::Hexagonal,
        weight: pattern.weight,
        playout: pattern.playout,
    })
}

pub fn line_picture(rules: Rules, moves: &[(Color, Move)], caption: String) -> BoardPicture {
    let stone = |&(color, mv): &(Color, Move)| {
        (
            color == Color::Black,
            if let Move::Place { row, column } = mv { Some((row, column)) } else { None },
        )
    };
    BoardPicture::Line(LineOfPlay {
        size: (rules.size.rows(), rules.size.columns()),
        is_hexagonal: rules.grid() == Grid::Hexagonal,
        stones: moves.iter().map(stone).collect(),
        moves: rules.game_text(moves),
        caption,
    })
}
