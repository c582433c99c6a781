//! The arena that holds a tree's nodes.
//!
//! Nodes have one size, and a child's number is always above its parent's. Threads may add nodes through
//! a shared reference, up to the room that was reserved, and may leave some numbers unused.
//!
//! - A node's `edges` lie in `blocks`, and take the results of several playouts at once from `amaf`.
//!   With patterns, they may have `biases` beside them.
//! - A thread reaches them through its `view`, and in a shared tree through its `node_cache`.
//! - `proof` backs up proven wins and losses. It bars moves, and so does `avoid`.
//! - `ranking` reads out what a search has found.
//! - The top of a split tree is a `graph`, and has `notes`.

pub mod amaf;
pub mod avoid;
mod biases;
pub mod blocks;
pub mod edges;
mod graph;
mod node_cache;
pub mod notes;
mod proof;
pub mod proof_cell;
pub mod ranking;
pub mod view;

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Mutex, OnceLock};

use crate::engine::games::{PointSet, Position, Slot};
use crate::engine::lanes::Block;
use avoid::Avoid;
use blocks::Blocks;
use edges::{Column, Edges, Formula};
use notes::Notes;
use proof_cell::{Proof, ProofCell};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId(u32);

impl NodeId {
    pub const ROOT: Self = Self(0);

    pub fn first(count: usize) -> impl Iterator<Item = Self> {
        (0..count as u32).map(Self)
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A move from a node.
#[derive(Clone, Copy, PartialEq)]
pub struct Edge {
    pub node: NodeId,
    pub slot: Slot,
}

struct Node<G> {
    position: G,
    /// The root's is not used.
    parent: Edge,
    writer: Writer,
    proof: ProofCell,
}

/// The right to write a node's RAVE counts, which is done a vector at a time. Nobody waits for it:
/// a reader may see some counts a playout ahead of others, and a writer comes back later.
#[derive(Default)]
pub struct Writer(AtomicBool);

impl Writer {
    #[inline(always)]
    pub fn try_acquire(&self) -> bool {
        !self.0.swap(true, Acquire)
    }

    #[inline(always)]
    pub fn release(&self) {
        self.0.store(false, Release);
    }
}

/// The node numbers that one thread of a shared tree has set aside. A CPU fetches the cache lines
/// beside those that it reads, so nodes that lie together should be one thread's.
#[derive(Default)]
pub struct ReservedIds {
    next: Cell<u32>,
    end: Cell<u32>,
    used: Cell<u32>,
}

impl ReservedIds {
    const MOST: u32 = 32;

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.next == self.end
    }

    /// What is left over at the end is lost, so it is kept to a sixteenth of what was used.
    #[inline(always)]
    fn next_after<G: Position>(&self, parent: NodeId, tree: &Tree<G>) -> Option<u32> {
        if self.is_empty() {
            let numbers = tree.take_numbers((1 + self.used.get() / 16).min(Self::MOST));
            self.next.set(numbers.start);
            self.end.set(numbers.end);
        }
        (!self.is_empty() && self.next.get() > parent.0).then(|| {
            self.used.set(self.used.get() + 1);
            self.next.replace(self.next.get() + 1)
        })
    }
}

/// On cache lines of its own, so that writing it does not slow the threads that read its neighbours.
#[derive(Default)]
#[repr(align(128))]
pub struct CacheAligned<T>(T);

impl<T> std::ops::Deref for CacheAligned<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

pub struct Tree<G> {
    nodes: Vec<OnceLock<Node<G>>>,
    /// The nodes' [`Edges`], end to end.
    blocks: Blocks,
    /// An array for each node, in a tree that has a progressive bias.
    biases: Option<Blocks>,
    len: CacheAligned<AtomicU32>,
    /// The root's visits, those in flight included. The threads of a shared tree add theirs now and then.
    pub(super) visits: CacheAligned<AtomicU32>,
    /// Those that it had when the latest search began.
    visits_before: AtomicU32,
    /// What is added to the weights of the patterns in this game.
    pub(super) weight_changes: Vec<i32>,
    /// What its nodes were made to avoid.
    pub(super) avoid: Vec<Avoid>,
    /// That of the evaluator that made its nodes.
    pub(super) formula: Formula,
    /// Of a split tree.
    pub(super) is_top: bool,
    /// The z with which its best move is the surest one. With none, that is the most visited.
    pub(super) caution: Option<f64>,
    notes: Mutex<Notes>,
}

impl<G> Default for Tree<G> {
    fn default() -> Self {
        Self {
            nodes: Vec::new(),
            blocks: Blocks::default(),
            biases: None,
            len: CacheAligned::default(),
            visits: CacheAligned::default(),
            visits_before: 0.into(),
            weight_changes: Vec::new(),
            avoid: Vec::new(),
            formula: Formula::Uct,
            is_top: false,
            caution: None,
            notes: Mutex::default(),
        }
    }
}

impl<G: Position> Tree<G> {
    const BLOCKS_PER_NODE: usize = Edges::<G>::BLOCKS;

