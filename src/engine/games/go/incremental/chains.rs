//! A board that keeps its chains of stones and their liberties from move to move, as libego does.

use super::rows::{POINTS, Rows, STRIDE, neighbours, point_of};
use super::surroundings::{EMPTY, OFF_BOARD, Surroundings, step};
use crate::engine::games::go::Go;
use crate::engine::games::{Color, PointSet, Points};

/// A chain's pseudo-liberties: each empty point counts once for each of the chain's stones beside it.
///
/// One word holds their number, their sum and the sum of their squares. They are all the same point exactly when
/// the number times the sum of squares is the square of the sum.
#[derive(Clone, Copy)]
struct Liberties(u64);

impl Liberties {
    #[inline(always)]
    fn of(point: usize) -> u64 {
        1 | (point as u64) << 11 | ((point * point) as u64) << 32
    }

    #[inline(always)]
    fn count_and_sum(self) -> (u64, u64) {
        (self.0 & 0x7ff, self.0 >> 11 & 0x1f_ffff)
    }

    #[inline(always)]
    fn are_under_two(self) -> bool {
        let (count, sum) = self.count_and_sum();
        count * (self.0 >> 32) == sum * sum
    }

    /// That of a chain in atari.
    #[inline(always)]
    fn only(self) -> usize {
        let (count, sum) = self.count_and_sum();
        (sum as u32 / count as u32) as usize
    }
}

pub struct Chains {
    pub stones: [Rows; 2],
    pub in_atari: Rows,
    pub surroundings: [Surroundings; POINTS],
    cells: [u8; POINTS],
    /// The stone that stands for each stone's chain. Other points have 0, whose counts mean nothing.
    chain: [u16; POINTS],
    /// The stones of a chain form a ring.
    next: [u16; POINTS],
    liberties: [Liberties; POINTS],
    sizes: [u16; POINTS],
}

/// What a move did, besides placing its stone.
pub struct Effects {
    pub captured: Rows,
    pub captures: u32,
    /// The last liberties of the chains that it put in atari, on either side.
    pub last_liberties: Rows,
    pub gives_atari: bool,
    pub is_self_atari: bool,
}

impl Effects {
    pub const NONE: Self = Self {
        captured: Rows::EMPTY,
        captures: 0,
        last_liberties: Rows::EMPTY,
        gives_atari: false,
        is_self_atari: false,
    };
}

impl Chains {
    pub fn new() -> Self {
        Self {
            stones: [Rows::EMPTY; 2],
            in_atari: Rows::EMPTY,
            surroundings: [Surroundings(0); POINTS],
            cells: [OFF_BOARD; POINTS],
            chain: [0; POINTS],
            next: [0; POINTS],
            liberties: [Liberties(0); POINTS],
            sizes: [0; POINTS],
        }
    }

    pub fn set_up<const N: usize, const W: usize>(&mut self, position: &Go<N, W>) {
        let points = |set: Points<N, W>| set.slots().map(point_of::<Points<N, W>>);
        self.cells.fill(OFF_BOARD);
        self.chain.fill(0);
        let [black, white] = position.stones;
        points(position.empty | black | white).for_each(|point| self.cells[point] = EMPTY);
        for color in [Color::Black, Color::White] {
            points(position.stones[color]).for_each(|point| self.place(color, point));
        }
        for point in STRIDE + 1..(N + 3) * STRIDE {
            self.surroundings[point] = Surroundings::of(&self.cells, point);
        }
        (self.stones, self.in_atari) = (position.stones.map(Rows::of), Rows::of(position.in_atari));
    }

    /// The size of the chain that a move would leave in atari, if it captured nothing; or else 0.
    #[inline(always)]
    pub fn self_atari_size(&self, color: Color, point: usize) -> u32 {
        if self.surroundings[point % POINTS].empty_neighbours() >= 2 {
            return 0;
        }
        let around = neighbours(point);
        let (mut liberties, mut size, mut seen) = (0_u64, 1, [0; 4]);
        for side in 0..4 {
            let (cell, chain) = (self.cells[around[side]], self.chain_at(around[side]));
            let is_own = cell == color as u8;
            let is_new = is_own & (seen[0] != chain) & (seen[1] != chain) & (seen[2] != chain);
            seen[side] = chain;
            liberties = liberties
                .wrapping_add(u64::from(cell == EMPTY) * Liberties::of(around[side]))
                .wrapping_add(u64::from(is_new) * self.liberties[chain].0)
                .wrapping_sub(u64::from(is_own) * Liberties::of(point));
            size += u32::from(is_new) * u32::from(self.sizes[chain]);
        }
        u32::from(Liberties(liberties).are_under_two()) * size
    }

    /// Whether a point has only the other side's stones around it.
    #[inline(always)]
    pub fn is_enclosed(&self, color: Color, point: usize) -> bool {
        let mut is_enclosed = true;
        for &beside in &neighbours(point) {
            is_enclosed &= (self.cells[beside] != color as u8) & (self.cells[beside] != EMPTY);
        }
        is_enclosed
    }

