//! Two ways to hold a board in a lane, and the steps of a uniform playout that depend on which.

use crate::engine::games::{Links, Plane, PointSet, Points};
use crate::engine::lanes::{Lanes, MAX_LANES, Streams};

/// A set of points as `R` words.
pub trait Packing<const R: usize> {
    fn load<L: Lanes, const N: usize, const W: usize>(sets: &[Points<N, W>]) -> Plane<L, R>;
    fn store<L: Lanes, P: PointSet>(plane: Plane<L, R>) -> [P; MAX_LANES];
    /// As [`Plane::pick_point`].
    fn pick_point<L: Lanes>(plane: Plane<L, R>, random: &mut Streams<L>) -> (Plane<L, R>, L);
    /// The stones whose group has no liberty. One flood serves both colours: the links between white stones
    /// and empty points do no harm.
    fn without_liberties<L: Lanes>(
        board: Plane<L, R>,
        black: Plane<L, R>,
        empty: Plane<L, R>,
    ) -> Plane<L, R>;
}

pub struct OneRowAWord;

impl<const R: usize> Packing<R> for OneRowAWord {
    #[inline(always)]
    fn load<L: Lanes, const N: usize, const W: usize>(sets: &[Points<N, W>]) -> Plane<L, R> {
        Plane::load(sets.iter().copied())
    }

    #[inline(always)]
    fn store<L: Lanes, P: PointSet>(plane: Plane<L, R>) -> [P; MAX_LANES] {
        plane.store()
    }

    #[inline(always)]
    fn pick_point<L: Lanes>(plane: Plane<L, R>, random: &mut Streams<L>) -> (Plane<L, R>, L) {
        plane.pick_point(random)
    }

    #[inline(always)]
    fn without_liberties<L: Lanes>(
        board: Plane<L, R>,
        black: Plane<L, R>,
        empty: Plane<L, R>,
    ) -> Plane<L, R> {
        Links::within(board).cut_around(black).unreached(board, empty | empty.neighbours())
    }
}

/// For boards of up to 7x7. Word `i` has row `i` in its low byte, and row `i + 4` in its high byte.
/// So the lower and the upper half of the board are worked on at once.
pub struct TwoRowsAWord;

#[expect(clippy::needless_range_loop, reason = "the adapters of iterators are not always inlined")]
impl Packing<4> for TwoRowsAWord {
    #[inline(always)]
    fn load<L: Lanes, const N: usize, const W: usize>(sets: &[Points<N, W>]) -> Plane<L, 4> {
        let mut words = [[L::word(0); MAX_LANES]; 4];
        for lane in 0..sets.len().min(MAX_LANES) {
            for i in 0..4 {
                let bytes = [sets[lane].byte(i), sets[lane].byte(i + 4)];
                words[i][lane] = L::word(u16::from_le_bytes(bytes).into());
            }
        }
        Plane([L::load(&words[0]), L::load(&words[1]), L::load(&words[2]), L::load(&words[3])])
    }

    #[inline(always)]
    fn store<L: Lanes, P: PointSet>(Plane([a, b, c, d]): Plane<L, 4>) -> [P; MAX_LANES] {
        let (low, mut sets) = (L::splat(0xff), [P::EMPTY; MAX_LANES]);
        let mut rows = [[L::word(0); MAX_LANES]; 7];
        let halves = [a & low, b & low, c & low, d & low, a >> 8, b >> 8, c >> 8];
        for row in 0..7 {
            rows[row] = halves[row].store();
        }
        for lane in 0..L::COUNT {
            sets[lane] = P::from_lane(&rows, lane);
        }
        sets
    }

    #[inline(always)]
    fn pick_point<L: Lanes>(plane: Plane<L, 4>, random: &mut Streams<L>) -> (Plane<L, 4>, L) {
        let (mut points_up_to, mut sums) = ([L::zero(); 4], L::zero());
        for i in 0..4 {
            sums = sums + plane.0[i].count_ones_by_byte();
            points_up_to[i] = sums;
        }
        let in_lower = sums & L::splat(0xff);
        let k = random.below(in_lower + (sums >> 8));
        let is_lower = in_lower.exceeds(k);
        let half = is_lower ^ L::splat(0xff00);
        let mut k_in_half = (k - in_lower) << 8;
        k_in_half.take_lanes(is_lower, k);

        let (mut in_row, mut passed, mut rank) = (Plane::empty(), L::zero(), k_in_half);
        for i in 0..4 {
            let count = points_up_to[i] & half;
            let passes = count.exceeds(k_in_half);
            (in_row.0[i], passed) = (passes ^ passed, passes);
            rank = rank.min(k_in_half - count);
        }
        let rank = (rank | (rank >> 8)) & L::splat(0xff);
        let mut word = (plane & in_row).any_row() & half;
        for cleared in 0..6 {
            word = word & (word + rank.exceeds(L::splat(cleared)));
        }
        (in_row.only_in(word & (L::zero() - word)), passed)
    }

    #[inline(always)]
    fn without_liberties<L: Lanes>(
        board: Plane<L, 4>,
        black: Plane<L, 4>,
        empty: Plane<L, 4>,
    ) -> Plane<L, 4> {
        let links = Links::within(board).cut_around(black);
        // The links between rows 3 and 4, in the low byte.
        let seam = board.0[3] & (board.0[0] >> 8) & !(black.0[3] ^ (black.0[0] >> 8));
        let mut reached = empty | empty.neighbours();
        reached.0[0] = reached.0[0] | (empty.0[3] << 8);
        reached.0[3] = reached.0[3] | (empty.0[0] >> 8);
        loop {
            let mut unsettled = links.sweep(&mut reached);
            let crossing = (reached.0[3] ^ (reached.0[0] >> 8)) & seam;
            unsettled = unsettled | crossing;
            (reached.0[0], reached.0[3]) =
                (reached.0[0] | (crossing << 8), reached.0[3] | crossing);
            let unreached = board - reached;
            if !(unsettled & !unreached.any_row().is_zero()).any() {
                return unreached;
            }
        }
    }
}
