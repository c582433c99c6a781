//! The same set of points on many boards at once, for playout kernels.
//!
//! A board is one word a row, and a vector holds the same row of every board. All lanes take the
//! same branch-free steps, and no lane's result depends on another's.

use std::ops::{BitAnd, BitOr, BitXor, Sub};

use super::points::PointSet;
use crate::engine::lanes::{Lanes, MAX_LANES, Streams};

/// A set of points on each of `L::COUNT` boards of up to `N` by `N`.
#[derive(Clone, Copy)]
pub struct Plane<L, const N: usize>(pub [L; N]);

/// `for row in 0..N`, written out where a plane fits in the registers. Left to itself, the compiler
/// keeps many such loops, and with them copies of whole planes in memory. Larger planes and arrays
/// keep the loop, since written out they take many minutes to compile.
macro_rules! each_row {
    // For a body so long that the compiler might leave its piece as a call.
    (long $row:ident, $body:block) => {
        #[allow(unused_assignments, reason = "the last row has no next")]
        if const { L::IS_REGISTER && N <= 9 } {
            each_row!($row, $body, 0 1 2 3 4 5 6 7 8);
        } else {
            each_row!($row, $body);
        }
    };
    ($row:ident, $body:block) => {
        if const { L::IS_REGISTER && N <= 9 } {
            L::in_one_piece(
                #[inline(always)]
                || { each_row!($row, $body, 0 1 2 3 4 5 6 7 8); },
            );
        } else if const { L::IS_REGISTER } {
            // In one piece, the longest of these loops would not be copied into their callers.
            #[allow(clippy::needless_range_loop)]
            for $row in 0..N $body
        } else {
            #[allow(clippy::needless_range_loop)]
            L::in_one_piece(
                #[inline(always)]
                || for $row in 0..N $body,
            );
        }
    };
    ($row:ident, $body:block, $($index:literal)*) => {$(
        if const { N > $index } {
            let $row: usize = $index;
            $body
        }
    )*};
}

pub(super) use each_row;

macro_rules! set_operator {
    ($name:ident $method:ident |$a:ident, $b:ident| $row:expr) => {
        impl<L: Lanes, const N: usize> $name for Plane<L, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                each_row!(row, {
                    let ($a, $b) = (self.0[row], other.0[row]);
                    self.0[row] = $row;
                });
                self
            }
        }
    };
}

set_operator!(BitAnd bitand |a, b| a & b);
set_operator!(BitOr bitor |a, b| a | b);
set_operator!(BitXor bitxor |a, b| a ^ b);
set_operator!(Sub sub |a, b| a & !b);

/// Methods that work out each row from [`Plane::ring_of_row`].
macro_rules! from_ring {
    ($($(#[$doc:meta])* $name:ident |$ring:pat_param| $row:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self) -> Self {
            let mut result = self;
            each_row!(row, {
                let $ring = self.ring_of_row(row);
                result.0[row] = $row;
            });
            result
        }
    )*};
}

/// Where at least two of four sets meet.
#[inline(always)]
pub fn two_of<T: Copy + BitAnd<Output = T> + BitOr<Output = T>>(a: T, b: T, c: T, d: T) -> T {
    (a & b) | (c & d) | ((a | b) & (c | d))
}

impl<L: Lanes, const N: usize> Plane<L, N> {
    #[inline(always)]
    pub fn empty() -> Self {
        Self([L::zero(); N])
    }

    /// One set a lane. Lanes past the last set are empty.
    #[inline(always)]
    pub fn load(sets: impl Iterator<Item = impl PointSet>) -> Self {
        let mut words = [[L::Word::default(); MAX_LANES]; N];
        for (lane, set) in sets.enumerate() {
            for (row, words) in words.iter_mut().enumerate() {
                words[lane] = L::word(set.row(row));
            }
        }
        let mut plane = Self::empty();
        for (row, words) in words.iter().enumerate() {
            plane.0[row] = L::load(words);
        }
        plane
    }

