use std::collections::HashMap;

use rand::seq::IndexedRandom;

use super::bounds::Bounds;
use super::limited::leaf_score;
use super::*;
use crate::common::{Halt, Seed};
use crate::engine::games::{Board, Color, GameName, Move, Outcome, Rules};
use crate::engine::play::{Agent, Player};
use crate::engine::search::mcts::Budget;
use crate::engine::search::on_threads;
use crate::testing::{after_columns, reference, reference_lines, sorted_moves};

const ORDERS: [Order; 2] = [Order::BreadthFirst, Order::DepthFirst];

fn board(game: GameName, size: &str) -> Board {
    Board::new(Rules::new(game, size.parse().unwrap()))
}

/// A random game, stopped at its end or after `moves`.
fn random_position(mut board: Board, moves: usize, seed: u64) -> Board {
    let mut rng = Seed::new(seed).rng();
    for _ in 0..moves {
        if let Some(&mv) = board.legal_moves(board.to_move()).choose(&mut rng) {
            board.play(board.to_move(), mv).unwrap();
        }
    }
    board
}

fn scored_positions(file: &str) -> Vec<(Board, i32)> {
    let case = |line: &String| {
        let (columns, score) = line.split_once(' ').unwrap();
        (after_columns(columns), score.parse().unwrap())
    };
    reference_lines(&format!("connect4/{file}.txt")).iter().map(case).collect()
}

/// Plain negamax on the referee's board. `end` scores a finished game, or one at depth 0.
fn naive(board: &mut Board, depth: u32, end: &dyn Fn(&Board) -> i32) -> i32 {
    if depth == 0 || board.outcome().is_some() {
        return end(board);
    }
    let moves = board.legal_moves(board.to_move());
    let score = |mv| {
        board.play(board.to_move(), mv).unwrap();
        let score = -naive(board, depth - 1, end);
        board.undo();
        score
    };
    moves.into_iter().map(score).max().unwrap()
}

#[test]
fn states_are_counted_once_in_both_orders_on_any_threads() {
    let mut states = 0;
    for line in reference_lines("connect4/positions_per_ply.txt").iter().take(10).skip(1) {
        let (depth, count) = line.split_once(' ').unwrap();
        states += count.parse::<u64>().unwrap();
        for (order, threads) in
            ORDERS.into_iter().flat_map(|order| [1, 2, 7].map(|threads| (order, threads)))
        {
            let minimax = Minimax { depth: depth.parse().unwrap(), order, threads };
            let searched = minimax.search(Bitboard::default(), &Halt::default()).unwrap();
            assert_eq!(searched.states, states, "{minimax:?}");
            assert!(threads > 1 || searched.repeated == 0);
        }
    }
}

#[test]
fn limited_scores_are_those_of_plain_negamax() {
    for seed in 0..60 {
        let mut board = random_position(after_columns(""), seed as usize % 41, seed);
        let expected = naive(&mut board, 4, &|board| leaf_score(Bitboard::of(board)));
        for order in ORDERS.into_iter().filter(|_| board.outcome().is_none()) {
            let searched = Minimax { depth: 4, order, threads: 3 }
                .search(Bitboard::of(&board), &Halt::default())
                .unwrap();
            assert_eq!(
                searched.moves.iter().map(|(_, score)| *score).max(),
                Some(expected),
                "{board}"
            );
        }
    }
}

#[cfg(feature = "gpu")]
#[test]
fn a_gpu_gives_the_same_scores() {
    let (gpu, halt) = (crate::engine::gpu::Gpu::open().unwrap(), Halt::default());
    let minimax = Minimax { depth: 4, order: Order::BreadthFirst, threads: 2 };
    for seed in 0..60 {
        let root = Bitboard::of(&random_position(after_columns(""), seed as usize % 41, seed));
        let after = |state: Bitboard| state.moves().map(move |cell| state.after(cell));
        let states = Vec::from_iter(after(root).flat_map(after).chain([root]));
        let on_cpu = states.iter().copied().map(leaf_score).collect();
        assert_eq!(super::limited::leaf_scores(gpu, states.into_iter()), Some(on_cpu));
        assert_eq!(minimax.search_with(Some(gpu), root, &halt), minimax.search(root, &halt));
    }
}

#[test]
fn exact_scores_are_those_of_plain_negamax() {
    let solver = Solver::new(BoundTable::new(0), 2);
    let end = |board: &Board| match board.outcome() {
        Some(Outcome::Win(winner)) => board.stones(winner).len() as i32 - 22,
        _ => 0,
    };
    let positions =
        (0..3000).map(|seed| random_position(after_columns(""), 33 + seed as usize % 10, seed));
    let late: Vec<_> = positions.filter(|board| board.moves().len() >= 33).collect();
    assert!(late.len() > 100);
    for mut board in late {
        assert_eq!(score_of(Bitboard::of(&board), &solver), naive(&mut board, 42, &end), "{board}");
    }
}

/// BitBully 0.0.79 gives these scores too.
#[test]
fn a_threat_at_the_top_of_a_column_does_not_bar_the_foot_of_the_next() {
    let solver = Solver::new(BoundTable::new(0), 1);
    for (columns, score) in [
        ("33613362716332711622", 8),
        ("62123777732272313371366261", 2),
        ("4211551443343145245352253223", 2),
        ("712662277732772161633332131661", 1),
    ] {
        assert_eq!(score_of(Bitboard::of(&after_columns(columns)), &solver), score, "{columns}");
    }
}

