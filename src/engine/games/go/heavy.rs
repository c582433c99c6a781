//! Heavy playouts, in the manner of MoGo (Gelly, Wang, Munos and Teytaud, 2006).
//! A move is drawn from the first of these that has one:
//!
//! 1. answers to the last move: save what it put in atari, take it if it is in atari itself, or take
//!    the vital point of the space that it cleared;
//! 2. good shapes next to the last move;
//! 3. captures;
//! 4. any legal move that fills no own eye.
//!
//! A move that leaves its own group in atari is taken back, unless it may be a useful sacrifice.
//! A playout runs to its end. Ending it once a side is 16 stones ahead saves a sixth of the time, and costs as much in strength.
//!
//! These are the playouts in the lanes; [`incremental`](super::incremental) has them for one board.
//! All here rests on one plane, the stones in atari, which each move brings up to date.

use super::playout::{Attempt, Boards, Policy};
use super::position::Go;
use super::shapes::Around;
use crate::engine::games::{Cell, Guide, Plane, PointSet, Square, Start};
use crate::engine::lanes::{Lanes, MAX_LANES, Streams};

/// The chances, in sixteenths, that a turn skips its answers, shapes and captures, so that no
/// sequence is ever certain.
pub const SKIPS: [u32; 3] = [1, 2, 2];
/// The largest group that may be given up, to kill by shape. That is allowed in one turn of four, and after a pass.
pub const LARGEST_SACRIFICE: u32 = 5;

pub struct Heavy;

#[derive(Clone, Copy)]
pub struct Memory<L, const N: usize> {
    in_atari: Plane<L, N>,
    last_move: Plane<L, N>,
    /// The last liberties of the stones that the last move put in atari, and the vital point of what it captured.
    answers: Plane<L, N>,
    /// The mask of the lanes where some of those stones are the mover's.
    is_hurt: L,
    /// This turn's random bits: four for each of [`SKIPS`], and two for a sacrifice.
    chances: L,
    /// The mask of the lanes whose turn has begun.
    waits: L,
}

impl Policy for Heavy {
    type Memory<L: Lanes, const N: usize> = Memory<L, N>;

    #[inline(always)]
    fn memory<L: Lanes, const N: usize, const W: usize>(
        &self,
        starts: &[Start<Go<N, W>>],
    ) -> Memory<L, N> {
        let positions = starts.iter().map(|start| &start.position);
        let mut is_hurt = [L::word(0); MAX_LANES];
        for (lane, position) in positions.clone().enumerate() {
            let hurt = position.newly_in_atari() & position.stones[position.turn];
            is_hurt[lane] = L::word(if hurt.is_empty() { 0 } else { !0 });
        }
        Memory {
            in_atari: Plane::load(positions.clone().map(|p| p.in_atari)),
            last_move: Plane::load(positions.clone().map(|p| p.last_move)),
            answers: Plane::load(positions.map(|p| p.liberties(p.newly_in_atari()))),
            is_hurt: L::load(&is_hurt),
            chances: L::zero(),
            waits: L::zero(),
        }
    }

    #[inline(always)]
    fn take_lanes<L: Lanes, const N: usize>(
        memory: &mut Memory<L, N>,
        mask: L,
        from: &Memory<L, N>,
    ) {
        memory.in_atari.take_lanes(mask, &from.in_atari);
        memory.last_move.take_lanes(mask, &from.last_move);
        memory.answers.take_lanes(mask, &from.answers);
        memory.is_hurt.take_lanes(mask, from.is_hurt);
        memory.waits.take_lanes(mask, from.waits);
    }

