//! What the solver knows of games in which stones stay where they are put, and the last to move wins:
//! NoGo and Hex. A win scores 1, and a loss -1.

use super::bounds::{BoundTable, Bounds};
use super::solver::{Solvable, Solver};
use crate::common::Seed;
use crate::engine::games::{
    Board, Color, History, Move, Outcome, PointSet, Position, Slot, WithGame, light_playouts,
};

/// A key is the points that are open at the root as digits in base 3, and 3^40 fits in 64 bits.
pub const MAX_OPEN_POINTS: usize = 40;
/// With fewer moves left, the search is quicker than the playouts that would order it.
const MOVES_FOR_PLAYOUTS: u32 = 10;

/// The points where either side may play. No other ever becomes legal.
pub fn open_points(board: &Board) -> usize {
    let mut open = [Color::Black, Color::White].map(|color| board.legal_moves(color)).concat();
    open.sort();
    open.dedup();
    open.len()
}

/// The winner of the position on `board`, and then the winner after each of `moves`.
pub fn winners(board: &Board, moves: &[Move], table_bytes: usize, threads: usize) -> Vec<Color> {
    let most_positions = 3_usize.saturating_pow(open_points(board) as u32);
    let solver = Solver::new(BoundTable::new(table_bytes.min(most_positions)), threads);
    board.rules().with_game(Winners { board, moves, solver })
}

struct Winners<'a> {
    board: &'a Board,
    moves: &'a [Move],
    solver: Solver,
}

impl WithGame for Winners<'_> {
    type Output = Vec<Color>;

    fn call<G: Position>(self) -> Vec<Color> {
        if const { !G::STONES_STAY } {
            unreachable!("`solve` offers only games in which stones stay");
        }
        let mut history = History::<G>::new(&self.board.rules());
        history.follow(self.board.moves());
        let position = history.position_for(self.board.to_move());
        let mut digits = vec![0; 8 * G::Points::BYTES];
        let open = position.legal(Color::Black) | position.legal(Color::White);
        open.slots().zip(0..).for_each(|(slot, place)| digits[slot.index()] = 3_u64.pow(place));

        let root = Stones { position, key: 0, digits: &digits };
        let children =
            self.moves.iter().filter_map(|&mv| G::Points::slot_of(mv)).map(|slot| root.after(slot));
        let winner = |stones: Stones<G>| {
            let mover = stones.position.to_move();
            if self.solver.solve(stones) > 0 { mover } else { !mover }
        };
        std::iter::once(root.clone()).chain(children).map(winner).collect()
    }
}

#[derive(Clone)]
struct Stones<'a, G> {
    position: G,
    key: u64,
    /// By slot: its digit's value in a key.
    digits: &'a [u64],
}

impl<G: Position> Stones<'_, G> {
    fn after(&self, slot: Slot) -> Self {
        let digit = self.digits[slot.index()] << self.position.to_move() as u32;
        Self { position: self.position.after(slot), key: self.key + digit, ..*self }
    }

    fn moves(&self) -> G::Points {
        self.position.legal(self.position.to_move())
    }

    /// By slot: how many more random games the mover won than lost with a stone there.
    fn promise(&self) -> Vec<i32> {
        let (mut promise, mover) = (vec![0; self.digits.len()], self.position.to_move());
        // Each further move makes the search below much longer, and so the order more valuable.
        let count = 16 << (self.moves().len() - MOVES_FOR_PLAYOUTS).min(16).div_ceil(2);
        let seeds = (0..count).map(|number| Seed::new(self.key).child(number));
        for playout in light_playouts(&self.position, seeds) {
            let lead = playout.outcome.half_points(mover) as i32 - 1;
            playout.played[mover].slots().for_each(|slot| promise[slot.index()] += lead);
            playout.played[!mover].slots().for_each(|slot| promise[slot.index()] -= lead);
        }
        promise
    }
}

impl<G: Position> Solvable for Stones<'_, G> {
    type Children = Vec<Self>;

    fn key(&self) -> u64 {
        self.key
    }

    fn bounds(&self) -> Bounds {
        let score = |outcome: Outcome| outcome.half_points(self.position.to_move()) as i32 - 1;
        self.position
            .outcome()
            .map_or(Bounds { low: -1, high: 1 }, |outcome| Bounds::exactly(score(outcome)))
    }

    fn is_worth_sharing(&self) -> bool {
        self.moves().len() >= 7
    }

    /// Those that leave the mover the most moves and the opponent the fewest come first.
    fn children(&self) -> Vec<Self> {
        let promise = (self.moves().len() >= MOVES_FOR_PLAYOUTS).then(|| self.promise());
        let mover = self.position.to_move();
        let rank = |slot: Slot| {
            let child = self.after(slot);
            let lead = child.position.legal(mover).len() as i32 - child.moves().len() as i32;
            ((-lead, promise.as_ref().map(|promise| -promise[slot.index()])), child)
        };
        let mut children: Vec<_> = self.moves().slots().map(rank).collect();
        children.sort_by_key(|(rank, _)| *rank);
        children.into_iter().map(|(_, child)| child).collect()
    }
}
