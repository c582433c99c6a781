//! Connect Four: a disc falls to the lowest empty point of its column, and four in a line win.
//! A move is the point where its disc lands.

mod playout;
mod position;
#[cfg(test)]
mod tests;

pub use position::Connect4;

use super::about::{About, Baseline, Variant};
use super::cell::PlayoutPolicy;
use super::notation::{Color, Outcome};
use super::points::{PointSet, Points, Slot};
use super::position::{Playout, Position, Start, WithGame, failures_to_block, read_fields};
use crate::engine::lanes::Simd;

pub const ABOUT: About = About {
    name: "connect4",
    title: "Connect4",
    sgf_name: |_| Some("Connect Four"),
    usual_size: (6, 7),
    symmetries: &[0, 2],
    baseline: Baseline { cpuct: 0.9, ..About::PLAIN.baseline },
    mixed_playouts: 16,
    later_features: 12,
    ..About::PLAIN
};

pub fn with_side<C: WithGame>(side: u8, code: C) -> C::Output {
    match side {
        ..=7 => code.call::<Connect4<7, 1>>(),
        8.. => code.call::<Connect4<19, 6>>(),
    }
}

impl<const N: usize, const W: usize> Position for Connect4<N, W> {
    type Points = Points<N, W>;
    const MOVES_ARE_DROPS: bool = true;

    fn start(variant: Variant) -> Self {
        Self {
            stones: [Points::EMPTY; 2],
            empty: variant.points(),
            turn: Color::Black,
            winner: None,
        }
    }

    read_fields!();

    fn with_turn(self, turn: Color) -> Self {
        Self { turn, ..self }
    }

    #[inline(always)]
    fn legal(&self, _: Color) -> Self::Points {
        if self.winner.is_some() {
            Points::EMPTY
        } else {
            self.empty - self.empty.seen_at(-Self::UP)
        }
    }

    #[inline(always)]
    fn after(&self, slot: Slot) -> Self {
        let (mover, disc) = (self.turn, Points::single(slot));
        let mut next = Self { empty: self.empty - disc, turn: !mover, ..*self };
        next.stones[mover] = self.stones[mover] | disc;
        next.winner = Self::has_four(next.stones[mover]).then_some(mover);
        next
    }

    fn outcome(&self) -> Option<Outcome> {
        self.winner.map(Outcome::Win).or(self.empty.is_empty().then_some(Outcome::Draw))
    }

    #[inline(always)]
    fn winning_moves(&self) -> Self::Points {
        self.threats(self.turn) & self.legal(self.turn)
    }

    /// Those that leave a threat open, and those that let a disc land on one.
    #[inline(always)]
    fn losing_moves(&self) -> Self::Points {
        let (legal, threats) = (self.legal(self.turn), self.threats(!self.turn));
        failures_to_block(legal, threats & legal) | (legal & threats.seen_at(Self::UP))
    }

    /// Whether a threat wins depends on its row, and on who moved first.
    fn features(&self, add: &mut dyn FnMut(Self::Points)) {
        let colors = [self.turn, !self.turn];
        let threats = colors.map(|color| self.threats(color));
        threats.into_iter().for_each(&mut *add);
        let rows = (self.turn as usize..N).step_by(2);
        let parity =
            rows.fold(Points::EMPTY, |points, row| points.with_row(row, self.empty.row(row)));
        add(parity);
        for (color, threats) in colors.into_iter().zip(threats) {
            let [open, twos] = self.in_open_lines(color);
            let own_rows = if color == self.turn { parity } else { self.empty - parity };
            let [own, other] =
                [own_rows, self.empty - own_rows].map(|rows| self.in_lines_of(color, rows));
            let planes = [twos, self.empty - open, threats & parity, twos & parity, own, other];
            planes.into_iter().for_each(&mut *add);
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
}