    #[inline(always)]
    fn try_a_move<L: Lanes, const N: usize>(
        memory: &mut Memory<L, N>,
        boards: &mut Boards<L, N>,
        guide: &mut Guide<L, N>,
        random: &mut Streams<L>,
    ) {
        memory.chances.take_lanes(!memory.waits, random.sixteen_bits());
        let (mut choices, is_urgent) = memory.choices(boards);
        if !guide.is_empty() {
            guide.show(Cell::OwnInAtari, boards.own & memory.in_atari);
            guide.show(Cell::OpponentInAtari, boards.foe & memory.in_atari);
            guide.show(Cell::LastMove, memory.last_move);
            guide.show_stones(boards.board, boards.own, boards.foe);
            choices = guide.narrow(choices, random);
        }
        let (point, tried) = choices.pick_point(random);

        let beside = point.neighbours();
        let captured = boards.foe.groups_of(beside & boards.foe & memory.in_atari);
        let (own, empty) = (boards.own | point, (boards.empty() ^ point) | captured);
        let touched = (point | ((beside & boards.foe) - captured)) - empty.twice_beside();
        let in_atari = Plane::groups_in_atari([own, boards.foe], touched, empty);
        let self_atari = in_atari & own;

        let (size, captures) = (self_atari.count(), captured.count());
        let gives_up_more =
            (memory.chances & L::splat(3 << 12)).is_zero() | !boards.passes.is_zero();
        let most = L::splat(1) + (L::splat(LARGEST_SACRIFICE - 1) & gives_up_more);
        let placed = tried & !(size.exceeds(most & !is_urgent) & captures.is_zero());

        let newly_in_atari = in_atari.only_in(placed);
        let relieved =
            boards.own.groups_of((beside | captured.neighbours()) & boards.own & memory.in_atari);
        memory.in_atari =
            (memory.in_atari - (captured | relieved).only_in(placed)) | newly_in_atari;

        let turned = boards.conclude(&Attempt { point, captured, tried, placed });
        let answers = newly_in_atari.neighbours() | vital_point(captured, captures);
        memory.last_move = point.only_in(placed) | memory.last_move.only_in(!turned);
        memory.answers = answers | memory.answers.only_in(!turned);
        memory.is_hurt = !(newly_in_atari - own).any_row().is_zero() | (memory.is_hurt & !turned);
        memory.waits = !turned;
    }
}

impl<L: Lanes, const N: usize> Memory<L, N> {
    /// The first class of move that each lane has, and the mask of the lanes where it is not the last.
    #[inline(always)]
    fn choices(&self, boards: &Boards<L, N>) -> (Plane<L, N>, L) {
        let captures = (boards.foe & self.in_atari).neighbours();
        let legal = boards.candidates()
            & (captures | (boards.empty() | (boards.own - self.in_atari)).neighbours());
        let answers = self.answers | captures.only_in(self.is_hurt);
        let shapes = good_shapes(boards, self.last_move);

        let (mut choices, mut found) = (Plane::empty(), L::zero());
        for (place, &class) in [&answers, &shapes, &captures].iter().enumerate() {
            let chance = (self.chances >> (4 * place as u32)) & L::splat(15);
            let is_skipped = L::splat(SKIPS[place]).exceeds(chance);
            choices = choices | (*class & legal).only_in(!(found | is_skipped));
            found = !choices.any_row().is_zero();
        }
        (choices | legal.only_in(!found), found)
    }
}

/// The point that decides whether three to six captured stones leave one eye or two.
#[inline(always)]
fn vital_point<L: Lanes, const N: usize>(space: Plane<L, N>, size: L) -> Plane<L, N> {
    let is_small = L::splat(7).exceeds(size) & size.exceeds(L::splat(2));
    if !is_small.any() {
        return Plane::empty();
    }
    let middle_of_three = space.twice_beside().only_in(size.equals(L::splat(3)));
    (space & (middle_of_three | space.thrice_beside())).only_in(is_small)
}

/// Those within a step of `centre`. All nine points are matched at once, in one word.
#[inline(always)]
fn good_shapes<L: Lanes, const N: usize>(
    boards: &Boards<L, N>,
    centre: Plane<L, N>,
) -> Plane<L, N> {
    let square = Square::around(centre);
    // Off the board, a point is in neither.
    let (not_foe, not_own) =
        (square.rings(boards.board ^ boards.foe), square.rings(boards.board ^ boards.own));
    let (mut own, mut foe, mut on_board) = (not_foe, not_own, not_foe);
    for place in 0..8 {
        own[place] = not_foe[place] & !not_own[place];
        foe[place] = not_own[place] & !not_foe[place];
        on_board[place] = not_own[place] | not_foe[place];
    }
    square.unpack(Around::new(own, foe, on_board).is_good_shape())
}
