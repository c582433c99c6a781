//! What light and heavy playouts share: the boards in lanes, eyes, passes and ko.
//!
//! Each step tries one point in every lane. A point that turns out illegal or unwise is struck off
//! for that turn, and the same side tries again. A side with no candidate passes.

use super::position::Go;
use crate::engine::games::{Color, Guide, Plane, Playout, PlayoutPattern, Points, Start};
use crate::engine::lanes::{Isa, Kernel, Lanes, MAX_LANES, Streams, entry_points};

/// Playouts know only simple ko, so one may cycle. It is scored as it stands after this many steps a point.
pub const STEPS_A_POINT: usize = 8;

/// How a playout ended.
pub struct End<const N: usize, const W: usize> {
    pub playout: Playout<Points<N, W>>,
    /// Only its stones are up to date.
    pub position: Go<N, W>,
    /// With passes.
    #[cfg(test)]
    pub moves: u32,
}

/// A way to choose and make moves.
pub trait Policy {
    /// What it keeps between steps.
    type Memory<L: Lanes, const N: usize>: Copy;

    fn memory<L: Lanes, const N: usize, const W: usize>(
        &self,
        starts: &[Start<Go<N, W>>],
    ) -> Self::Memory<L, N>;
    fn take_lanes<L: Lanes, const N: usize>(
        memory: &mut Self::Memory<L, N>,
        mask: L,
        from: &Self::Memory<L, N>,
    );
    /// Picks a point in each lane, and calls [`Boards::conclude`].
    fn try_a_move<L: Lanes, const N: usize>(
        memory: &mut Self::Memory<L, N>,
        boards: &mut Boards<L, N>,
        guide: &mut Guide<L, N>,
        random: &mut Streams<L>,
    );
}

/// Takes the end of each playout, in the order of the starts.
pub type Ends<'a, const N: usize, const W: usize> = &'a mut dyn FnMut(End<N, W>);

/// No start has a `first` move.
pub struct Playouts<'a, P, const N: usize, const W: usize> {
    pub starts: &'a [Start<Go<N, W>>],
    pub guides: &'a [PlayoutPattern],
    pub policy: P,
    pub ends: Ends<'a, N, W>,
}

impl<P: Policy, const N: usize, const W: usize> Kernel for Playouts<'_, P, N, W> {
    type Output = ();
    const WANTS_AVX512: bool = N <= 9;
    const WANTS_512_BITS: bool = N == 9 || N == 19;
    entry_points!();

    fn fills_512_bits(&self) -> bool {
        self.starts.len() > if N <= 16 { 16 } else { 8 }
    }

    #[inline(always)]
    fn run<I: Isa>(self) {
        if const { N <= 16 } { self.play_in::<I::Narrow>() } else { self.play_in::<I::Wide>() }
    }
}

