//! What a search has found: its moves in order of merit, and the lines behind them.

use super::edges::{Column, Formula};
use super::proof_cell::Proof;
use super::{Edge, NodeId, Tree};
use crate::engine::games::{PointSet, Position, Slot};

/// What a search found for a move.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    pub slot: Slot,
    pub visits: u32,
    /// From 0 to 1, for the side to move.
    pub score: f64,
    /// Whether it is proven to win, or to lose.
    pub wins: Option<bool>,
}

impl Found {
    /// Whether the search has anything to say of it.
    pub fn is_known(&self) -> bool {
        self.visits > 0 || self.wins.is_some()
    }
}

impl<G: Position> Tree<G> {
    /// The root's moves, best first.
    pub fn root_moves(&self) -> Vec<Found> {
        let mut moves: Vec<_> = self.moves_at(NodeId::ROOT).collect();
        moves.sort_by(|a, b| by_merit(b, a));
        if self.is_top {
            put_surest_first(&mut moves);
        }
        moves
    }

    /// A proven win; or else the most visited move that is not a proven loss, and among those the best scoring.
    /// In a split tree, it is the [surest](put_surest_first).
    pub fn best_move(&self) -> Option<Found> {
        if self.is_top {
            return self.root_moves().first().copied();
        }
        self.moves_at(NodeId::ROOT).min_by(|a, b| by_merit(b, a))
    }

    /// That of one of the root's moves, if its hint is a probability.
    pub fn prior(&self, slot: Slot) -> Option<f64> {
        (self.formula == Formula::Puct).then(|| self.edges(NodeId::ROOT).prior(slot).into())
    }

    /// The line of best moves that begins with `first`.
    pub fn main_line(&self, first: Slot) -> impl Iterator<Item = Slot> {
        let steps =
            std::iter::successors(Some(Edge { node: NodeId::ROOT, slot: first }), |&step| {
                let node = self.child(step)?;
                let best = self.moves_at(node).filter(Found::is_known).max_by(by_merit)?;
                Some(Edge { node, slot: best.slot })
            });
        steps.map(|step| step.slot)
    }

    fn moves_at(&self, node: NodeId) -> impl Iterator<Item = Found> {
        let (edges, proof, win) = (self.edges(node), self.proof(node), self.formula.win());
        self.allowed(node).slots().map(move |slot| {
            let visits = edges.get(Column::Visits, slot);
            let mean = f64::from(edges.get(Column::Wins, slot)) / f64::from(win * visits.max(1));
            let wins = match proof {
                // The others may be barred only because this one is enough.
                Some(Proof::Won { by }) => (slot == by).then_some(true),
                _ => edges.is_barred(slot).then_some(false),
            };
            Found { slot, visits, score: wins.map_or(mean, f64::from), wins }
        })
    }
}

/// The visits of a split tree follow its scores a merge or two late. So among the moves with many visits, the best
/// is the one whose score is highest less 2 / sqrt(visits). `moves` are in order of merit.
fn put_surest_first(moves: &mut [Found]) {
    let Some(&Found { visits: most @ 1.., wins: None, .. }) = moves.first() else { return };
    let rivals = moves.iter().take_while(|found| found.wins.is_none() && found.visits > most / 8);
    let bounds = rivals.map(|found| found.score - 2.0 / f64::from(found.visits).sqrt());
    if let Some((place, _)) = bounds.enumerate().min_by(|(_, a), (_, b)| b.total_cmp(a)) {
        moves[..=place].rotate_right(1);
    }
}

#[inline]
fn by_merit(a: &Found, b: &Found) -> std::cmp::Ordering {
    let rank = |found: &Found| (found.wins.map_or(1, |wins| 2 * u8::from(wins)), found.visits);
    rank(a).cmp(&rank(b)).then(a.score.total_cmp(&b.score))
}