#[test]
fn winners_are_those_of_plain_negamax() {
    for seed in 0..40 {
        let game = [GameName::NoGo, GameName::Hex][seed as usize % 2];
        let mut board = random_position(board(game, "3x4"), 5 + seed as usize % 3, seed);
        let mover = board.to_move();
        let expected = if naive(&mut board, 12, &|_| -1) > 0 { mover } else { !mover };
        assert_eq!(winners(&board, &[], 0, 2), [expected], "{board}");
    }
}

#[test]
fn every_reference_connect_four_score_agrees() {
    let solver = Solver::new(BoundTable::new(16 << 20), 2);
    for file in ["Test_L3_R1", "Test_L2_R1", "Test_L2_R2", "Test_L1_R1"] {
        for (board, score) in scored_positions(file) {
            assert_eq!(score_of(Bitboard::of(&board), &solver), score, "{board}");
        }
    }
}

fn winning_moves(board: &Board) -> (Color, Vec<Move>) {
    let moves = board.legal_moves(Color::Black);
    let winners = winners(board, &moves, 64 << 20, 2);
    let winning = moves.iter().zip(&winners[1..]).filter(|(_, winner)| **winner == Color::Black);
    (winners[0], winning.map(|(mv, _)| *mv).collect())
}

#[test]
fn the_reference_nogo_boards_of_up_to_16_points_and_hex_to_4x4_agree() {
    for case in reference("nogo/solved_boards.jsonl") {
        if case["rows"].as_u64().unwrap() * case["cols"].as_u64().unwrap() <= 16 {
            let (winner, moves) = winning_moves(&board(
                GameName::NoGo,
                &format!("{}x{}", case["rows"], case["cols"]),
            ));
            assert_eq!(["first", "second"][winner], case["winner"], "{case}");
            assert!(
                case["winning_first_moves"].is_null()
                    || moves == sorted_moves(&case["winning_first_moves"]),
                "{case}"
            );
        }
    }
    for line in reference_lines("hex/winning_first_moves.txt").iter().take(3) {
        let (size, cells) = line.split_once(' ').unwrap();
        let board = board(GameName::Hex, size);
        let mut expected: Vec<_> =
            cells.split(' ').map(|cell| board.parse_move(cell).unwrap()).collect();
        expected.sort();
        assert_eq!(winning_moves(&board), (Color::Black, expected));
    }
}

#[test]
fn mcts_keeps_the_win_in_95_percent_of_won_endgames() {
    let solver = Solver::new(BoundTable::new(0), 1);
    let (mut won, mut kept) = (0, 0);
    for (mut board, _) in scored_positions("Test_L3_R1").into_iter().filter(|(_, score)| *score > 0)
    {
        let agent = Agent::baseline(GameName::Connect4).with_budget(Budget::Playouts(10_000));
        let choice = Player::new(agent, 1).choose(&board).unwrap().unwrap();
        board.play(board.to_move(), choice.chosen).unwrap();
        (won, kept) = (won + 1, kept + u32::from(score_of(Bitboard::of(&board), &solver) < 0));
    }
    println!("it kept {kept} of {won} wins");
    assert!(100 * kept >= 95 * won, "{kept} of {won}");
}

#[test]
fn threads_that_race_for_the_same_keys_lose_no_insert_and_see_no_torn_score() {
    const KEYS: u64 = 200_000;
    let key = |number: u64| Seed::new(number).bits() % ScoreTable::MAX_KEY + 1;
    let score = |key: u64| (key % 511) as i32 - 255;
    let table = ScoreTable::new(KEYS as usize);
    let made = on_threads(16, |thread| {
        // Half of the threads go backwards, so that they cross however they are scheduled.
        let keys =
            (0..KEYS).map(|number| key(if thread % 2 == 0 { number } else { KEYS - 1 - number }));
        let is_new = |&key: &u64| {
            let (entry, is_new) = table.entry(key);
            assert!(entry.score().is_none_or(|seen| seen == score(key)));
            if is_new {
                entry.set(score(key));
            }
            is_new
        };
        keys.filter(is_new).collect::<Vec<_>>()
    });
    let mut makers = HashMap::<u64, u32>::new();
    made.concat().into_iter().for_each(|key| *makers.entry(key).or_default() += 1);
    assert!(
        (0..KEYS)
            .map(key)
            .all(|key| makers[&key] == 1 && table.entry(key).0.score() == Some(score(key)))
    );
}

#[test]
fn threads_that_fight_over_a_few_buckets_never_read_another_keys_bounds() {
    let bounds = |hash: u64| Bounds { low: -((hash % 31) as i32), high: (hash % 29) as i32 };
    let table = BoundTable::new(0);
    let hits = on_threads(16, |thread| {
        let is_hit = |&step: &u64| {
            // Eight hashes for each of two buckets, which differ in one bit that is stored.
            let draw = Seed::new(thread as u64).child(step).bits();
            let hash = ((draw & 1) << 63) | (1 << (((draw >> 1) % 8) * 6 + 4));
            let found = table.get(hash);
            assert!(found.is_none_or(|found| found == bounds(hash)));
            table.put(hash, bounds(hash), 1 + (draw >> 60));
            found.is_some()
        };
        (0..100_000).filter(is_hit).count()
    });
    assert!(hits.iter().all(|&hits| hits > 10_000), "{hits:?}");
}
