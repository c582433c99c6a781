//! Uniformly random Hex games, a board to a lane.
//!
//! A full board has exactly one winner, and filling the rest cannot undo a win. So a playout needs no
//! moves: it gives each colour exactly its share of the empty cells, and floods once. A coin flip for
//! each cell would be quicker still, but is not the distribution of random play.

use super::position::Hex;
use crate::engine::games::{Color, Outcome, Plane, Playout, PointSet, Points, Size, Start};
use crate::engine::lanes::{Isa, Kernel, Lanes, MAX_LANES, Streams, entry_points};

pub struct Fill<'a, const N: usize, const W: usize> {
    pub starts: &'a [Start<Hex<N, W>>],
    pub results: &'a mut Vec<Playout<Points<N, W>>>,
}

impl<const N: usize, const W: usize> Kernel for Fill<'_, N, W> {
    type Output = ();
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        if const { N < 16 } { self.play_in::<I::Narrow>() } else { self.play_in::<I::Wide>() }
    }
}

impl<const N: usize, const W: usize> Fill<'_, N, W> {
    #[inline(always)]
    fn play_in<L: Lanes>(self) {
        for starts in self.starts.chunks(L::COUNT) {
            let (mut blacks, mut empties) =
                ([Points::<N, W>::EMPTY; MAX_LANES], [Points::<N, W>::EMPTY; MAX_LANES]);
            let (mut blacks_share, mut cells) =
                ([L::Word::default(); MAX_LANES], [L::Word::default(); MAX_LANES]);
            for (lane, start) in starts.iter().enumerate() {
                let turn;
                (blacks[lane], empties[lane], turn) = after_first_move(start);
                let count = empties[lane].len();
                (cells[lane], blacks_share[lane]) =
                    (L::word(count), L::word((count + u32::from(turn == Color::Black)) / 2));
            }
            let (size, mut random) =
                (starts[0].position.size, Streams::new(starts.iter().map(|start| start.seed)));
            let empty = Plane::<L, N>::load((0..starts.len()).map(|lane| empties[lane]));
            let taken =
                choose_cells(empty, L::load(&cells), L::load(&blacks_share), size, &mut random);
            let black = taken | Plane::load((0..starts.len()).map(|lane| blacks[lane]));
            let (black_wins, taken) =
                (joins_bottom_to_top(black, size).store(), taken.store::<Points<N, W>>());

            for (lane, start) in starts.iter().enumerate() {
                let (black, empty) = (taken[lane] | blacks[lane], start.position.empty);
                let winner = if black_wins[lane].into() == 0 { Color::White } else { Color::Black };
                self.results.push(Playout {
                    outcome: Outcome::Win(winner),
                    played: [empty & black, empty - black],
                });
            }
        }
    }
}

/// Black's stones, the empty cells, and the side to move.
#[inline(always)]
fn after_first_move<const N: usize, const W: usize>(
    start: &Start<Hex<N, W>>,
) -> (Points<N, W>, Points<N, W>, Color) {
    let Hex { stones: [black, _], empty, turn, .. } = start.position;
    match start.first {
        None => (black, empty, turn),
        Some(swap) if swap == Points::<N, W>::PASS => {
            (Points::EMPTY, start.position.swapped().empty, Color::Black)
        }
        Some(slot) if turn == Color::Black => {
            (black | Points::single(slot), empty - Points::single(slot), !turn)
        }
        Some(slot) => (black, empty - Points::single(slot), !turn),
    }
}

/// Exactly `wanted` of the `left` empty cells, by selection sampling: each in turn is taken with
/// probability wanted / left.
#[inline(always)]
fn choose_cells<L: Lanes, const N: usize>(
    empty: Plane<L, N>,
    mut left: L,
    mut wanted: L,
    size: Size,
    random: &mut Streams<L>,
) -> Plane<L, N> {
    let mut taken = Plane::empty();
    for index in 0..usize::from(size.rows()).min(N) {
        let (empty, mut cell, mut row) = (empty.0[index], L::splat(1), L::zero());
        for _ in 0..size.columns() {
            let is_empty = (empty & cell).equals(cell);
            let takes = is_empty & wanted.exceeds(random.below(left));
            // Adding a mask subtracts one.
            (left, wanted) = (left + is_empty, wanted + takes);
            (row, cell) = (row | (takes & cell), cell + cell);
        }
        taken.0[index] = row;
    }
    taken
}

/// Nonzero in the lanes where the stones do.
#[inline(always)]
fn joins_bottom_to_top<L: Lanes, const N: usize>(stones: Plane<L, N>, size: Size) -> L {
    let (top, stones) = (usize::from(size.rows()).min(N) - 1, stones.0);
    let mut reached = [L::zero(); N];
    reached[0] = stones[0];
    loop {
        for row in 1..top + 1 {
            let below = reached[row - 1];
            reached[row] =
                along_row(reached[row] | ((below | (below << 1)) & stones[row]), stones[row]);
        }
        // The way up settles every upward step, so a way down that changes nothing settles all.
        let mut changed = L::zero();
        for row in (1..top).rev() {
            let above = reached[row + 1];
            let grown =
                along_row(reached[row] | ((above | (above >> 1)) & stones[row]), stones[row]);
            (changed, reached[row]) = (changed | (grown ^ reached[row]), grown);
        }
        if !(changed & reached[top].is_zero()).any() {
            return reached[top];
        }
    }
}

/// Three steps to the left, and all the way to the right, as a carry runs through a sum.
#[inline(always)]
fn along_row<L: Lanes>(reached: L, stones: L) -> L {
    let one_step = reached | ((reached >> 1) & stones);
    one_step | ((one_step >> 2) & stones & (stones >> 1)) | (((stones + reached) ^ stones) & stones)
}
