//! A board that keeps its chains of stones and their liberties from move to move, as libego does.
//!
//! An empty point is a chain of its own, so the same steps keep the liberties that a stone would have there.

use super::by_point::ByPoint;
use super::point_list::PointList;
use super::surroundings::{Surroundings, steps};
use crate::engine::games::{Color, PointSet, Points};

/// A chain's pseudo-liberties: each empty point counts once for each of the chain's stones beside it.
///
/// They are all the same point exactly when n q = s², where n is their number, s their sum and q the sum of their
/// squares. One word holds n + 2s B - 2q B², with B = 2^21. Its square wraps to n² + 4ns B + 4(s² - n q) B², so one
/// multiplication makes the test. That is exact while n is at most 4, as it is in atari.
#[derive(Clone, Copy)]
pub struct Liberties(u64);

impl Liberties {
    const B: u64 = 1 << 21;

    #[inline(always)]
    fn of(point: usize) -> u64 {
        let point = point as u64;
        (point * point).wrapping_mul((2 * Self::B * Self::B).wrapping_neg())
            | (2 * Self::B * point + 1)
    }

    #[inline(always)]
    pub fn are_none(self) -> bool {
        self.0 == 0
    }

    /// Seldom true of more.
    #[inline(always)]
    pub fn may_be_under_two(self) -> bool {
        self.0.wrapping_mul(self.0) < Self::B * Self::B
    }

    #[inline(always)]
    pub fn are_under_two(self) -> bool {
        self.may_be_under_two() && self.0 as u16 <= 4
    }

    /// That of a chain in atari.
    #[inline(always)]
    pub fn only(self) -> usize {
        usize::from((self.0 / (2 * Self::B)) as u16 / self.0 as u16)
    }
}

pub struct Chains<const N: usize, const W: usize> {
    pub stones: [Points<N, W>; 2],
    surroundings: ByPoint<u16>,
    /// The point that stands for each point's chain.
    chain: ByPoint<u16>,
    /// The stones of a chain form a ring.
    next: ByPoint<u16>,
    liberties: ByPoint<u64>,
    sizes: ByPoint<u16>,
}

/// A point that has been taken from the liberties around it, and awaits its stone.
pub struct Trial {
    pub point: usize,
    /// The chain that the stone joins, which is its own if it has no friend.
    chain: usize,
    /// The sides of the other chains that it joins, one for each.
    others: u32,
    /// Of all of those together, with the stone and before any capture.
    pub liberties: Liberties,
    pub size: u32,
}

impl<const N: usize, const W: usize> Chains<N, W> {
    pub const STEPS: [isize; 8] = steps::<N>();
    /// The chain of all that is off the board. Its counts mean nothing.
    const OFF_BOARD: usize = N;