    pub(super) fn bytes_per_node(is_biased: bool) -> usize {
        let blocks = Self::BLOCKS_PER_NODE + usize::from(is_biased) * Edges::<G>::WIDTH;
        blocks * size_of::<Block>() + size_of::<OnceLock<Node<G>>>()
    }

    /// A tree that had biases and is to have none, or the other way round, starts afresh.
    pub(super) fn set_biased(&mut self, is_biased: bool) {
        if self.biases.is_some() != is_biased {
            *self = Self { biases: is_biased.then(Blocks::default), ..Self::default() };
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len.load(Relaxed) as usize
    }

    pub fn clear(&mut self) {
        self.truncate(0);
        *self.visits.0.get_mut() = 0;
        self.notes = Mutex::default();
    }

    /// Returns the visits that the root has already.
    pub(super) fn begin_search(&self) -> u32 {
        let visits = self.visits.load(Relaxed);
        self.visits_before.store(visits, Relaxed);
        visits
    }

    /// Gives the root `visits`, of which the latest search made `new`.
    pub(super) fn set_visits(&self, visits: u32, new: u32) {
        self.visits.store(visits.max(new), Relaxed);
        self.visits_before.store(visits.saturating_sub(new), Relaxed);
    }

    /// Those of the latest search, with what other trees and ranks have merged into it.
    pub fn new_playouts(&self) -> u64 {
        (self.visits.load(Relaxed) - self.visits_before.load(Relaxed)).into()
    }

    /// Whether the root is proven, so that there is nothing left to search.
    #[inline(always)]
    pub fn is_solved(&self) -> bool {
        self.proof(NodeId::ROOT).is_some()
    }

    #[inline(always)]
    pub(super) fn proof(&self, id: NodeId) -> Option<Proof> {
        self.proof_cell(id).get()
    }

    #[inline(always)]
    pub(super) fn proof_cell(&self, id: NodeId) -> &ProofCell {
        &self.node(id).proof
    }

    pub(super) fn parent(&self, id: NodeId) -> Edge {
        self.node(id).parent
    }

    #[inline(always)]
    fn node(&self, id: NodeId) -> &Node<G> {
        self.nodes[id.0 as usize].get().expect("a node is set before its number is published")
    }

    #[inline(always)]
    pub(super) fn position(&self, id: NodeId) -> &G {
        &self.node(id).position
    }

    #[inline(always)]
    pub(super) fn writer(&self, id: NodeId) -> &Writer {
        &self.node(id).writer
    }

    #[inline(always)]
    pub(super) fn edges(&self, id: NodeId) -> Edges<'_, G> {
        Edges::nth(&self.blocks, id.index())
    }

    /// Empty in a tree that has none.
    #[inline(always)]
    pub(super) fn biases(&self, id: NodeId) -> &[Block] {
        let Some(biases) = &self.biases else { return &[] };
        &biases[id.index() * Edges::<G>::WIDTH..][..Edges::<G>::WIDTH]
    }

    #[inline(always)]
    pub(super) fn child(&self, step: Edge) -> Option<NodeId> {
        let child = self.edges(step.node).cell(Column::Child, step.slot).load(Acquire);
        (child != 0).then_some(NodeId(child))
    }

    /// Each with its move.
    pub(super) fn children(&self, node: NodeId) -> Vec<(Slot, NodeId)> {
        let (edges, mut children) = (self.edges(node), Vec::new());
        for place in 0..8 * Edges::<G>::WIDTH {
            if let child @ 1.. = edges.block(Column::Child, place / 8)[place % 8].load(Acquire) {
                children.push((edges.slot_at(place), NodeId(child)));
            }
        }
        children
    }

    /// The nodes that can still be added.
    #[inline(always)]
    pub(super) fn room(&self) -> usize {
        self.nodes.len() - self.len()
    }

    /// A node whose edges the caller must reset, or `None` if the tree is full.
    #[inline(always)]
    pub(super) fn allocate(
        &self,
        position: G,
        parent: Edge,
        reserved: Option<&ReservedIds>,
    ) -> Option<NodeId> {
        let id = reserved.and_then(|reserved| reserved.next_after(parent.node, self));
        let id = id.or_else(|| self.take_numbers(1).next())?;
        self.nodes[id as usize].get_or_init(|| Node {
            position,
            parent,
            writer: Writer::default(),
            proof: ProofCell::default(),
        });
        Some(NodeId(id))
    }

