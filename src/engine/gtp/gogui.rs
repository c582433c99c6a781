//! The `gogui-rules_*` commands, by which GoGui plays a game whose rules it does not know.
//! The answers follow what its `GenericBoard.java` reads.

use super::engine::{Command, Engine};
use crate::engine::games::{Board, Color, Grid, Move};

pub const COMMANDS: &[(&str, Command)] = &[
    ("gogui-rules_game_id", |engine, _| Ok(engine.board.rules().game.about().title.into())),
    ("gogui-rules_board_size", |engine, _| Ok(size(engine))),
    ("gogui-rules_board", |engine, _| Ok(diagram(&engine.board))),
    ("gogui-rules_side_to_move", |engine, _| Ok(engine.board.to_move().name().into())),
    ("gogui-rules_legal_moves", |engine, _| Ok(legal_moves(&engine.board))),
    ("gogui-rules_captured_count", |Engine { board, .. }, _| {
        Ok(format!("{} {}", board.captured_by(Color::Black), board.captured_by(Color::White)))
    }),
    ("gogui-rules_final_result", |engine, _| {
        Ok(engine.board.final_result().unwrap_or_else(|| "unknown".into()))
    }),
];

/// Columns and then rows, or one number for a square.
fn size(engine: &mut Engine) -> String {
    engine.has_told_gogui_the_size = true;
    let size = engine.board.rules().size;
    if size.rows() == size.columns() {
        size.to_string()
    } else {
        format!("{} {}", size.columns(), size.rows())
    }
}

/// GoGui takes the last line for row 1, which in Hex is the top.
fn diagram(board: &Board) -> String {
    let mut rows: Vec<_> = (0..board.rules().size.rows()).collect();
    if board.rules().grid() == Grid::Square {
        rows.reverse();
    }
    rows.into_iter().map(|row| format!("\n{}", board.row_text(row).replace(' ', ""))).collect()
}

/// GoGui looks for points in capitals, and takes an empty list for the end of the game.
fn legal_moves(board: &Board) -> String {
    let moves = board.next_moves().into_iter();
    let word = |mv| match (mv, board.rules().move_text(mv)) {
        (Move::Pass, word) => word,
        (_, point) => point.to_uppercase(),
    };
    moves.map(word).collect::<Vec<_>>().join(" ")
}
