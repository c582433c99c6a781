//! What a search asks of a game.

use rand::seq::IndexedRandom;

use super::about::Variant;
use super::cell::PlayoutPolicy;
use super::guide::PlayoutPattern;
use super::notation::{Color, Ko, Outcome};
use super::points::{PointSet, Slot};

use crate::common::Seed;
use crate::engine::gpu::Gpu;
use crate::engine::lanes::Simd;

/// A game that goes on for this many moves a point is scored as it stands, or if it has no score, drawn.
pub const MOVES_A_POINT: usize = 6;

/// A position of a two-player game: cheap to clone, and with moves as small integers.
pub trait Position: Clone + Eq + Send + Sync + 'static {
    type Points: PointSet;
    /// Whether a move is a choice of column: no pass, and at most one legal point in each. A tree's
    /// nodes then have a place for each column and not for each point.
    const MOVES_ARE_DROPS: bool = false;
    /// Whether stones stay where they are put, and the last to move wins. The exact solver is compiled
    /// only for such games.
    const STONES_STAY: bool = false;

    /// The position before any move.
    fn start(variant: Variant) -> Self;
    /// The same, from [`Rules`](crate::Rules).
    fn new(rules: impl Into<Variant>) -> Self {
        Self::start(rules.into())
    }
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

    /// Moves with which the side to move wins at once. A game may leave some out, to be quick.
    fn winning_moves(&self) -> Self::Points {
        moves_that_end_in(self, Outcome::Win(self.to_move()), self.legal(self.to_move()))
    }

    /// Moves after which the side to move has lost, or the other wins with its next. Asked only where no
    /// move wins at once. A game may leave some out, or all.
    fn losing_moves(&self) -> Self::Points {
        Self::Points::EMPTY
    }

    /// Plays each start to the end, and appends the results in order.
    /// A result depends on its own start alone.
    fn play_out(
        simd: Simd,
        policy: PlayoutPolicy,
        starts: &[Start<Self>],
        results: &mut Vec<Playout<Self::Points>>,
    );

    /// Playouts with the same chances, for a caller whose batches would leave most lanes empty.
    /// A seed may give another game than it does in [`play_out`](Self::play_out).
    fn play_out_few(
        simd: Simd,
        policy: PlayoutPolicy,
        starts: &[Start<Self>],
        results: &mut Vec<Playout<Self::Points>>,
    ) {
        Self::play_out(simd, policy, starts, results);
    }

    /// As [`play_out`](Self::play_out), with patterns as a guide, in a game whose playouts see any cell.
    fn play_out_guided(
        simd: Simd,
        policy: PlayoutPolicy,
        _guides: &[PlayoutPattern],
        starts: &[Start<Self>],
        results: &mut Vec<Playout<Self::Points>>,
    ) {
        Self::play_out(simd, policy, starts, results);
    }

    /// The same playouts on a GPU, or `None` if the CPU must play them.
    fn play_out_on(
        _gpu: &Gpu,
        _guides: &[PlayoutPattern],
        _starts: &[Start<Self>],
    ) -> Option<Vec<Playout<Self::Points>>> {
        None
    }

    /// The same position with the moves barred that would repeat an earlier one.
    fn without_repeats(self, _earlier: &[Self], _ko: Ko) -> Self {
        self
    }

    /// Black's lead as the board stands, in a game that is counted.
    fn margin(&self) -> Option<f64> {
        None
    }

    /// The same position with `dead` taken off the board, in a game that is counted.
    fn without_stones(self, _dead: Self::Points) -> Self {
        self
    }

    /// The last move's stone, in a game that keeps it.
    fn last_move(&self) -> Self::Points {
        Self::Points::EMPTY
    }

    /// The game's own knowledge: calls `add` with a weight, as a pattern has, and some legal moves.
    fn priors(&self, _add: &mut dyn FnMut(i32, Self::Points)) {}

    /// What a model sees besides the stones and the legal moves: calls `add` with some sets of points, as the
    /// side to move sees them. Every position has as many. Stored models depend on their meaning.
    fn features(&self, _add: &mut dyn FnMut(Self::Points)) {}

    /// The points that `color` has won in a game that is over. A model learns to foresee them.
    fn owned(&self, color: Color) -> Self::Points {
        self.stones(color)
    }

    fn stones_with_status(&self, status: Status) -> Self::Points {
        let all = self.stones(Color::Black) | self.stones(Color::White);
        if status == Status::Alive { all } else { Self::Points::EMPTY }
    }
}

