//! Finds a playout's next move. Nothing lists the legal moves: the points of a class are tried in a random
//! order until one stands.

use super::chains::{Chains, Trial};
use super::game::Game;
use super::point_list::PointList;
use crate::engine::games::Color;
use crate::engine::games::go::heavy::{LARGEST_SACRIFICE, SKIPS};

/// The classes of move that are kept as lists.
#[derive(Clone, Copy)]
enum Class {
    Answers,
    Captures,
    Any,
}

impl<const N: usize, const W: usize> Game<N, W> {
    /// A move of the first class that has one.
    #[inline(always)]
    pub fn choose(&mut self, mover: Color) -> Option<Trial> {
        let chances = self.below(1 << 16) as u32;
        let is_wanted = |class: usize| chances >> (4 * class) & 15 >= SKIPS[class];
        if let trial @ Some(_) = self.one_of(mover, Class::Answers, is_wanted(0), 0) {
            return trial;
        }
        if let trial @ Some(_) = self.a_good_shape(mover, is_wanted(1)) {
            return trial;
        }
        if let trial @ Some(_) = self.one_of(mover, Class::Captures, is_wanted(2), 0) {
            return trial;
        }
        let gives_up_more = (chances >> 12 & 3 == 0) | (self.passes > 0);
        self.one_of(mover, Class::Any, true, if gives_up_more { LARGEST_SACRIFICE } else { 1 })
    }

    /// A Fisher-Yates shuffle, which stops at the first move that stands.
    #[inline(always)]
    fn one_of(
        &mut self,
        mover: Color,
        class: Class,
        is_wanted: bool,
        sacrifice: u32,
    ) -> Option<Trial> {
        let mut untried = self.list(mover, class).len * usize::from(is_wanted);
        while untried > 0 {
            let place = self.below(untried);
            let point = self.list(mover, class).at(place);
            let around = self.chains.around(point, 0);
            let is_closed = match class {
                Class::Answers => around.is_an_eye_of(mover),
                Class::Captures => false,
                Class::Any => {
                    let is_suicide =
                        around.is_enclosed_by(!mover) & !self.captures[mover].contains(point);
                    around.is_an_eye_of(mover) | is_suicide
                }
            };
            if !is_closed && let trial @ Some(_) = self.consider(mover, point, sacrifice) {
                return trial;
            }
            untried -= 1;
            self.list(mover, class).swap(place, untried);
        }
        None
    }

    #[inline(always)]
    fn list(&mut self, mover: Color, class: Class) -> &mut PointList {
        match class {
            Class::Answers => &mut self.answers,
            Class::Captures => &mut self.captures[mover],
            Class::Any => &mut self.empty,
        }
    }

    /// One that is next to the last move. No good shape is an eye.
    #[inline(always)]
    fn a_good_shape(&mut self, mover: Color, is_wanted: bool) -> Option<Trial> {
        let (last_move, steps, mut directions) = (self.last_move?, Chains::<N, W>::STEPS, 0);
        for direction in 0..8 {
            let around = self.chains.around(last_move, steps[7 - direction]);
            directions = 2 * directions + u32::from(self.shapes.contains(around));
        }
        directions &= self.chains.around(last_move, 0).empty() * u32::from(is_wanted);
        while directions != 0 {
            let rank = self.below(directions.count_ones() as usize);
            let direction = usize::from(NTH_BIT[directions as usize % 256][rank % 8]) % 8;
            let point = last_move.wrapping_add_signed(steps[direction]);
            if let trial @ Some(_) = self.consider(mover, point, 0) {
                return trial;
            }
            directions ^= 1 << direction;
        }
        None
    }

    /// Tries a move, which stands if it is legal, and captures or leaves at most `sacrifice` stones in atari.
    #[inline(always)]
    fn consider(&mut self, mover: Color, point: usize, sacrifice: u32) -> Option<Trial> {
        if self.struck[point] == self.turns {
            return None;
        }
        let trial = self.chains.try_out(mover, point);
        let may_be_taken = !trial.liberties.are_none() & (trial.size <= sacrifice);
        if !trial.liberties.are_under_two() || self.captures[mover].contains(point) | may_be_taken {
            return Some(trial);
        }
        self.chains.withdraw(&trial);
        self.struck[point] = self.turns;
        None
    }

    /// By the high half of a linear congruential generator, with the constants of Knuth's MMIX.
    #[inline(always)]
    fn below(&mut self, bound: usize) -> usize {
        self.random = self
            .random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (((self.random >> 32) * bound as u64) >> 32) as usize
    }
}

/// For each byte, the places of its set bits.
static NTH_BIT: [[u8; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0_usize);
    while byte < 256 {
        let (mut rest, mut rank) = (byte, 0);
        while rest != 0 {
            table[byte][rank] = rest.trailing_zeros() as u8;
            (rest, rank) = (rest & (rest - 1), rank + 1);
        }
        byte += 1;
    }
    table
};
