//! The descents of a search with a network, as AlphaZero makes them (Silver and others, 2018).
//!
//! A network takes ten times as long as the rest, so descents go one at a time, in plain code.

use std::ops::Range;

use super::gumbel::{GumbelRoot, Standing};
use super::value_bias::ValueBias;
use crate::common::Seed;
use crate::engine::games::{Color, PointSet, Position, Slot};
use crate::engine::search::mcts::tree::edges::{Column, Edges, VALUE_UNIT};
use crate::engine::search::mcts::tree::proof_cell::Proof;
use crate::engine::search::mcts::tree::view::{PathNode, Telling};
use crate::engine::search::mcts::tree::{Edge, NodeId};
use crate::engine::search::mcts::walker::Root;

pub struct Descent {
    /// The place of its root in the batch.
    pub root: usize,
    pub seed: Seed,
    steps: Range<usize>,
    /// Black's score, in parts of [`VALUE_UNIT`].
    for_black: u32,
}

impl Descent {
    /// It is rounded at random, so that the mean is right.
    #[inline]
    pub fn set_score(&mut self, mover: Color, score: f32) {
        let chance = (self.seed.bits() >> 40) as f32 / (1 << 24) as f32;
        let parts = ((score * VALUE_UNIT as f32 + chance) as u32).min(VALUE_UNIT);
        self.for_black = seen_by(mover, parts);
    }
}

/// One thread's descents in flight.
#[derive(Default)]
pub struct Descents {
    /// By root, what chooses there in self-play.
    explorers: Vec<GumbelRoot>,
    /// By root, in other play.
    pub biases: Vec<ValueBias>,
    steps: Vec<Edge>,
    pub made: Vec<Descent>,
    /// Those that wait for a score: each one's place, and its last move, which has no node.
    pub leaves: Vec<(usize, Edge)>,
}

impl Descents {
    /// For self-play, with `budget` descents of each root.
    pub fn exploring<G: Position>(roots: &[Root<G>], budget: u32) -> Self {
        let explorer = |Root { walker, seed, .. }: &Root<G>| {
            let (tree, edges) = (walker.view.tree, walker.view.tree.edges(NodeId::ROOT));
            let moves = tree.allowed(NodeId::ROOT).slots().filter(|&slot| !edges.is_barred(slot));
            let priors = Vec::from_iter(moves.map(|slot| (slot, edges.prior(slot))));
            GumbelRoot::new(&priors, budget, seed.named("gumbel"))
        };
        Self { explorers: roots.iter().map(explorer).collect(), ..Self::default() }
    }

    /// For other play, with this many `roots`.
    pub fn playing(roots: usize) -> Self {
        Self { biases: (0..roots).map(|_| ValueBias::default()).collect(), ..Self::default() }
    }

    /// Goes down by PUCT until a move has no node or the result is known, leaving a virtual loss on each move.
    pub fn descend<G: Position>(&mut self, place: usize, root: &Root<G>, number: u32) {
        let Root { walker, seed, .. } = root;
        let (view, seed, first) = (&walker.view, seed.child(number.into()), self.steps.len());
        let mut descent = Descent { root: place, seed, steps: first..first, for_black: 0 };
        let (mut node, mut visits) = (NodeId::ROOT, view.count_visits(1));
        let mut forced = (self.explorers.get_mut(place))
            .and_then(|explorer| explorer.next(&|slot| standing(view.tree.edges(node), slot)));
        loop {
            let proof = view.tree.proof(node).filter(|_| node != NodeId::ROOT);
            let choose = || walker.choose(node, visits, seed.bits() as u32);
            let slot = if proof.is_some() { None } else { forced.take().or_else(choose) };
            let Some(slot) = slot else {
                let position = view.tree.position(node);
                break descent.set_score(position.to_move(), settled_score(position, proof));
            };
            let (step, counts) = (Edge { node, slot }, view.counts(PathNode::in_tree(node)));
            visits = counts.add_virtual_losses(slot, walker.virtual_loss());
            self.steps.push(step);
            match view.tree.child(step) {
                Some(child) => node = child,
                None => break self.leaves.push((self.made.len(), step)),
            }
        }
        descent.steps.end = self.steps.len();
        self.made.push(descent);
    }

    pub fn back_up<G: Position>(&mut self, roots: &mut [Root<G>]) {
        for Descent { root, steps, for_black, .. } in self.made.drain(..) {
            let (walker, mut above) = (&roots[root].walker, None);
            for &step @ Edge { node, slot } in &self.steps[steps] {
                let counts = walker.view.counts(PathNode::in_tree(node));
                let score = seen_by(counts.mover(), for_black);
                counts.add_results(slot, (1, score), walker.virtual_loss());
                let Some(bias) = self.biases.get_mut(root) else { continue };
                let visits = counts.edges.get(Column::Visits, slot);
                if let Some((above, visits)) = above.replace((step, visits)) {
                    let error = score as f32 / VALUE_UNIT as f32 - counts.edges.value(slot);
                    bias.learn(walker.view.tree.position(above.node), above.slot, visits, error);
                }
            }
        }
        self.steps.clear();
        for Root { walker, .. } in roots {
            walker.view.after_batch(walker.simd, Telling::Now);
        }
    }
}

/// Turns Black's score into that of `color`, and back.
fn seen_by(color: Color, parts: u32) -> u32 {
    if color == Color::Black { parts } else { VALUE_UNIT - parts }
}

/// That of the side to move, at a node that is proven or has no move to take.
pub fn settled_score<G: Position>(position: &G, proof: Option<Proof>) -> f32 {
    match position.outcome() {
        Some(outcome) => outcome.half_points(position.to_move()) as f32 / 2.0,
        None => f32::from(matches!(proof, Some(Proof::Won { .. }))),
    }
}

fn standing<G: Position>(edges: Edges<G>, slot: Slot) -> Standing {
    let (visits, wins) = (edges.get(Column::Visits, slot), edges.get(Column::Wins, slot));
    (!edges.is_barred(slot)).then(|| (visits, wins as f32 / (VALUE_UNIT * visits.max(1)) as f32))
}
