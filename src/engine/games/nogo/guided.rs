//! NoGo games that patterns guide, a board to a lane.
//!
//! Patterns ask for whom a point is legal, which a uniform playout learns only by trying. So these
//! boards keep the stones that are in atari, from which both sides' legal moves follow. Every step
//! is then a move.

use super::position::NoGo;
use crate::engine::games::{
    Cell, Guide, Outcome, Plane, Playout, PlayoutPattern, PointSet, Points, Position, Start,
};
use crate::engine::lanes::{Isa, Kernel, Lanes, MAX_LANES, Streams, entry_points};

pub struct Guided<'a, const N: usize, const W: usize> {
    pub guides: &'a [PlayoutPattern],
    pub starts: &'a [Start<NoGo<N, W>>],
    pub results: &'a mut Vec<Playout<Points<N, W>>>,
}

impl<const N: usize, const W: usize> Kernel for Guided<'_, N, W> {
    type Output = ();
    const WANTS_AVX512: bool = N <= 9;
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        if const { N <= 16 } { self.play_in::<I::Narrow>() } else { self.play_in::<I::Wide>() }
    }
}

impl<const N: usize, const W: usize> Guided<'_, N, W> {
    #[inline(always)]
    fn play_in<L: Lanes>(self) {
        let mut guide = Guide::new(self.guides);
        for starts in self.starts.chunks(L::COUNT) {
            let mut positions = [starts[0].position; MAX_LANES];
            for (lane, start) in starts.iter().enumerate() {
                positions[lane] = start.position;
                if let Some(first) = start.first {
                    positions[lane] = start.position.after(first);
                }
            }
            let mut boards = Boards::<L, N>::load(&positions[..starts.len()]);
            let mut random = Streams::new(starts.iter().map(|start| start.seed));
            while boards.make_a_move(&mut guide, &mut random) {}

            let (losers, winners) =
                (boards.own.store::<Points<N, W>>(), boards.foe.store::<Points<N, W>>());
            for (lane, start) in starts.iter().enumerate() {
                let position = &positions[lane];
                let moves = ((losers[lane] | winners[lane]) & position.empty).len();
                let loser = if moves % 2 == 0 { position.turn } else { !position.turn };
                let mut played = [winners[lane] & start.position.empty; 2];
                played[loser] = losers[lane] & start.position.empty;
                self.results.push(Playout { outcome: Outcome::Win(!loser), played });
            }
        }
    }
}

struct Boards<L, const N: usize> {
    board: Plane<L, N>,
    /// The stones of the side to move.
    own: Plane<L, N>,
    foe: Plane<L, N>,
    in_atari: Plane<L, N>,
}

impl<L: Lanes, const N: usize> Boards<L, N> {
    #[inline(always)]
    fn load<const W: usize>(positions: &[NoGo<N, W>]) -> Self {
        let positions = positions.iter();
        Self {
            board: Plane::load(positions.clone().map(|p| p.empty | p.stones[0] | p.stones[1])),
            own: Plane::load(positions.clone().map(|p| p.stones[p.turn])),
            foe: Plane::load(positions.clone().map(|p| p.stones[!p.turn])),
            in_atari: Plane::load(positions.map(|p| p.in_atari)),
        }
    }

    /// A stone needs a liberty, its own or its group's, and must not take an enemy's last.
    #[inline(always)]
    fn legal(&self, own: Plane<L, N>, foe: Plane<L, N>) -> Plane<L, N> {
        let empty = self.board ^ own ^ foe;
        (empty & (empty | (own - self.in_atari)).neighbours()) - (foe & self.in_atari).neighbours()
    }

    #[inline(always)]
    fn show(&self, guide: &mut Guide<L, N>, mine: Plane<L, N>) {
        guide.show_stones(self.board, self.own, self.foe);
        guide.show(Cell::OwnInAtari, self.own & self.in_atari);
        guide.show(Cell::OpponentInAtari, self.foe & self.in_atari);
        if guide.wants(&[Cell::Both, Cell::Mine, Cell::Theirs, Cell::Neither]) {
            let theirs = self.legal(self.foe, self.own);
            guide.show(Cell::Both, mine & theirs);
            guide.show(Cell::Mine, mine - theirs);
            guide.show(Cell::Theirs, theirs - mine);
            guide.show(Cell::Neither, self.board ^ self.own ^ self.foe ^ (mine | theirs));
        }
    }

    /// Returns false once every game is over.
    #[inline(always)]
    fn make_a_move(&mut self, guide: &mut Guide<L, N>, random: &mut Streams<L>) -> bool {
        let legal = self.legal(self.own, self.foe);
        if !legal.any_row().any() {
            return false;
        }
        self.show(guide, legal);
        let (point, moved) = guide.narrow(legal, random).pick_point(random);

        let (own, beside) = (self.own | point, point.neighbours());
        let empty = self.board ^ own ^ self.foe;
        let has_liberties = empty.twice_beside();
        // A group that the move relieves has no empty point beside it, so only a pattern could tell.
        if guide.wants(&[Cell::OwnInAtari, Cell::OpponentInAtari]) {
            self.in_atari = self.in_atari - self.own.groups_of(beside & self.own & self.in_atari);
        }
        let touched = (point | (beside & self.foe)) - has_liberties;
        self.in_atari = self.in_atari | Plane::groups_in_atari([own, self.foe], touched, empty);

        let swap = (own | self.foe).only_in(moved);
        (self.own, self.foe) = (own ^ swap, self.foe ^ swap);
        true
    }
}