    #[inline(always)]
    pub fn of_no_board() -> Self {
        Self {
            stones: [Points::EMPTY; 2],
            surroundings: ByPoint::all(0),
            chain: ByPoint::all(Self::OFF_BOARD as u16),
            next: ByPoint::all(0),
            liberties: ByPoint::all(0),
            sizes: ByPoint::all(0),
        }
    }

    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self) {
        self.stones = other.stones;
        self.surroundings.copy_from::<N>(&other.surroundings);
        self.chain.copy_from::<N>(&other.chain);
        self.next.copy_from::<N>(&other.next);
        self.liberties.copy_from::<N>(&other.liberties);
        self.sizes.copy_from::<N>(&other.sizes);
    }

    #[inline(always)]
    pub fn empty(board: Points<N, W>) -> Self {
        let mut is_off = ByPoint::all(Surroundings::OFF_BOARD);
        let mut alone = ByPoint::all(0);
        let mut chains = Self::of_no_board();
        for word in 0..W {
            for point in board.in_word(word) {
                (is_off[point], alone[point]) = (0, Liberties::of(point));
                chains.chain[point] = point as u16;
            }
        }
        for point in 0..N * (N + 1) {
            for direction in 0..8 {
                chains.surroundings[point] |=
                    is_off.beside(point, Self::STEPS[direction]) << direction;
            }
        }
        for point in 0..N * (N + 1) {
            for side in 0..4 {
                let liberty = alone.beside(point, Self::STEPS[side]);
                chains.liberties[point] = chains.liberties[point].wrapping_add(liberty);
            }
        }
        chains
    }

    /// Adds those of a legal position's stones that it lacks.
    #[inline(always)]
    pub fn add(&mut self, stones: [Points<N, W>; 2]) {
        for &color in &[Color::Black, Color::White] {
            let missing = stones[color] - self.stones[color];
            for word in 0..W {
                for point in missing.in_word(word) {
                    let trial = self.try_out(color, point);
                    self.place(color, &trial);
                }
            }
        }
    }

    #[inline(always)]
    pub fn around(&self, point: usize, step: isize) -> Surroundings {
        Surroundings(self.surroundings.beside(point, step))
    }

    /// Those of the chain one step from a point.
    #[inline(always)]
    pub fn liberties(&self, point: usize, step: isize) -> Liberties {
        Liberties(self.liberties[self.chain.beside(point, step).into()])
    }

    /// The sides on which a chain of `color` may have under two liberties.
    #[inline(always)]
    pub fn short_sides(&self, color: Color, point: usize) -> u32 {
        let mut sides = 0;
        for side in 0..4 {
            let liberties = self.liberties(point, Self::STEPS[3 - side]);
            sides = 2 * sides + u32::from(liberties.may_be_under_two());
        }
        sides & self.around(point, 0).stones(color)
    }

    /// Whether a move at an empty point would capture stones of `color`.
    #[inline(always)]
    pub fn is_a_last_liberty(&self, color: Color, point: usize) -> bool {
        let mut sides = self.short_sides(color, point);
        while sides != 0 && !self.liberties(Self::step(point, sides), 0).are_under_two() {
            sides &= sides - 1;
        }
        sides != 0
    }

    /// The first half of a move. Either [`place`](Self::place) or [`withdraw`](Self::withdraw) must follow.
    #[inline(always)]
    pub fn try_out(&mut self, color: Color, point: usize) -> Trial {
        let neighbours = self.neighbours(point);
        self.change_liberties(neighbours, Liberties::of(point).wrapping_neg());
        let friends = self.around(point, 0).stones(color);
        let first = neighbours[friends.trailing_zeros() as usize % 4];
        let if_friends = u64::from(friends != 0).wrapping_neg();
        let mut liberties = self.liberties[point].wrapping_add(self.liberties[first] & if_friends);
        let mut size = 1 + (u32::from(self.sizes[first]) & if_friends as u32);
        let (mut left, mut others) = (friends & !sides_with(neighbours, first), 0);
        while left != 0 {
            let side = left.trailing_zeros();
            let chain = neighbours[side as usize % 4];
            liberties = liberties.wrapping_add(self.liberties[chain]);
            size += u32::from(self.sizes[chain]);
            (left, others) = (left & !sides_with(neighbours, chain), others | 1 << side);
        }
        let chain = std::hint::select_unpredictable(friends != 0, first, point);
        Trial { point, chain, others, liberties: Liberties(liberties), size }
    }

    #[inline(always)]
    pub fn withdraw(&mut self, trial: &Trial) {
        self.change_liberties(self.neighbours(trial.point), Liberties::of(trial.point));
    }

    /// It captures nothing.
    #[inline(always)]
    pub fn place(&mut self, color: Color, trial: &Trial) {
        let Trial { point, mut chain, mut others, liberties, size } = *trial;
        while others != 0 {
            chain = self.merge(chain, self.chain_on(point, others));
            others &= others - 1;
        }
        self.next[point] = point as u16;
        self.next[point] = self.next[chain];
        self.next[chain] = point as u16;
        self.chain[point] = chain as u16;
        (self.liberties[chain], self.sizes[chain]) = (liberties.0, size as u16);
        self.stones[color].insert(point);
        self.toggle_around(color, point);
    }

    /// Renames the smaller, and returns the larger.
    #[inline(always)]
    fn merge(&mut self, a: usize, b: usize) -> usize {
        let (larger, smaller) =
            std::hint::select_unpredictable(self.sizes[a] < self.sizes[b], (b, a), (a, b));
        let mut stone = smaller;
        for _ in 0..self.sizes[smaller] {
            self.chain[stone] = larger as u16;
            stone = self.next[stone].into();
        }
        self.sizes[larger] += self.sizes[smaller];
        (self.next[a], self.next[b]) = (self.next[b], self.next[a]);
        larger
    }

    /// Takes off the chain at a point, and adds its points to `empty`.
    #[inline(always)]
    pub fn capture(&mut self, color: Color, point: usize, empty: &mut PointList) {
        let (first, mut stone) = (empty.len, point);
        for _ in 0..self.sizes[self.chain[point].into()] {
            (self.chain[stone], self.liberties[stone]) = (stone as u16, 0);
            self.stones[color].remove(stone);
            self.toggle_around(color, stone);
            empty.push(stone);
            stone = self.next[stone].into();
        }
        for place in first..empty.len {
            let stone = empty.at(place);
            self.change_liberties(self.neighbours(stone), Liberties::of(stone));
        }
    }

    /// That on the first of some `sides` of a point.
    #[inline(always)]
    fn chain_on(&self, point: usize, sides: u32) -> usize {
        self.chain[Self::step(point, sides)].into()
    }

    /// The point on the first of some `sides` of another.
    #[inline(always)]
    pub fn step(point: usize, sides: u32) -> usize {
        point.wrapping_add_signed(Self::STEPS[sides.trailing_zeros() as usize % 4])
    }

    /// The chains on the four sides of a point.
    #[inline(always)]
    fn neighbours(&self, point: usize) -> [usize; 4] {
        let mut neighbours = [0; 4];
        for side in 0..4 {
            neighbours[side] = self.chain.beside(point, Self::STEPS[side]).into();
        }
        neighbours
    }

    #[inline(always)]
    fn change_liberties(&mut self, chains: [usize; 4], change: u64) {
        for side in 0..4 {
            let liberties = &mut self.liberties[chains[side]];
            *liberties = liberties.wrapping_add(change);
        }
    }

    /// Tells the points around a stone that it has come, or gone.
    #[inline(always)]
    fn toggle_around(&mut self, color: Color, stone: usize) {
        for row in 0..3 {
            let first = self.surroundings.onward(stone, (row as isize - 1) * (N as isize + 1) - 1);
            let four = first.first_chunk_mut::<4>().expect("there is a margin");
            let change =
                bytemuck::cast::<_, u64>(Surroundings::OF_A_STONE[row]) << (8 * color as u32);
            *four = bytemuck::cast(bytemuck::cast::<_, u64>(*four) ^ change);
        }
    }
}

#[inline(always)]
fn sides_with(neighbours: [usize; 4], chain: usize) -> u32 {
    let mut sides = 0;
    for side in 0..4 {
        sides |= u32::from(neighbours[side] == chain) << side;
    }
    sides
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_test_for_atari_is_exact() {
        let sum = |points: &[usize]| {
            Liberties(
                points.iter().fold(0, |sum: u64, &point| sum.wrapping_add(Liberties::of(point))),
            )
        };
        for (a, b) in (0..380).flat_map(|a| (0..380).map(move |b| (a, b))) {
            let (c, d) = ((a * 7 + b * 3) % 380, (a * 11 + b) % 380);
            for points in [
                &[a][..],
                &[a, b],
                &[a, a, b],
                &[a, a, b, b],
                &[a, a, a, b],
                &[a, b, c],
                &[a, b, c, d],
            ] {
                let is_one = points.iter().all(|&point| point == a);
                assert_eq!(sum(points).are_under_two(), is_one, "{points:?}");
                assert!(!is_one || sum(points).only() == a);
            }
        }
    }
}
