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
        if let Some(z) = self.caution {
            put_surest_first(&mut moves, z);
        }
        moves
    }

    /// A proven win; or else the most visited move that is not a proven loss, and among those the best scoring.
    /// In a tree with `caution`, it is the [surest](put_surest_first).
    pub fn best_move(&self) -> Option<Found> {
        if self.caution.is_some() {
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

/// Visits follow scores late, and follow priors too. So among the moves with many visits, the best is the one with the
/// highest lower confidence bound, score - z / sqrt(visits), as in Leela Zero. `moves` are in order of merit.
fn put_surest_first(moves: &mut [Found], z: f64) {
    let Some(&Found { visits: most @ 1.., wins: None, .. }) = moves.first() else { return };
    let rivals = moves.iter().take_while(|found| found.wins.is_none() && found.visits > most / 8);
    let bounds = rivals.map(|found| found.score - z / f64::from(found.visits).sqrt());
    if let Some((place, _)) = bounds.enumerate().min_by(|(_, a), (_, b)| b.total_cmp(a)) {
        moves[..=place].rotate_right(1);
    }
}

#[inline]
fn by_merit(a: &Found, b: &Found) -> std::cmp::Ordering {
    let rank = |found: &Found| (found.wins.map_or(1, |wins| 2 * u8::from(wins)), found.visits);
    rank(a).cmp(&rank(b)).then(a.score.total_cmp(&b.score))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_surest_move_needs_a_better_bound_and_an_eighth_of_the_most_visits() {
        let first = |rival: (u32, f64, Option<bool>)| {
            let found = |(slot, (visits, score, wins))| Found { slot, visits, score, wins };
            let mut moves = [(Slot(0), (400, 0.5, None)), (Slot(1), rival)].map(found);
            put_surest_first(&mut moves, 0.4);
            moves[0].slot.index()
        };
        let rivals =
            [(100, 0.53, None), (100, 0.51, None), (50, 0.9, None), (100, 0.9, Some(false))];
        assert_eq!(rivals.map(first), [1, 0, 0, 0]);
    }
}
