//! One thread's part in the search of one tree, whatever scores its leaves.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::time::Duration;

use super::selection::{Choose, Selector};
use super::settings::Policy;
use super::tree::NodeId;
use super::tree::view::View;
use crate::common::Seed;
use crate::engine::games::{PointSet, Position, Slot};
use crate::engine::lanes::Simd;

/// A tree that a thread descends, with the seed of its playouts.
pub struct Root<'a, G: Position> {
    pub walker: Walker<'a, G>,
    pub seed: Seed,
    /// Its playouts in this batch.
    pub numbers: Range<u32>,
}

pub struct Walker<'a, G: Position> {
    pub view: View<'a, G>,
    pub policy: &'a Policy<G>,
    pub simd: Simd,
    pub selector: Selector<G>,
    /// The time that it has spent expanding, if it keeps that.
    pub expanding: Option<Cell<Duration>>,
    pub matches: RefCell<Matches<G::Points>>,
}

/// The room in which the patterns of a new node are matched.
pub struct Matches<P> {
    pub passed: Vec<P>,
    pub found: Vec<(i32, P)>,
}

impl<'a, G: Position> Walker<'a, G> {
    pub fn new(view: View<'a, G>, policy: &'a Policy<G>, simd: Simd, is_timed: bool) -> Self {
        let expanding = is_timed.then(Cell::default);
        let matches = RefCell::new(Matches { passed: Vec::new(), found: Vec::new() });
        Self { view, policy, simd, selector: Selector::new(&policy.settings), expanding, matches }
    }

    pub fn time_expanding(&self) -> Duration {
        self.expanding.as_ref().map(Cell::get).unwrap_or_default()
    }

    #[inline(always)]
    pub fn virtual_loss(&self) -> u32 {
        self.policy.settings.virtual_loss
    }

    /// One choice at a node with this many visits, for a caller that is no kernel itself.
    #[inline]
    pub fn choose(&self, node: NodeId, visits: u32, salt: u32) -> Option<Slot> {
        let (tree, selector) = (self.view.tree, &self.selector);
        let (edges, biases) = (tree.edges(node), tree.biases(node));
        self.simd.run(Choose { selector, formula: tree.formula, edges, biases, visits, salt })
    }

    /// Bars those of a new node's `legal` moves that no descent may take, and returns them.
    #[inline(always)]
    pub fn bar_moves(&self, node: NodeId, legal: G::Points) -> G::Points {
        let (tree, edges) = (self.view.tree, self.view.tree.edges(node));
        // With moves to avoid, a side that has none left has not lost, and a threat may be none.
        let proves = self.policy.settings.prove && tree.avoid.is_empty();
        let barred = if proves { tree.prove_new(node) } else { legal - tree.allowed(node) };
        for slot in barred.slots() {
            edges.bar(slot);
        }
        barred
    }
}
