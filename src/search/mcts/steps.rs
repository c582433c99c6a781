//! One descent of a tree: select a leaf, and later back up its playout.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::Policy;
use super::edges::{Column, Edges, Formula};
use super::merge::Outbox;
use super::tree::{NodeId, Step, Tree, Writer};
use crate::games::{Game, Playout, PointSet, Slot, Start};
use crate::lanes::Counts;
use crate::seed::Seed;

/// Whether other threads are in the tree. A thread alone skips the atomic instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Alone,
    Shared,
}

impl Access {
    /// Adds to a count, and returns what it was.
    #[inline(always)]
    fn add(self, count: &AtomicU32, amount: u32) -> u32 {
        match self {
            Self::Shared => count.fetch_add(amount, Relaxed),
            Self::Alone => {
                let old = count.load(Relaxed);
                count.store(old.wrapping_add(amount), Relaxed);
                old
            }
        }
    }
}

/// One thread's view of one search.
pub struct Walker<'a, G: Game> {
    pub tree: &'a Tree<G>,
    pub policy: &'a Policy<G>,
    pub access: Access,
    /// Where results at the root are also counted, for the other ranks.
    pub outbox: Option<&'a Outbox>,
}

impl<G: Game> Walker<'_, G> {
    /// Walks down to a leaf, leaving a virtual loss on each move and appending it to `path`.
    #[inline(always)]
    pub fn select<C: Counts>(&self, seed: Seed, path: &mut Vec<Step>) -> Start<G> {
        let (tree, settings) = (self.tree, &self.policy.settings);
        let bias = if settings.rave > 0.0 { 1.0 / settings.rave } else { 0.0 };
        let (mut node, mut visits) = (NodeId::ROOT, self.access.add(&tree.visits, 1));
        let mut salt = seed.child(0).bits();
        loop {
            let exploration = match settings.exploration {
                0.0 => 0.0,
                c => 2.0 * c * libm::logf(visits.max(1) as f32).sqrt(),
            };
            let edges = tree.edges(node);
            let Some(slot) = edges.best::<C>(&Formula { exploration, bias }, salt as u32) else {
                return Start { position: *tree.position(node), first: None, seed };
            };
            let step = Step { node, slot };
            path.push(step);
            salt = salt.rotate_right(19);
            visits = self.access.add(edges.cell(Column::Visits, slot), settings.virtual_loss);
            let mut child = tree.child(step);
            if child.is_none() && visits >= settings.expand_after && !tree.is_full() {
                child = self.expand::<C>(step);
            }
            match child {
                Some(child) => node = child,
                None => return Start { position: *tree.position(node), first: Some(slot), seed },
            }
        }
    }

    #[inline(always)]
    fn expand<C: Counts>(&self, step: Step) -> Option<NodeId> {
        let child = self.add_node::<C>(self.tree.position(step.node).after(step.slot), step)?;
        Some(self.tree.link(step, child))
    }

    /// A new node, whose moves start from their priors.
    #[inline(always)]
    pub fn add_node<C: Counts>(&self, position: G, parent: Step) -> Option<NodeId> {
        let (node, settings) = (self.tree.allocate(position, parent)?, &self.policy.settings);
        let edges = self.tree.edges(node);
        edges.reset::<C>(
            position.legal(position.to_move()),
            if settings.rave > 0.0 { settings.rave_prior } else { 0 },
        );
        // Gathered first, since a closure would be compiled without the vector instructions.
        let mut priors = Vec::new();
        if settings.knowledge > 0.0 {
            position.priors(&mut |weight, moves| {
                priors.push(((weight as f32 * settings.knowledge) as i32, moves))
            });
        }
        for (weight, moves) in priors {
            edges.add_prior::<C>(moves, weight);
        }
        for (weight, moves) in self.policy.patterns.matches(&position) {
            edges.add_prior::<C>(moves, weight);
        }
        Some(node)
    }

    /// Turns each virtual loss on `path` into the playout's result. For RAVE, a node also credits
    /// every move that its side was the first to play from there on.
    #[inline(always)]
    pub fn back_up<C: Counts>(&self, path: &[Step], playout: &Playout<G::Points>) {
        let mut played = playout.played;
        let surplus_losses = self.policy.settings.virtual_loss - 1;
        for &Step { node, slot } in path.iter().rev() {
            let mover = self.tree.position(node).to_move();
            played[mover] = played[mover] | G::Points::single(slot);
            played[!mover] = played[!mover] - G::Points::single(slot);
            let credit = Credit {
                slot,
                played: played[mover],
                half_points: playout.outcome.half_points(mover),
            };
            self.credit::<C>(
                self.tree.edges(node),
                self.tree.writer(node),
                surplus_losses.wrapping_neg(),
                &credit,
            );
            if let (NodeId::ROOT, Some(outbox)) = (node, self.outbox) {
                self.credit::<C>(outbox.edges(), &outbox.writer, 1, &credit);
            }
        }
    }

    #[inline(always)]
    fn credit<C: Counts>(
        &self,
        edges: Edges<G::Points>,
        writer: &Writer,
        visits: u32,
        credit: &Credit<G::Points>,
    ) {
        if self.access == Access::Shared {
            writer.acquire();
        }
        if visits != 0 {
            self.access.add(edges.cell(Column::Visits, credit.slot), visits);
        }
        Access::Alone.add(edges.cell(Column::Wins, credit.slot), credit.half_points);
        if self.policy.settings.rave > 0.0 {
            edges.add_rave::<C>(
                credit.played - G::Points::single(G::Points::PASS),
                1,
                credit.half_points,
            );
        }
        if self.access == Access::Shared {
            writer.release();
        }
    }
}

/// A playout's result, as the side to move at one node sees it.
struct Credit<P> {
    slot: Slot,
    played: P,
    half_points: u32,
}
