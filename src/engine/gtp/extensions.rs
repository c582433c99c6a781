//! The `gridrace-*` commands, by which the Python module plays without knowing any rule. Each answer is one line.

use serde_json::{Value, json};

use super::arguments::refusal;
use super::engine::{Command, Engine};
use crate::common::Result;

pub const COMMANDS: &[(&str, Command)] = &[
    ("gridrace-play", play),
    ("gridrace-legal", |Engine { board, .. }, _| Ok(board.rules().move_list(board.next_moves()))),
    ("gridrace-analyze", |engine, _| {
        let rules = engine.board.rules();
        Ok(Value::from_iter(engine.study()?.iter().map(|line| line.json(rules))).to_string())
    }),
    ("gridrace-board", |Engine { board, draw, .. }, _| {
        let moves = board.moves().iter().map(|&(_, mv)| board.rules().move_text(mv));
        let fields = json!({
            "moves": Vec::from_iter(moves), "to_move": board.to_move().name(), "result": board.final_result(),
            "text": board.to_string(), "svg": draw(board),
        });
        Ok(fields.to_string())
    }),
];

/// Plays the move that is given, or else the agent's, for the side to move.
fn play(engine: &mut Engine, words: &[&str]) -> Result<String> {
    let color = engine.board.to_move();
    match words {
        _ if engine.board.outcome().is_some() => Err(refusal("the game is over")),
        [] => Ok(engine.genmove(color, &[])?.0),
        [word] => {
            let mv = engine.board.parse_move(word)?;
            engine.board.play(color, mv).map(|()| engine.board.rules().move_text(mv))
        }
        _ => Err(refusal("syntax error")),
    }
}
