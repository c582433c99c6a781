//! Helpers for the unit tests.

use std::io::Write;
use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::common::Result;
use crate::engine::games::{Board, Color, GameName, Move, Rules};

/// Property tests draw the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// For moves in GTP's notation, on any board.
pub fn go_notation() -> Rules {
    Rules::new(GameName::Go, GameName::Go.usual_size())
}

pub fn replay(rules: Rules, moves: &str) -> Result<Board> {
    Board::replay(rules, &rules.parse_game(moves).unwrap())
}

pub fn number<T: TryFrom<u64>>(value: &Value) -> T {
    value.as_u64().and_then(|number| number.try_into().ok()).unwrap()
}

pub fn color(name: &Value) -> Color {
    name.as_str().unwrap().parse().unwrap()
}

pub fn moves(list: &Value) -> Vec<Move> {
    list.as_str().unwrap().split_whitespace().map(|mv| mv.parse().unwrap()).collect()
}

pub fn sorted_moves(list: &Value) -> Vec<Move> {
    let mut moves = moves(list);
    moves.sort();
    moves
}

pub fn reference_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/reference").join(name)
}

/// The lines of a JSON-lines file of outside reference data, or none where it is absent.
pub fn reference(name: &str) -> Vec<Value> {
    reference_lines(name).iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn reference_lines(name: &str) -> Vec<String> {
    let path = reference_path(name);
    let Ok(text) = std::fs::read_to_string(&path) else {
        // Written past the test harness, which would swallow `eprintln!`.
        writeln!(std::io::stderr(), "skipped: {} is absent", path.display()).unwrap();
        return Vec::new();
    };
    text.lines().map(str::to_owned).collect()
}

/// A game of Connect Four, as the reference files write one.
pub fn after_columns(columns: &str) -> Board {
    let mut board = Board::new(Rules::new(GameName::Connect4, GameName::Connect4.usual_size()));
    for column in columns.chars() {
        board.play(board.to_move(), board.parse_move(&column.to_string()).unwrap()).unwrap();
    }
    board
}