    /// Each lane's set.
    #[inline(always)]
    pub fn store<P: PointSet>(self) -> [P; MAX_LANES] {
        let mut words = [[L::Word::default(); MAX_LANES]; N];
        for (row, words) in words.iter_mut().enumerate() {
            *words = self.0[row].store();
        }
        let mut sets = [P::EMPTY; MAX_LANES];
        for (lane, set) in sets.iter_mut().enumerate().take(L::COUNT) {
            *set = P::from_lane(&words, lane);
        }
        sets
    }

    /// The sets of the lanes in `mask`, and nothing in the others.
    #[inline(always)]
    pub fn only_in(mut self, mask: L) -> Self {
        each_row!(row, {
            self.0[row] = self.0[row] & mask;
        });
        self
    }

    #[inline(always)]
    pub fn moved_right(mut self, columns: u32) -> Self {
        each_row!(row, {
            self.0[row] = self.0[row] << columns;
        });
        self
    }

    /// The points whose bit is set in `rows`, once those are shifted down and flipped.
    #[inline(always)]
    pub fn where_set(mut self, rows: &[L], shift: u32, flip: L) -> Self {
        let rows = &rows[..N];
        each_row!(row, {
            self.0[row] = self.0[row] & ((rows[row] >> shift) ^ flip);
        });
        self
    }

    /// Copies the lanes in `mask` from another plane.
    #[inline(always)]
    pub fn take_lanes(&mut self, mask: L, from: &Self) {
        for row in 0..N {
            self.0[row].take_lanes(mask, from.0[row]);
        }
    }

    /// Nonzero in the lanes whose set has a point.
    #[inline(always)]
    pub fn any_row(self) -> L {
        let mut all = L::zero();
        each_row!(row, {
            all = all | self.0[row];
        });
        all
    }

    #[inline(always)]
    pub fn count(self) -> L {
        let mut total = L::zero();
        each_row!(row, {
            total = total + self.0[row].count_ones();
        });
        total
    }

    /// The mask of the lanes whose set has two points or more.
    #[inline(always)]
    pub fn has_several(self) -> L {
        // Two points differ in their column, or else share it.
        let (mut columns, mut shared) = (L::zero(), L::zero());
        each_row!(row, {
            shared = shared | (columns & self.0[row]);
            columns = columns | self.0[row];
        });
        !(shared | (columns & (columns - L::splat(1)))).is_zero()
    }

    /// For each step of [`RING`](super::RING), the points of a row that have one of these that step away.
    #[inline(always)]
    pub fn ring_of_row(&self, row: usize) -> [L; 8] {
        let below = if row > 0 { self.0[row - 1] } else { L::zero() };
        let above = if row + 1 < N { self.0[row + 1] } else { L::zero() };
        let level = self.0[row];
        [above, above >> 1, level >> 1, below >> 1, below, below << 1, level << 1, above << 1]
    }

    from_ring! {
        /// The points next to any of these. Here and below, some may be off the board.
        neighbours |[a, _, b, _, c, _, d, _]| a | b | c | d;
        /// The points next to two or more of these.
        twice_beside |[a, _, b, _, c, _, d, _]| two_of(a, b, c, d);
        thrice_beside |[a, _, b, _, c, _, d, _]| (a & b & (c | d)) | (c & d & (a | b));
        once_diagonal |[_, a, _, b, _, c, _, d]| a | b | c | d;
        twice_diagonal |[_, a, _, b, _, c, _, d]| two_of(a, b, c, d);
        /// The points with one of these on every diagonal.
        all_diagonal |[_, a, _, b, _, c, _, d]| a & b & c & d;
    }

    /// The lowest point in each of `columns`, of sets that reach from there to their top.
    #[inline(always)]
    pub fn lowest_in_columns(mut self, columns: L) -> Self {
        let rows = self.0;
        each_row!(row, {
            self.0[row] = rows[row] & columns & !if row > 0 { rows[row - 1] } else { L::zero() };
        });
        self
    }

    /// Nonzero in the lanes whose set has four points in a line.
    #[inline(always)]
    pub fn lines_of_four(self) -> L {
        let mut found = L::zero();
        each_row!(row, {
            let (a, twos) = (self.0[row], self.0[row] & (self.0[row] >> 1));
            found = found | (twos & (twos >> 2));
            if row + 3 < N {
                let (b, c, d) =
                    (self.0[(row + 1) % N], self.0[(row + 2) % N], self.0[(row + 3) % N]);
                found = found
                    | (a & ((b & c & d)
                        | ((b >> 1) & (c >> 2) & (d >> 3))
                        | ((b << 1) & (c << 2) & (d << 3))));
            }
        });
        found
    }

