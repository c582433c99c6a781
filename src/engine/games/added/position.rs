//! An added game, as the search sees it.

use std::sync::Arc;

use super::game::{AnyGame, PlayoutEnd, PlayoutStart};
use crate::engine::games::{
    Color, MOVES_A_POINT, Move, Outcome, Playout, PlayoutPolicy, PointSet, Points, Position, Size,
    Slot, Start, Variant,
};
use crate::engine::lanes::Simd;

type AllPoints = Points<19, 6>;

/// Another program's position, with its stones and legal moves as bitboards.
#[derive(Clone)]
pub struct AddedPosition {
    game: Arc<dyn AnyGame>,
    size: Size,
    turn: Color,
    stones: [AllPoints; 2],
    /// Those of the side to move.
    legal: AllPoints,
}

impl AddedPosition {
    fn of(game: Arc<dyn AnyGame>, size: Size, turn: Color) -> Self {
        let mut stones = [AllPoints::EMPTY; 2];
        for slot in AllPoints::rectangle(size).slots() {
            if let Move::Place { row, column } = AllPoints::move_at(slot)
                && let Some(color) = game.stone(row, column)
            {
                stones[color] = stones[color] | AllPoints::single(slot);
            }
        }
        Self { legal: AllPoints::of_moves(&game.legal_moves(turn)), game, size, turn, stones }
    }
}

impl PartialEq for AddedPosition {
    fn eq(&self, other: &Self) -> bool {
        (self.turn, self.stones) == (other.turn, other.stones) && self.game.equals(&*other.game)
    }
}

impl Eq for AddedPosition {}

impl Position for AddedPosition {
    type Points = AllPoints;

    fn start(Variant { about, size, .. }: Variant) -> Self {
        let start = about.start.expect("an added game has a start");
        (about.check_size)(size).unwrap_or_else(|cause| panic!("{cause}"));
        Self::of(start(size), size, Color::Black)
    }

    fn to_move(&self) -> Color {
        self.turn
    }

    fn with_turn(self, turn: Color) -> Self {
        Self { legal: self.legal(turn), turn, ..self }
    }

    fn stones(&self, color: Color) -> AllPoints {
        self.stones[color]
    }

    fn empty(&self) -> AllPoints {
        AllPoints::rectangle(self.size) - self.stones[0] - self.stones[1]
    }

    fn legal(&self, color: Color) -> AllPoints {
        if color == self.turn {
            self.legal
        } else {
            AllPoints::of_moves(&self.game.legal_moves(color))
        }
    }

    fn after(&self, slot: Slot) -> Self {
        Self::of(self.game.after(self.turn, AllPoints::move_at(slot)), self.size, !self.turn)
    }

    fn outcome(&self) -> Option<Outcome> {
        self.legal.is_empty().then(|| self.game.outcome(self.turn))
    }

    fn features(&self, add: &mut dyn FnMut(AllPoints)) {
        add(if self.turn == Color::White {
            AllPoints::rectangle(self.size)
        } else {
            AllPoints::EMPTY
        });
    }

    fn play_out(
        _: Simd,
        _: PlayoutPolicy,
        starts: &[Start<Self>],
        results: &mut Vec<Playout<AllPoints>>,
    ) {
        let Some(any) = starts.first() else { return };
        let begin = |Start { position: Self { game, turn, size, .. }, first, seed }: &Start<
            Self,
        >| PlayoutStart {
            position: first
                .map_or_else(|| game.clone(), |slot| game.after(*turn, AllPoints::move_at(slot))),
            to_move: if first.is_some() { !*turn } else { *turn },
            seed: seed.bits(),
            most_moves: MOVES_A_POINT * size.points(),
        };
        let ends = any.position.game.play_out(starts.iter().map(begin).collect());
        assert_eq!(ends.len(), starts.len(), "`play_out` must return a result for each start");
        for (start, PlayoutEnd { outcome, moves }) in starts.iter().zip(ends) {
            let mut playout = Playout { outcome, played: [AllPoints::EMPTY; 2] };
            let later =
                moves.into_iter().filter_map(|(color, mv)| Some((color, AllPoints::slot_of(mv)?)));
            let first = start.first.map(|slot| (start.position.turn, slot));
            later.rev().chain(first).for_each(|(color, slot)| playout.prepend(color, slot));
            results.push(playout);
        }
    }
}
