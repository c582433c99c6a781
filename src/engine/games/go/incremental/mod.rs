//! The [heavy playouts](super::heavy) again, on one board at a time, with the same moves from the same seed.
//!
//! In the lanes, each step works on every row and floods every chain that it touches. Here the liberties are kept
//! from move to move, and shapes are matched only around the last move. That is faster on a large board, and for
//! a batch that would leave most lanes empty.

#![expect(clippy::needless_range_loop, reason = "the adapters of iterators are not always inlined")]

mod chains;
mod rows;
mod surroundings;

use chains::{Chains, Effects};
use rows::{MARGIN, Rows, STRIDE, nth_bit, point_of};
use surroundings::{GoodShapes, step};

use super::heavy::{LARGEST_SACRIFICE, SKIPS};
use super::playout::{End, STEPS_A_POINT};
use super::position::Go;
use crate::engine::games::{Color, PointSet, Points, RING, Start, two_of};
use crate::engine::lanes::{Isa, Kernel, Simd, Stream};

pub fn play_to_the_end<const N: usize, const W: usize>(
    simd: Simd,
    starts: &[Start<Go<N, W>>],
) -> Vec<End<N, W>> {
    let mut chains = Chains::new();
    let play = |Start { position, seed, .. }: &Start<Go<N, W>>| {
        chains.set_up(position);
        let mut game = Game::new(position, &mut chains, Stream::new(*seed));
        simd.run(&mut game);
        let (stones, played) = (game.chains.stones.map(|rows| rows.set()), game.played);
        let empty = game.board.set::<Points<N, W>>() - stones[0] - stones[1];
        End {
            position: Go { stones, empty, ..*position },
            played: played.map(|rows| rows.set()),
            #[cfg(test)]
            moves: game.moves,
        }
    };
    starts.iter().map(play).collect()
}

struct Game<'a> {
    chains: &'a mut Chains,
    shapes: &'a GoodShapes,
    random: Stream,
    board: Rows,
    /// The points with a diagonal neighbour off the board.
    edge: Rows,
    /// A ko, and the points tried in vain this turn.
    struck: Rows,
    /// The points that each colour was the first to play on.
    played: [Rows; 2],
    last_move: Option<usize>,
    /// Those of the last move. Its last liberties also have the vital point of the space that it cleared.
    effects: Effects,
    turn: Color,
    passes: u8,
    moves: u32,
    side: usize,
}

impl Kernel for &mut Game<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let (mut legal, mut captures) = (Rows::EMPTY, Rows::EMPTY);
        for _ in 0..STEPS_A_POINT * self.side * self.side {
            if self.passes >= 2 {
                break;
            }
            // Eight rows fill a vector.
            self.find_moves::<0>(&mut legal, &mut captures);
            self.find_moves::<8>(&mut legal, &mut captures);
            if self.side > 16 {
                self.find_moves::<16>(&mut legal, &mut captures);
            }
            self.try_a_move(&legal, &captures);
        }
    }
}

impl<'a> Game<'a> {
    fn new<const N: usize, const W: usize>(
        position: &Go<N, W>,
        chains: &'a mut Chains,
        random: Stream,
    ) -> Self {
        let Go { stones, empty, in_atari, last_move, turn, passes, .. } = *position;
        let (board, stride) = (empty | stones[0] | stones[1], Points::<N, W>::STRIDE as i32);
        let diagonals = [stride + 1, stride - 1, 1 - stride, -1 - stride];
        let inside = diagonals.iter().fold(board, |inside, &step| inside & board.seen_at(step));
        let newly_in_atari = last_move.flood(in_atari) & in_atari;
        let effects = Effects {
            last_liberties: Rows::of(position.liberties(newly_in_atari)),
            gives_atari: !(newly_in_atari & stones[turn]).is_empty(),
            is_self_atari: !(newly_in_atari & stones[!turn]).is_empty(),
            ..Effects::NONE
        };
        Self {
            chains,
            shapes: GoodShapes::table(),
            random,
            board: Rows::of(board),
            edge: Rows::of(board - inside),
            struck: Rows::of(position.barred),
            played: [Rows::EMPTY; 2],
            last_move: last_move.first().map(point_of::<Points<N, W>>),
            effects,
            turn,
            passes,
            moves: 0,
            side: N,
        }
    }

    /// In eight rows, the legal moves that fill no own eye and are not struck off, and those of them that capture.
    #[inline(always)]
    fn find_moves<const FIRST: usize>(&self, legal: &mut Rows, captures: &mut Rows) {
        let Chains { stones, in_atari, .. } = &*self.chains;
        let (own, foe) = (&stones[self.turn].0, &stones[!self.turn].0);
        let (board, in_atari) = (&self.board.0, &in_atari.0);
        for row in MARGIN + FIRST..MARGIN + FIRST + 8 {
            let prey = beside(row, |row| foe[row] & in_atari[row]);
            let breath = beside(row, |row| (board[row] ^ foe[row]) & !(own[row] & in_atari[row]));
            let (a, b, c, d) =
                (foe[row - 1] << 1, foe[row - 1] >> 1, foe[row + 1] << 1, foe[row + 1] >> 1);
            let is_false = two_of(a, b, c, d) | (self.edge.0[row] & (a | b | c | d));
            let not_eye = beside(row, |row| board[row] ^ own[row]) | is_false;
            let empty = board[row] ^ own[row] ^ foe[row];
            legal.0[row] = empty & not_eye & !self.struck.0[row] & (prey | breath);
            captures.0[row] = legal.0[row] & prey;
        }
    }

