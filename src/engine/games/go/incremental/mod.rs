//! [Heavy playouts](super::heavy) with no patterns to guide them, on one board at a time.
//!
//! In the lanes, each step works on every row and floods every chain that it touches. Here a move touches only
//! what is next to it, which is faster on a large board, and for a playout that is alone. Each move has the same
//! chance as in the lanes, but a seed gives another game.
//!
//! `game` makes the moves that `choice` finds. `chains` is its board.

#![expect(clippy::needless_range_loop, reason = "the adapters of iterators are not always inlined")]

mod by_point;
mod chains;
mod choice;
mod game;
mod point_list;
mod surroundings;

use chains::Chains;
use game::Game;

use super::playout::Ends;
use super::position::Go;
use crate::engine::games::Start;
use crate::engine::lanes::{Isa, Kernel, entry_points};

/// No start has a `first` move.
pub struct HeavyPlayouts<'a, const N: usize, const W: usize> {
    pub starts: &'a [Start<Go<N, W>>],
    pub ends: Ends<'a, N, W>,
}

impl<const N: usize, const W: usize> Kernel for HeavyPlayouts<'_, N, W> {
    type Output = ();
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let (Self { starts: mut rest, ends }, mut game) = (self, Game::new());
        while let Some(Start { position: first, .. }) = rest.first() {
            // The leaves of one tree share most of their stones, whose chains are then built once.
            let (mut shared, mut count) = (first.stones, 0);
            while let Some(Start { position, .. }) = rest.get(count)
                && position.board() == first.board()
            {
                shared = [shared[0] & position.stones[0], shared[1] & position.stones[1]];
                count += 1;
            }
            let mut base = Chains::empty(first.board());
            base.add(shared);
            for start in &rest[..count] {
                game.set_up(start, &base);
                ends(game.play(&start.position));
            }
            rest = &rest[count..];
        }
    }
}
