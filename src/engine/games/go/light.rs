//! Light playouts: uniformly random legal moves that fill no own eye.

use super::playout::{Attempt, Boards, Policy};
use super::position::Go;
use crate::engine::games::{Guide, Links, Start};
use crate::engine::lanes::{Lanes, Streams};

pub struct Light;

impl Policy for Light {
    type Memory<L: Lanes, const N: usize> = ();

    #[inline(always)]
    fn memory<L: Lanes, const N: usize, const W: usize>(&self, _: &[Start<Go<N, W>>]) {}

    #[inline(always)]
    fn take_lanes<L: Lanes, const N: usize>((): &mut (), _: L, (): &()) {}

    /// Places the stone and floods from the liberties. Enemy stones left dry are captured. If only
    /// own stones are, the move is suicide.
    #[inline(always)]
    fn try_a_move<L: Lanes, const N: usize>(
        (): &mut (),
        boards: &mut Boards<L, N>,
        guide: &mut Guide<L, N>,
        random: &mut Streams<L>,
    ) {
        let mut choices = boards.candidates();
        if !guide.is_empty() {
            guide.show_stones(boards.board, boards.own, boards.foe);
            choices = guide.narrow(choices, random);
        }
        let (point, tried) = choices.pick_point(random);
        let empty = boards.empty() ^ point;
        let groups = Links::within(boards.board).cut_around(boards.foe);
        let without_liberties = groups.unreached(boards.board, empty | empty.neighbours());
        let captured = without_liberties & boards.foe;
        let placed =
            tried & (without_liberties.any_row().is_zero() | !captured.any_row().is_zero());
        boards.conclude(&Attempt { point, captured, tried, placed });
    }
}
