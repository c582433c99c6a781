use proptest::prelude::*;

use super::heavy::Heavy;
use super::playout::{End, Playouts};
use super::*;
use crate::common::Seed;
use crate::engine::games::{Board, GameName, History, Move, Rules, Size, random_game};
use crate::testing::{color, go_notation, number, reference, seeded, sorted_moves};

type Small = Go<9, 2>;

fn rules(side: u64) -> Rules {
    Rules::new(GameName::Go, Size::new(side as u8, side as u8).unwrap())
}

fn in_lanes<const N: usize, const W: usize>(starts: &[Start<Go<N, W>>]) -> Vec<End<N, W>> {
    let mut ends = Vec::new();
    Simd::best().run(Playouts {
        starts,
        guides: &[],
        policy: Heavy,
        ends: &mut |end| ends.push(end),
    });
    ends
}

fn alone<const N: usize, const W: usize>(starts: &[Start<Go<N, W>>]) -> Vec<End<N, W>> {
    let mut ends = Vec::new();
    one_at_a_time(Simd::best(), starts, &mut |end| ends.push(end));
    ends
}

fn ends_of(policy: PlayoutPolicy, starts: &[Start<Small>]) -> Vec<End<9, 2>> {
    let mut ends = Vec::new();
    play_to_the_end(Simd::best(), policy, &[], starts, &mut |end| ends.push(end));
    ends
}

fn points_only(mut moves: Vec<Move>) -> Vec<Move> {
    moves.retain(|&mv| mv != Move::Pass);
    moves
}

#[test]
fn reference_games_agree_under_every_ko_rule() {
    for case in [reference("go/random_9x9.jsonl"), reference("go/random_19x19.jsonl")].concat() {
        for ko in [Ko::Simple, Ko::Positional, Ko::Situational] {
            let rules =
                Rules { ko, komi: case["komi"].as_f64().unwrap(), ..rules(number(&case["size"])) };
            let moves = go_notation().parse_game(case["moves"].as_str().unwrap()).unwrap();
            for check in case["checks"].as_array().unwrap() {
                let board = Board::replay(rules, &moves[..number(&check["ply"])]).unwrap();
                assert_eq!(
                    points_only(board.legal_moves(board.to_move())),
                    sorted_moves(&check["legal"])
                );
            }
            let board = Board::replay(rules, &moves).unwrap();
            assert_eq!(board.stones(Color::Black), sorted_moves(&case["black"]));
            assert_eq!(board.stones(Color::White), sorted_moves(&case["white"]));
            assert_eq!(board.captured_by(Color::Black), case["captured_by_black"]);
            assert_eq!(board.captured_by(Color::White), case["captured_by_white"]);
            assert_eq!(board.margin().unwrap() + rules.komi, case["area_diff"].as_f64().unwrap());
            assert_eq!(board.result_text().unwrap(), case["result"]);
            assert!(board.outcome().is_some());
        }
    }
}

#[test]
fn reference_superko_positions_agree() {
    for case in reference("go/superko.jsonl") {
        let moves = go_notation().parse_game(case["moves"].as_str().unwrap()).unwrap();
        let mut history =
            History::<Small>::new(&Rules { ko: Ko::Simple, ..rules(number(&case["size"])) });
        history.follow(&moves);
        let color = color(&case["to_move"]);
        for (ko, key) in [
            (Ko::Simple, "legal_simple_ko"),
            (Ko::Positional, "legal_positional"),
            (Ko::Situational, "legal_situational"),
        ] {
            history.ko = ko;
            assert_eq!(
                points_only(history.position_for(color).legal(color).moves()),
                sorted_moves(&case[key]),
                "{key} of {case}"
            );
        }
    }
}