    /// The move must be legal.
    #[inline(always)]
    pub fn play(&mut self, color: Color, point: usize, effects: &mut Effects) {
        self.place(color, point);
        self.stones[color].insert(point);
        self.toggle_around(color, point);
        let mut is_urgent = self.liberties[self.chain_at(point)].are_under_two();
        for &beside in &neighbours(point) {
            let is_short = self.liberties[self.chain_at(beside)].are_under_two();
            is_urgent |= (is_short & (self.cells[beside] < EMPTY)) | self.in_atari.contains(beside);
        }
        if is_urgent {
            self.update_ataris(color, point, effects);
        }
    }

    #[inline(always)]
    fn update_ataris(&mut self, color: Color, point: usize, effects: &mut Effects) {
        let mut was_in_atari = false;
        for &beside in &neighbours(point) {
            let liberties = self.liberties[self.chain_at(beside)];
            if self.cells[beside] != !color as u8 {
                was_in_atari |= self.in_atari.contains(beside);
            } else if liberties.0 == 0 {
                self.capture(!color, beside, effects);
            } else if liberties.are_under_two() {
                self.mark(beside, true);
                effects.last_liberties.insert(liberties.only());
                effects.gives_atari = true;
            }
        }
        let liberties = self.liberties[self.chain_at(point)];
        effects.is_self_atari = liberties.are_under_two();
        if effects.is_self_atari {
            effects.last_liberties.insert(liberties.only());
        }
        if effects.is_self_atari || was_in_atari {
            self.mark(point, effects.is_self_atari);
        }
    }

    /// Adds a stone to the cells and the chains.
    #[inline(always)]
    fn place(&mut self, color: Color, point: usize) {
        let (point, around) = (point % POINTS, neighbours(point));
        let (mut liberties, mut friends) = (0, 0_u32);
        for side in 0..4 {
            let beside = around[side];
            liberties += u64::from(self.cells[beside] == EMPTY) * Liberties::of(beside);
            friends |= u32::from(self.cells[beside] == color as u8) << side;
            let theirs = &mut self.liberties[self.chain_at(beside)].0;
            *theirs = theirs.wrapping_sub(Liberties::of(point));
        }
        (self.cells[point], self.chain[point]) = (color as u8, point as u16);
        (self.next[point], self.liberties[point], self.sizes[point]) =
            (point as u16, Liberties(liberties), 1);
        while friends != 0 {
            let friend = around[friends.trailing_zeros() as usize % 4];
            self.merge(self.chain_at(friend), self.chain_at(point));
            friends &= friends - 1;
        }
    }

    #[inline(always)]
    fn merge(&mut self, a: usize, b: usize) {
        if a == b {
            return;
        }
        let (larger, smaller) = if self.sizes[a] < self.sizes[b] { (b, a) } else { (a, b) };
        self.each_stone(smaller, |chains, stone| chains.chain[stone] = larger as u16);
        self.liberties[larger].0 += self.liberties[smaller].0;
        self.sizes[larger] += self.sizes[smaller];
        self.next.swap(a, b);
    }

    #[inline(always)]
    fn capture(&mut self, color: Color, point: usize, effects: &mut Effects) {
        self.each_stone(point, |chains, stone| {
            (chains.cells[stone], chains.chain[stone]) = (EMPTY, 0);
            chains.stones[color].remove(stone);
            chains.in_atari.remove(stone);
            chains.toggle_around(color, stone);
            effects.captured.insert(stone);
            effects.captures += 1;
            for &beside in &neighbours(stone) {
                let theirs = &mut chains.liberties[chains.chain_at(beside)].0;
                *theirs = theirs.wrapping_add(Liberties::of(stone));
                if (chains.cells[beside] == !color as u8) & chains.in_atari.contains(beside) {
                    chains.mark(beside, false);
                }
            }
        });
    }

    /// Tells the points around a stone that it has come, or gone.
    #[inline(always)]
    fn toggle_around(&mut self, color: Color, stone: usize) {
        for direction in 0..8 {
            let change = u16::from(EMPTY ^ color as u8) << (2 * direction);
            self.surroundings[step(stone, (direction + 4) % 8)].0 ^= change;
        }
    }

    /// Notes whether the chain at a point is in atari.
    #[inline(always)]
    fn mark(&mut self, point: usize, is_in_atari: bool) {
        self.each_stone(point, |chains, stone| {
            if is_in_atari { chains.in_atari.insert(stone) } else { chains.in_atari.remove(stone) }
        });
    }

    #[inline(always)]
    fn each_stone(&mut self, first: usize, mut visit: impl FnMut(&mut Self, usize)) {
        let mut stone = first % POINTS;
        loop {
            visit(self, stone);
            stone = usize::from(self.next[stone]) % POINTS;
            if stone == first {
                return;
            }
        }
    }

    #[inline(always)]
    fn chain_at(&self, point: usize) -> usize {
        usize::from(self.chain[point % POINTS]) % POINTS
    }
}
