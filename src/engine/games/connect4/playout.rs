//! Uniformly random games of Connect Four, a board to a lane.
//!
//! Every lane moves at every step, so the planes are those of the side to move and of the other, and
//! change places each time. A lane whose game is over drops nothing.

use super::position::Connect4;
use crate::engine::games::{Outcome, Plane, Playout, PointSet, Points, Position, Start};
use crate::engine::lanes::{Isa, Kernel, Lanes, MAX_LANES, Streams, entry_points};

pub struct Uniform<'a, const N: usize, const W: usize> {
    pub starts: &'a [Start<Connect4<N, W>>],
    pub results: &'a mut Vec<Playout<Points<N, W>>>,
}

impl<const N: usize, const W: usize> Kernel for Uniform<'_, N, W> {
    type Output = ();
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        if const { N <= 16 } { self.play_in::<I::Narrow>() } else { self.play_in::<I::Wide>() }
    }
}

impl<const N: usize, const W: usize> Uniform<'_, N, W> {
    #[inline(always)]
    fn play_in<L: Lanes>(self) {
        for starts in self.starts.chunks(L::COUNT) {
            let mut positions = [starts[0].position; MAX_LANES];
            for (lane, start) in starts.iter().enumerate() {
                positions[lane] = start.position;
                if let Some(first) = start.first {
                    positions[lane] = start.position.after(first);
                }
            }
            let positions = &positions[..starts.len()];
            let mut random = Streams::new(starts.iter().map(|start| start.seed));
            let (discs, wins) = play::<L, N, W>(positions, &mut random);
            let (discs, wins) = (
                [discs[0].store::<Points<N, W>>(), discs[1].store()],
                [wins[0].store(), wins[1].store()],
            );

            for (lane, start) in starts.iter().enumerate() {
                let position = &positions[lane];
                let (mut played, mut winner) = ([Points::EMPTY; 2], position.winner);
                for (side, color) in [position.turn, !position.turn].into_iter().enumerate() {
                    played[color] = discs[side][lane] & start.position.empty;
                    winner = winner.or((wins[side][lane].into() != 0).then_some(color));
                }
                self.results
                    .push(Playout { outcome: winner.map_or(Outcome::Draw, Outcome::Win), played });
            }
        }
    }
}

/// The final discs, and the mask of the lanes won, of the side that moves first and of the other.
#[inline(always)]
fn play<L: Lanes, const N: usize, const W: usize>(
    positions: &[Connect4<N, W>],
    random: &mut Streams<L>,
) -> ([Plane<L, N>; 2], [L; 2]) {
    let positions = positions.iter();
    let mut own = Plane::load(positions.clone().map(|p| p.stones[p.turn]));
    let mut other = Plane::load(positions.clone().map(|p| p.stones[!p.turn]));
    let mut empty = Plane::<L, N>::load(
        positions.map(|p| if p.winner.is_some() { Points::EMPTY } else { p.empty }),
    );
    let (mut wins, mut is_over, mut has_changed_places) = ([L::zero(); 2], L::zero(), false);
    loop {
        let open_columns = empty.any_row() & !is_over;
        if !open_columns.any() {
            return if has_changed_places {
                ([other, own], [wins[1], wins[0]])
            } else {
                ([own, other], wins)
            };
        }
        let column = pick_bit::<L, N>(open_columns, random);
        let disc = empty.lowest_in_columns(column);
        (own, empty) = (own | disc, empty ^ disc);
        let has_won = !(own.lines_of_four().is_zero() | open_columns.is_zero());
        is_over = is_over | has_won;
        (own, other, wins, has_changed_places) =
            (other, own, [wins[1], wins[0] | has_won], !has_changed_places);
    }
}

/// A uniformly random one of the set bits, of which there are at most `N`.
#[inline(always)]
fn pick_bit<L: Lanes, const N: usize>(mut word: L, random: &mut Streams<L>) -> L {
    let rank = random.below(word.count_ones());
    for cleared in 0..N as u32 - 1 {
        // Adding a mask subtracts one, so this clears the lowest bit where the rank says to.
        word = word & (word + rank.exceeds(L::splat(cleared)));
    }
    word & (L::zero() - word)
}
