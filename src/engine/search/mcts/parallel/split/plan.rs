//! Where each worker searches until the next merge.
//!
//! One descent for each worker goes down the top, and virtual losses keep them apart. A descent ends where it
//! leaves the top, or where it is alone in a node so small that one worker can make a difference to it.

use std::sync::atomic::Ordering::Relaxed;

use super::top::{TOP, Top};
use crate::common::Seed;
use crate::engine::games::Slot;
use crate::engine::search::mcts::tree::edges::Column;
use crate::engine::search::mcts::tree::{Edge, NodeId};

/// A node is small up to the visits that a worker makes in this many periods.
const SMALL: u32 = 8;

/// From the root.
pub type Path = Vec<Slot>;

/// Each worker's path. There are none until a merge has shown how many playouts a descent stands for.
pub fn plan(top: &Top, seed: Seed) -> Vec<Path> {
    let mut planner = Planner { top, seed, path: Vec::new(), goals: Vec::new() };
    if top.notes.period > 0 {
        planner.descend(NodeId::ROOT, top.visits(NodeId::ROOT), top.workers());
    }
    share_out(planner.goals)
}

struct Planner<'a> {
    top: &'a Top<'a>,
    seed: Seed,
    /// To the node at hand.
    path: Path,
    /// Where each descent has ended, and the owner of its last node.
    goals: Vec<(Path, u32)>,
}

impl Planner<'_> {
    /// Takes some `descents` down from a node that has `visits`.
    fn descend(&mut self, node: NodeId, visits: u32, descents: usize) {
        let (top, mut left) = (self.top, descents);
        if descents == 1 && (visits / SMALL <= top.notes.period || top.workers() == 1) {
            return self.end(node, 1);
        }
        for (slot, count) in self.choose(node, visits, descents) {
            let step = Edge { node, slot };
            if descents == 1 && top.child(step).is_none() {
                break;
            }
            self.path.push(slot);
            match top.child(step) {
                Some(child) => {
                    self.descend(child, top.cell(Column::Visits, step).load(Relaxed), count);
                }
                None => self.end(node, count),
            }
            self.path.pop();
            left -= count;
        }
        self.end(node, left);
    }

    fn end(&mut self, node: NodeId, descents: usize) {
        let goal = (self.path.clone(), self.top.note(node).owner);
        self.goals.extend(std::iter::repeat_n(goal, descents));
    }

    /// The moves that some descents take at a node, each with how many take it.
    fn choose(&self, node: NodeId, visits: u32, descents: usize) -> Vec<(Slot, usize)> {
        let cell = |slot| self.top.cell(Column::Visits, Edge { node, slot });
        // A descent stands for a period's playouts, and about half of those will be lost.
        let losses = self.top.notes.period.div_ceil(2);
        let seed = self.seed.child(node.index() as u64);
        let mut choices = Vec::<(Slot, usize)>::new();
        for descent in 0..descents as u32 {
            let salt = seed.child(descent.into()).bits() as u32;
            let Some(slot) = self.top.forest.choose(TOP, node, visits + descent * losses, salt)
            else {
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
}

/// Gives each goal to its owner, or else to a worker that is free.
fn share_out(goals: Vec<(Path, u32)>) -> Vec<Path> {
    let (mut paths, mut unowned) = (vec![None; goals.len()], Vec::new());
    for (path, owner) in goals {
        match paths.get_mut(owner as usize) {
            Some(free @ None) => *free = Some(path),
            _ => unowned.push(path),
        }
    }
    paths.into_iter().filter_map(|path| path.or_else(|| unowned.pop())).collect()
}
