//! What the solver knows of Connect Four.
//!
//! A draw scores 0, and a win 22 less the winner's discs at the end, so a quicker win scores more.

use tinyvec::ArrayVec;

use super::bitboard::{BOARD, BOTTOM, Bitboard, CELLS, has_four};
use super::bounds::Bounds;
use super::solver::{Solvable, Solver};

/// Rows 1, 3 and 5, counting from 1.
const ODD_ROWS: u64 = BOTTOM * 0b01_0101;
const EVEN_ROWS: u64 = BOTTOM * 0b10_1010;

/// The size past which a table costs more in cache misses than it saves in search.
pub fn useful_table_bytes(grid: Bitboard) -> usize {
    (1_usize << 31) >> grid.all.count_ones().min(31)
}

/// The score for the side to move.
pub fn score_of(grid: Bitboard, solver: &Solver) -> i32 {
    let left = CELLS - grid.all.count_ones() as i32;
    if grid.is_lost() {
        return -(left + 2) / 2;
    }
    solver.solve(Duel {
        grid,
        left,
        own_threats: grid.threats(grid.own),
        other_threats: grid.threats(grid.other()),
    })
}

/// A position that is not yet won, with what a child would otherwise work out again.
#[derive(Clone, Copy, Default)]
struct Duel {
    grid: Bitboard,
    /// The empty cells.
    left: i32,
    own_threats: u64,
    other_threats: u64,
}

impl Duel {
    /// The moves after which the opponent cannot win at once.
    #[inline(always)]
    fn safe_moves(&self) -> u64 {
        let playable = self.grid.playable();
        let moves = match playable & self.other_threats {
            0 => playable,
            forced if forced.is_power_of_two() => forced,
            _ => 0,
        };
        moves & !(self.other_threats >> 1)
    }

    /// The most that the mover can score if the opponent only ever answers (Allis, 1988).
    ///
    /// - *Claimeven*: it answers in the same column, and so gets the even rows.
    /// - *Baseinverse*: the playable cells on even rows are paired off, and it answers one with the other.
    /// - *Odd threat*: if one of those is left over, its column needs a threat on an odd row.
    ///   There the opponent gets the odd rows.
    #[inline(always)]
    fn against_follow_up(&self) -> Option<i32> {
        let (mut answers, mut paired) = (EVEN_ROWS, self.grid.playable() & EVEN_ROWS);
        if self.left % 2 == 1 {
            let odd_threats = self.other_threats & ODD_ROWS & !below(paired);
            if odd_threats == 0 {
                return None;
            }
            let column = Bitboard::column(odd_threats.trailing_zeros() as usize / 8);
            (answers, paired) = (answers ^ column, paired & !column);
        }
        let empty = BOARD ^ self.grid.all;
        answers &= empty & !paired;
        // The game ends before a column is filled past the opponent's threat.
        let reachable = empty & !answers & below(self.other_threats & answers);
        (!has_four(self.grid.own | reachable))
            .then(|| -i32::from(has_four(self.grid.other() | answers)))
    }
}

/// The cells that are under all of `cells` in their column.
#[inline(always)]
fn below(cells: u64) -> u64 {
    ((cells | (BOTTOM << 6)) - BOTTOM) & !cells & BOARD
}

impl Solvable for Duel {
    type Children = ArrayVec<[Self; Bitboard::COLUMNS]>;

    /// The same for a position and its mirror image.
    #[inline(always)]
    fn key(&self) -> u64 {
        let key = self.grid.key();
        key.min(key.swap_bytes() >> 8)
    }

    #[inline(always)]
    fn bounds(&self) -> Bounds {
        if self.own_threats & self.grid.playable() != 0 {
            Bounds::exactly((self.left + 1) / 2)
        } else if self.safe_moves() == 0 {
            Bounds::exactly(-self.left / 2)
        } else if self.left <= 2 {
            Bounds::exactly(0)
        } else {
            let (low, high) = (-(self.left - 2) / 2, (self.left - 1) / 2);
            Bounds { low, high: self.against_follow_up().map_or(high, |most| most.max(low)) }
        }
    }

    #[inline(always)]
    fn is_worth_sharing(&self) -> bool {
        self.left >= 18
    }

    /// Those that make the most threats come first.
    #[inline(always)]
    fn children(&self) -> Self::Children {
        // `ArrayVec::new` would fill them by calls, which take a quarter of the time.
        let (safe, mut children) = (self.safe_moves(), ArrayVec::from_array_empty([*self; _]));
        // Each is a merit above a column's place in the order, so sorting these sorts the moves.
        let (mut ranks, mut threats) =
            (ArrayVec::from_array_empty([0_u32; Bitboard::COLUMNS]), [0; 8]);
        for column in Bitboard::CENTRE_FIRST {
            let cell = safe & Bitboard::column(column);
            if cell == 0 {
                continue;
            }
            let next = self.grid.after(cell);
            threats[column] = next.threats(next.other());
            // A threat just above the opponent's never comes to anything, and a move under one's own wastes it.
            let useful = (threats[column] & !(self.other_threats << 1)).count_ones();
            let keeps_threats = u32::from(self.own_threats & (cell << 1) == 0);
            let rank = ((useful + 2 * keeps_threats) << 8)
                | ((7 - ranks.len() as u32) << 3)
                | column as u32;
            let mut place = ranks.len();
            ranks.push(rank);
            while place > 0 && ranks[place - 1] < rank {
                ranks.swap(place, place - 1);
                place -= 1;
            }
        }
        for &rank in ranks.as_slice() {
            let column = rank as usize % 8;
            let cell = safe & Bitboard::column(column);
            children.push(Self {
                grid: self.grid.after(cell),
                left: self.left - 1,
                own_threats: self.other_threats & !cell,
                other_threats: threats[column],
            });
        }
        children
    }
}
