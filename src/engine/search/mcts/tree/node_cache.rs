//! A thread's own copies of the busiest nodes of a shared tree.
//!
//! Every batch reads and writes all of the root's counts, and those of the main line. A cache line
//! takes longer to cross between cores than a light playout takes to run, so two threads that did that
//! in place would be little quicker than one. Each works on copies instead, and every so often adds what
//! they have gained to the tree and drops them. Nothing is lost, and what the threads have not
//! yet told each other is kept under a sixteenth of the root's visits.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use super::blocks::Blocks;
use super::edges::Edges;
use super::{NodeId, Tree};
use crate::engine::games::Position;
use crate::engine::lanes::Counts;

/// A node is copied if a thread can expect to visit it this often between exchanges.
const LEAST_VISITS_A_PERIOD: u32 = 2;
const MOST_COPIES: usize = 2048;
/// A node's number decides its bucket in the index, and one that finds its bucket taken stays in the tree.
const BUCKETS: usize = 4096;
/// In playouts of one thread.
const PERIODS: std::ops::RangeInclusive<u32> = 64..=4096;

/// Valid until the end of the batch.
#[derive(Clone, Copy)]
pub struct CopyId(u16);

pub struct NodeCache {
    index: Box<[Cell<Option<CopyId>>; BUCKETS]>,
    /// The nodes copied are the first `len`, and the rest is room, which doubles when it was too little.
    nodes: Vec<Cell<NodeId>>,
    len: Cell<u16>,
    /// Each copy, and what it was when it was made.
    blocks: Blocks,
    threads: u32,
    /// The visits that a node needs. None has as many while the tree is young.
    least_visits: u32,
    period: u32,
    /// The root's visits as of the last exchange.
    told_visits: u32,
    /// This thread's since.
    own_visits: Cell<u32>,
}

impl NodeCache {
    pub fn new<G>(tree: &Tree<G>, threads: usize) -> Self {
        Self {
            index: Box::new([const { Cell::new(None) }; BUCKETS]),
            nodes: Vec::new(),
            len: 0.into(),
            blocks: Blocks::default(),
            threads: threads as u32,
            least_visits: u32::MAX,
            period: 0,
            told_visits: tree.visits.load(Relaxed),
            own_visits: 0.into(),
        }
    }

    /// This thread's copy of a node that has enough `visits`, which is made now if there is none.
    #[inline(always)]
    pub fn copy_of<G: Position, C: Counts>(
        &self,
        tree: &Tree<G>,
        node: NodeId,
        visits: u32,
    ) -> Option<CopyId> {
        if visits < self.least_visits {
            return None;
        }
        match self.bucket(node).get() {
            Some(id) => (self.node(id).get() == node).then_some(id),
            None if !self.is_full() => {
                let id = self.enter(node);
                self.edges(id).copy_from::<C>(tree.edges(node));
                self.original::<G>(id).copy_from::<C>(self.edges(id));
                Some(id)
            }
            None => None,
        }
    }

    #[inline(always)]
    pub fn edges<G: Position>(&self, id: CopyId) -> Edges<'_, G> {
        Edges::nth(&self.blocks, 2 * usize::from(id.0))
    }

    /// Counts a batch's visits to the root, and returns how many this thread knows to have come before.
    #[inline(always)]
    pub fn count_visits(&self, count: u32) -> u32 {
        self.told_visits + self.own_visits.replace(self.own_visits.get() + count)
    }

    /// If it is time, or `is_last`, adds the copies' gains to the tree and drops them.
    /// One whose node another thread is writing is kept for the next time.
    #[inline(always)]
    pub fn after_batch<G: Position, C: Counts>(&mut self, tree: &Tree<G>, is_last: bool) {
        if self.own_visits.get() < self.period && !is_last {
            return;
        }
        let was_full = self.is_full();
        for id in (0..self.len.take()).map(CopyId) {
            let (node, copy, original) = (self.node(id).get(), self.edges(id), self.original(id));
            self.bucket(node).set(None);
            if tree.writer(node).try_acquire() {
                tree.edges(node).add_gains::<C>(copy, original);
                tree.writer(node).release();
            } else {
                let id = self.enter(node);
                self.edges(id).copy_from::<C>(copy);
                self.original(id).copy_from::<C>(original);
            }
        }
        let own = self.own_visits.take();
        self.told_visits = tree.visits.fetch_add(own, Relaxed) + own;
        let period = self.told_visits / 16 / self.threads;
        self.period = period.clamp(*PERIODS.start(), *PERIODS.end());
        if period >= *PERIODS.start() && !is_last {
            self.least_visits = self.told_visits / self.period * LEAST_VISITS_A_PERIOD;
            if was_full && self.nodes.len() < MOST_COPIES {
                self.nodes.resize((2 * self.nodes.len()).max(16), NodeId::ROOT.into());
                let size = 2 * Edges::<G>::BLOCKS;
                self.blocks.grow(self.nodes.len() * size, usize::from(self.len.get()) * size);
            }
        }
    }

    /// Whether the tree has all that this thread has found.
    pub fn is_settled(&self) -> bool {
        self.own_visits.get() == 0 && self.len.get() == 0
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        usize::from(self.len.get()) == self.nodes.len()
    }

    #[inline(always)]
    fn enter(&self, node: NodeId) -> CopyId {
        let id = CopyId(self.len.replace(self.len.get() + 1));
        self.node(id).set(node);
        self.bucket(node).set(Some(id));
        id
    }

    #[inline(always)]
    fn original<G: Position>(&self, id: CopyId) -> Edges<'_, G> {
        Edges::nth(&self.blocks, 2 * usize::from(id.0) + 1)
    }

    #[inline(always)]
    fn node(&self, id: CopyId) -> &Cell<NodeId> {
        &self.nodes[usize::from(id.0)]
    }

    #[inline(always)]
    fn bucket(&self, node: NodeId) -> &Cell<Option<CopyId>> {
        &self.index[node.index() % BUCKETS]
    }
}
