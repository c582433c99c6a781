use std::collections::{BTreeMap, BTreeSet, HashMap};

use proptest::prelude::*;
use rand::seq::IndexedRandom;
use serde_json::Value;

use super::*;
use crate::common::Seed;
use crate::engine::games::{Board, GameName, Move, Rules, Size, WithGame, light_playouts};
use crate::testing::{color, moves, number, reference, seeded, sorted_moves};

fn rules(rows: u8, columns: u8) -> Rules {
    Rules::new(GameName::NoGo, Size::new(rows, columns).unwrap())
}

/// The rules as written: a move is legal if every group has a liberty after it.
#[derive(Clone)]
struct Naive {
    size: Size,
    stones: BTreeMap<(i32, i32), Color>,
}

impl Naive {
    fn has_liberty(&self, point: (i32, i32), seen: &mut BTreeSet<(i32, i32)>) -> bool {
        let on_board = |&(row, column): &(i32, i32)| {
            (0..self.size.rows().into()).contains(&row)
                && (0..self.size.columns().into()).contains(&column)
        };
        let (row, column) = point;
        let neighbours =
            [(row + 1, column), (row - 1, column), (row, column + 1), (row, column - 1)];
        seen.insert(point)
            && neighbours.into_iter().filter(on_board).any(|next| match self.stones.get(&next) {
                None => true,
                Some(&color) => color == self.stones[&point] && self.has_liberty(next, seen),
            })
    }

    fn all_breathe(&self) -> bool {
        self.stones.keys().all(|&point| self.has_liberty(point, &mut BTreeSet::new()))
    }

    fn with(&self, color: Color, mv: Move) -> Option<Self> {
        let Move::Place { row, column } = mv else { return None };
        let mut next = self.clone();
        next.stones.insert((row.into(), column.into()), color).is_none().then_some(next)
    }

    fn legal(&self, color: Color) -> Vec<Move> {
        Move::between((0, 0), (self.size.rows() - 1, self.size.columns() - 1))
            .filter(|&mv| self.with(color, mv).is_some_and(|next| next.all_breathe()))
            .collect()
    }
}

/// Checks that a vector playout ends in a legal position where the loser is to move and cannot.
struct PlayoutEndsLegally(Rules, Seed);

impl WithGame for PlayoutEndsLegally {
    type Output = ();

