//! The top of a split tree: its busiest nodes, with the counts of all workers as of the last merge.
//!
//! A worker hears of the others only at merges. Two things that are cheap at a merge make up for that:
//!
//! - Lines that transpose share a node, and a move is worth what its node is, by whichever way that was visited
//!   (Childs, Brodeur and Kocsis, 2008).
//! - A new node begins with a little of what RAVE knows two moves earlier, for the same side, after GRAVE
//!   (Cazenave, 2015).

use std::collections::HashMap;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::gains::Gains;
use crate::common::WordHashing;
use crate::engine::search::mcts::parallel::forest::Forest;
use crate::engine::search::mcts::tree::edges::Column;
use crate::engine::search::mcts::tree::notes::{NodeNote, Notes};
use crate::engine::search::mcts::tree::{Edge, NodeId};

/// The top's place in the forest. The workers' trees follow it.
pub const TOP: usize = 0;
/// The most RAVE games that a move of a new node inherits.
const INHERITED_GAMES: u32 = 32;

pub struct Top<'a> {
    pub forest: &'a dyn Forest,
    pub notes: Notes,
    most_nodes: usize,
    depths: Vec<u32>,
    /// The nodes by their keys plus their depths. Only lines of one length transpose, so there is no cycle.
    index: HashMap<u64, NodeId, WordHashing>,
}

impl<'a> Top<'a> {
    /// It may grow to `most_nodes`.
    pub fn new(forest: &'a dyn Forest, most_nodes: usize) -> Self {
        let mut notes = std::mem::take(&mut *forest.notes(TOP));
        if notes.nodes.is_empty() {
            let priors = forest.tally(TOP, NodeId::ROOT).read();
            notes.nodes.push(NodeNote { priors, owner: 0 });
        }
        let mut top =
            Self { forest, notes, most_nodes, depths: vec![0], index: HashMap::default() };
        NodeId::first(top.notes.nodes.len()).skip(1).for_each(|node| top.enter(node));
        top
    }

    fn enter(&mut self, node: NodeId) {
        let depth = self.depths[self.forest.parent(TOP, node).index()] + 1;
        self.depths.push(depth);
        self.index.insert(self.forest.key(TOP, node).wrapping_add(depth.into()), node);
    }

    /// Adds the gains of a node and of those below it. It was reached by the nodes of `line`.
    ///
    /// The node above is no parameter of its own, since LLVM 21 and 22 may take a parameter to be constant when a
    /// recursive call passes another on to it (llvm/llvm-project#219503).
    pub fn take_in(&mut self, line: &mut Vec<NodeId>, node: NodeId, gains: &Gains) {
        let (forest, above) = (self.forest, line.last().copied());
        forest.tally(TOP, node).add(&gains.counts);
        if let (1.., worker) = gains.busiest {
            self.notes.nodes[node.index()].owner = worker;
        }
        for (slot, gains) in gains.below() {
            let step = Edge { node, slot };
            if let Some(child) = self.find(step).or_else(|| self.add(above, step, &gains.priors)) {
                line.push(node);
                self.take_in(line, child, gains);
                line.pop();
            }
        }
        for slot in forest.moves(TOP, node, &gains.counts) {
            self.find(Edge { node, slot });
        }
        for (slot, child) in forest.children(TOP, node) {
            self.revalue(Edge { node, slot }, child);
        }
        if !gains.proofs.is_empty() {
            forest.take_proofs(TOP, node, &gains.proofs);
        }
    }

    /// The node that a move leads to, even if only another line has reached it so far.
    fn find(&self, step: Edge) -> Option<NodeId> {
        let depth = self.depths[step.node.index()] + 1;
        let find = |key: u64| self.index.get(&key.wrapping_add(depth.into())).copied();
        self.child(step).or_else(|| self.forest.transpose(TOP, step, &find))
    }

    fn add(&mut self, above: Option<NodeId>, step: Edge, priors: &[u32]) -> Option<NodeId> {
        if self.room() == 0 || priors.is_empty() {
            return None;
        }
        let child = self.forest.expand_with(TOP, step, priors)?;
        let owner = self.note(step.node).owner;
        self.notes.nodes.push(NodeNote { priors: priors.to_vec(), owner });
        self.enter(child);
        if let Some(above) = above {
            self.forest.tally(TOP, child).add(&inheritance(self.gained(above)));
        }
        Some(child)
    }

    /// Gives a move its node's proof, and its node's mean score unless that lacks many of the move's visits.
    fn revalue(&self, step: Edge, child: NodeId) {
        self.forest.pass_proof(TOP, child, step);
        let (visits, wins) = self.forest.tally(TOP, child).totals();
        let own = u64::from(self.cell(Column::Visits, step).load(Relaxed));
        if visits > 0 && 10 * visits >= 9 * own {
            let losses = (u64::from(self.forest.win()) * visits).saturating_sub(wins);
            let own_wins = (own * losses + visits / 2) / visits;
            self.cell(Column::Wins, step).store(own_wins as u32, Relaxed);
        }
    }

    /// The nodes that can still be added.
    pub fn room(&self) -> usize {
        self.most_nodes.saturating_sub(self.notes.nodes.len())
    }

    /// Of all ranks, or 0 before the first merge.
    pub fn workers(&self) -> usize {
        self.notes.workers.iter().sum::<u32>() as usize
    }

    pub fn note(&self, node: NodeId) -> &NodeNote {
        &self.notes.nodes[node.index()]
    }

    pub fn child(&self, step: Edge) -> Option<NodeId> {
        self.forest.child(TOP, step)
    }

    pub fn cell(&self, column: Column, Edge { node, slot }: Edge) -> &'a AtomicU32 {
        let counts = self.forest.counts(TOP, node);
        &counts[column as usize * counts.len() / 4 + self.forest.place(slot)]
    }

    /// What a node's counts have gained since its priors.
    pub fn gained(&self, node: NodeId) -> Vec<u32> {
        self.forest.tally(TOP, node).above(&self.note(node).priors)
    }

    /// Those of all of a node's moves.
    pub fn visits(&self, node: NodeId) -> u32 {
        self.forest.tally(TOP, node).totals().0 as u32
    }

    /// Those of the busiest node. That is the root, unless lines that have since been dropped led to another.
    pub fn most_visits(&self) -> u32 {
        NodeId::first(self.notes.nodes.len()).map(|node| self.visits(node)).max().unwrap_or(0)
    }
}

impl Drop for Top<'_> {
    fn drop(&mut self) {
        *self.forest.notes(TOP) = std::mem::take(&mut self.notes);
    }
}

/// The RAVE means of what a node has `gained`, on fewer games. Without RAVE, that is nothing.
fn inheritance(mut gained: Vec<u32>) -> Vec<u32> {
    let places = gained.len() / 4;
    let (own, rave) = gained.split_at_mut(Column::HintWeight as usize * places);
    let (games, half_points) = rave.split_at_mut(places);
    own.fill(0);
    for (games, half_points) in games.iter_mut().zip(half_points) {
        if *games > INHERITED_GAMES {
            let (all, scaled) = (*games as u64, *half_points as u64 * INHERITED_GAMES as u64);
            (*games, *half_points) = (INHERITED_GAMES, ((scaled + all / 2) / all) as u32);
        }
    }
    gained
}
