//! One tree whose subtrees have owners, after UCT-Treesplit (Graf, Lorenz, Platzner and Schaefers, 2011).
//!
//! A playout takes about a microsecond, which is too short for a message. So workers exchange only at merges.
//!
//! ```text
//! at each merge:
//!     sum all workers' counts in the nodes of the last plan, into the top of the tree
//!     plan: send one descent for each worker down the top, kept apart by virtual loss
//!         a descent that is alone in a node ends there, once it would leave the top
//!         several that would leave it together bring their next nodes into the top
//!     give each descent to the worker that last searched its node, or else to one that is free
//! until the next merge:
//!     each worker follows its descent's path, and searches freely below it, in a tree of its own
//! ```
//!
//! Every rank has the top, and makes the same plan from the same sums, so a plan needs no message. A worker's
//! tree holds only its own playouts, and lasts from move to move. The top is built again for each move.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::allreduce::Allreduce;
use super::forest::Forest;
use crate::common::{Group, Halt, Result, Seed};
use crate::engine::games::Slot;
use crate::engine::search::mcts::tree::edges::{BARRED, Column};
use crate::engine::search::mcts::tree::{Edge, NodeId};

/// The top's place in the forest. The workers' trees follow it.
pub const TOP: usize = 0;
/// In half points. They keep a worker on its path, as Pachi's do. With the real wins they still fit 31 bits.
const VIRTUAL_WINS: u32 = 1 << 30;

/// What the top keeps of a node, besides its counts.
struct TopNode {
    /// The counts of a node with no playouts, which every worker's copy also began with.
    priors: Vec<u32>,
    /// The worker whose tree is likely to know most of what lies below.
    owner: Option<usize>,
}

/// A node that some descents of a plan pass through.
struct Waypoint {
    node: NodeId,
    /// The place of its parent in the plan, and the move from there.
    came_by: Option<(usize, Slot)>,
    /// The place of the first that is not below it.
    end: usize,
}

/// What was added to a count of a worker's tree, until the next merge.
struct Loan {
    tree: usize,
    node: NodeId,
    first: usize,
    amounts: Vec<u32>,
}

pub struct Splitter<'a> {
    forest: &'a dyn Forest,
    group: Option<Group<'a>>,
    seed: Seed,
    /// By the numbers of the top's nodes.
    nodes: Vec<TopNode>,
    most_nodes: usize,
    /// A parent comes before its children. The first is the root.
    plan: Vec<Waypoint>,
    /// For each descent, the place in the plan at which it ends.
    goals: Vec<usize>,
    loans: Vec<Loan>,
    /// The number, among all ranks' workers, of this rank's first.
    pub first_worker: usize,
    workers: usize,
    /// What a worker plays between two merges.
    period: u32,
    pub merges: u32,
    /// Of all ranks, by the latest merge.
    pub cpu: Duration,
}

impl<'a> Splitter<'a> {
    /// The top has only its root, and room for `most_nodes`. `period` is a first guess.
    pub fn new(
        forest: &'a dyn Forest,
        group: Option<Group<'a>>,
        seed: Seed,
        most_nodes: usize,
        period: u32,
    ) -> Self {
        let root = TopNode { priors: forest.read_counts(TOP, NodeId::ROOT), owner: None };
        let plan = vec![Waypoint { node: NodeId::ROOT, came_by: None, end: 1 }];
        let (goals, loans, first_worker, workers, merges, cpu) = Default::default();
        Self {
            forest,
            group,
            seed,
            nodes: vec![root],
            most_nodes,
            plan,
            goals,
            loans,
            first_worker,
            workers,
            period,
            merges,
            cpu,
        }
    }

    /// Brings the top up to date. It waits for every rank, and says whether any `is_searching`.
    pub fn merge(&mut self, is_searching: bool, cpu: Duration, halt: &Halt) -> Result<bool> {
        self.loans.iter().for_each(|loan| self.apply(loan, u32::wrapping_sub));
        self.loans.clear();
        let (member, members) = self.group.map_or((0, 1), |group| (group.member(), group.size));
        let mut sum = self.own_counts();
        let status = sum.len();
        sum.extend([is_searching.into(), cpu.as_secs() as u32, cpu.subsec_micros()]);
        let own_workers = self.forest.trees() as u32 - 1;
        sum.extend((0..members).map(|other| if other == member { own_workers } else { 0 }));
        let mut sum = Allreduce::start(self.group, sum);
        while !sum.poll(Halt::PATIENCE)? {
            if halt.is_raised() {
                return Ok(false);
            }
        }
        let (counts, status) = sum.values.split_at(status);
        let (&[searching, seconds, microseconds], workers) =
            status.split_first_chunk().expect("the sum ends with the status");
        let count = |workers: &[u32]| workers.iter().sum::<u32>() as usize;
        (self.first_worker, self.workers) = (count(&workers[..member]), count(workers));
        self.cpu = Duration::from_secs(seconds.into()) + Duration::from_micros(microseconds.into());
        self.take_in(counts);
        Ok(searching > 0 && !self.forest.is_solved(TOP))
    }

