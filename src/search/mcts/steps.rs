//! One descent of a tree: select a leaf, and later back up its playout.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Policy;
use super::edges::{Column, Edges, Formula};
use super::hot::HotNodes;
use super::tree::{NodeId, Step, Tree};
use crate::games::{Game, Playout, PointSet, Start};
use crate::lanes::Counts;
use crate::seed::Seed;

/// Whether other threads are in the tree. A thread alone skips the atomic instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Alone,
    /// By this many in all.
    Shared(usize),
}

impl Access {
    /// Adds to a count, and returns what it was.
    #[inline(always)]
    fn add(self, count: &AtomicU32, amount: u32) -> u32 {
        match self {
            Self::Shared(_) => count.fetch_add(amount, Relaxed),
            Self::Alone => {
                let old = count.load(Relaxed);
                count.store(old.wrapping_add(amount), Relaxed);
                old
            }
        }
    }
}

/// sqrt(ln `visits`). Each step down a tree waits for it, so all but the top nodes look it up.
#[inline(always)]
fn root_of_log(visits: u32) -> f32 {
    fn computed(visits: u32) -> f32 {
        libm::logf(visits.max(1) as f32).sqrt()
    }
    static TABLE: LazyLock<Vec<f32>> = LazyLock::new(|| (0..1 << 16).map(computed).collect());
    TABLE.get(visits as usize).copied().unwrap_or_else(|| computed(visits))
}

/// One thread's view of one search.
pub struct Walker<'a, G: Game> {
    tree: &'a Tree<G>,
    policy: &'a Policy<G>,
    access: Access,
    hot: Option<HotNodes>,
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
        let hot =
            if let Access::Shared(threads) = access { Some(HotNodes::new(threads)) } else { None };
        Self { tree, policy, access, hot, expanding: times_expansion.then(Cell::default) }
    }

    pub fn time_expanding(&self) -> Duration {
        self.expanding.as_ref().map(Cell::get).unwrap_or_default()
    }

    /// The counts that this thread works on for a node with this many visits, and who else does.
    #[inline(always)]
    fn edges<C: Counts>(&self, node: NodeId, visits: u32) -> (Edges<'_, G::Points>, Access) {
        if let Some(hot) = &self.hot
            && let Some(copy) = hot.copy_of::<G, C>(self.tree, node, visits)
        {
            return (copy, Access::Alone);
        }
        (self.tree.edges(node), self.access)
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
                c => 2.0 * c * root_of_log(visits),
            };
            let (edges, access) = self.edges::<C>(node, visits);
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
            visits = access.add(edges.cell(Column::Visits, slot), settings.virtual_loss);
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
        let patterns = &self.policy.patterns;
        let mut priors = if patterns.is_empty() {
            Vec::new()
        } else {
            patterns.matches(&position, &self.tree.nudges)
        };
        if settings.knowledge > 0.0 {
            position.priors(&mut |weight, moves| {
                priors.push(((weight as f32 * settings.knowledge) as i32, moves))
            });
        }
        for (weight, moves) in priors {
            if !moves.is_empty() {
                edges.add_prior::<C>(moves, weight);
            }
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
            let (mover, (edges, access)) =
                (self.tree.position(node).to_move(), self.edges::<C>(node, 0));
            let half_points = playout.outcome.half_points(mover);
            // Visits first, so that another thread never sees more wins than games.
            if visits != 0 {
                access.add(edges.cell(Column::Visits, slot), visits);
            }
            if access == Access::Alone || half_points != 0 {
                access.add(edges.cell(Column::Wins, slot), half_points);
            }
            if settings.rave > 0.0 {
                played[mover] = played[mover] | G::Points::single(slot);
                played[!mover] = played[!mover] - G::Points::single(slot);
                let update = RaveUpdate {
                    node,
                    played: played[mover] - G::Points::single(G::Points::PASS),
                    half_points,
                };
                if access == Access::Alone {
                    edges.add_rave::<C>(update.played, 1, half_points);
                } else if !self.try_write::<C>(&update) {
                    deferred.push(update);
                }
            }
        }
    }

    /// In a shared tree, writes what can be written of what was put off. A batch of no playouts is the last.
    #[inline(always)]
    pub fn after_batch<C: Counts>(&self, playouts: u32, deferred: &mut Vec<RaveUpdate<G::Points>>) {
        let Some(hot) = &self.hot else { return };
        for index in (0..deferred.len()).rev() {
            if self.try_write::<C>(&deferred[index]) {
                deferred.swap_remove(index);
            }
        }
        hot.after_batch::<G, C>(self.tree, playouts, playouts == 0);
    }

    pub fn has_copies(&self) -> bool {
        self.hot.as_ref().is_some_and(|hot| !hot.is_empty())
    }

    #[inline(always)]
    fn try_write<C: Counts>(&self, update: &RaveUpdate<G::Points>) -> bool {
        let is_free = self.tree.writer(update.node).try_acquire();
        if is_free {
            self.tree.edges(update.node).add_rave::<C>(update.played, 1, update.half_points);
            self.tree.writer(update.node).release();
        }
        is_free
    }
}
