//! A position of Connect Four, as bitboards.

use crate::engine::games::{Color, PointSet, Points};

/// A position on a board of up to `N` by `N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Connect4<const N: usize, const W: usize> {
    pub(super) stones: [Points<N, W>; 2],
    pub(super) empty: Points<N, W>,
    pub(super) turn: Color,
    pub(super) winner: Option<Color>,
}

impl<const N: usize, const W: usize> Connect4<N, W> {
    pub(super) const UP: i32 = N as i32 + 1;

    #[inline(always)]
    pub(super) fn has_four(stones: Points<N, W>) -> bool {
        let mut fours = Points::EMPTY;
        for step in [1, Self::UP - 1, Self::UP, Self::UP + 1] {
            fours = fours | Self::starts_of_lines(stones, step);
        }
        !fours.is_empty()
    }

    /// The empty points of the lines of four that `color` may still fill. And those of such lines that are not
    /// upright, and have two of its discs or more.
    pub(super) fn in_open_lines(&self, color: Color) -> [Points<N, W>; 2] {
        let (own, mut open, mut twos) = (self.stones[color], Points::EMPTY, Points::EMPTY);
        for step in [1, Self::UP - 1, Self::UP, Self::UP + 1] {
            let starts = Self::starts_of_lines(own | self.empty, step);
            open = open | Self::lines_from(starts, step);
            if step != Self::UP {
                let (both, either) = (own & own.seen_at(step), own | own.seen_at(step));
                let have_two = both | both.seen_at(2 * step) | (either & either.seen_at(2 * step));
                twos = twos | Self::lines_from(starts & have_two, step);
            }
        }
        [open & self.empty, twos & self.empty]
    }

    /// Those of some `empty` points that are in a line of four with only the others and discs of `color`. It is
    /// not upright.
    pub(super) fn in_lines_of(&self, color: Color, empty: Points<N, W>) -> Points<N, W> {
        let lines =
            |step| Self::lines_from(Self::starts_of_lines(self.stones[color] | empty, step), step);
        (lines(1) | lines(Self::UP - 1) | lines(Self::UP + 1)) & empty
    }

    #[inline(always)]
    fn starts_of_lines(points: Points<N, W>, step: i32) -> Points<N, W> {
        let halves = points & points.seen_at(step);
        halves & halves.seen_at(2 * step)
    }

    #[inline(always)]
    fn lines_from(starts: Points<N, W>, step: i32) -> Points<N, W> {
        let halves = starts | starts.seen_at(-step);
        halves | halves.seen_at(-2 * step)
    }

    /// The empty points at which `color` would have four in a line.
    #[inline(always)]
    pub(super) fn threats(&self, color: Color) -> Points<N, W> {
        let (stones, mut threats) = (self.stones[color], Points::EMPTY);
        for step in [1, Self::UP - 1, Self::UP, Self::UP + 1] {
            let (ahead, behind) = (stones.seen_at(step), stones.seen_at(-step));
            let (two_ahead, two_behind) =
                (ahead & ahead.seen_at(step), behind & behind.seen_at(-step));
            threats = threats
                | (two_ahead & (two_ahead.seen_at(step) | behind))
                | (two_behind & (two_behind.seen_at(-step) | ahead));
        }
        threats & self.empty
    }
}
