//! Uniformly random NoGo games, a board to a lane.
//!
//! Each step tries one candidate point in every lane. No stone is ever removed, so a point that is
//! illegal for a colour stays so: it is struck off, and the same side tries again. A side with no
//! candidate left has lost.

use super::packing::{OneRowAWord, Packing, TwoRowsAWord};
use super::position::NoGo;
use crate::engine::games::{Color, Outcome, Plane, Playout, PointSet, Points, Start};
use crate::engine::lanes::{Isa, Kernel, Lanes, MAX_LANES, Streams, entry_points};

pub struct Uniform<'a, const N: usize, const W: usize> {
    pub starts: &'a [Start<NoGo<N, W>>],
    pub results: &'a mut Vec<Playout<Points<N, W>>>,
}

impl<const N: usize, const W: usize> Kernel for Uniform<'_, N, W> {
    type Output = ();
    const WANTS_AVX512: bool = N <= 9;
    const WANTS_512_BITS: bool = N == 9;
    entry_points!();

    fn fills_512_bits(&self) -> bool {
        self.starts.len() > 16
    }

    #[inline(always)]
    fn run<I: Isa>(self) {
        if const { N <= 7 } {
            self.play_in::<I::Narrow, TwoRowsAWord, 4>();
        } else if const { N <= 16 } {
            self.play_in::<I::Narrow, OneRowAWord, N>();
        } else {
            self.play_in::<I::Wide, OneRowAWord, N>();
        }
    }
}

impl<const N: usize, const W: usize> Uniform<'_, N, W> {
    #[inline(always)]
    fn play_in<L: Lanes, P: Packing<R>, const R: usize>(self) {
        for starts in self.starts.chunks(L::COUNT) {
            let mut boards = Boards::<L, R>::load::<P, N, W>(starts);
            let mut random = Streams::new(starts.iter().map(|start| start.seed));
            while boards.try_a_move::<P>(&mut random) {}
            boards.store::<P, N, W>(starts, self.results);
        }
    }
}

struct Boards<L, const R: usize> {
    board: Plane<L, R>,
    black: Plane<L, R>,
    empty: Plane<L, R>,
    /// The points not yet known to be illegal for the side to move.
    candidates: Plane<L, R>,
    /// The points that are candidates of exactly one side. XOR with it changes sides.
    one_sided: Plane<L, R>,
    black_to_move: L,
}

impl<L: Lanes, const R: usize> Boards<L, R> {
    #[inline(always)]
    fn load<P: Packing<R>, const N: usize, const W: usize>(starts: &[Start<NoGo<N, W>>]) -> Self {
        let mut sets = [[Points::<N, W>::EMPTY; MAX_LANES]; 5];
        let mut black_to_move = [L::Word::default(); MAX_LANES];
        for (lane, Start { position, first, .. }) in starts.iter().enumerate() {
            // After the first move, the old legal moves serve as candidates.
            let NoGo { mut stones, mut empty, legal, mut turn, .. } = *position;
            if let &Some(first) = first {
                let stone = Points::single(first);
                (stones[turn], empty, turn) = (stones[turn] | stone, empty - stone, !turn);
            }
            black_to_move[lane] = L::word(if turn == Color::Black { !0 } else { 0 });
            sets[0][lane] = empty | stones[0] | stones[1];
            sets[1][lane] = stones[Color::Black];
            sets[2][lane] = empty;
            sets[3][lane] = legal[turn] & empty;
            sets[4][lane] = legal[!turn] & empty;
        }
        let mut planes = [Plane::empty(); 5];
        for (plane, sets) in planes.iter_mut().zip(&sets) {
            *plane = P::load(&sets[..L::COUNT]);
        }
        let [board, black, empty, candidates, theirs] = planes;
        let (one_sided, black_to_move) = (candidates ^ theirs, L::load(&black_to_move));
        Self { board, black, empty, candidates, one_sided, black_to_move }
    }

    /// Returns false once every game is over.
    #[inline(always)]
    fn try_a_move<P: Packing<R>>(&mut self, random: &mut Streams<L>) -> bool {
        let (point, playing) = P::pick_point(self.candidates, random);
        if !playing.any() {
            return false;
        }
        let black = self.black | point.only_in(self.black_to_move);
        let empty = self.empty ^ point;
        let without_liberties = P::without_liberties(self.board, black, empty);
        let legal = playing & without_liberties.any_row().is_zero();

        let placed = point.only_in(legal);
        self.black = self.black | placed.only_in(self.black_to_move);
        self.empty = self.empty ^ placed;
        self.one_sided = (self.one_sided ^ point) - placed;
        self.candidates = self.candidates ^ point ^ self.one_sided.only_in(legal);
        self.black_to_move = self.black_to_move ^ legal;
        true
    }

    #[inline(always)]
    fn store<P: Packing<R>, const N: usize, const W: usize>(
        &self,
        starts: &[Start<NoGo<N, W>>],
        results: &mut Vec<Playout<Points<N, W>>>,
    ) {
        let (black, empty) = (P::store::<L, Points<N, W>>(self.black), P::store(self.empty));
        let black_to_move = self.black_to_move.store();
        for (lane, start) in starts.iter().enumerate() {
            let played = start.position.empty - empty[lane];
            let winner = if black_to_move[lane].into() == 0 { Color::Black } else { Color::White };
            results.push(Playout {
                outcome: Outcome::Win(winner),
                played: [played & black[lane], played - black[lane]],
            });
        }
    }
}