    #[inline(always)]
    fn try_a_move(&mut self, legal: &Rows, captures: &Rows) {
        let (point, is_urgent) = self.choose(legal, captures);
        let gives_up_more = (self.random.below(4) == 0) | (self.passes > 0);
        let Some(point) = point else {
            (self.struck, self.effects, self.last_move) = (Rows::EMPTY, Effects::NONE, None);
            return self.end_turn(self.passes + 1);
        };
        let size = self.chains.self_atari_size(self.turn, point);
        let may_sacrifice = !is_urgent & ((size < 2) | (size <= LARGEST_SACRIFICE) & gives_up_more);
        let is_a_capture = captures.contains(point);
        if (size > 0) & !is_a_capture & !may_sacrifice {
            return self.struck.insert(point);
        }

        let may_be_ko = is_a_capture && self.chains.is_enclosed(self.turn, point);
        self.struck = Rows::EMPTY;
        self.effects = Effects::NONE;
        self.chains.play(self.turn, point, &mut self.effects);
        match self.effects.captures {
            1 if may_be_ko => self.struck = self.effects.captured,
            3..=6 => self.add_vital_point(),
            _ => {}
        }
        if !self.played[!self.turn].contains(point) {
            self.played[self.turn].insert(point);
        }
        self.last_move = Some(point);
        self.end_turn(0);
    }

    #[inline(always)]
    fn end_turn(&mut self, passes: u8) {
        (self.turn, self.passes, self.moves) = (!self.turn, passes, self.moves + 1);
    }

    /// A move of the first class that has one, and whether that is not the last.
    #[inline(always)]
    fn choose(&mut self, legal: &Rows, captures: &Rows) -> (Option<usize>, bool) {
        let mut is_wanted = [false; 3];
        for class in 0..3 {
            is_wanted[class] = self.random.below(16) >= SKIPS[class];
        }
        let Effects { last_liberties, gives_atari, is_self_atari, .. } = &self.effects;
        if is_wanted[0] & (gives_atari | is_self_atari | (self.effects.captures > 2)) {
            let (mut answers, if_hurt) = (Rows::EMPTY, u32::from(*gives_atari).wrapping_neg());
            for row in 0..STRIDE {
                answers.0[row] = last_liberties.0[row] & legal.0[row] | captures.0[row] & if_hurt;
            }
            if !answers.is_empty() {
                return (answers.pick(|count| self.random.below(count)), true);
            }
        }
        if let Some(last_move) = self.last_move.filter(|_| is_wanted[1]) {
            let shapes = self.good_shapes(last_move, legal);
            if shapes != 0 {
                let place = nth_bit::<4>(shapes.into(), self.random.below(shapes.count_ones()));
                return (Some(last_move - STRIDE - 1 + place / 3 * STRIDE + place % 3), true);
            }
        }
        let takes = is_wanted[2] & !captures.is_empty();
        (if takes { captures } else { legal }.pick(|count| self.random.below(count)), takes)
    }

    /// Those beside or diagonal to a point, as bits of its [square](Rows::square).
    #[inline(always)]
    fn good_shapes(&self, point: usize, legal: &Rows) -> u32 {
        let mut shapes = 0;
        for direction in 0..8 {
            let (up, right) = RING[direction];
            let is_good = self.shapes.contains(self.chains.surroundings[step(point, direction)]);
            shapes |= u32::from(is_good) << (3 * up + right + 4);
        }
        shapes & legal.square(point)
    }

    /// The point that decides whether three to six captured stones leave one eye or two.
    #[inline(always)]
    fn add_vital_point(&mut self) {
        let Effects { captured: Rows(space), captures, last_liberties, .. } = &mut self.effects;
        for row in MARGIN..MARGIN + self.side {
            let (a, b, c, d) = (space[row - 1], space[row + 1], space[row] << 1, space[row] >> 1);
            let thrice = (a & b & (c | d)) | (c & d & (a | b));
            let vital = if *captures == 3 { two_of(a, b, c, d) } else { thrice };
            last_liberties.0[row] |= space[row] & vital;
        }
    }
}

/// The points of a row that are next to one of a set.
#[inline(always)]
fn beside(row: usize, set: impl Fn(usize) -> u32) -> u32 {
    set(row - 1) | set(row + 1) | set(row) << 1 | set(row) >> 1
}
