//! One descent of a tree: select a leaf, and later back up its playout.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Policy;
use super::edges::{Column, Formula};
use super::tree::{NodeId, Step, Tree};
use crate::games::{Game, Playout, PointSet, Start};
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
    tree: &'a Tree<G>,
    policy: &'a Policy<G>,
    access: Access,
    /// The time that it has spent expanding, if it keeps that.
    expanding: Option<Cell<Duration>>,
}

/// A playout's result, as the side to move at one node sees it.
pub struct RaveUpdate<P> {
    node: NodeId,
    played: P,
    half_points: u32,
}

impl<'a, G: Game> Walker<'a, G> {
    pub fn new(
        tree: &'a Tree<G>,
        policy: &'a Policy<G>,
        access: Access,
        times_expansion: bool,
    ) -> Self {
        Self { tree, policy, access, expanding: times_expansion.then(Cell::default) }
    }

    pub fn time_expanding(&self) -> Duration {
        self.expanding.as_ref().map(Cell::get).unwrap_or_default()
    }

    /// Counts a batch's visits to the root, and returns how many came before.
    #[inline(always)]
    pub fn count_visits(&self, count: u32) -> u32 {
        self.access.add(&self.tree.visits, count)
    }

    /// Walks down to a leaf, leaving a virtual loss on each move and appending it to `path`.
    /// `visits` are the root's so far.
    #[inline(always)]
    pub fn select<C: Counts>(&self, seed: Seed, mut visits: u32, path: &mut Vec<Step>) -> Start<G> {
        let (tree, settings) = (self.tree, &self.policy.settings);
        let bias = if settings.rave > 0.0 { 1.0 / settings.rave } else { 0.0 };
        let has_rave = settings.rave > 0.0 || !self.policy.patterns.is_empty();
        let (mut node, mut salt) = (NodeId::ROOT, seed.child(0).bits());
        loop {
            let exploration = match settings.exploration {
                0.0 => 0.0,
                c => 2.0 * c * libm::logf(visits.max(1) as f32).sqrt(),
            };
            let edges = tree.edges(node);
            let best = if G::HAS_FEW_MOVES {
                let position = tree.position(node);
                edges.best_of(
                    position.legal(position.to_move()),
                    &Formula { exploration, bias },
                    has_rave,
                    salt as u32,
                )
            } else {
                edges.best::<C>(&Formula { exploration, bias }, salt as u32)
            };
            let Some(slot) = best else {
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
        let started = self.expanding.as_ref().map(|total| (total, Instant::now()));
        let child = self.add_node::<C>(self.tree.position(step.node).after(step.slot), step)?;
        if let Some((total, started)) = started {
            total.set(total.get() + started.elapsed());
        }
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

    /// Adds a playout's result along `path`. The first of a descent also takes its virtual losses
    /// back. For RAVE, a node credits every move that its side was the first to play from there on.
    #[inline(always)]
    pub fn back_up<C: Counts>(
        &self,
        path: &[Step],
        playout: &Playout<G::Points>,
        is_first: bool,
        deferred: &mut Vec<RaveUpdate<G::Points>>,
    ) {
        let (mut played, settings) = (playout.played, &self.policy.settings);
        let visits = 1_u32.wrapping_sub(if is_first { settings.virtual_loss } else { 0 });
        for &Step { node, slot } in path.iter().rev() {
            let (mover, edges) = (self.tree.position(node).to_move(), self.tree.edges(node));
            let half_points = playout.outcome.half_points(mover);
            // Visits first, so that another thread never sees more wins than games.
            if visits != 0 {
                self.access.add(edges.cell(Column::Visits, slot), visits);
            }
            if self.access == Access::Alone || half_points != 0 {
                self.access.add(edges.cell(Column::Wins, slot), half_points);
            }
            if settings.rave > 0.0 {
                played[mover] = played[mover] | G::Points::single(slot);
                played[!mover] = played[!mover] - G::Points::single(slot);
                let update = RaveUpdate {
                    node,
                    played: played[mover] - G::Points::single(G::Points::PASS),
                    half_points,
                };
                if !self.try_write::<C>(&update) {
                    deferred.push(update);
                }
            }
        }
    }

    /// Keeps those whose nodes are still being written.
    #[inline(always)]
    pub fn write_deferred<C: Counts>(&self, deferred: &mut Vec<RaveUpdate<G::Points>>) {
        for index in (0..deferred.len()).rev() {
            if self.try_write::<C>(&deferred[index]) {
                deferred.swap_remove(index);
            }
        }
    }

    #[inline(always)]
    fn try_write<C: Counts>(&self, update: &RaveUpdate<G::Points>) -> bool {
        let is_shared = self.access == Access::Shared;
        if is_shared && !self.tree.writer(update.node).try_acquire() {
            return false;
        }
        self.tree.edges(update.node).add_rave::<C>(update.played, 1, update.half_points);
        if is_shared {
            self.tree.writer(update.node).release();
        }
        true
    }
}
