//! What every game must do.

use std::collections::HashSet;
use std::sync::Arc;

use rand::seq::IndexedRandom;

use super::cell::PlayoutPolicy;
use super::notation::{Color, Move, Outcome, Size};
use super::points::PointSet;
use super::position::{MOVES_A_POINT, Position, Start, moves_that_end_in, random_game};
use super::rules::Rules;
use super::symmetry::Symmetry;
use crate::common::Seed;
use crate::engine::games::added::{AddedPosition, AnyGame};
use crate::engine::lanes::Simd;

/// The random games that an added game is checked on.
const GAMES: u64 = 20;

/// Tests a game that was added with [`add_game`](crate::add_game), on one board. Call it from a test.
///
/// It plays random games, and checks what the search relies on. Moves are on the board, each is listed
/// once, and the same move always leads to the same position. Games end, and a playout's result depends
/// on its own start alone. A game that says that it is symmetric is so. It cannot know whether the rules are the ones that you meant: for that, count
/// the move sequences of each length against published figures, as `examples/othello.rs` does.
///
/// # Panics
///
/// At the first fault, which it names; or if the game is a built-in one.
pub fn check_game(rules: Rules) {
    let start =
        rules.game.about().start.expect("the built-in games are checked by gridrace's own tests");
    for seed in (0..GAMES).map(Seed::new) {
        check_rules(start(rules.size), rules.size, seed);
        check_positions::<AddedPosition>(rules, seed);
        for symmetry in Symmetry::all(&rules) {
            check_symmetry(start(rules.size), rules.size, symmetry, seed);
        }
    }
}

/// The side to move at each ply of the longest game.
fn turns(size: Size) -> impl Iterator<Item = Color> {
    [Color::Black, Color::White].into_iter().cycle().take(MOVES_A_POINT * size.points())
}

/// The image of a game must be a game too, with the same result. A symmetry that changes the start is never used.
fn check_symmetry(start: Arc<dyn AnyGame>, size: Size, symmetry: Symmetry, seed: Seed) {
    let image = |&mv: &Move| symmetry.apply(mv, size);
    let stone = |mv| match mv {
        Move::Place { row, column } => start.stone(row, column),
        Move::Pass => None,
    };
    let mut points = Move::between((0, 0), (size.rows() - 1, size.columns() - 1));
    if points.any(|point| stone(point) != stone(image(&point))) {
        return;
    }
    let (mut rng, mut position, mut mirrored) = (seed.rng(), start.clone(), start.clone());
    for color in turns(size) {
        let (moves, others) = (position.legal_moves(color), mirrored.legal_moves(color));
        let agree =
            moves.len() == others.len() && moves.iter().all(|mv| others.contains(&image(mv)));
        assert!(
            agree,
            "`IS_SYMMETRIC` is set, but a turned or mirrored board has other legal moves"
        );
        let Some(mv) = moves.choose(&mut rng) else {
            let agree = position.outcome(color) == mirrored.outcome(color);
            return assert!(
                agree,
                "`IS_SYMMETRIC` is set, but a turned or mirrored game has another result"
            );
        };
        (position, mirrored) = (position.after(color, *mv), mirrored.after(color, image(mv)));
    }
}

fn check_rules(mut position: Arc<dyn AnyGame>, size: Size, seed: Seed) {
    let mut rng = seed.rng();
    for color in turns(size) {
        let moves = position.legal_moves(color);
        for (index, mv) in moves.iter().enumerate() {
            let is_outside = matches!(*mv, Move::Place { row, column } if row >= size.rows() || column >= size.columns());
            assert!(!is_outside, "the legal move {mv:?} is off the board");
            assert!(!moves[..index].contains(mv), "the legal move {mv} is listed twice");
        }
        assert_eq!(moves, position.legal_moves(color), "one position has two lists of legal moves");
        let Some(&mv) = moves.choose(&mut rng) else { return };
        let next = position.after(color, mv);
        assert!(next.equals(&*position.after(color, mv)), "{mv} leads to two different positions");
        position = next;
    }
    panic!("a random game was not over after {MOVES_A_POINT} moves a point");
}

