//! A thread's own copies of the busiest nodes of a shared tree.
//!
//! Every descent reads and writes all of the root's counts, and those of the main line. A cache line
//! takes longer to cross between cores than a light playout takes to run, so two threads that did that
//! in place would be no quicker than one. Each works on copies instead, and every so often adds what
//! they have gained to the tree and copies them anew. Nothing is lost, and what the threads have not
//! yet told each other is kept under a sixteenth of the root's visits.

use std::cell::{Cell, OnceCell};
use std::sync::atomic::Ordering::Relaxed;

use super::edges::Edges;
use super::tree::{NodeId, Tree};
use crate::games::Game;
use crate::lanes::{Block, Counts};

/// A node is copied if it has at least this share of the root's visits.
const LEAST_SHARE: u32 = 512;
/// A node's number decides its place, and one that finds its place taken stays in the tree.
const PLACES: usize = 2048;
/// In playouts of one thread.
const PERIODS: std::ops::RangeInclusive<u32> = 64..=4096;

#[derive(Clone, Copy, Default)]
struct Place {
    node: Option<NodeId>,
    is_touched: bool,
}

pub struct HotNodes {
    places: Box<[Cell<Place>]>,
    /// For each place, the copy and what it was when it was made.
    /// It is made when the first is, so a short search does not pay for it.
    blocks: OnceCell<Box<[Block]>>,
    threads: u32,
    /// The visits that a node needs. None has as many while the tree is young.
    least_visits: Cell<u32>,
    until_exchange: Cell<u32>,
}

impl HotNodes {
    pub fn new(threads: usize) -> Self {
        Self {
            places: vec![Cell::default(); PLACES].into(),
            blocks: OnceCell::new(),
            threads: threads as u32,
            least_visits: u32::MAX.into(),
            until_exchange: 0.into(),
        }
    }

    #[inline(always)]
    fn copies<G: Game>(&self, place: usize) -> [Edges<'_, G::Points>; 2] {
        let size = Edges::<G::Points>::BLOCKS;
        let blocks = self.blocks.get_or_init(|| bytemuck::zeroed_slice_box(2 * PLACES * size));
        [Edges::new(&blocks[2 * place * size..]), Edges::new(&blocks[(2 * place + 1) * size..])]
    }

    /// This thread's copy of a node, which is made now if the node has enough `visits`.
    #[inline(always)]
    pub fn copy_of<G: Game, C: Counts>(
        &self,
        tree: &Tree<G>,
        node: NodeId,
        visits: u32,
    ) -> Option<Edges<'_, G::Points>> {
        let place = node.index() % PLACES;
        match self.places[place].get().node {
            Some(held) if held == node => {}
            None if visits >= self.least_visits.get() => {
                let [copy, original] = self.copies::<G>(place);
                tree.edges(node).copy_counts::<C>(copy, original);
            }
            _ => return None,
        }
        self.places[place].set(Place { node: Some(node), is_touched: true });
        Some(self.copies::<G>(place)[0])
    }

    /// Counts a batch's playouts, and if it is time, or `is_last`, exchanges the copies' gains with the
    /// tree. Copies that were not used are dropped, and with `is_last` all are.
    #[inline(always)]
    pub fn after_batch<G: Game, C: Counts>(&self, tree: &Tree<G>, playouts: u32, is_last: bool) {
        self.until_exchange.set(self.until_exchange.get().saturating_sub(playouts));
        if self.until_exchange.get() > 0 && !is_last {
            return;
        }
        for (index, place) in self.places.iter().enumerate() {
            let Place { node: Some(node), is_touched } = place.get() else { continue };
            if !is_touched {
                place.take();
            } else if tree.writer(node).try_acquire() {
                let [copy, original] = self.copies::<G>(index);
                tree.edges(node).add_gains::<C>(copy, original);
                tree.writer(node).release();
                tree.edges(node).copy_counts::<C>(copy, original);
                place.set(Place { node: Some(node).filter(|_| !is_last), is_touched: false });
            }
        }
        let visits = tree.visits.load(Relaxed);
        let period = visits / 16 / self.threads;
        self.least_visits.set(if period < *PERIODS.start() {
            u32::MAX
        } else {
            visits / LEAST_SHARE
        });
        self.until_exchange.set(period.clamp(*PERIODS.start(), *PERIODS.end()));
    }

    pub fn is_empty(&self) -> bool {
        self.places.iter().all(|place| place.get().node.is_none())
    }
}
