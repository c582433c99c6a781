//! Descents that go down a tree together.
//!
//! Most of a batch's descents share most of their path. So up to 32 start as one batched descent, which splits
//! where its members choose different moves, and a node is read once and written once for all of them. The
//! members choose in order, each after the virtual losses of those before, so the tree grows just as
//! if they had gone one by one. Only a progressive bias differs, since it does not fade between them.

use std::ops::Range;

use super::steps::Visit;
use crate::engine::games::{Playout, PointSet, Position};
use crate::engine::lanes::Counts;
use crate::engine::search::mcts::selection::Selector;
use crate::engine::search::mcts::tree::Edge;
use crate::engine::search::mcts::tree::amaf::{AmafSums, PackedResults};
use crate::engine::search::mcts::tree::blocks::Blocks;
use crate::engine::search::mcts::tree::view::PathNode;
use crate::engine::search::mcts::walker::Walker;

/// The members of a batched descent, each a bit.
#[derive(Clone, Copy, Default)]
pub struct Members(u32);

impl Members {
    pub const MOST: usize = 32;

    #[inline(always)]
    pub fn first(count: usize) -> Self {
        Self(u32::MAX >> (Self::MOST - count))
    }

    #[inline(always)]
    pub fn starting_at(self, member: usize) -> Self {
        Self(self.0 >> member << member)
    }

    /// The member, if there is just one.
    #[inline(always)]
    pub fn only(self) -> Option<usize> {
        self.0.is_power_of_two().then_some(self.0.trailing_zeros() as usize)
    }

    #[inline(always)]
    fn len(self) -> u32 {
        self.0.count_ones()
    }
}

impl Iterator for Members {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let member = (self.0 != 0).then_some(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(member)
    }
}

/// A move that some members took, by its number in the batch.
#[derive(Clone, Copy)]
pub struct BranchId(pub usize);

#[derive(Clone, Copy)]
pub struct BatchedDescent {
    /// What its first member finds.
    pub at: Visit,
    pub members: Members,
    pub came_by: Option<BranchId>,
}

/// A node at which a batched descent chose its moves.
struct Fork {
    root: usize,
    path_node: PathNode,
    came_by: Option<BranchId>,
    branches: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Branch {
    fork: usize,
    pub step: Edge,
    pub members: Members,
    /// The move's, as the first member found them.
    pub visits: u32,
    results: PackedResults,
}

/// The paths of a batch's batched descents. A fork comes after the one above it.
pub struct Forks {
    forks: Vec<Fork>,
    branches: Vec<Branch>,
    /// By slot, those who have chosen it at the fork being made.
    takers: Vec<Members>,
    /// Each fork's [`AmafSums`]. Zero between batches.
    amaf: Blocks,
    room: Blocks,
}

impl Forks {
    pub fn new<G: Position>() -> Self {
        let (forks, branches, amaf) = Default::default();
        let (takers, room) = (vec![Members(0); 8 * G::Points::BYTES], Selector::<G>::room());
        Self { forks, branches, takers, amaf, room }
    }

    #[inline(always)]
    pub fn branch(&self, id: BranchId) -> Branch {
        self.branches[id.0]
    }

    /// Lets each member choose a move and leave a virtual loss on it. Returns the branches made, of
    /// which there are none if every move is barred. `gap` is the visits that each member adds to the node.
    #[inline(always)]
    pub fn split<G: Position, C: Counts>(
        &mut self,
        (root, walker): (usize, &Walker<G>),
        BatchedDescent { at, members, came_by }: BatchedDescent,
        gap: u32,
        salts: &[u64; Members::MOST],
    ) -> Range<usize> {
        let path_node = walker.view.path_node::<C>(at.node, at.visits);
        let counts = walker.view.counts(path_node);
        let biases = walker.view.tree.biases(at.node);
        let selection =
            walker.selector.open::<C>(counts.edges, biases, at.visits).in_room(&self.room);
        selection.rate(at.visits + (members.len() - 1) * gap);
        let Some(leader) = selection.leader(0) else { return 0..0 };

        let (mut chosen, mut count) = ([leader; Members::MOST], 0);
        if selection.is_unanimous(leader, at.visits, members.len()) {
            (self.takers[leader.index()], count) = (members, 1);
        } else {
            let mut visits = at.visits;
            for member in members {
                let slot = selection.choose(visits, at.salt(salts[member])).unwrap_or(leader);
                let takers = &mut self.takers[slot.index()].0;
                // With no branch, which would often be mispredicted.
                chosen[count] = slot;
                count += usize::from(*takers == 0);
                *takers |= 1 << member;
                visits += gap;
            }
            selection.close();
        }

        let (fork, first) = (self.forks.len(), self.branches.len());
        for &slot in &chosen[..count] {
            let members = std::mem::take(&mut self.takers[slot.index()]);
            let visits = counts.add_virtual_losses(slot, members.len() * walker.virtual_loss());
            let (step, results) = (Edge { node: at.node, slot }, PackedResults::default());
            self.branches.push(Branch { fork, step, members, visits, results });
        }
        self.forks.push(Fork { root, path_node, came_by, branches: first..first + count });
        first..first + count
    }

    /// Before the first playout of a batch is counted.
    #[inline(always)]
    pub fn make_room<G: Position>(&mut self) {
        let needed = self.forks.len() * G::Points::BYTES;
        if needed > self.amaf.len() {
            self.amaf = Blocks::zeroed(2 * needed);
        }
    }

    /// Counts a playout that has been backed up as far as `branch`.
    #[inline(always)]
    pub fn count<G: Position, C: Counts>(
        &mut self,
        walker: &Walker<G>,
        branch: BranchId,
        mut playout: Playout<G::Points>,
    ) {
        let (branch, results) = (&mut self.branches[branch.0], PackedResults::of(playout.outcome));
        branch.results += results;
        if walker.has_rave() {
            playout
                .prepend(walker.view.tree.position(branch.step.node).to_move(), branch.step.slot);
            AmafSums::nth(&self.amaf, branch.fork).add_playout::<C>(playout.played, results);
        }
    }

    /// Gives every fork's node what was counted below it, and takes the virtual losses back.
    #[inline(always)]
    pub fn back_up<'a, 'b: 'a, G: Position, C: Counts>(
        &mut self,
        walker_of: impl Fn(usize) -> &'a Walker<'b, G>,
    ) {
        while let Some(Fork { root, path_node, came_by, branches }) = self.forks.pop() {
            let (walker, mut total) = (walker_of(root), PackedResults::default());
            let counts = walker.view.counts(path_node);
            let mover = counts.mover();
            for branch in &self.branches[branches] {
                let losses = branch.members.len() * walker.virtual_loss();
                counts.add_results(branch.step.slot, branch.results.seen_by(mover), losses);
                total += branch.results;
            }
            let above = came_by.map(|branch| &mut self.branches[branch.0]);
            if walker.has_rave() {
                let amaf = AmafSums::nth(&self.amaf, self.forks.len());
                counts.add_amaf::<C>(amaf);
                if let Some(Branch { fork, step, .. }) = above.as_deref() {
                    let mover = walker.view.tree.position(step.node).to_move();
                    AmafSums::nth(&self.amaf, *fork).add_child::<C>(amaf, mover, step.slot, total);
                }
                amaf.clear::<C>();
            }
            if let Some(above) = above {
                above.results += total;
            }
        }
        self.branches.clear();
    }
}