impl<P: Policy, const N: usize, const W: usize> Playouts<'_, P, N, W> {
    #[inline(always)]
    fn play_in<L: Lanes>(self) {
        let Self { starts, guides, policy, ends } = self;
        // A single batch needs no allocation.
        let (mut first, mut later) = (None, Vec::new());
        for starts in starts.chunks(L::COUNT) {
            let random = Streams::new(starts.iter().map(|start| start.seed));
            let batch = (Boards::<L, N>::load(starts), policy.memory(starts), random);
            if first.is_none() { first = Some(batch) } else { later.push(batch) }
        }
        let Some((mut boards, mut memory, mut random)) = first else { return };
        let mut first = boards;

        // Games differ much in length, so a lane that ends one goes straight on to its next batch.
        let (mut batch_of, mut has_work, mut steps) = ([0; MAX_LANES], L::splat(!0), L::zero());
        let mut guide = Guide::new(guides);
        let limit = L::splat((STEPS_A_POINT * N * N) as u32);
        while has_work.any() {
            let is_over = has_work & !(boards.playing() & limit.exceeds(steps));
            if !is_over.any() {
                P::try_a_move(&mut memory, &mut boards, &mut guide, &mut random);
                steps = steps + L::splat(1);
                continue;
            }
            steps = steps & !is_over;
            for (lane, word) in is_over.store().into_iter().enumerate() {
                if word.into() == 0 {
                    continue;
                }
                let mask = L::only_lane(lane);
                let own =
                    if batch_of[lane] == 0 { &mut first } else { &mut later[batch_of[lane] - 1].0 };
                own.take_lanes(mask, &boards);
                batch_of[lane] += 1;
                let Some((next_boards, next_memory, next_random)) = later.get(batch_of[lane] - 1)
                else {
                    has_work = has_work & !mask;
                    continue;
                };
                boards.take_lanes(mask, next_boards);
                P::take_lanes(&mut memory, mask, next_memory);
                random.take_lanes(mask, next_random);
            }
        }

        for (batch, starts) in starts.chunks(L::COUNT).enumerate() {
            let boards = if batch == 0 { &first } else { &later[batch - 1].0 };
            boards.store(starts, ends);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Boards<L, const N: usize> {
    pub board: Plane<L, N>,
    /// The points with a diagonal neighbour off the board.
    edge: Plane<L, N>,
    /// The stones of the side to move.
    pub own: Plane<L, N>,
    pub foe: Plane<L, N>,
    /// A ko, and the points tried in vain this turn.
    struck: Plane<L, N>,
    played: Plane<L, N>,
    played_first_by_black: Plane<L, N>,
    black_to_move: L,
    pub passes: L,
    moves: L,
}

/// What became of each lane's try.
pub struct Attempt<L, const N: usize> {
    pub point: Plane<L, N>,
    pub captured: Plane<L, N>,
    /// The mask of the lanes that had a point to try.
    pub tried: L,
    /// The mask of those where the move stands.
    pub placed: L,
}

impl<L: Lanes, const N: usize> Boards<L, N> {
    #[inline(always)]
    fn load<const W: usize>(starts: &[Start<Go<N, W>>]) -> Self {
        let positions = starts.iter().map(|start| &start.position);
        let (mut black_to_move, mut passes) = ([L::word(0); MAX_LANES], [L::word(2); MAX_LANES]);
        for (lane, position) in positions.clone().enumerate() {
            black_to_move[lane] = L::word(if position.turn == Color::Black { !0 } else { 0 });
            passes[lane] = L::word(position.passes.into());
        }
        let board = Plane::load(positions.clone().map(|p| p.board()));
        Self {
            board,
            edge: board - board.all_diagonal(),
            own: Plane::load(positions.clone().map(|p| p.stones[p.turn])),
            foe: Plane::load(positions.clone().map(|p| p.stones[!p.turn])),
            struck: Plane::load(positions.map(|p| p.barred)),
            played: Plane::empty(),
            played_first_by_black: Plane::empty(),
            black_to_move: L::load(&black_to_move),
            passes: L::load(&passes),
            moves: L::zero(),
        }
    }

    #[inline(always)]
    fn take_lanes(&mut self, mask: L, from: &Self) {
        self.board.take_lanes(mask, &from.board);
        self.edge.take_lanes(mask, &from.edge);
        self.own.take_lanes(mask, &from.own);
        self.foe.take_lanes(mask, &from.foe);
        self.struck.take_lanes(mask, &from.struck);
        self.played.take_lanes(mask, &from.played);
        self.played_first_by_black.take_lanes(mask, &from.played_first_by_black);
        self.black_to_move.take_lanes(mask, from.black_to_move);
        self.passes.take_lanes(mask, from.passes);
        self.moves.take_lanes(mask, from.moves);
    }

    /// The mask of the lanes whose game goes on.
    #[inline(always)]
    pub fn playing(&self) -> L {
        L::splat(2).exceeds(self.passes)
    }

    #[inline(always)]
    pub fn empty(&self) -> Plane<L, N> {
        self.board ^ self.own ^ self.foe
    }

    /// The empty points that are not struck off, and not an eye of the side to move. An eye has own
    /// stones on every side, and at most one enemy on a diagonal, or none at the edge.
    #[inline(always)]
    pub fn candidates(&self) -> Plane<L, N> {
        let is_false = self.foe.twice_diagonal() | (self.edge & self.foe.once_diagonal());
        let not_eye = (self.board ^ self.own).neighbours() | is_false;
        ((self.empty() & not_eye) - self.struck).only_in(self.playing())
    }

    /// Makes the moves that stand, and passes where there was none to try.
    /// Returns the mask of the lanes where the turn changed.
    #[inline(always)]
    pub fn conclude(&mut self, attempt: &Attempt<L, N>) -> L {
        let passed = self.playing() & !attempt.tried;
        let turned = attempt.placed | passed;
        let (stone, captured) =
            (attempt.point.only_in(attempt.placed), attempt.captured.only_in(attempt.placed));

        // A ko: one stone taken by a move that had only enemies around it.
        let is_ko = (stone.neighbours() & (self.board ^ self.foe)).any_row().is_zero()
            & !captured.has_several();
        self.struck = captured.only_in(is_ko) | (self.struck | attempt.point).only_in(!turned);

        self.played_first_by_black =
            self.played_first_by_black | (stone - self.played).only_in(self.black_to_move);
        self.played = self.played | stone;
        let (own, foe) = (self.own | stone, self.foe ^ captured);
        let swap = (own | foe).only_in(turned);
        (self.own, self.foe) = (own ^ swap, foe ^ swap);
        // Subtracting a mask adds one.
        self.passes = (self.passes & !attempt.placed) - passed;
        self.moves = self.moves - turned;
        self.black_to_move = self.black_to_move ^ turned;
        turned
    }

    #[inline(always)]
    fn store<const W: usize>(&self, starts: &[Start<Go<N, W>>], ends: Ends<N, W>) {
        let black = self.own.only_in(self.black_to_move) | self.foe.only_in(!self.black_to_move);
        let (white, empty) = (((self.own | self.foe) ^ black).store(), self.empty().store());
        let (black, by_black) = (black.store(), self.played_first_by_black.store::<Points<N, W>>());
        let played = self.played.store::<Points<N, W>>();
        for (lane, start) in starts.iter().enumerate() {
            let position =
                Go { stones: [black[lane], white[lane]], empty: empty[lane], ..start.position };
            ends(End {
                playout: Playout {
                    outcome: position.winner_by_area(),
                    played: [by_black[lane], played[lane] - by_black[lane]],
                },
                position,
                #[cfg(test)]
                moves: self.moves.store()[lane].into(),
            });
        }
    }
}
