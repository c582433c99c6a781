//! The arguments of `lz-analyze` and its kin.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::arguments::{argument, refusal};
use crate::common::Result;
use crate::engine::games::{Board, Color, Move, PointSet, Points};
use crate::engine::search::mcts::Avoid;

/// A response that goes on after its `=`.
pub struct Analysis {
    pub color: Color,
    pub interval: Duration,
    pub avoid: Vec<Avoid>,
    pub last_report: Instant,
    /// Whether it ends by playing a move.
    pub plays: bool,
}

impl Analysis {
    /// From `[COLOR] [[interval] CENTISECONDS] [minmoves N] [avoid|allow COLOR MOVES PLIES]...`.
    pub fn new(mut words: &[&str], board: &Board, plays: bool) -> Result<Self> {
        let (mut color, mut interval) = (board.to_move(), Duration::from_secs(1));
        let (mut avoid, mut allow) = (Vec::new(), Vec::<Avoid>::new());
        while let [word, rest @ ..] = words {
            words = match (word.to_lowercase().as_str(), rest) {
                ("interval", _) => rest,
                ("minmoves", [_, rest @ ..]) => rest,
                ("avoid", [_, _, _, after @ ..]) => {
                    avoid.push(clause(rest, board)?);
                    after
                }
                ("allow", [_, _, _, after @ ..]) => {
                    allow.push(clause(rest, board)?);
                    after
                }
                _ => {
                    match word.parse::<u32>() {
                        Ok(centiseconds) => {
                            interval = Duration::from_millis(10) * centiseconds.max(1)
                        }
                        Err(_) => color = argument(words, 0)?,
                    }
                    rest
                }
            };
        }
        // As in Leela Zero, a side's `allow` clauses add up, and leave it its pass.
        for &Avoid { color, plies, .. } in &allow {
            let is_allowed =
                |mv: &Move| allow.iter().any(|own| own.color == color && own.moves.contains(mv));
            let mut moves = board.rules().points::<Points<19, 6>>().moves();
            moves.retain(|mv| !is_allowed(mv));
            avoid.push(Avoid { color, moves, plies });
        }
        Ok(Self { color, interval, avoid, last_report: Instant::now(), plays })
    }
}

/// `COLOR MOVES PLIES`, where the moves are split by commas, and `A1:C3` is a rectangle.
fn clause(words: &[&str], board: &Board) -> Result<Avoid> {
    let parse = |word| board.parse_move(word).map_err(|_| refusal("syntax error"));
    let mut moves = BTreeSet::new();
    for word in
        words[1].split(',').filter(|word| !word.is_empty() && !word.eq_ignore_ascii_case("resign"))
    {
        let (first, last) = word.split_once(':').unwrap_or((word, word));
        match (parse(first)?, parse(last)?) {
            (Move::Place { row, column }, Move::Place { row: last_row, column: last_column }) => {
                moves.extend(Move::between((row, column), (last_row, last_column)));
            }
            (pass, _) => drop(moves.insert(pass)),
        }
    }
    Ok(Avoid {
        color: argument(words, 0)?,
        moves: Vec::from_iter(moves),
        plies: argument(words, 2)?,
    })
}
