//! A position of Go, as bitboards.

use crate::engine::games::{Color, Outcome, PointSet, Points, Position, moves_that_end_in};

/// A position on a board of up to `N` by `N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Go<const N: usize, const W: usize> {
    pub(super) stones: [Points<N, W>; 2],
    pub(super) empty: Points<N, W>,
    /// The stones whose group has one liberty.
    pub(super) in_atari: Points<N, W>,
    /// The points that the ko rule bars the side to move from.
    pub(super) barred: Points<N, W>,
    pub(super) last_move: Points<N, W>,
    /// In hundredths of a point.
    pub(super) komi: i32,
    /// How many of the latest moves were passes.
    pub(super) passes: u8,
    pub(super) turn: Color,
}

impl<const N: usize, const W: usize> Go<N, W> {
    pub(super) fn group(&self, stone: Points<N, W>, color: Color) -> Points<N, W> {
        stone.flood(self.stones[color])
    }

    #[inline]
    pub(super) fn board(&self) -> Points<N, W> {
        self.empty | self.stones[0] | self.stones[1]
    }

    #[inline]
    pub(super) fn liberties(&self, group: Points<N, W>) -> Points<N, W> {
        group.neighbours() & self.empty
    }

    /// The stones in atari that the last move is one of, or touches.
    pub(super) fn newly_in_atari(&self) -> Points<N, W> {
        self.last_move.flood(self.in_atari) & self.in_atari
    }

    /// Recounts the liberties of each group of `color` that has one of `stones`.
    pub(super) fn recount(&mut self, stones: Points<N, W>, color: Color) {
        for group in (stones & self.stones[color]).groups_in(self.stones[color]) {
            let is_in_atari = self.liberties(group).len() == 1;
            self.in_atari = if is_in_atari { self.in_atari | group } else { self.in_atari - group };
        }
    }

    /// Each colour's stones, and the empty points that reach only those.
    pub(super) fn areas(&self) -> [Points<N, W>; 2] {
        let [black, white] = self.stones.map(|stones| stones.flood(self.empty));
        [black - white, white - black]
    }

    /// The pass, if it would end the game with a win for `winner`.
    pub(super) fn last_pass(&self, winner: Color) -> Points<N, W> {
        let pass =
            if self.passes == 1 { Points::single(Points::<N, W>::PASS) } else { Points::EMPTY };
        moves_that_end_in(self, Outcome::Win(winner), pass)
    }

    pub(super) fn winner_by_area(&self) -> Outcome {
        Outcome::of_margin(self.margin().unwrap_or_default())
    }
}