/// The rules as written: place the stone, remove enemy groups with no liberty, and refuse suicide.
fn naive_move(position: &Small, slot: Slot) -> Option<[Points<9, 2>; 2]> {
    let (mover, board) = (position.turn, position.empty | position.stones[0] | position.stones[1]);
    let breathing = |stones: [Points<9, 2>; 2], color: Color| {
        ((board - stones[0] - stones[1]).neighbours() & stones[color]).flood(stones[color])
    };
    let mut stones = position.stones;
    stones[mover] = stones[mover] | Points::single(slot);
    stones[!mover] = breathing(stones, !mover);
    (breathing(stones, mover) == stones[mover]).then_some(stones)
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn moves_match_the_naive_twin(rows in 1..=9u8, columns in 1..=9u8, seed: u64) {
        let game = random_game::<Small>(&Rules::new(GameName::Go, Size::new(rows, columns).unwrap()), Seed::new(seed));
        for pair in game.windows(2).filter(|pair| pair[1].passes < 2) {
            let (previous, position) = (pair[0], pair[1]);
            for slot in position.empty.slots() {
                let expected = naive_move(&position, slot).filter(|&stones| stones != previous.stones);
                let legal = position.legal(position.turn).contains(slot);
                prop_assert_eq!(legal.then(|| position.after(slot).stones), expected);
            }
        }
    }

    #[test]
    fn priors_are_the_same_in_every_position_type(side in 5..=9u64, seed: u64) {
        fn priors<G: Position>(position: &G) -> Vec<(i32, Vec<Move>)> {
            let mut priors = Vec::new();
            position.priors(&mut |weight, points| priors.push((weight, points.moves())));
            priors
        }
        let (rules, seed) = (rules(side), Seed::new(seed));
        let small: Vec<_> = random_game::<Small>(&rules, seed).iter().map(priors).collect();
        prop_assert!(random_game::<Go<13, 3>>(&rules, seed).iter().map(priors).eq(small.clone()));
        prop_assert!(random_game::<Go<19, 6>>(&rules, seed).iter().map(priors).eq(small));
    }

    /// A wrong capture, or a wrong count of liberties in the lanes, would leave one of these false.
    #[test]
    fn playouts_end_in_legal_positions_with_nothing_left_to_capture(side in 7..=9u64, seed: u64) {
        let start = Start { position: Small::new(&rules(side)), first: None, seed: Seed::new(seed) };
        let ends = [ends_of(PlayoutPolicy::Light, &[start]), in_lanes(&[start]), alone(&[start])];
        for end in ends.iter().flatten() {
            let position = end.position;
            for stones in position.stones {
                for group in stones.groups_in(stones) {
                    let least = if end.moves < 250 { 2 } else { 1 };
                    prop_assert!(position.liberties(group).len() >= least);
                }
            }
        }
    }
}

/// Each count must agree within five standard errors: the moves, the wins, and who first played on each point.
#[test]
fn heavy_playouts_have_the_same_chances_in_the_lanes_and_one_at_a_time() {
    fn check<const N: usize, const W: usize>(size: &str, playouts: u64) {
        let rules = Rules::new(GameName::Go, size.parse().unwrap());
        let game = random_game::<Go<N, W>>(&rules, Seed::new(1));
        let counts = |end: &End<N, W>| {
            let Playout { outcome, played } = end.playout;
            let points = end.position.board().slots();
            let first = points.flat_map(|slot| played.map(|played| played.contains(slot).into()));
            Vec::from_iter([end.moves, outcome.half_points(Color::Black)].into_iter().chain(first))
        };
        for position in game.iter().step_by(1 + game.len() / 6) {
            let starts = Vec::from_iter(Start::each(position, (0..playouts).map(Seed::new)));
            let [one, other] =
                [in_lanes, alone].map(|play| Vec::from_iter(play(&starts).iter().map(counts)));
            for place in 0..one[0].len() {
                let gaps = || {
                    one.iter().zip(&other).map(|(a, b)| f64::from(a[place]) - f64::from(b[place]))
                };
                let (sum, squares) =
                    (gaps().sum::<f64>(), gaps().map(|gap| gap * gap).sum::<f64>());
                assert!(sum * sum <= 25.0 * squares, "count {place} of {position:?}");
            }
        }
    }
    for size in ["1", "2", "3x5", "9"] {
        check::<9, 2>(size, 8000);
    }
    ["2x13", "13"].into_iter().for_each(|size| check::<13, 3>(size, 1500));
    ["19x3", "19"].into_iter().for_each(|size| check::<19, 6>(size, 500));
}

