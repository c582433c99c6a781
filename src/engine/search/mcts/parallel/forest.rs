//! One game's trees, with the game's type left out, so that the code that joins them is compiled once.

use std::sync::MutexGuard;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::tally::Tally;
use crate::engine::games::{PointSet, Position, Slot};
use crate::engine::lanes::Simd;
use crate::engine::search::mcts::evaluator::Evaluator;
use crate::engine::search::mcts::settings::Policy;
use crate::engine::search::mcts::tree::edges::Edges;
use crate::engine::search::mcts::tree::notes::Notes;
use crate::engine::search::mcts::tree::view::{Access, View};
use crate::engine::search::mcts::tree::{Edge, NodeId, Tree};
use crate::engine::search::mcts::walker::Walker;

/// Trees are known by their places. No thread may be searching them.
pub trait Forest: Sync {
    fn trees(&self) -> usize;
    /// The visits of a tree's root.
    fn visits(&self, tree: usize) -> &AtomicU32;
    /// See [`Tree::set_visits`].
    fn set_visits(&self, tree: usize, visits: u32, new: u32);
    fn notes(&self, tree: usize) -> MutexGuard<'_, Notes>;
    /// What a win counts.
    fn win(&self) -> u32;
    /// The moves of a node whose places in `visits` are not zero.
    fn moves(&self, tree: usize, node: NodeId, visits: &[u32]) -> Vec<Slot>;
    /// The legal moves at the end of a path from the root, whether or not a tree has a node there.
    fn moves_after(&self, path: &[Slot]) -> Vec<Slot>;
    /// The four arrays of [`Edges::counts`].
    fn counts(&self, tree: usize, node: NodeId) -> &[AtomicU32];
    fn tally(&self, tree: usize, node: NodeId) -> Tally<'_>;
    /// A move's place in each of them.
    fn place(&self, slot: Slot) -> usize;
    fn child(&self, tree: usize, step: Edge) -> Option<NodeId>;
    /// Each with its move.
    fn children(&self, tree: usize, node: NodeId) -> Vec<(Slot, NodeId)>;
    fn parent(&self, tree: usize, node: NodeId) -> NodeId;
    /// The child, which is made if need be, unless the tree is full.
    fn expand(&self, tree: usize, step: Edge) -> Option<NodeId>;
    /// A new child whose priors are known, so that no model is asked for them.
    fn expand_with(&self, tree: usize, step: Edge, priors: &[u32]) -> Option<NodeId>;
    /// The counts that a node began with. They are worked out again in a spare node, unless the tree is full.
    fn priors(&self, tree: usize, node: NodeId) -> Option<Vec<u32>>;
    /// See [`Tree::key`].
    fn key(&self, tree: usize, node: NodeId) -> u64;
    /// See [`Tree::transpose`].
    fn transpose(
        &self,
        tree: usize,
        step: Edge,
        find: &dyn Fn(u64) -> Option<NodeId>,
    ) -> Option<NodeId>;
    /// The move that a descent would take, unless all are barred.
    fn choose(&self, tree: usize, node: NodeId, visits: u32, salt: u32) -> Option<Slot>;
    fn is_solved(&self, tree: usize) -> bool;
    /// See [`Tree::add_proofs`].
    fn add_proofs(&self, tree: usize, node: NodeId, proofs: &mut [u32]);
    fn take_proofs(&self, tree: usize, node: NodeId, proofs: &[u32]);
    /// See [`Tree::pass_proof`].
    fn pass_proof(&self, tree: usize, node: NodeId, step: Edge);
}

impl dyn Forest + '_ {
    pub fn read_counts(&self, tree: usize, node: NodeId) -> Vec<u32> {
        self.counts(tree, node).iter().map(|count| count.load(Relaxed)).collect()
    }

    /// The marks of a node's proven moves, if it has any.
    pub fn proofs(&self, tree: usize, node: NodeId) -> Option<Vec<u32>> {
        let mut proofs = vec![0; self.counts(tree, node).len() / 4];
        self.add_proofs(tree, node, &mut proofs);
        proofs.iter().any(|&mark| mark != 0).then_some(proofs)
    }
}

pub struct ForestOf<'a, G: Position> {
    pub trees: &'a [Tree<G>],
    pub policy: &'a Policy<G>,
    pub evaluator: &'a dyn Evaluator<G>,
    pub simd: Simd,
}

