//! NoGo: a move may neither capture nor be suicide, there is no pass, and a side with no move loses.

mod guided;
mod on_gpu;
mod packing;
mod playout;
mod position;
#[cfg(test)]
mod tests;

pub use position::NoGo;

use super::about::{About, Baseline, Key, PatternScale, Variant};
use super::cell::{Cell, PlayoutPolicy};
use super::guide::PlayoutPattern;
use super::notation::{Color, Outcome};
use super::points::{PointSet, Points, Slot};
use super::position::{Playout, Position, Start, WithGame, moves_that_end_in, read_fields};
use crate::common::config::require;
use crate::engine::gpu::Gpu;
use crate::engine::lanes::Simd;

/// The points that the hollow 9x9 NoGo board lacks, as rows and columns from 0.
const HOLES: [(u8, u8); 8] = [(4, 1), (4, 2), (4, 6), (4, 7), (1, 4), (2, 4), (6, 4), (7, 4)];

pub const ABOUT: About = About {
    name: "nogo",
    title: "NoGo",
    sgf_name: |variant| variant.hollow.then_some("Hollow NoGo"),
    usual_size: (9, 9),
    keys: &[Key::Hollow],
    check: |Variant { hollow, size, .. }| {
        require(
            "hollow",
            !hollow || (size.rows(), size.columns()) == (9, 9),
            "the hollow board is 9x9",
        )
    },
    holes: |variant| if variant.hollow { &HOLES } else { &[] },
    symmetries: About::EVERY_SYMMETRY,
    playouts_see: |cell, _| {
        !matches!(cell, Cell::OwnWithTwoLiberties | Cell::OpponentWithTwoLiberties | Cell::LastMove)
    },
    baseline: Baseline { exploration: 0.0, rave: 5000.0, expand_after: 4, ..About::PLAIN.baseline },
    patterns: PatternScale { legality: true, bias: 1.0, gain: 0.15, ..About::PLAIN.patterns },
    mixed_playouts: 16,
    ..About::PLAIN
};

pub fn with_side<C: WithGame>(side: u8, code: C) -> C::Output {
    match side {
        ..=7 => code.call::<NoGo<7, 1>>(),
        8..=9 => code.call::<NoGo<9, 2>>(),
        10..=13 => code.call::<NoGo<13, 3>>(),
        14.. => code.call::<NoGo<19, 6>>(),
    }
}

impl<const N: usize, const W: usize> Position for NoGo<N, W> {
    type Points = Points<N, W>;
    const STONES_STAY: bool = true;

    fn start(variant: Variant) -> Self {
        let (none, empty) = (Points::EMPTY, variant.points());
        Self { stones: [none; 2], empty, in_atari: none, legal: [none; 2], turn: Color::Black }
            .with_legal_moves()
    }

    read_fields!();

    fn with_turn(self, turn: Color) -> Self {
        Self { turn, ..self }
    }

    #[inline(always)]
    fn legal(&self, color: Color) -> Self::Points {
        self.legal[color]
    }

    #[inline(always)]
    fn after(&self, slot: Slot) -> Self {
        let (mover, stone) = (self.turn, Points::single(slot));
        let mut next = Self { empty: self.empty - stone, turn: !mover, ..*self };
        next.stones[mover] = self.stones[mover] | stone;
        next.recount(stone, mover);
        let mut touched = stone.neighbours() & self.stones[!mover];
        while let Some(enemy) = touched.first() {
            touched = touched - next.recount(Points::single(enemy), !mover);
        }
        next.with_legal_moves()
    }

    fn outcome(&self) -> Option<Outcome> {
        self.legal[self.turn].is_empty().then_some(Outcome::Win(!self.turn))
    }

    /// One move seldom takes more than a few of the other side's away.
    fn winning_moves(&self) -> Self::Points {
        const FEW: u32 = 3;
        if self.legal[!self.turn].len() > FEW {
            return Points::EMPTY;
        }
        moves_that_end_in(self, Outcome::Win(self.turn), self.legal[self.turn])
    }

    fn features(&self, add: &mut dyn FnMut(Self::Points)) {
        for color in [self.turn, !self.turn] {
            self.stones[color].by_liberties::<2>(self.empty).into_iter().for_each(&mut *add);
        }
    }

    fn play_out(
        simd: Simd,
        _: PlayoutPolicy,
        starts: &[Start<Self>],
        results: &mut Vec<Playout<Self::Points>>,
    ) {
        simd.run(playout::Uniform { starts, results });
    }

    fn play_out_guided(
        simd: Simd,
        _: PlayoutPolicy,
        guides: &[PlayoutPattern],
        starts: &[Start<Self>],
        results: &mut Vec<Playout<Self::Points>>,
    ) {
        simd.run(guided::Guided { guides, starts, results });
    }

    fn play_out_on(
        gpu: &Gpu,
        guides: &[PlayoutPattern],
        starts: &[Start<Self>],
    ) -> Option<Vec<Playout<Self::Points>>> {
        on_gpu::play_out(gpu, guides, starts)
    }
}