#[test]
fn light_playouts_have_the_known_length_and_winner() {
    let position = Small::new(&Rules { komi: 6.5, ..rules(9) });
    let starts =
        Vec::from_iter(Start::each(&position, (0..100_000).map(|i| Seed::new(7).child(i))));
    let ends = ends_of(PlayoutPolicy::Light, &starts);
    let moves = f64::from(ends.iter().map(|end| end.moves).sum::<u32>()) / 1e5;
    let wins = ends.iter().filter(|end| end.position.margin() > Some(0.0)).count() as f64 / 1e5;
    assert!(
        (moves - 111.0).abs() < 1.0 && (wins - 0.447).abs() < 0.006,
        "{moves} moves, Black wins {wins}"
    );
}

/// Black is `X`, and is to move. The last move, if any, is White's `@`.
fn position(rows: &[&str]) -> Small {
    let mut position = Small::new(&Rules::new(
        GameName::Go,
        Size::new(rows.len() as u8, rows[0].len() as u8).unwrap(),
    ));
    for (symbol, color) in [('X', Color::Black), ('O', Color::White), ('@', Color::White)] {
        for (line, row) in rows.iter().rev().zip(0..) {
            for (column, _) in line.match_indices(symbol) {
                let slot =
                    Points::<9, 2>::slot_of(Move::Place { row, column: column as u8 }).unwrap();
                position = position.with_turn(color).after(slot);
            }
        }
    }
    position.with_turn(Color::Black)
}

/// The share of playouts in which Black is the first to play on `point`.
fn black_gets(position: Small, policy: PlayoutPolicy, point: &str) -> f64 {
    let slot = Points::<9, 2>::slot_of(point.parse().unwrap()).unwrap();
    let starts = Vec::from_iter(Start::each(&position, (0..1000).map(Seed::new)));
    ends_of(policy, &starts).iter().filter(|end| end.playout.played[0].contains(slot)).count()
        as f64
        / 1e3
}

#[test]
#[rustfmt::skip]
fn heavy_playouts_answer_ataris_and_cut() {
    let atari = position(&[
        ".......",
        "..OO...",
        ".@XX...",
        "..OO...",
        ".......",
    ]);
    assert!(black_gets(atari, PlayoutPolicy::Heavy, "E3") > 0.9);
    assert!(black_gets(atari, PlayoutPolicy::Light, "E3") < 0.6);
    let cut = position(&[
        ".XXO...",
        ".XXO...",
        "OO@....",
        ".......",
        ".......",
    ]);
    assert!(black_gets(cut, PlayoutPolicy::Heavy, "D3") > 0.85);
}

#[test]
#[rustfmt::skip]
fn priors_read_a_ladder_and_its_breaker() {
    for (corner, is_worth_running) in [(".", false), ("X", true)] {
        let position = position(&[
            "........",
            "..O.....",
            ".OX@....",
            ".O......",
            "........",
            "........",
            &format!(".....{corner}.."),
            "........",
        ]);
        let (escape, mut weights) = (Points::<9, 2>::slot_of("C5".parse().unwrap()).unwrap(), Vec::new());
        position.priors(&mut |weight, moves| weights.extend(moves.contains(escape).then_some(weight)));
        assert_eq!(weights.iter().all(|&weight| weight > 0), is_worth_running, "{weights:?}");
    }
}

#[test]
#[rustfmt::skip]
fn playouts_tell_dead_stones_from_live_ones() {
    let position = position(&[
        "..XO...",
        ".OXO...",
        "..XO.X.",
        "XXXO...",
        "..XOOOO",
        ".XXO...",
        "..XO.O.",
    ]);
    assert_eq!(go_notation().move_list(position.stones_with_status(Status::Dead).moves()), "F5 B6");
}
