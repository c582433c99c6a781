//! Go with area scoring and no suicide. Two passes end the game, and every stone then counts as alive.

mod handicap;
mod heavy;
mod incremental;
mod light;
mod playout;
mod policies;
mod position;
mod priors;
mod shapes;
mod status;
#[cfg(test)]
mod tests;

pub use position::Go;

use handicap::fixed_handicap;
use policies::{one_at_a_time, play_to_the_end};

use super::about::{About, Baseline, Costs, Key, MAX_KOMI, PatternScale, Variant};
use super::cell::{Cell, PlayoutPolicy};
use super::guide::PlayoutPattern;
use super::notation::{Color, Ko, Outcome};
use super::points::{PointSet, Points, Slot};
use super::position::{Playout, Position, Start, Status, WithGame, read_fields};
use crate::common::config::{in_range, require};
use crate::engine::lanes::Simd;

pub const ABOUT: About = About {
    name: "go",
    title: "Go",
    sgf_name: |_| Some("Chinese"),
    usual_size: (9, 9),
    keys: &[Key::Komi, Key::Ko, Key::Handicap],
    check: |variant| {
        in_range("komi", variant.komi, -MAX_KOMI..=MAX_KOMI)?;
        let has_room =
            variant.handicap == 0 || fixed_handicap(variant.size, variant.handicap).is_some();
        require(
            "handicap",
            has_room,
            "must be 0; or 2 to 4 on a square board from 7x7; or up to 9 on an odd one from 9x9",
        )
    },
    handicap: fixed_handicap,
    is_counted: true,
    symmetries: About::EVERY_SYMMETRY,
    playouts_see: |cell, policy| match cell {
        Cell::Own
        | Cell::Opponent
        | Cell::Empty
        | Cell::OffBoard
        | Cell::OwnEye
        | Cell::OpponentEye => true,
        Cell::OwnInAtari | Cell::OpponentInAtari | Cell::LastMove => policy == PlayoutPolicy::Heavy,
        _ => false,
    },
    baseline: Baseline {
        exploration: 0.0,
        rave: 3000.0,
        rave_prior: 10,
        policy: PlayoutPolicy::Heavy,
        knowledge: 0.4,
        resign_below: 0.05,
        expand_after: 2,
        ..About::PLAIN.baseline
    },
    patterns: PatternScale { liberties: true, min_share: 0.005, ..About::PLAIN.patterns },
    costs: |policy| {
        let (playout, cell) =
            if policy == PlayoutPolicy::Heavy { (8500.0, 40.0) } else { (4500.0, 80.0) };
        Costs { playout, prior: [1400.0, 18.0, 1.0], guide: [150.0, 300.0, cell] }
    },
    ..About::PLAIN
};

pub fn with_side<C: WithGame>(side: u8, code: C) -> C::Output {
    match side {
        ..=9 => code.call::<Go<9, 2>>(),
        10..=13 => code.call::<Go<13, 3>>(),
        14.. => code.call::<Go<19, 6>>(),
    }
}

impl<const N: usize, const W: usize> Position for Go<N, W> {
    type Points = Points<N, W>;

    fn start(variant: Variant) -> Self {
        let none = Points::EMPTY;
        Self {
            stones: [none; 2],
            empty: variant.points(),
            in_atari: none,
            barred: none,
            last_move: none,
            komi: (100.0 * variant.komi).round() as i32,
            passes: 0,
            turn: Color::Black,
        }
    }

    read_fields!();

    /// GTP lets play go on after two passes, to settle a dispute.
    fn with_turn(self, turn: Color) -> Self {
        let barred = if turn == self.turn { self.barred } else { Points::EMPTY };
        Self { turn, barred, passes: self.passes.min(1), ..self }
    }

    #[inline(always)]
    fn last_move(&self) -> Self::Points {
        self.last_move
    }

    /// A stone needs a liberty: its own, its group's, or one that it makes by capturing.
    fn legal(&self, color: Color) -> Self::Points {
        if self.passes >= 2 {
            return Points::EMPTY;
        }
        let breath = self.empty
            | (self.stones[color] - self.in_atari)
            | (self.stones[!color] & self.in_atari);
        let barred = if color == self.turn { self.barred } else { Points::EMPTY };
        (self.liberties(breath) - barred) | Points::single(Self::Points::PASS)
    }

