//! How one thread reads and writes a tree that others may be in.
//!
//! No thread waits for another. Visits and wins are atomic. RAVE counts are written a vector at a time
//! by one thread at a time, and an update that finds its node being written is put off.

use std::cell::RefCell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::amaf::{AmafSums, PackedResults};
use super::blocks::Blocks;
use super::edges::{Column, Edges};
use super::node_cache::{CopyId, NodeCache};
use super::{Edge, NodeId, ReservedIds, Tree};
use crate::engine::games::{Color, Playout, PointSet, Position, Slot};
use crate::engine::lanes::{Counts, Isa, Kernel, Simd, entry_points};

/// Whether other threads are in the tree. A thread alone skips the atomic instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Alone,
    /// By this many in all.
    Shared(usize),
}

impl Access {
    /// Adds to a count, and returns what it was.
    #[inline(always)]
    fn add(self, count: &AtomicU32, amount: u32) -> u32 {
        match self {
            Self::Shared(_) => count.fetch_add(amount, Relaxed),
            Self::Alone => {
                let old = count.load(Relaxed);
                count.store(old.wrapping_add(amount), Relaxed);
                old
            }
        }
    }
}

/// When a thread tells a shared tree what it has gained in its copies.
#[derive(PartialEq)]
pub enum Telling {
    WhenDue,
    Now,
}

/// A node on a descent's way, and the copy in which the descent left its virtual loss, if it was one.
#[derive(Clone, Copy)]
pub struct PathNode {
    pub node: NodeId,
    copy: Option<CopyId>,
}

impl PathNode {
    pub fn in_tree(node: NodeId) -> Self {
        Self { node, copy: None }
    }
}

pub struct View<'a, G> {
    pub tree: &'a Tree<G>,
    access: Access,
    /// The nodes whose proofs are yet to be backed up.
    proven: RefCell<Vec<NodeId>>,
    /// These three are for a shared tree.
    cache: Option<NodeCache>,
    reserved: ReservedIds,
    put_off: RefCell<Vec<(NodeId, Blocks)>>,
}

impl<'a, G: Position> View<'a, G> {
    pub fn new(tree: &'a Tree<G>, access: Access) -> Self {
        let cache = match access {
            Access::Alone => None,
            Access::Shared(threads) => Some(NodeCache::new(tree, threads)),
        };
        let (proven, reserved, put_off) = Default::default();
        Self { tree, access, proven, cache, reserved, put_off }
    }

    /// Counts a batch's visits to the root, and returns how many came before.
    #[inline(always)]
    pub fn count_visits(&self, count: u32) -> u32 {
        match &self.cache {
            Some(cache) => cache.count_visits(count),
            None => Access::Alone.add(&self.tree.visits, count),
        }
    }

    /// At a node with this many visits.
    #[inline(always)]
    pub fn path_node<C: Counts>(&self, node: NodeId, visits: u32) -> PathNode {
        let Some(cache) = &self.cache else { return PathNode { node, copy: None } };
        PathNode { node, copy: cache.copy_of::<G, C>(self.tree, node, visits) }
    }

    #[inline(always)]
    pub fn counts(&self, PathNode { node, copy }: PathNode) -> NodeCounts<'_, G> {
        let (edges, access) = match (copy, &self.cache) {
            (Some(copy), Some(cache)) => (cache.edges(copy), Access::Alone),
            _ => (self.tree.edges(node), self.access),
        };
        NodeCounts { view: self, node, edges, access }
    }

    #[inline(always)]
    pub fn has_room(&self) -> bool {
        !self.reserved.is_empty() || self.tree.room() > 0
    }

    /// Whether the tree may fill up during this many descents, so that their order decides which get a node.
    /// A descent adds at most one, since `expand_after` is at least 1.
    #[inline(always)]
    pub fn may_fill(&self, descents: usize) -> bool {
        self.access == Access::Alone && (1..descents).contains(&self.tree.room())
    }

    /// A node whose edges the caller must reset, or `None` if the tree is full.
    #[inline(always)]
    pub fn allocate(&self, position: G, parent: Edge) -> Option<NodeId> {
        self.tree.allocate(
            position,
            parent,
            (self.access != Access::Alone).then_some(&self.reserved),
        )
    }

    /// [`Tree::link`]. If the child is proven, that is backed up after the batch.
    #[inline(always)]
    pub fn link(&self, step: Edge, child: NodeId) -> NodeId {
        let child = self.tree.link(step, child);
        if self.tree.proof(child).is_some() {
            self.proven.borrow_mut().push(child);
        }
        child
    }

    #[cold]
    fn back_up_proofs(&mut self) {
        let proven = self.proven.take().into_iter();
        *self.proven.get_mut() = proven.filter_map(|node| self.tree.back_up_proof(node)).collect();
    }

    /// Backs up proofs, and brings a shared tree up to date.
    #[inline(always)]
    pub fn after_batch(&mut self, simd: Simd, telling: Telling) {
        if !self.proven.get_mut().is_empty() {
            self.back_up_proofs();
        }
        if self.access != Access::Alone {
            simd.run(Tell(self, telling));
        }
    }

    /// Whether the tree has all that this thread has found.
    pub fn is_settled(&self) -> bool {
        self.proven.borrow().is_empty()
            && self.put_off.borrow().is_empty()
            && self.cache.as_ref().is_none_or(NodeCache::is_settled)
    }
}