    /// Fewer, if the tree is nearly full.
    #[inline(always)]
    fn take_numbers(&self, count: u32) -> Range<u32> {
        let capacity = self.nodes.len() as u32;
        let end = |len: u32| capacity.min(len + count);
        let more = |len| (len < capacity).then_some(end(len));
        self.len.fetch_update(Relaxed, Relaxed, more).map_or(0..0, |len| len..end(len))
    }

    /// Publishes a child. If another thread was first, its child stays and is returned.
    #[inline(always)]
    pub(super) fn link(&self, step: Edge, child: NodeId) -> NodeId {
        let cell = self.edges(step.node).cell(Column::Child, step.slot);
        cell.compare_exchange(0, child.0, Release, Acquire).map_or_else(NodeId, |_| child)
    }

    /// Makes room for `more` nodes, but never for more than `cap` in all.
    pub(super) fn reserve(&mut self, more: usize, cap: usize) {
        let needed = (self.len() + more).min(cap);
        if needed <= self.nodes.len() {
            return;
        }
        let room = (needed + needed / 2).min(cap);
        let len = self.len();
        self.arrays().for_each(|(blocks, each)| blocks.grow(room * each, len * each));
        self.nodes.resize_with(room, OnceLock::new);
    }

    /// Each with the blocks that a node has in it.
    fn arrays(&mut self) -> impl Iterator<Item = (&mut Blocks, usize)> {
        let biases = self.biases.as_mut().map(|biases| (biases, Edges::<G>::WIDTH));
        std::iter::once((&mut self.blocks, Self::BLOCKS_PER_NODE)).chain(biases)
    }

    /// Keeps only the subtree at `position`, slid down in place, or nothing if there is none.
    pub(super) fn keep_only(&mut self, position: &G) {
        if self.is_top {
            return self.keep_reachable(position);
        }
        let ids = (0..self.len() as u32).map(NodeId);
        // A node that lost a race to `link` has nothing below it.
        let is_root = |&id: &NodeId| {
            self.nodes[id.index()].get().is_some_and(|node| {
                node.position == *position
                    && (id == NodeId::ROOT || self.child(node.parent) == Some(id))
            })
        };
        let Some(root) = ids.clone().find(is_root) else {
            return self.clear();
        };
        // For each old number, the new one. Such nodes are dropped too.
        let mut renumbered = vec![None; self.len()];
        let mut kept = 0;
        for old in ids.skip(root.0 as usize) {
            let Some(&Node { mut parent, .. }) = self.nodes[old.index()].get() else { continue };
            let new = NodeId(kept);
            if old != root {
                let Some(node) = renumbered[parent.node.0 as usize] else { continue };
                parent.node = node;
                if self.child(parent) != Some(old) {
                    continue;
                }
                self.edges(node).cell(Column::Child, parent.slot).store(new.0, Relaxed);
            }
            self.move_node(old, new, parent);
            renumbered[old.0 as usize] = Some(new);
            kept += 1;
        }
        self.end_at(kept as usize);
    }

    /// Drops the nodes from `len` on, once the root has changed.
    fn end_at(&mut self, len: usize) {
        self.truncate(len);
        let (edges, moves) = (self.edges(NodeId::ROOT), self.allowed(NodeId::ROOT));
        *self.visits.0.get_mut() = moves.slots().map(|slot| edges.get(Column::Visits, slot)).sum();
    }

    fn move_node(&mut self, from: NodeId, to: NodeId, parent: Edge) {
        let (from, to) = (from.0 as usize, to.0 as usize);
        if from != to {
            for (blocks, each) in self.arrays() {
                let (below, above) = blocks.split_at_mut(from * each);
                below[to * each..][..each].swap_with_slice(&mut above[..each]);
            }
            self.nodes.swap(from, to);
        }
        self.nodes[to].get_mut().expect("the node was just moved here").parent = parent;
    }

    fn truncate(&mut self, len: usize) {
        let old_len = self.len();
        self.nodes[len..old_len].fill_with(OnceLock::new);
        *self.len.0.get_mut() = len as u32;
    }

    /// A node's legal moves, less those to avoid there.
    #[inline(always)]
    pub(super) fn allowed(&self, node: NodeId) -> G::Points {
        let position = self.position(node);
        let legal = position.legal(position.to_move());
        if self.avoid.is_empty() { legal } else { legal - self.avoided(node) }
    }

    #[cold]
    fn avoided(&self, node: NodeId) -> G::Points {
        let above = |&node: &NodeId| (node != NodeId::ROOT).then(|| self.parent(node).node);
        let depth = std::iter::successors(above(&node), above).count();
        Avoid::points(&self.avoid, self.position(node).to_move(), depth)
    }
}