    /// Plans the next period, and sets this rank's workers on their paths.
    pub fn send_workers(&mut self) {
        self.merges += 1;
        self.plan.clear();
        self.goals.clear();
        self.descend(NodeId::ROOT, None, self.forest.visits(TOP).load(Relaxed), self.workers);
        let goals = self.share_out();
        for tree in 1..self.forest.trees() {
            self.steer(tree, goals[self.first_worker + tree - 1]);
        }
    }

    /// For each node of the plan, the four arrays of counts less their priors, and one of proofs.
    fn own_counts(&self) -> Vec<u32> {
        let places = self.places();
        let (mut sum, mut copies) =
            (vec![0; 5 * places * self.plan.len()], vec![NodeId::ROOT; self.plan.len()]);
        for tree in 1..self.forest.trees() {
            let mut place = 0;
            while let Some(&Waypoint { node, came_by, end }) = self.plan.get(place) {
                let child = |(parent, slot): (usize, Slot)| {
                    self.forest.child(tree, Edge { node: copies[parent], slot })
                };
                let Some(copy) = came_by.map_or(Some(NodeId::ROOT), child) else {
                    place = end;
                    continue;
                };
                let (sum, proofs) =
                    sum[5 * places * place..][..5 * places].split_at_mut(4 * places);
                let (counts, priors) =
                    (self.forest.counts(tree, copy), &self.nodes[node.index()].priors);
                for (index, sum) in sum.iter_mut().enumerate() {
                    *sum += counts[index].load(Relaxed).wrapping_sub(priors[index]) & !BARRED;
                }
                self.forest.add_proofs(tree, copy, proofs);
                (copies[place], place) = (copy, place + 1);
            }
        }
        sum
    }

    fn take_in(&mut self, total: &[u32]) {
        let places = self.places();
        for (place, total) in total.chunks(5 * places).enumerate() {
            let node = self.plan[place].node;
            let priors = &self.nodes[node.index()].priors;
            for (index, count) in self.forest.counts(TOP, node).iter().enumerate() {
                let barred = count.load(Relaxed) & BARRED;
                count.store((priors[index] + total[index]) | barred, Relaxed);
            }
            self.forest.take_proofs(TOP, node, &total[4 * places..]);
        }
        let visits: u32 = total[..places].iter().sum();
        let before = self.forest.visits(TOP).swap(visits, Relaxed);
        if self.merges > 0 {
            self.period = ((visits - before) / self.workers as u32).max(1);
        }
    }

    /// Adds a node to the plan, and all that its `descents` reach below it. It had `visits`.
    fn descend(
        &mut self,
        node: NodeId,
        came_by: Option<(usize, Slot)>,
        visits: u32,
        descents: usize,
    ) {
        let (place, forest) = (self.plan.len(), self.forest);
        self.plan.push(Waypoint { node, came_by, end: 0 });
        let (mut left, choices) = (descents, self.choose(node, visits, descents));
        for (slot, count) in choices {
            let (step, came_by) = (Edge { node, slot }, Some((place, slot)));
            let visits = forest.counts(TOP, node)[forest.place(slot)].load(Relaxed);
            if let Some(child) = forest.child(TOP, step) {
                self.descend(child, came_by, visits, count);
            } else if descents > 1
                && let Some(child) = self.add_node(step)
            {
                self.goals.extend(std::iter::repeat_n(self.plan.len(), count));
                let end = self.plan.len() + 1;
                self.plan.push(Waypoint { node: child, came_by, end });
            } else {
                continue;
            }
            left -= count;
        }
        self.goals.extend(std::iter::repeat_n(place, left));
        self.plan[place].end = self.plan.len();
    }

