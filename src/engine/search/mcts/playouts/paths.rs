//! The paths of a batch's descents, from the roots to the playouts and back.
//!
//! A descent goes down with others for as long as they take the same moves, and from there alone.

use std::ops::Range;

use super::batched_descent::{BatchedDescent, Branch, BranchId, Forks, Members};
use super::steps::{Leaf, Visit};
use crate::engine::games::{Playout, Position, Slot, Start};
use crate::engine::lanes::{Counts, Isa, Kernel, entry_points};
use crate::engine::search::mcts::tree::NodeId;
use crate::engine::search::mcts::tree::amaf::PackedResults;
use crate::engine::search::mcts::tree::view::PathNode;
use crate::engine::search::mcts::walker::Root;

pub struct Paths<G> {
    leaf_playouts: u32,
    /// Those that the one under way has split into, in the order that they go on.
    waiting: Vec<BatchedDescent>,
    /// Those of the batched descent under way, by member.
    salts: [u64; Members::MOST],
    forks: Forks,
    steps: Vec<(PathNode, Slot)>,
    descents: Vec<Descent>,
    pub starts: Vec<Start<G>>,
}

/// The part of a descent that it made alone.
struct Descent {
    root: usize,
    came_by: Option<BranchId>,
    steps: Range<usize>,
    playouts: Range<usize>,
}

/// A batched descent that sets out from a root.
struct RootVisit<'a, G: Position> {
    index: usize,
    root: &'a Root<'a, G>,
    /// That of its first playout.
    number: u32,
}

impl<G: Position> Paths<G> {
    pub fn new(leaf_playouts: usize) -> Self {
        let (waiting, salts, steps, descents, starts) = Default::default();
        let (leaf_playouts, forks) = (leaf_playouts as u32, Forks::new::<G>());
        Self { leaf_playouts, waiting, salts, forks, steps, descents, starts }
    }

    #[inline(always)]
    fn select<C: Counts>(&mut self, roots: &[Root<G>]) {
        let most =
            (PackedResults::MOST_GAMES / self.leaf_playouts as usize).clamp(1, Members::MOST);
        for (index, root @ Root { walker, seed, numbers }) in roots.iter().enumerate() {
            let root_visits = walker.view.count_visits(numbers.len() as u32);
            let mut number = numbers.start;
            while number < numbers.end {
                let (visit, mut count) = (RootVisit { index, root, number }, 0);
                let visits = root_visits + (number - numbers.start);
                let at = Visit { node: NodeId::ROOT, visits, depth: 0 };
                let most = if walker.view.may_fill(most) { 1 } else { most };
                while count < most && number < numbers.end {
                    self.salts[count] = seed.child(number.into()).child(0).bits();
                    (count, number) = (count + 1, number + self.leaf_playouts);
                }
                let members = Members::first(count);
                self.descend::<C>(&visit, BatchedDescent { at, members, came_by: None });
            }
        }
    }

    #[inline(always)]
    fn back_up<C: Counts>(&mut self, roots: &[Root<G>], playouts: &[Playout<G::Points>]) {
        self.forks.make_room::<G>();
        for descent in self.descents.drain(..) {
            let (walker, path) = (&roots[descent.root].walker, &self.steps[descent.steps]);
            for (index, &playout) in playouts[descent.playouts].iter().enumerate() {
                let playout = walker.back_up::<C>(path, playout, index == 0);
                if let Some(branch) = descent.came_by {
                    self.forks.count::<G, C>(walker, branch, playout);
                }
            }
        }
        self.forks.back_up::<G, C>(|root| &roots[root].walker);
        self.steps.clear();
        self.starts.clear();
    }

    #[inline(always)]
    fn descend<C: Counts>(&mut self, visit: &RootVisit<G>, descent: BatchedDescent) {
        let (walker, mut next, mut taken) = (&visit.root.walker, Some(descent), 0);
        while let Some(descent @ BatchedDescent { at, members, came_by }) = next {
            let first_step = self.steps.len();
            if let Some(member) = members.only() {
                let leaf = walker.select::<C>(at, self.salts[member], &mut self.steps);
                self.end_descent(visit, member, came_by, first_step, leaf);
            } else {
                let gap = if at.depth == 0 { self.leaf_playouts } else { walker.virtual_loss() };
                let branches =
                    self.forks.split::<G, C>((visit.index, walker), descent, gap, &self.salts);
                if branches.is_empty() {
                    for member in members {
                        self.end_descent(visit, member, came_by, first_step, (at.node, None));
                    }
                }
                for branch in branches {
                    self.follow(visit, BranchId(branch), at.depth + 1);
                }
            }
            (next, taken) = (self.waiting.get(taken).copied(), taken + 1);
        }
        self.waiting.clear();
    }

    /// The members that come before a branch has a node end there, and the others go on.
    #[inline(always)]
    fn follow(&mut self, visit: &RootVisit<G>, branch: BranchId, depth: u32) {
        let Branch { step, members, mut visits, .. } = self.forks.branch(branch);
        let (walker, came_by) = (&visit.root.walker, Some(branch));
        for member in members {
            if let Some(node) = walker.child(step, visits) {
                let (at, members) = (Visit { node, visits, depth }, members.starting_at(member));
                return self.waiting.push(BatchedDescent { at, members, came_by });
            }
            let leaf = (step.node, Some(step.slot));
            self.end_descent(visit, member, came_by, self.steps.len(), leaf);
            visits += walker.virtual_loss();
        }
    }

    /// Ends a member's descent, and asks for its playouts.
    #[inline(always)]
    fn end_descent(
        &mut self,
        &RootVisit { index, root, number }: &RootVisit<G>,
        member: usize,
        came_by: Option<BranchId>,
        first_step: usize,
        leaf: Leaf,
    ) {
        let (first_start, first) = (self.starts.len(), number + member as u32 * self.leaf_playouts);
        for number in first..root.numbers.end.min(first + self.leaf_playouts) {
            self.starts.push(root.walker.start(leaf, root.seed.child(number.into())));
        }
        let (steps, playouts) = (first_step..self.steps.len(), first_start..self.starts.len());
        self.descents.push(Descent { root: index, came_by, steps, playouts });
    }
}

/// Finds where each of the roots' playouts starts.
pub struct Select<'a, G: Position>(pub &'a mut Paths<G>, pub &'a [Root<'a, G>]);

impl<G: Position> Kernel for Select<'_, G> {
    type Output = ();
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        self.0.select::<I::Counts>(self.1);
    }
}

/// Takes a playout for each of the starts.
pub struct BackUp<'a, G: Position>(
    pub &'a mut Paths<G>,
    pub &'a [Root<'a, G>],
    pub &'a [Playout<G::Points>],
);

impl<G: Position> Kernel for BackUp<'_, G> {
    type Output = ();
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) {
        self.0.back_up::<I::Counts>(self.1, self.2);
    }
}

#[cfg(test)]
mod tests;