/// Tries again what was put off, and tells the tree the copies' gains.
struct Tell<'a, 'b, G>(&'a mut View<'b, G>, Telling);

impl<G: Position> Kernel for Tell<'_, '_, G> {
    type Output = ();
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let Self(view, telling) = self;
        for (node, amaf) in view.put_off.take() {
            let counts = view.counts(PathNode::in_tree(node));
            if !counts.try_add_amaf::<I::Counts>(AmafSums::nth(&amaf, 0)) {
                view.put_off.get_mut().push((node, amaf));
            }
        }
        if let Some(cache) = &mut view.cache {
            cache.after_batch::<G, I::Counts>(view.tree, telling == Telling::Now);
        }
    }
}

/// The counts that a thread works on for one node.
pub struct NodeCounts<'a, G> {
    view: &'a View<'a, G>,
    node: NodeId,
    pub edges: Edges<'a, G>,
    access: Access,
}

impl<G: Position> NodeCounts<'_, G> {
    #[inline(always)]
    pub fn mover(&self) -> Color {
        self.view.tree.position(self.node).to_move()
    }

    /// Returns the move's visits before them.
    #[inline(always)]
    pub fn add_virtual_losses(&self, slot: Slot, losses: u32) -> u32 {
        self.access.add(self.edges.cell(Column::Visits, slot), losses)
    }

    /// Gives a move games and half points in place of some virtual losses.
    #[inline(always)]
    pub fn add_results(&self, slot: Slot, (games, half_points): (u32, u32), losses: u32) {
        // Visits first, so that another thread never sees more wins than games.
        if games != losses {
            self.access.add(self.edges.cell(Column::Visits, slot), games.wrapping_sub(losses));
        }
        self.access.add(self.edges.cell(Column::Wins, slot), half_points);
    }

    /// For RAVE, counts every move that the node's side was the first to play in a playout from there.
    #[inline(always)]
    pub fn add_playout<C: Counts>(&self, playout: &Playout<G::Points>, mover: Color) {
        if self.begin_rave() {
            let moves = playout.played[mover] - G::Points::single(G::Points::PASS);
            self.edges.add_rave::<C>(moves, 1, playout.outcome.half_points(mover));
            self.end_rave();
        } else {
            let amaf = Blocks::zeroed(G::Points::BYTES);
            AmafSums::nth(&amaf, 0)
                .add_playout::<C>(playout.played, PackedResults::of(playout.outcome));
            self.view.put_off.borrow_mut().push((self.node, amaf));
        }
    }

    /// [`add_playout`](Self::add_playout) for several.
    #[inline(always)]
    pub fn add_amaf<C: Counts>(&self, amaf: AmafSums<G::Points>) {
        if !self.try_add_amaf::<C>(amaf) {
            let copy = Blocks::zeroed(G::Points::BYTES);
            AmafSums::nth(&copy, 0).add::<C>(amaf);
            self.view.put_off.borrow_mut().push((self.node, copy));
        }
    }

    #[inline(always)]
    fn try_add_amaf<C: Counts>(&self, amaf: AmafSums<G::Points>) -> bool {
        let is_free = self.begin_rave();
        if is_free {
            self.edges.add_amaf::<C>(amaf, self.mover());
            self.end_rave();
        }
        is_free
    }

    /// Whether this thread may now write the RAVE counts.
    #[inline(always)]
    fn begin_rave(&self) -> bool {
        self.access == Access::Alone || self.view.tree.writer(self.node).try_acquire()
    }

    #[inline(always)]
    fn end_rave(&self) {
        if self.access != Access::Alone {
            self.view.tree.writer(self.node).release();
        }
    }
}