    fn after(&self, slot: Slot) -> Self {
        let (mover, none) = (self.turn, Points::EMPTY);
        let mut next = Self { turn: !mover, barred: none, last_move: none, passes: 0, ..*self };
        if slot == Self::Points::PASS {
            return Self { passes: self.passes + 1, ..next };
        }
        let stone = Points::single(slot);
        let captured = self.group(stone.neighbours() & self.stones[!mover] & self.in_atari, !mover);
        next.stones[mover] = self.stones[mover] | stone;
        next.stones[!mover] = self.stones[!mover] - captured;
        next.empty = (self.empty - stone) | captured;
        next.in_atari = self.in_atari - captured;
        next.last_move = stone;
        next.recount(stone | (captured.neighbours() & self.in_atari), mover);
        next.recount(stone.neighbours(), !mover);
        let is_alone = (stone.neighbours() & self.stones[mover]).is_empty();
        if captured.len() == 1 && is_alone && next.in_atari.contains(slot) {
            next.barred = captured;
        }
        next
    }

    fn without_repeats(mut self, earlier: &[Self], ko: Ko) -> Self {
        let mover = self.turn;
        for past in earlier
            .iter()
            .filter(|past| ko == Ko::Positional || (ko == Ko::Situational && past.turn != mover))
        {
            // Only a move that puts back the one stone that the mover lacks can restore a position.
            let lacking = past.stones[mover] - self.stones[mover];
            if let Some(slot) = lacking
                .first()
                .filter(|&slot| lacking.len() == 1 && self.legal(mover).contains(slot))
                && self.after(slot).stones == past.stones
            {
                self.barred = self.barred | lacking;
            }
        }
        self
    }

    fn outcome(&self) -> Option<Outcome> {
        (self.passes >= 2).then(|| self.winner_by_area())
    }

    fn winning_moves(&self) -> Self::Points {
        self.last_pass(self.turn)
    }

    fn losing_moves(&self) -> Self::Points {
        self.last_pass(!self.turn)
    }

    fn without_stones(mut self, dead: Self::Points) -> Self {
        self.empty = self.empty | (dead & (self.stones[0] | self.stones[1]));
        (self.stones, self.in_atari) =
            (self.stones.map(|stones| stones - dead), self.in_atari - dead);
        for color in [Color::Black, Color::White] {
            self.recount(dead.neighbours(), color);
        }
        self
    }

    fn margin(&self) -> Option<f64> {
        let [black, white] = self.areas();
        Some(f64::from(100 * (black.len() as i32 - white.len() as i32) - self.komi) / 100.0)
    }

    fn priors(&self, add: &mut dyn FnMut(i32, Self::Points)) {
        priors::each(self, add);
    }

    fn features(&self, add: &mut dyn FnMut(Self::Points)) {
        let areas = self.areas();
        for color in [self.turn, !self.turn] {
            self.stones[color].by_liberties::<3>(self.empty).into_iter().for_each(&mut *add);
            add(areas[color] & self.empty);
        }
        let captures = (self.stones[!self.turn] & self.in_atari).neighbours();
        add(priors::self_ataris(self, (self.legal(self.turn) & self.empty) - captures));
        add(self.last_move);
        // Who has the komi, and whether a pass would end the game.
        for holds in [self.turn == Color::White, self.passes > 0] {
            add(if holds { self.board() } else { Points::EMPTY });
        }
    }

    fn owned(&self, color: Color) -> Self::Points {
        self.areas()[color]
    }

    fn stones_with_status(&self, status: Status) -> Self::Points {
        status::stones_with(self, status)
    }

    fn play_out(
        simd: Simd,
        policy: PlayoutPolicy,
        starts: &[Start<Self>],
        results: &mut Vec<Playout<Self::Points>>,
    ) {
        Self::play_out_guided(simd, policy, &[], starts, results);
    }

    fn play_out_guided(
        simd: Simd,
        policy: PlayoutPolicy,
        guides: &[PlayoutPattern],
        starts: &[Start<Self>],
        results: &mut Vec<Playout<Self::Points>>,
    ) {
        play_to_the_end(simd, policy, guides, starts, &mut |end| results.push(end.playout));
    }

    fn play_out_few(
        simd: Simd,
        policy: PlayoutPolicy,
        starts: &[Start<Self>],
        results: &mut Vec<Playout<Self::Points>>,
    ) {
        match policy {
            PlayoutPolicy::Heavy => {
                one_at_a_time(simd, starts, &mut |end| results.push(end.playout))
            }
            PlayoutPolicy::Light => Self::play_out(simd, policy, starts, results),
        }
    }
}
