//! Patterns, as a report draws them.

use crate::engine::games::{Board, Grid, Rules};
use crate::engine::mining::{Illustration, MinedPattern};
use crate::engine::patterns::Pattern;
use crate::reports::pages::{BoardPicture, PatternPicture, PositionPicture};
use crate::reports::point_of;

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
    BoardPicture::Pattern(PatternPicture { label, ..plain_picture(rules, pattern) })
}

pub fn mined_picture(rules: Rules, mined: &MinedPattern) -> BoardPicture {
    let position = mined.illustration.as_ref().and_then(|own| position_picture(rules, own));
    BoardPicture::Pattern(PatternPicture {
        share: mined.share,
        position,
        ..plain_picture(rules, &mined.pattern)
    })
}

fn plain_picture(rules: Rules, pattern: &Pattern) -> PatternPicture {
    PatternPicture {
        label: String::new(),
        diagram: pattern.diagram.on_one_line(),
        is_hexagonal: rules.grid() == Grid::Hexagonal,
        weight: pattern.weight,
        playout: pattern.playout,
        share: None,
        position: None,
    }
}

/// With the mover as Black, as in a pattern.
fn position_picture(
    rules: Rules,
    Illustration { moves, instead }: &Illustration,
) -> Option<PositionPicture> {
    let mut before = rules.parse_game(moves).ok()?;
    let (mover, chosen) = before.pop()?;
    let board = Board::replay(rules, &before).ok()?;
    Some(PositionPicture {
        size: (rules.size.rows(), rules.size.columns()),
        stones: [mover, !mover]
            .map(|color| board.stones(color).into_iter().filter_map(point_of).collect()),
        last_move: before.last().and_then(|&(_, mv)| point_of(mv)),
        chosen: point_of(chosen),
        instead: instead.as_ref().and_then(|text| point_of(rules.parse_move(text).ok()?)),
        moves: moves.clone(),
    })
}
