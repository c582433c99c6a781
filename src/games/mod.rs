//! Rules and playout kernels, a folder a game.

mod board;
#[cfg(test)]
mod conformance;
pub(crate) mod nogo;
mod notation;
mod plane;
mod points;
mod rules;

pub use board::{Board, History};
pub use notation::{Color, Move, Outcome, Size, move_list};
pub use points::{PointSet, Points, Slot};
pub use rules::{GameName, Rules, WithGame};

use rand::seq::IndexedRandom;

use crate::lanes::Simd;
use crate::seed::Seed;

/// A position of a two-player game: small, copyable, and with moves as small integers.
pub trait Game: Copy + Eq + Send + Sync + 'static {
    type Points: PointSet;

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
    fn play_out(simd: Simd, starts: &[Start<Self>], results: &mut Vec<Playout<Self::Points>>);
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

/// The positions of a random game, the last included.
pub fn random_game<G: Game>(rules: &Rules, seed: Seed) -> Vec<G> {
    let mut rng = seed.rng();
    std::iter::successors(Some(G::new(rules)), |position| {
        let legal: Vec<_> = position.legal(position.to_move()).slots().collect();
        legal.choose(&mut rng).map(|&slot| position.after(slot))
    })
    .collect()
}
