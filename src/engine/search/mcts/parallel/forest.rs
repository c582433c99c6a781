//! One game's trees, with the game's type left out, so that the code that joins them is compiled once.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::engine::games::{PointSet, Position, Slot};
use crate::engine::lanes::Simd;
use crate::engine::search::mcts::evaluator::Evaluator;
use crate::engine::search::mcts::settings::Policy;
use crate::engine::search::mcts::tree::edges::Edges;
use crate::engine::search::mcts::tree::view::{Access, View};
use crate::engine::search::mcts::tree::{Edge, NodeId, Tree};
use crate::engine::search::mcts::walker::Walker;

/// Trees are known by their places. No thread may be searching them.
pub trait Forest {
    fn trees(&self) -> usize;
    /// The visits of a tree's root.
    fn visits(&self, tree: usize) -> &AtomicU32;
    /// See [`Tree::begin_search`].
    fn begin_search(&self, tree: usize) -> u32;
    /// The legal moves at the end of a path from the root, whether or not a tree has a node there.
    fn moves_after(&self, path: &[Slot]) -> Vec<Slot>;
    /// The four arrays of [`Edges::counts`].
    fn counts(&self, tree: usize, node: NodeId) -> &[AtomicU32];
    /// A move's place in each of them.
    fn place(&self, slot: Slot) -> usize;
    fn child(&self, tree: usize, step: Edge) -> Option<NodeId>;
    /// The child, which is made if need be, unless the tree is full.
    fn expand(&self, tree: usize, step: Edge) -> Option<NodeId>;
    /// The move that a descent would take, unless all are barred.
    fn choose(&self, tree: usize, node: NodeId, visits: u32, salt: u32) -> Option<Slot>;
    fn is_solved(&self, tree: usize) -> bool;
    /// See [`Tree::add_proofs`].
    fn add_proofs(&self, tree: usize, node: NodeId, proofs: &mut [u32]);
    fn take_proofs(&self, tree: usize, node: NodeId, proofs: &[u32]);
}

impl dyn Forest + '_ {
    pub fn read_counts(&self, tree: usize, node: NodeId) -> Vec<u32> {
        self.counts(tree, node).iter().map(|count| count.load(Relaxed)).collect()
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

    fn begin_search(&self, tree: usize) -> u32 {
        self.trees[tree].begin_search()
    }

    fn moves_after(&self, path: &[Slot]) -> Vec<Slot> {
        let root = self.trees[0].position(NodeId::ROOT).clone();
        let position = path.iter().fold(root, |position, &slot| position.after(slot));
        position.legal(position.to_move()).slots().collect()
    }

    fn counts(&self, tree: usize, node: NodeId) -> &[AtomicU32] {
        self.trees[tree].edges(node).counts()
    }

    fn place(&self, slot: Slot) -> usize {
        Edges::<G>::place(slot)
    }

    fn child(&self, tree: usize, step: Edge) -> Option<NodeId> {
        self.trees[tree].child(step)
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
}
