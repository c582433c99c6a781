//! Rules and playout kernels, a folder a game.

mod board;
#[cfg(test)]
mod conformance;
pub(crate) mod connect4;
pub(crate) mod go;
pub(crate) mod hex;
mod move_text;
pub(crate) mod nogo;
mod notation;
mod plane;
mod points;
mod rules;

pub use board::{Board, History};
pub use notation::{Color, Move, Outcome, Size};
pub use points::{PointSet, Points, RING, Slot};
pub use rules::{GameName, Ko, Rules, WithGame};

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use crate::lanes::Simd;
use crate::seed::Seed;

/// A position of a two-player game: small, copyable, and with moves as small integers.
pub trait Game: Copy + Eq + Send + Sync + 'static {
    type Points: PointSet;
    /// Whether so few points are legal at a time that it is quicker to visit them than to scan the board.
    const HAS_FEW_MOVES: bool = false;

    /// The position before any move.
    fn new(rules: &Rules) -> Self;
    fn to_move(&self) -> Color;
    /// The same stones with `color` to move, since GTP lets a side move out of turn.
    fn with_turn(self, color: Color) -> Self;
    fn stones(&self, color: Color) -> Self::Points;
    fn empty(&self) -> Self::Points;
    /// The moves that `color` would have on its turn.
    fn legal(&self, color: Color) -> Self::Points;
    /// The position after a legal move. Legality is not checked.
    fn after(&self, slot: Slot) -> Self;
    /// `Some` exactly when the side to move has no legal move.
    fn outcome(&self) -> Option<Outcome>;
    /// Plays each start to the end, and appends the results in order.
    /// A result depends on its own start alone.
    fn play_out(
        simd: Simd,
        policy: PlayoutPolicy,
        starts: &[Start<Self>],
        results: &mut Vec<Playout<Self::Points>>,
    );

    /// The same position with the moves barred that would repeat an earlier one.
    fn without_repeats(self, _earlier: &[Self], _ko: Ko) -> Self {
        self
    }

    /// Black's lead as the board stands, in a game that is counted.
    fn margin(&self) -> Option<f64> {
        None
    }

    /// The last move's stone, in a game that keeps it.
    fn last_move(&self) -> Self::Points {
        Self::Points::EMPTY
    }

    /// The game's own knowledge: calls `add` with a weight, as a pattern has, and some legal moves.
    fn priors(&self, _add: &mut dyn FnMut(i32, Self::Points)) {}

    fn stones_with_status(&self, status: Status) -> Self::Points {
        let all = self.stones(Color::Black) | self.stones(Color::White);
        if status == Status::Alive { all } else { Self::Points::EMPTY }
    }
}

/// How a playout chooses its moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PlayoutPolicy {
    /// Uniformly.
    Light,
    /// With the game's own knowledge. Only Go has any.
    Heavy,
}

/// What becomes of a stone if the game is played out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Alive,
    Dead,
    Seki,
}

/// Where a playout begins.
#[derive(Clone, Copy)]
pub struct Start<G> {
    pub position: G,
    /// A legal move to make first. A kernel places it more cheaply than [`Game::after`] does.
    pub first: Option<Slot>,
    pub seed: Seed,
}

/// How a playout ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Playout<P> {
    pub outcome: Outcome,
    /// The points that each colour was the first to play on.
    pub played: [P; 2],
}

/// The positions of a random game, which is cut short at two moves a point.
pub fn random_game<G: Game>(rules: &Rules, seed: Seed) -> Vec<G> {
    let mut rng = seed.rng();
    std::iter::successors(Some(G::new(rules)), |position| {
        let legal: Vec<_> = position.legal(position.to_move()).slots().collect();
        legal.choose(&mut rng).map(|&slot| position.after(slot))
    })
    .take(2 + 2 * rules.points::<G::Points>().len() as usize)
    .collect()
}
