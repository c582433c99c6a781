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
//! All this rests on one plane, the stones in atari, which each move brings up to date.

use super::playout::{Attempt, Boards, Policy};
use super::position::Go;
use super::shapes::Around;
use crate::engine::games::{Cell, Guide, Links, Plane, PointSet, Start};
use crate::engine::lanes::{Lanes, Streams};

/// The chances, in sixteenths, that a turn skips its answers, shapes and captures, so that no
/// sequence is ever certain.
pub const SKIPS: [u32; 3] = [1, 2, 2];
/// The largest group that may be given up, to kill by shape.
pub const LARGEST_SACRIFICE: u32 = 5;

pub struct Heavy;

#[derive(Clone, Copy)]
pub struct Memory<L, const N: usize> {
    in_atari: Plane<L, N>,
    last_move: Plane<L, N>,
    /// The stones, of both sides, that the last move put in atari.
    newly_in_atari: Plane<L, N>,
    just_captured: Plane<L, N>,
}

impl Policy for Heavy {
    type Memory<L: Lanes, const N: usize> = Memory<L, N>;

    #[inline(always)]
    fn memory<L: Lanes, const N: usize, const W: usize>(
        starts: &[Start<Go<N, W>>],
    ) -> Memory<L, N> {
        let positions = starts.iter().map(|start| &start.position);
        Memory {
            in_atari: Plane::load(positions.clone().map(|p| p.in_atari)),
            last_move: Plane::load(positions.clone().map(|p| p.last_move)),
            newly_in_atari: Plane::load(
                positions.map(|p| p.last_move.flood(p.in_atari) & p.in_atari),
            ),
            just_captured: Plane::empty(),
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
        memory.newly_in_atari.take_lanes(mask, &from.newly_in_atari);
        memory.just_captured.take_lanes(mask, &from.just_captured);
    }

    #[inline(always)]
    fn try_a_move<L: Lanes, const N: usize>(
        memory: &mut Memory<L, N>,
        boards: &mut Boards<L, N>,
        guide: &mut Guide<L, N>,
        random: &mut Streams<L>,
    ) {
        let (mut choices, is_urgent) = memory.choices(boards, random);
        if !guide.is_empty() {
            guide.show(Cell::OwnInAtari, boards.own & memory.in_atari);
            guide.show(Cell::OpponentInAtari, boards.foe & memory.in_atari);
            guide.show(Cell::LastMove, memory.last_move);
            guide.show_stones(boards.board, boards.own, boards.foe);
            choices = guide.narrow(choices, random);
        }
        let (point, tried) = choices.pick_point(random);

        let (beside, foe_links) = (point.neighbours(), Links::within(boards.foe));
        let captured = foe_links.groups_of(beside & boards.foe & memory.in_atari);
        let (own, empty) = (boards.own | point, (boards.empty() ^ point) | captured);
        let own_links = Links::within(own);
        let self_atari = own_links.group_if_in_atari(point, empty);

        let size = self_atari.count();
        let may_sacrifice = !is_urgent
            & (L::splat(2).exceeds(size)
                | (L::splat(LARGEST_SACRIFICE + 1).exceeds(size)
                    & (random.below(L::splat(4)).is_zero() | !boards.passes.is_zero())));
        let placed = tried & (size.is_zero() | !captured.any_row().is_zero() | may_sacrifice);

        let touched = ((beside & boards.foe) - captured - empty.twice_beside()).only_in(placed);
        let newly_in_atari = self_atari.only_in(placed) | foe_links.groups_in_atari(touched, empty);
        let relieved =
            own_links.groups_of((beside | captured.neighbours()) & boards.own & memory.in_atari);
        memory.in_atari =
            (memory.in_atari - (captured | relieved).only_in(placed)) | newly_in_atari;

        let waits = !boards.conclude(&Attempt { point, captured, tried, placed });
        memory.last_move = point.only_in(placed) | memory.last_move.only_in(waits);
        memory.newly_in_atari = newly_in_atari | memory.newly_in_atari.only_in(waits);
        memory.just_captured = captured.only_in(placed) | memory.just_captured.only_in(waits);
    }
}

impl<L: Lanes, const N: usize> Memory<L, N> {
    /// The first class of move that each lane has, and the mask of the lanes where it is not the last.
    #[inline(always)]
    fn choices(&self, boards: &Boards<L, N>, random: &mut Streams<L>) -> (Plane<L, N>, L) {
        let captures = (boards.foe & self.in_atari).neighbours();
        let legal = boards.candidates()
            & (captures | (boards.empty() | (boards.own - self.in_atari)).neighbours());
        let is_hurt = !(self.newly_in_atari & boards.own).any_row().is_zero();
        let answers =
            self.newly_in_atari.neighbours() | captures.only_in(is_hurt) | self.vital_point();
        let shapes = good_shapes(boards) & self.last_move.ring();

        let (mut choices, mut found) = (Plane::empty(), L::zero());
        for (place, &class) in [&answers, &shapes, &captures].iter().enumerate() {
            let is_skipped = L::splat(SKIPS[place]).exceeds(random.below(L::splat(16)));
            choices = choices | (*class & legal).only_in(!(found | is_skipped));
            found = !choices.any_row().is_zero();
        }
        (choices | legal.only_in(!found), found)
    }

    /// The point that decides whether three to six captured stones leave one eye or two.
    #[inline(always)]
    fn vital_point(&self) -> Plane<L, N> {
        let space = self.just_captured;
        let size = space.count();
        let is_small = L::splat(7).exceeds(size) & size.exceeds(L::splat(2));
        if !is_small.any() {
            return Plane::empty();
        }
        let middle_of_three = space.twice_beside().only_in(size.equals(L::splat(3)));
        (space & (middle_of_three | space.thrice_beside())).only_in(is_small)
    }
}

#[inline(always)]
fn good_shapes<L: Lanes, const N: usize>(boards: &Boards<L, N>) -> Plane<L, N> {
    let mut shapes = Plane::empty();
    for (row, matched) in shapes.0.iter_mut().enumerate() {
        let (own, foe) = (boards.own.ring_of_row(row), boards.foe.ring_of_row(row));
        *matched = Around::new(own, foe, boards.board.ring_of_row(row)).is_good_shape();
    }
    shapes
}
