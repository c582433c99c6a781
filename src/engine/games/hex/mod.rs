//! Hex: Black joins the top and the bottom, and White the left and the right.
//!
//! A cell touches the four beside it, the one above it to the right, and the one below it to the left.
//! Under the swap rule White's first move may be [`PointSet::PASS`]: Black's stone is then mirrored
//! in the long diagonal and becomes White's.

mod distances;
mod playout;
mod position;
#[cfg(test)]
mod tests;

pub use position::Hex;

use super::about::{About, Baseline, Costs, Key, PatternScale, Variant};
use super::cell::PlayoutPolicy;
use super::grid::Grid;
use super::notation::{Color, Outcome};
use super::points::{PointSet, Points, Slot};
use super::position::{Playout, Position, Start, WithGame, failures_to_block, read_fields};
use crate::common::config::require;
use crate::engine::lanes::Simd;

pub const ABOUT: About = About {
    name: "hex",
    title: "Hex",
    sgf_name: |variant| variant.swap.then_some("Hex with swap"),
    grid: Grid::Hexagonal,
    usual_size: (11, 11),
    keys: &[Key::Swap],
    check: |Variant { swap, size, .. }| {
        require("swap", !swap || size.rows() == size.columns(), "needs a square board")
    },
    symmetries: &[0, 3, 4, 7],
    baseline: Baseline { exploration: 0.0, rave: 3000.0, rave_prior: 8, ..About::PLAIN.baseline },
    // A playout credits half the board, so RAVE soon knows much, and a heavy weight drowns that.
    patterns: PatternScale { weight: 4, perturbation: 2, ..About::PLAIN.patterns },
    mixed_playouts: 16,
    costs: |_| Costs { playout: 275.0, prior: [670.0, 10.0, 0.4], guide: [0.0; 3] },
    ..About::PLAIN
};

pub fn with_side<C: WithGame>(side: u8, code: C) -> C::Output {
    match side {
        ..=7 => code.call::<Hex<7, 1>>(),
        8..=11 => code.call::<Hex<11, 3>>(),
        12..=13 => code.call::<Hex<13, 3>>(),
        14.. => code.call::<Hex<19, 6>>(),
    }
}

impl<const N: usize, const W: usize> Position for Hex<N, W> {
    type Points = Points<N, W>;
    const STONES_STAY: bool = true;

    fn start(variant: Variant) -> Self {
        let (size, stones) = (variant.size, [Points::EMPTY; 2]);
        let has_swap = variant.swap && size.rows() == size.columns();
        Self { stones, empty: variant.points(), size, turn: Color::Black, winner: None, has_swap }
    }

    read_fields!();

    fn with_turn(self, turn: Color) -> Self {
        Self { turn, ..self }
    }

    #[inline(always)]
    fn legal(&self, color: Color) -> Self::Points {
        if self.winner.is_some() {
            Points::EMPTY
        } else if self.has_swap && color == Color::White && self.stones[Color::Black].len() == 1 {
            self.empty | Points::single(Self::Points::PASS)
        } else {
            self.empty
        }
    }

    #[inline(always)]
    fn after(&self, slot: Slot) -> Self {
        if slot == Self::Points::PASS {
            return self.swapped();
        }
        let (mover, stone) = (self.turn, Points::single(slot));
        let has_swap = self.has_swap && mover == Color::Black;
        let mut next = Self { empty: self.empty - stone, turn: !mover, has_swap, ..*self };
        next.stones[mover] = self.stones[mover] | stone;
        next.winner =
            self.joins_sides(Self::group_of(stone, next.stones[mover]), mover).then_some(mover);
        next
    }

    fn outcome(&self) -> Option<Outcome> {
        self.winner.map(Outcome::Win)
    }

    #[inline(always)]
    fn winning_moves(&self) -> Self::Points {
        self.threats(self.turn) & self.legal(self.turn)
    }

    #[inline(always)]
    fn losing_moves(&self) -> Self::Points {
        failures_to_block(self.empty & self.legal(self.turn), self.threats(!self.turn))
    }

    fn features(&self, add: &mut dyn FnMut(Self::Points)) {
        [self.turn, !self.turn].into_iter().for_each(|color| distances::each(self, color, add));
    }

    /// The winning chain.
    fn owned(&self, color: Color) -> Self::Points {
        let stones = self.stones[color];
        let [one, other] = self.sides(color).map(|side| Self::group_of(side & stones, stones));
        one & other
    }

    fn play_out(
        simd: Simd,
        _: PlayoutPolicy,
        starts: &[Start<Self>],
        results: &mut Vec<Playout<Self::Points>>,
    ) {
        simd.run(playout::Fill { starts, results });
    }
}