fn check_positions<G: Position>(rules: Rules, seed: Seed) {
    let (game, board) = (random_game::<G>(&rules, seed), G::Points::rectangle(rules.size));
    let mut starts = Vec::new();
    for (ply, position) in game.iter().enumerate() {
        let (black, white) = (position.stones(Color::Black), position.stones(Color::White));
        assert_eq!(black | white | position.empty(), board);
        assert_eq!(black.len() + white.len() + position.empty().len(), board.len());
        assert_eq!(position.to_move(), [Color::Black, Color::White][ply % 2]);

        let legal = position.legal(position.to_move());
        assert_eq!(position.outcome().is_some(), legal.is_empty());
        check_decisive_moves(position, false);
        let columns: HashSet<_> =
            legal.slots().map(|slot| slot.index() % G::Points::STRIDE).collect();
        let are_drops = columns.len() == legal.len() as usize && !legal.contains(G::Points::PASS);
        assert!(are_drops || !G::MOVES_ARE_DROPS);
        position.priors(&mut |_, moves| assert_eq!(moves & legal, moves));
        assert!(
            legal.slots().all(|slot| G::Points::slot_of(G::Points::move_at(slot)) == Some(slot))
        );
        let first = legal.first().filter(|_| ply % 3 > 0);
        starts.push(Start { position: position.clone(), first, seed: seed.child(ply as u64) });
    }
    check_playouts(&Vec::from_iter(starts.into_iter().rev().step_by(1 + game.len() / 40)));
}

fn check_playouts<G: Position>(starts: &[Start<G>]) {
    let ways = [
        (PlayoutPolicy::Light, false),
        (PlayoutPolicy::Heavy, false),
        (PlayoutPolicy::Heavy, true),
    ];
    for (policy, are_few) in ways {
        let play_out = |simd, starts: &[Start<G>]| {
            let mut results = Vec::new();
            let play = if are_few { G::play_out_few } else { G::play_out };
            play(simd, policy, starts, &mut results);
            results
        };
        let results = play_out(Simd::best(), starts);
        for simd in Simd::available() {
            assert!(
                results == play_out(simd, starts),
                "the same playouts differ a second time, with {simd:?}"
            );
        }
        for (start, result) in starts.iter().zip(&results) {
            let alone = play_out(Simd::best(), std::slice::from_ref(start));
            assert!(alone == [*result], "a playout depends on the others of its batch");
            assert!((result.played[0] & result.played[1]).is_empty());
            let outcome = start.position.outcome();
            assert!(
                outcome.is_none_or(|outcome| outcome == result.outcome),
                "a playout changes the result of a finished game"
            );
        }
    }
}

/// The winning and losing moves that a game names must be so. If they `are_complete`, no other may be.
fn check_decisive_moves<G: Position>(position: &G, are_complete: bool) {
    let mover = position.to_move();
    let wins = |position: &G| {
        let mover = position.to_move();
        moves_that_end_in(position, Outcome::Win(mover), position.legal(mover))
    };
    let (named, real) = (position.winning_moves(), wins(position));
    assert!((named - real).is_empty() && (named == real || !are_complete));
    let losing = position.losing_moves();
    assert!((losing - position.legal(mover)).is_empty());
    let is_small = position.legal(mover).len() < 64;
    for slot in position.legal(mover).slots().filter(|_| real.is_empty()) {
        let next = position.after(slot);
        let loses = || next.outcome() == Some(Outcome::Win(!mover)) || !wins(&next).is_empty();
        if losing.contains(slot) || (are_complete && is_small) {
            assert_eq!(losing.contains(slot), loses());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::games::{GameName, WithGame};

    struct Suite(Rules);

    impl WithGame for Suite {
        type Output = ();

        fn call<G: Position>(self) {
            check_positions::<G>(self.0, Seed::new(1));
            let are_complete = matches!(self.0.game, GameName::Hex | GameName::Connect4);
            for position in random_game::<G>(&self.0, Seed::new(1)) {
                check_decisive_moves(&position, are_complete);
            }
        }
    }

    #[test]
    fn every_game_conforms() {
        for size in ["1", "1x2", "3x5", "7", "8", "9", "2x13", "13", "16", "19x3", "19"] {
            for game in GameName::BUILT_IN {
                let rules = Rules { swap: size == "8", ..Rules::new(game, size.parse().unwrap()) };
                rules.with_game(Suite(rules));
            }
        }
    }
}