    fn call<G: Position>(self) {
        let Playout { outcome, played } = light_playouts(&G::new(&self.0), [self.1].into_iter())[0];
        let mut naive = Naive { size: self.0.size, stones: BTreeMap::new() };
        for color in [Color::Black, Color::White] {
            naive = played[color]
                .moves()
                .into_iter()
                .fold(naive, |naive, mv| naive.with(color, mv).unwrap());
        }
        let loser = [Color::Black, Color::White][(played[0].len() - played[1].len()) as usize];
        assert!(naive.all_breathe());
        assert_eq!(naive.legal(loser), []);
        assert_eq!(outcome, Outcome::Win(!loser));
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn legal_moves_match_the_naive_twin(rows in 1..=19u8, columns in 1..=19u8, seed: u64) {
        let mut board = Board::new(rules(rows, columns));
        let mut naive = Naive { size: board.rules().size, stones: BTreeMap::new() };
        let mut rng = Seed::new(seed).rng();
        let stride = 1 + usize::from(rows) * usize::from(columns) / 20;
        while let Some(&mv) = board.legal_moves(board.to_move()).choose(&mut rng) {
            naive = naive.with(board.to_move(), mv).unwrap();
            board.play(board.to_move(), mv).unwrap();
            if board.moves().len().is_multiple_of(stride) || board.outcome().is_some() {
                prop_assert_eq!(board.legal_moves(Color::Black), naive.legal(Color::Black));
                prop_assert_eq!(board.legal_moves(Color::White), naive.legal(Color::White));
            }
        }
    }

    #[test]
    fn playouts_end_as_the_naive_twin_says(rows in 1..=19u8, columns in 1..=19u8, seed: u64) {
        let rules = rules(rows, columns);
        rules.with_game(PlayoutEndsLegally(rules, Seed::new(seed)));
    }
}

/// Mean length, and Black's share of wins, of 400,000 playouts: to ±0.003 and ±0.08% (one σ).
fn playout_statistics<G: Position>(side: u8) -> (f64, f64) {
    let seeds = (0..400_000).map(|i| Seed::new(7).child(i));
    let results = light_playouts(&G::new(&rules(side, side)), seeds);
    let moves: u32 = results.iter().map(|result| (result.played[0] | result.played[1]).len()).sum();
    let wins = results.iter().filter(|result| result.outcome == Outcome::Win(Color::Black)).count();
    (f64::from(moves) / 4e5, wins as f64 / 4e5)
}

#[test]
fn playouts_have_the_known_length_and_winner() {
    let cases = [
        (playout_statistics::<NoGo<9, 2>>(9), (74.40, 0.502)),
        (playout_statistics::<NoGo<7, 1>>(7), (44.40, 0.508)),
        (playout_statistics::<NoGo<19, 6>>(7), (44.40, 0.508)),
    ];
    for ((moves, wins), (known_moves, known_wins)) in cases {
        assert!((moves - known_moves).abs() < 0.02, "{moves} moves");
        assert!((wins - known_wins).abs() < 0.003, "Black wins {wins}");
    }
}

type SmallNoGo = NoGo<19, 6>;

fn empty_board(case: &Value) -> SmallNoGo {
    SmallNoGo::new(&rules(number(&case["rows"]), number(&case["cols"])))
}

fn after(position: SmallNoGo, mv: Move) -> SmallNoGo {
    position.after(Points::<19, 6>::slot_of(mv).unwrap())
}

fn perft(position: SmallNoGo, depth: usize) -> u64 {
    let legal = position.legal(position.turn);
    match depth {
        0 => legal.len().into(),
        _ => legal.slots().map(|slot| perft(position.after(slot), depth - 1)).sum(),
    }
}

fn mover_wins(position: SmallNoGo, known: &mut HashMap<[u32; 2], bool>) -> bool {
    let width = position
        .stones
        .into_iter()
        .fold(position.empty, |all, stones| all | stones)
        .row(0)
        .count_ones();
    let key = position
        .stones
        .map(|stones| (0..19).rev().fold(0, |key, row| (key << width) | stones.row(row)));
    if let Some(&wins) = known.get(&key) {
        return wins;
    }
    let wins =
        position.legal(position.turn).slots().any(|slot| !mover_wins(position.after(slot), known));
    known.insert(key, wins);
    wins
}

#[test]
fn reference_perft_counts_agree() {
    for case in reference("nogo/perft.jsonl") {
        let position = moves(&case["moves"]).into_iter().fold(empty_board(&case), after);
        for (depth, count) in case["perft"].as_array().unwrap().iter().enumerate() {
            assert_eq!(perft(position, depth), *count, "{case}");
        }
    }
}

#[test]
fn reference_games_agree() {
    for case in reference("nogo/random_9x9.jsonl") {
        let mut board = Board::new(rules(9, 9));
        let mut legal = vec![board.legal_moves(Color::Black)];
        for mv in moves(&case["moves"]) {
            board.play(board.to_move(), mv).unwrap();
            legal.push(board.legal_moves(board.to_move()));
        }
        assert_eq!(case["legal_counts"], Value::from_iter(legal.iter().map(Vec::len)));
        for check in case["checks"].as_array().unwrap() {
            assert_eq!(legal[number::<usize>(&check["ply"])], sorted_moves(&check["legal"]));
        }
        assert_eq!(board.outcome(), Some(Outcome::Win(color(&case["winner"]))));
    }
}

#[test]
fn reference_solved_boards_of_up_to_12_points_agree() {
    for case in reference("nogo/solved_boards.jsonl") {
        if case["rows"].as_u64().unwrap() * case["cols"].as_u64().unwrap() > 12 {
            continue;
        }
        let position = empty_board(&case);
        let mut known = HashMap::new();
        let mut winning = position.legal(Color::Black).moves();
        winning.retain(|&mv| !mover_wins(after(position, mv), &mut known));
        assert_eq!(case["winner"], if winning.is_empty() { "second" } else { "first" }, "{case}");
        if !case["winning_first_moves"].is_null() {
            assert_eq!(winning, sorted_moves(&case["winning_first_moves"]), "{case}");
        }
    }
}

#[test]
fn reference_solved_positions_agree() {
    for case in reference("nogo/solved_positions.jsonl") {
        let lines: Vec<_> = case["board"].as_str().unwrap().split('|').collect();
        let mut position = SmallNoGo::new(&rules(lines.len() as u8, lines[0].len() as u8));
        for (line, row) in lines.iter().zip(0..) {
            for (symbol, column) in line.chars().zip(0..).filter(|&(symbol, _)| symbol != '.') {
                let color = if symbol == 'X' { Color::Black } else { Color::White };
                position = after(position.with_turn(color), Move::Place { row, column });
            }
        }
        for (color, key) in [(Color::Black, "black_to_move"), (Color::White, "white_to_move")] {
            assert_eq!(
                mover_wins(position.with_turn(color), &mut HashMap::new()),
                case[key] == "win",
                "{case}"
            );
        }
    }
}
