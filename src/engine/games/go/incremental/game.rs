//! A playout under way, with what each move must keep up to date for the choice of the next.

use super::by_point::ByPoint;
use super::chains::{Chains, Trial};
use super::point_list::PointList;
use super::surroundings::{GoodShapes, SIDES};
use crate::engine::games::go::Go;
use crate::engine::games::go::playout::{End, STEPS_A_POINT};
use crate::engine::games::{Color, Playout, PointSet, Points, Start};

pub struct Game<const N: usize, const W: usize> {
    pub chains: Chains<N, W>,
    pub shapes: &'static GoodShapes,
    pub random: u64,
    pub empty: PointList,
    /// Where each colour would capture.
    pub captures: [PointList; 2],
    /// The answers to the last move, some of which may not be legal.
    pub answers: PointList,
    /// A ko, and the points tried in vain this turn, are those that have the number of this turn.
    pub struck: ByPoint<u32>,
    /// It runs on from one playout to the next, so that `struck` need not be cleared.
    pub turns: u32,
    pub last_move: Option<usize>,
    pub passes: u8,
    /// The points that each colour was the first to play on.
    played: [Points<N, W>; 2],
}

impl<const N: usize, const W: usize> Game<N, W> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            chains: Chains::of_no_board(),
            shapes: GoodShapes::table(),
            random: 0,
            empty: PointList::new(),
            captures: [PointList::new(), PointList::new()],
            answers: PointList::new(),
            struck: ByPoint::all(0),
            turns: 0,
            last_move: None,
            passes: 0,
            played: [Points::EMPTY; 2],
        }
    }

    /// `base` has some of the position's stones.
    #[inline(always)]
    pub fn set_up(&mut self, start: &Start<Go<N, W>>, base: &Chains<N, W>) {
        let position @ Go { stones, in_atari, turn, .. } = &start.position;
        self.chains.copy_from(base);
        self.chains.add(*stones);
        self.empty.fill(position.empty);
        for &color in &[Color::Black, Color::White] {
            self.captures[color].fill(position.liberties(stones[!color] & *in_atari));
        }
        let newly_in_atari = position.newly_in_atari();
        let is_hurt = !(newly_in_atari & stones[*turn]).is_empty();
        let prey = if is_hurt { stones[!*turn] & *in_atari } else { Points::EMPTY };
        self.answers.fill(position.liberties(newly_in_atari | prey));
        self.turns += 1;
        for slot in position.barred.slots() {
            self.struck[slot.index()] = self.turns;
        }
        self.last_move = position.last_move.first().map(|slot| slot.index());
        (self.random, self.passes, self.played) =
            (start.seed.bits(), position.passes, [Points::EMPTY; 2]);
    }

    #[inline(always)]
    pub fn play(&mut self, start: &Go<N, W>) -> End<N, W> {
        // With each colour's turn written out, the colour is a constant.
        let (first_turn, mut skips_black) = (self.turns, start.turn == Color::White);
        while self.passes < 2 && self.turns - first_turn < (STEPS_A_POINT * N * N) as u32 {
            if !std::mem::take(&mut skips_black) {
                self.take_a_turn(Color::Black);
            }
            if self.passes < 2 {
                self.take_a_turn(Color::White);
            }
        }
        let stones = self.chains.stones;
        let position = Go { stones, empty: start.board() - stones[0] - stones[1], ..*start };
        End {
            playout: Playout { outcome: position.winner_by_area(), played: self.played },
            position,
            #[cfg(test)]
            moves: self.turns - first_turn,
        }
    }

    #[inline(always)]
    fn take_a_turn(&mut self, mover: Color) {
        let trial = self.choose(mover);
        (self.turns, self.answers.len) = (self.turns + 1, 0);
        let Some(trial @ Trial { point, .. }) = trial else {
            return (self.last_move, self.passes) = (None, self.passes + 1);
        };
        (self.last_move, self.passes) = (Some(point), 0);
        let short_sides = self.chains.short_sides(!mover, point);
        self.chains.place(mover, &trial);
        self.empty.remove(point);
        for captures in &mut self.captures {
            if captures.contains(point) {
                captures.remove(point);
            }
        }
        match (mover, &mut self.played) {
            (Color::Black, [own, foe]) | (Color::White, [foe, own]) => {
                own.insert_unless_in(point, foe)
            }
        }
        if (short_sides != 0) | trial.liberties.may_be_under_two() {
            self.update_ataris(mover, point, short_sides);
        }
    }

    /// The enemies on some `sides` of a new stone may be captured, or in atari, and so may the stone.
    #[inline(always)]
    fn update_ataris(&mut self, mover: Color, point: usize, mut sides: u32) {
        let is_enclosed = self.chains.around(point, 0).is_enclosed_by(!mover);
        let (empties, mut gives_atari) = (self.empty.len, false);
        while sides != 0 {
            let stone = Chains::<N, W>::step(point, sides);
            let liberties = self.chains.liberties(stone, 0);
            sides &= sides - 1;
            if liberties.are_none() {
                self.chains.capture(!mover, stone, &mut self.empty);
                sides &= self.chains.around(point, 0).stones(!mover);
            } else if liberties.are_under_two() {
                self.note_atari(mover, liberties.only());
                gives_atari = true;
            }
        }
        if self.empty.len > empties {
            self.after_a_capture(mover, empties, is_enclosed);
        }
        let liberties = self.chains.liberties(point, 0);
        if liberties.are_under_two() {
            self.note_atari(!mover, liberties.only());
        }
        for place in 0..self.captures[!mover].len * usize::from(gives_atari) {
            self.answers.insert(self.captures[!mover].at(place));
        }
    }

    #[inline(always)]
    fn note_atari(&mut self, hunter: Color, liberty: usize) {
        self.captures[hunter].insert(liberty);
        self.answers.insert(liberty);
    }

    /// The captured stones are the empty points from the place `first` on.
    #[inline(always)]
    fn after_a_capture(&mut self, mover: Color, first: usize, is_enclosed: bool) {
        let captured = self.empty.len - first;
        if captured == 1 {
            self.struck[self.empty.at(first)] = self.turns * u32::from(is_enclosed);
        } else {
            // Their order must not depend on how the chain was built, for that depends on the other starts.
            self.empty.sort_from(first);
            if (3..=6).contains(&captured) {
                self.answer_at_the_vital_point(first);
            }
        }
        let threats = &mut self.captures[!mover];
        let mut place = threats.len;
        while place > 0 {
            place -= 1;
            if !self.chains.is_a_last_liberty(mover, threats.at(place)) {
                threats.remove(threats.at(place));
            }
        }
    }

    /// That which decides whether the captured stones leave one eye or two.
    #[inline(always)]
    fn answer_at_the_vital_point(&mut self, first: usize) {
        let least = if self.empty.len - first == 3 { 2 } else { 3 };
        for place in first..self.empty.len {
            // A captured chain had no liberties, so its empty neighbours are its own points.
            let point = self.empty.at(place);
            if (self.chains.around(point, 0).empty() & SIDES).count_ones() >= least {
                self.answers.insert(point);
            }
        }
    }
}