/// The methods of a [`Position`] that only read its fields `turn`, `stones` and `empty`.
macro_rules! read_fields {
    () => {
        #[inline(always)]
        fn to_move(&self) -> Color {
            self.turn
        }

        #[inline(always)]
        fn stones(&self, color: Color) -> Self::Points {
            self.stones[color]
        }

        #[inline(always)]
        fn empty(&self) -> Self::Points {
            self.empty
        }
    };
}
pub(super) use read_fields;

/// Those of some legal `moves` that end the game with `outcome`.
#[inline(always)]
pub fn moves_that_end_in<G: Position>(
    position: &G,
    outcome: Outcome,
    moves: G::Points,
) -> G::Points {
    let ending = moves.slots().filter(|&slot| position.after(slot).outcome() == Some(outcome));
    ending.fold(G::Points::EMPTY, |moves, slot| moves | G::Points::single(slot))
}

/// Those of `moves` that leave one of the `threats` open, where only a stone on it stops a threat.
#[inline(always)]
pub fn failures_to_block<P: PointSet>(moves: P, threats: P) -> P {
    match threats.len() {
        0 => P::EMPTY,
        1 => moves - threats,
        _ => moves,
    }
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
    /// A legal move to make first. A kernel places it more cheaply than [`Position::after`] does.
    pub first: Option<Slot>,
    pub seed: Seed,
}

impl<G: Clone> Start<G> {
    /// One from `position` for each seed.
    pub fn each(position: &G, seeds: impl Iterator<Item = Seed>) -> impl Iterator<Item = Self> {
        seeds.map(|seed| Self { position: position.clone(), first: None, seed })
    }
}

/// How a playout ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Playout<P> {
    pub outcome: Outcome,
    /// The points that each colour was the first to play on.
    pub played: [P; 2],
}

impl<P: PointSet> Playout<P> {
    /// Puts a move before all the others.
    #[inline(always)]
    pub fn prepend(&mut self, mover: Color, slot: Slot) {
        self.played[mover] = self.played[mover] | P::single(slot);
        self.played[!mover] = self.played[!mover] - P::single(slot);
    }
}

/// A light playout from `position` for each seed.
pub fn light_playouts<G: Position>(
    position: &G,
    seeds: impl Iterator<Item = Seed>,
) -> Vec<Playout<G::Points>> {
    let (starts, mut results) = (Vec::from_iter(Start::each(position, seeds)), Vec::new());
    G::play_out(Simd::chosen(), PlayoutPolicy::Light, &starts, &mut results);
    results
}

/// The positions of a random game, which is cut short at two moves a point.
pub fn random_game<G: Position>(rules: impl Into<Variant>, seed: Seed) -> Vec<G> {
    let (variant, mut rng) = (rules.into(), seed.rng());
    std::iter::successors(Some(G::start(variant)), |position| {
        let legal: Vec<_> = position.legal(position.to_move()).slots().collect();
        legal.choose(&mut rng).map(|&slot| position.after(slot))
    })
    .take(2 + 2 * variant.points::<G::Points>().len() as usize)
    .collect()
}

/// Code that is generic over the game, to be run on the one that [`Rules`](crate::Rules) name.
pub trait WithGame {
    type Output;

    fn call<G: Position>(self) -> Self::Output;
}