impl<'a, G: Position> ForestOf<'a, G> {
    fn walker(&self, tree: &'a Tree<G>) -> Walker<'a, G> {
        Walker::new(View::new(tree, Access::Alone), self.policy, self.simd, false)
    }
}

impl<G: Position> Forest for ForestOf<'_, G> {
    fn trees(&self) -> usize {
        self.trees.len()
    }

    fn visits(&self, tree: usize) -> &AtomicU32 {
        &self.trees[tree].visits
    }

    fn set_visits(&self, tree: usize, visits: u32, new: u32) {
        self.trees[tree].set_visits(visits, new);
    }

    fn notes(&self, tree: usize) -> MutexGuard<'_, Notes> {
        self.trees[tree].notes()
    }

    fn win(&self) -> u32 {
        self.evaluator.formula().win()
    }

    fn moves(&self, tree: usize, node: NodeId, visits: &[u32]) -> Vec<Slot> {
        let mut moves = Vec::new();
        for slot in self.trees[tree].allowed(node).slots() {
            if visits[Edges::<G>::place(slot)] > 0 {
                moves.push(slot);
            }
        }
        moves
    }

    fn moves_after(&self, path: &[Slot]) -> Vec<Slot> {
        let root = self.trees[0].position(NodeId::ROOT).clone();
        let position = path.iter().fold(root, |position, &slot| position.after(slot));
        position.legal(position.to_move()).slots().collect()
    }

    fn counts(&self, tree: usize, node: NodeId) -> &[AtomicU32] {
        self.trees[tree].edges(node).counts()
    }

    fn tally(&self, tree: usize, node: NodeId) -> Tally<'_> {
        Tally::new(self.counts(tree, node), self.simd)
    }

    fn place(&self, slot: Slot) -> usize {
        Edges::<G>::place(slot)
    }

    fn child(&self, tree: usize, step: Edge) -> Option<NodeId> {
        self.trees[tree].child(step)
    }

    fn children(&self, tree: usize, node: NodeId) -> Vec<(Slot, NodeId)> {
        self.trees[tree].children(node)
    }

    fn parent(&self, tree: usize, node: NodeId) -> NodeId {
        self.trees[tree].parent(node).node
    }

    fn expand(&self, tree: usize, step: Edge) -> Option<NodeId> {
        let tree = &self.trees[tree];
        tree.child(step).or_else(|| {
            let position = tree.position(step.node).after(step.slot);
            let child =
                tree.link(step, self.evaluator.new_node(&self.walker(tree), position, step)?);
            tree.back_up_proof(child);
            Some(child)
        })
    }

    fn expand_with(&self, tree: usize, step: Edge, priors: &[u32]) -> Option<NodeId> {
        let own = &self.trees[tree];
        let child = self.walker(own).new_node(own.position(step.node).after(step.slot), step)?;
        self.tally(tree, child).set(priors);
        own.back_up_proof(own.link(step, child));
        Some(child)
    }

    fn priors(&self, tree: usize, node: NodeId) -> Option<Vec<u32>> {
        let own = &self.trees[tree];
        let position = own.position(node).clone();
        let spare = self.evaluator.new_node(&self.walker(own), position, own.parent(node))?;
        Some(self.tally(tree, spare).read())
    }

    fn key(&self, tree: usize, node: NodeId) -> u64 {
        self.trees[tree].key(node)
    }

    fn transpose(
        &self,
        tree: usize,
        step: Edge,
        find: &dyn Fn(u64) -> Option<NodeId>,
    ) -> Option<NodeId> {
        self.trees[tree].transpose(step, find)
    }

    fn choose(&self, tree: usize, node: NodeId, visits: u32, salt: u32) -> Option<Slot> {
        self.walker(&self.trees[tree]).choose(node, visits, salt)
    }

    fn is_solved(&self, tree: usize) -> bool {
        self.trees[tree].is_solved()
    }

    fn add_proofs(&self, tree: usize, node: NodeId, proofs: &mut [u32]) {
        self.trees[tree].add_proofs(node, proofs);
    }

    fn take_proofs(&self, tree: usize, node: NodeId, proofs: &[u32]) {
        self.trees[tree].take_proofs(node, proofs);
    }

    fn pass_proof(&self, tree: usize, node: NodeId, step: Edge) {
        self.trees[tree].pass_proof(node, step);
    }
}