    /// The moves that some descents take at a node, each with how many take it.
    fn choose(&self, node: NodeId, visits: u32, descents: usize) -> Vec<(Slot, usize)> {
        let cell = |slot| &self.forest.counts(TOP, node)[self.forest.place(slot)];
        // A descent stands for a period's playouts, and about half of those will be lost.
        let losses = self.period.div_ceil(2);
        let seed = self.seed.child(self.merges.into()).child(node.index() as u64);
        let mut choices = Vec::<(Slot, usize)>::new();
        for descent in 0..descents as u32 {
            let salt = seed.child(descent.into()).bits() as u32;
            let Some(slot) = self.forest.choose(TOP, node, visits + descent * losses, salt) else {
                break;
            };
            cell(slot).fetch_add(losses, Relaxed);
            match choices.iter_mut().find(|(other, _)| *other == slot) {
                Some((_, count)) => *count += 1,
                None => choices.push((slot, 1)),
            }
        }
        for &(slot, count) in &choices {
            cell(slot).fetch_sub(count as u32 * losses, Relaxed);
        }
        choices
    }

    fn add_node(&mut self, step: Edge) -> Option<NodeId> {
        let child =
            (self.nodes.len() < self.most_nodes).then(|| self.forest.expand(TOP, step))??;
        let owner = self.nodes[step.node.index()].owner;
        self.nodes.push(TopNode { priors: self.forest.read_counts(TOP, child), owner });
        Some(child)
    }

    /// Each worker's goal.
    fn share_out(&mut self) -> Vec<usize> {
        let (mut goals, mut unowned) = (vec![None; self.workers], Vec::new());
        for &goal in &self.goals {
            match self.nodes[self.plan[goal].node.index()].owner {
                Some(owner) if goals[owner].is_none() => goals[owner] = Some(goal),
                _ => unowned.push(goal),
            }
        }
        let mut unowned = unowned.into_iter();
        let mut shared = Vec::new();
        for worker in 0..self.workers {
            let goal = goals[worker]
                .or_else(|| unowned.next())
                .expect("there is a descent for each worker");
            let owner = &mut self.nodes[self.plan[goal].node.index()].owner;
            if owner.is_none_or(|owner| goals[owner] != Some(goal)) {
                *owner = Some(worker);
            }
            shared.push(goal);
        }
        shared
    }

    /// Lends a worker's tree the wins that keep it on the path to its goal, and the other workers' counts there.
    fn steer(&mut self, tree: usize, goal: usize) {
        let (forest, places) = (self.forest, self.places());
        let path = std::iter::successors(self.plan[goal].came_by, |&(parent, _)| {
            self.plan[parent].came_by
        });
        let mut node = NodeId::ROOT;
        for (_, slot) in path.collect::<Vec<_>>().into_iter().rev() {
            let first = Column::Wins as usize * places + forest.place(slot);
            self.lend(Loan { tree, node, first, amounts: vec![VIRTUAL_WINS] });
            let Some(child) = forest.expand(tree, Edge { node, slot }) else { return };
            node = child;
        }
        let top = self.plan[goal].node;
        let (all, own) = (forest.counts(TOP, top), forest.counts(tree, node));
        // The top lacks what the worker has played there since the node was last in a plan.
        let is_ahead = (0..4 * places)
            .all(|index| all[index].load(Relaxed) & !BARRED >= own[index].load(Relaxed) & !BARRED);
        if is_ahead {
            let amounts = (0..4 * places).map(|index| {
                all[index].load(Relaxed).wrapping_sub(own[index].load(Relaxed)) & !BARRED
            });
            self.lend(Loan { tree, node, first: 0, amounts: amounts.collect() });
        }
        let mut proofs = vec![0; places];
        forest.add_proofs(TOP, top, &mut proofs);
        forest.take_proofs(tree, node, &proofs);
    }

    fn lend(&mut self, loan: Loan) {
        self.apply(&loan, u32::wrapping_add);
        self.loans.push(loan);
    }

    fn apply(&self, Loan { tree, node, first, amounts }: &Loan, change: impl Fn(u32, u32) -> u32) {
        for (count, &amount) in self.forest.counts(*tree, *node)[*first..].iter().zip(amounts) {
            count.store(change(count.load(Relaxed), amount), Relaxed);
        }
    }

    /// The length of each of a node's arrays.
    fn places(&self) -> usize {
        self.nodes[0].priors.len() / 4
    }
}