    /// A uniformly random point of each set, and the mask of the lanes that had one.
    #[inline(always)]
    pub fn pick_point(self, random: &mut Streams<L>) -> (Self, L) {
        let mut points_up_to = [L::zero(); N];
        let mut total = L::zero();
        each_row!(row, {
            total = total + self.0[row].count_ones();
            points_up_to[row] = total;
        });
        let k = random.below(total);

        // The k-th point is in the first row whose running total passes k. Past that row,
        // `k - total` wraps round to a large number, so the minimum is its rank within the row.
        let mut in_row = Self::empty();
        let (mut passed, mut rank) = (L::zero(), k);
        each_row!(row, {
            let passes = points_up_to[row].exceeds(k);
            in_row.0[row] = passes ^ passed;
            passed = passes;
            rank = rank.min(k - points_up_to[row]);
        });

        let mut word = (self & in_row).any_row();
        for cleared in 0..N as u32 - 1 {
            // Adding a mask subtracts one, so this clears the lowest bit where the rank says to.
            word = word & (word + rank.exceeds(L::splat(cleared)));
        }
        (in_row.only_in(word & (L::zero() - word)), passed)
    }
}

/// The points that are joined to their right neighbour, and those joined to the one above.
#[derive(Clone, Copy)]
pub struct Links<L, const N: usize> {
    right: Plane<L, N>,
    up: Plane<L, N>,
}

impl<L: Lanes, const N: usize> Links<L, N> {
    /// Between all neighbours in `set`.
    #[inline(always)]
    pub fn within(set: Plane<L, N>) -> Self {
        let mut links = Self { right: set, up: Plane::empty() };
        each_row!(row, {
            links.right.0[row] = set.0[row] & (set.0[row] >> 1);
            if row + 1 < N {
                links.up.0[row] = set.0[row] & set.0[row + 1];
            }
        });
        links
    }

    /// These links, less those that cross the border of `set`.
    #[inline(always)]
    pub fn cut_around(mut self, set: Plane<L, N>) -> Self {
        each_row!(row, {
            self.right.0[row] = self.right.0[row] & !(set.0[row] ^ (set.0[row] >> 1));
            if row + 1 < N {
                self.up.0[row] = self.up.0[row] & !(set.0[row] ^ set.0[row + 1]);
            }
        });
        self
    }

    /// The points of `targets` that no chain of links joins to `sources`.
    #[inline(always)]
    pub fn unreached(&self, targets: Plane<L, N>, sources: Plane<L, N>) -> Plane<L, N> {
        let (mut reached, mut unsettled) = (sources, L::splat(!0));
        loop {
            let unreached = targets - reached;
            if !(unsettled & !unreached.any_row().is_zero()).any() {
                return unreached;
            }
            unsettled = self.sweep(&mut reached);
        }
    }

    /// Spreads `reached` up the board and down again. Returns zero in the lanes that are complete:
    /// the way up settles every upward link, so a way down that changes nothing settles all.
    #[inline(always)]
    pub fn sweep(&self, reached: &mut Plane<L, N>) -> L {
        each_row!(row, {
            reached.0[row] = self.spread_along_row(reached, row);
            if row > 0 {
                reached.0[row] = reached.0[row] | (reached.0[row - 1] & self.up.0[row - 1]);
            }
        });
        let mut changed = L::zero();
        each_row!(from_top, {
            let row = N - 1 - from_top;
            let mut grown = self.spread_along_row(reached, row);
            if row + 1 < N {
                grown = grown | (reached.0[row + 1] & self.up.0[row]);
            }
            changed = changed | (grown ^ reached.0[row]);
            reached.0[row] = grown;
        });
        changed
    }

    /// One step to the left, and all the way to the right, as a carry runs through a sum.
    #[inline(always)]
    fn spread_along_row(&self, reached: &Plane<L, N>, row: usize) -> L {
        let (reached, links) = (reached.0[row], self.right.0[row]);
        reached | ((reached >> 1) & links) | ((links + (reached & links)) ^ links)
    }
}
