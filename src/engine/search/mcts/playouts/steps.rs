//! One descent of a tree: select a leaf, and later back up its playout.

use std::time::Instant;

use crate::common::Seed;
use crate::engine::games::{Playout, PointSet, Position, Slot, Start};
use crate::engine::lanes::{Counts, Isa, Kernel, entry_points};
use crate::engine::search::mcts::tree::view::PathNode;
use crate::engine::search::mcts::tree::{Edge, NodeId};
use crate::engine::search::mcts::walker::{Matches, Walker};

/// Where a descent has got to.
#[derive(Clone, Copy)]
pub struct Visit {
    pub node: NodeId,
    /// The node's, before this one.
    pub visits: u32,
    pub depth: u32,
}

impl Visit {
    /// The bits of a descent's salt that break its ties here.
    #[inline(always)]
    pub fn salt(self, salt: u64) -> u32 {
        salt.rotate_right(19 * self.depth) as u32
    }
}

/// Where a descent ends: its last node, and its move from there unless all are barred.
pub type Leaf = (NodeId, Option<Slot>);

impl<G: Position> Walker<'_, G> {
    #[inline(always)]
    pub fn has_rave(&self) -> bool {
        self.policy.settings.rave > 0.0
    }

    #[inline(always)]
    pub fn start(&self, (node, first): Leaf, seed: Seed) -> Start<G> {
        Start { position: self.view.tree.position(node).clone(), first, seed }
    }

    /// Walks down to a leaf, leaving a virtual loss on each move and appending it to `path`.
    #[inline(always)]
    pub fn select<C: Counts>(
        &self,
        mut at: Visit,
        salt: u64,
        path: &mut Vec<(PathNode, Slot)>,
    ) -> Leaf {
        loop {
            let path_node = self.view.path_node::<C>(at.node, at.visits);
            let counts = self.view.counts(path_node);
            let biases = self.view.tree.biases(at.node);
            let selection = self.selector.open::<C>(counts.edges, biases, at.visits);
            let Some(slot) = selection.best(at.visits, at.salt(salt)) else {
                return (at.node, None);
            };
            let step = Edge { node: at.node, slot };
            let visits = counts.add_virtual_losses(slot, self.virtual_loss());
            path.push((path_node, slot));
            let Some(node) = self.child(step, visits) else { return (at.node, Some(slot)) };
            at = Visit { node, visits, depth: at.depth + 1 };
        }
    }

    /// The node that a step leads to, which is made now if the move has enough `visits`.
    #[inline(always)]
    pub fn child(&self, step: Edge, visits: u32) -> Option<NodeId> {
        match self.view.tree.child(step) {
            None if visits >= self.policy.settings.expand_after && self.view.has_room() => {
                self.expand(step)
            }
            child => child,
        }
    }

    #[inline(never)]
    fn expand(&self, step: Edge) -> Option<NodeId> {
        let started = self.expanding.as_ref().map(|total| (total, Instant::now()));
        let child = self.new_node(self.view.tree.position(step.node).after(step.slot), step)?;
        if let Some((total, started)) = started {
            total.set(total.get() + started.elapsed());
        }
        Some(self.view.link(step, child))
    }

    /// A new node, whose moves start from their priors, below a step that it does not link.
    pub fn new_node(&self, position: G, parent: Edge) -> Option<NodeId> {
        self.simd.run(AddNode(self, position, parent))
    }

    #[inline(always)]
    fn add_node<C: Counts>(&self, position: G, parent: Edge) -> Option<NodeId> {
        let (node, settings) =
            (self.view.allocate(position.clone(), parent)?, &self.policy.settings);
        let edges = self.view.tree.edges(node);
        let legal = position.legal(position.to_move());
        edges.reset::<C>(legal, if settings.rave > 0.0 { settings.rave_prior } else { 0 });
        self.bar_moves(node, legal);
        // Gathered first, since a closure would be compiled without the vector instructions.
        let (patterns, Matches { passed, found: priors }) =
            (&self.policy.patterns, &mut *self.matches.borrow_mut());
        priors.clear();
        if !patterns.is_empty() {
            patterns.add_matches(&position, &self.view.tree.weight_changes, passed, priors);
        }
        let (biases, mut only_in_the_bias) = (self.view.tree.biases(node), 0);
        if !biases.is_empty() {
            for place in 0..priors.len() {
                priors[only_in_the_bias] = priors[place];
                only_in_the_bias += usize::from(!priors[place].1.is_empty());
            }
            priors.truncate(only_in_the_bias);
        }
        if settings.knowledge > 0.0 {
            position.priors(&mut |weight, moves| {
                priors.push(((weight as f32 * settings.knowledge as f32) as i32, moves))
            });
        }
        if !biases.is_empty() {
            edges.write_biases::<C>(biases, priors, legal);
        }
        for &(weight, moves) in &priors[only_in_the_bias..] {
            if !moves.is_empty() {
                edges.add_prior::<C>(moves, weight);
            }
        }
        Some(node)
    }

    /// Adds a playout's result along `path`, and returns the playout as RAVE sees it from the path's start.
    /// The first of a descent also takes its virtual losses back.
    #[inline(always)]
    pub fn back_up<C: Counts>(
        &self,
        path: &[(PathNode, Slot)],
        mut playout: Playout<G::Points>,
        is_first: bool,
    ) -> Playout<G::Points> {
        let losses = if is_first { self.virtual_loss() } else { 0 };
        let Some(&(first, _)) = path.first() else { return playout };
        // The sides take turns, so the other nodes' positions can stay out of the cache.
        let first_mover = self.view.counts(first).mover();
        let mut mover = if path.len().is_multiple_of(2) { first_mover } else { !first_mover };
        for &(path_node, slot) in path.iter().rev() {
            let counts = self.view.counts(path_node);
            mover = !mover;
            counts.add_results(slot, (1, playout.outcome.half_points(mover)), losses);
            if self.has_rave() {
                playout.prepend(mover, slot);
                counts.add_playout::<C>(&playout, mover);
            }
        }
        playout
    }
}

/// A kernel of its own, so that it is compiled once and not into each of its callers.
struct AddNode<'a, G: Position>(&'a Walker<'a, G>, G, Edge);

impl<G: Position> Kernel for AddNode<'_, G> {
    type Output = Option<NodeId>;
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) -> Option<NodeId> {
        self.0.add_node::<I::Counts>(self.1, self.2)
    }
}
