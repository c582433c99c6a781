//! A worker's own tree, in which it borrows the top's counts and from which it reports its gains.
//!
//! Less its loans, a node holds its priors and those of the worker's playouts that it has not yet reported.
//! A report turns those into a loan, since the top will have them. So no playout is lost or counted twice.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::gains::Gains;
use super::top::{TOP, Top};
use crate::engine::games::Slot;
use crate::engine::search::mcts::parallel::allreduce::add_to;
use crate::engine::search::mcts::parallel::forest::Forest;
use crate::engine::search::mcts::tree::edges::Column;
use crate::engine::search::mcts::tree::{Edge, NodeId};

/// They keep a worker on its path, as Pachi's do. With the real wins they still fit 31 bits.
const VIRTUAL_WINS: u32 = 1 << 30;
/// Below its path, a worker borrows the nodes that have had this share of the visits there.
const LEAST_SHARE: f32 = 1.0 / 32.0;

pub struct Worker<'a> {
    forest: &'a dyn Forest,
    /// Its place in the forest.
    tree: usize,
    /// Among the workers of all ranks.
    pub number: usize,
    /// What has been added to the counts of some nodes.
    loans: BTreeMap<NodeId, Vec<u32>>,
    /// The nodes that its tree has room for in this search, besides those of its playouts.
    spare_nodes: usize,
    /// Its root's visits when it last reported, with those that it has been lent since.
    known_visits: u32,
}

/// Which of a worker's nodes join the top. They also need a quarter as many visits as it has just made.
#[derive(Clone, Copy)]
pub struct Growth {
    pub least_visits: u32,
    pub most_nodes: usize,
}

impl<'a> Worker<'a> {
    pub fn new(forest: &'a dyn Forest, tree: usize, spare_nodes: usize) -> Self {
        let known_visits = forest.visits(tree).load(Relaxed);
        Self { forest, tree, number: 0, loans: BTreeMap::new(), spare_nodes, known_visits }
    }

    /// Takes the top's counts along a path and below its end, and the wins that keep it on that path.
    /// The top must have all that the worker has reported.
    pub fn steer(&mut self, top: &Top, path: &[Slot]) {
        self.repay();
        let (visits, lent) = (self.forest.visits(self.tree), top.visits(NodeId::ROOT));
        visits.store(visits.load(Relaxed) - self.known_visits + lent, Relaxed);
        self.known_visits = lent;
        let (mut node, mut twin) = (NodeId::ROOT, NodeId::ROOT);
        for &slot in path {
            let mut loan = top.gained(twin);
            let wins = Column::Wins as usize * loan.len() / 4 + self.forest.place(slot);
            loan[wins] += VIRTUAL_WINS;
            self.borrow(node, twin, loan);
            let Some(next) = self.follow(top, node, twin, slot) else { return };
            (node, twin) = next;
        }
        self.borrow_subtree(top, node, twin, 1.0);
    }

    /// `twin` is the same node in the top.
    fn borrow_subtree(&mut self, top: &Top, node: NodeId, twin: NodeId, share: f32) {
        self.borrow(node, twin, top.gained(twin));
        let share_of_a_visit = share / top.visits(twin).max(1) as f32;
        for (slot, _) in self.forest.children(TOP, twin) {
            let visits = top.cell(Column::Visits, Edge { node: twin, slot }).load(Relaxed);
            let share = visits as f32 * share_of_a_visit;
            if share >= LEAST_SHARE
                && let Some((node, twin)) = self.follow(top, node, twin, slot)
            {
                self.borrow_subtree(top, node, twin, share);
            }
        }
    }

    /// The child of a node and that of its twin, if the top has one and this tree has room for it.
    fn follow(
        &mut self,
        top: &Top,
        node: NodeId,
        twin: NodeId,
        slot: Slot,
    ) -> Option<(NodeId, NodeId)> {
        let (step, twin) = (Edge { node, slot }, top.child(Edge { node: twin, slot })?);
        let child = self.forest.child(self.tree, step).or_else(|| {
            self.spare_nodes = self.spare_nodes.checked_sub(1)?;
            self.forest.expand_with(self.tree, step, &top.note(twin).priors)
        })?;
        Some((child, twin))
    }

    fn borrow(&mut self, node: NodeId, twin: NodeId, loan: Vec<u32>) {
        self.forest.tally(self.tree, node).add(&loan);
        if let Some(proofs) = self.forest.proofs(TOP, twin) {
            self.forest.take_proofs(self.tree, node, &proofs);
        }
        self.loans.insert(node, loan);
    }

    fn repay(&mut self) {
        for (node, loan) in std::mem::take(&mut self.loans) {
            self.forest.tally(self.tree, node).subtract(&loan);
        }
    }

    /// Adds to `gains` what it has not yet reported of the top's nodes, and of those that join them now.
    /// Returns the playouts that it has made since its last report.
    pub fn report(&mut self, top: &Top, mut growth: Growth, gains: &mut Gains) -> u32 {
        let (root, priors) = (NodeId::ROOT, &top.note(NodeId::ROOT).priors);
        let visits = self.forest.visits(self.tree).load(Relaxed);
        let playouts = visits - std::mem::replace(&mut self.known_visits, visits);
        growth.least_visits = growth.least_visits.max(playouts / 4);
        self.report_below(top, (root, Some(root)), priors, &mut growth, gains);
        playouts
    }

    fn report_below(
        &mut self,
        top: &Top,
        (node, twin): (NodeId, Option<NodeId>),
        priors: &[u32],
        growth: &mut Growth,
        gains: &mut Gains,
    ) {
        let counts = self.counts(node);
        let (loan, mut known) = (self.loans.entry(node).or_default(), priors.to_vec());
        add_to(&mut known, loan);
        let own = self.forest.tally(self.tree, node).above(&known);
        add_to(loan, &own);
        add_to(&mut gains.counts, &own);
        let visits = &own[..own.len() / 4];
        gains.busiest = gains.busiest.max((visits.iter().sum(), self.number as u32));
        gains.add_proofs(&self.forest.proofs(self.tree, node).unwrap_or_default());

        for (slot, child) in self.forest.children(self.tree, node) {
            let place = self.forest.place(slot);
            if visits[place] == 0 {
                continue;
            }
            if let Some(twin) = twin.and_then(|node| top.child(Edge { node, slot })) {
                let priors = &top.note(twin).priors;
                self.report_below(top, (child, Some(twin)), priors, growth, gains.after(slot));
            } else if counts[place].load(Relaxed) >= growth.least_visits
                && growth.most_nodes.min(self.spare_nodes) > 0
                && let Some(priors) = self.forest.priors(self.tree, child)
            {
                growth.most_nodes -= 1;
                self.spare_nodes -= 1;
                self.report_below(top, (child, None), &priors, growth, gains.after(slot));
                gains.after(slot).add_priors(priors);
            }
        }
    }

    fn counts(&self, node: NodeId) -> &'a [AtomicU32] {
        self.forest.counts(self.tree, node)
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.repay();
    }
}
