//! Sets a search's threads to work, and pauses them while its trees merge. It does not know the game.
//!
//! With no helper threads, a [`Parallelism`] is emulated: one batch then holds the descents of all its workers.

use std::ops::Range;
use std::sync::Barrier;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use super::forest::Forest;
use super::merge::Merger;
use super::parallelism::Parallelism;
use super::split::{Splitter, TOP};
use super::spread::Period;
use crate::common::{Result, Seed, thread_cpu_time};
use crate::engine::search::mcts::budget::PlayoutBudget;
use crate::engine::search::mcts::resources::{Resources, Spent};
use crate::engine::search::mcts::tree::view::Access;

/// One thread's part: it grows these trees of every game, until it can claim no more playouts.
pub struct Shift<'a> {
    pub trees: Range<usize>,
    /// The workers that it stands for in each tree.
    pub workers: usize,
    pub access: Access,
    pub between_batches: &'a mut dyn FnMut() -> Result<()>,
}

type Work<'a> = &'a (dyn Fn(Shift) -> Result<()> + Sync);

pub struct Driver<'a> {
    pub resources: Resources<'a>,
    pub playouts: PlayoutBudget,
    /// In a split tree, the number among all ranks' workers of this rank's first. It sets their seeds.
    pub first_worker: AtomicUsize,
    /// Trees merge while no descent is in flight.
    is_paused: AtomicBool,
    cpu_at_start: Duration,
}

impl<'a> Driver<'a> {
    pub fn new(resources: Resources<'a>, playouts: PlayoutBudget) -> Self {
        let (first_worker, is_paused) = Default::default();
        let cpu_at_start = thread_cpu_time();
        Self { resources, playouts, first_worker, is_paused, cpu_at_start }
    }

    /// The numbers of a tree's next `count` playouts, or none if its threads should stop. Its root has `visits`.
    pub fn claim(&self, tree: usize, visits: u32, count: u32) -> Range<u32> {
        let is_full = visits >= self.playouts.most_visits;
        if self.resources.halt.is_raised() || self.is_paused.load(Relaxed) || is_full {
            return 0..0;
        }
        self.playouts.claim(tree, count)
    }

    /// Searches whole trees, which merge now and then if a game has several.
    pub fn run(&self, forests: &[(&dyn Forest, Seed)], work: Work) -> Result<Spent> {
        let Resources { halt, group, spread, .. } = self.resources;
        let merged = forests.iter().filter(|_| self.resources.merges());
        let mut mergers: Vec<_> =
            merged.map(|&(forest, _)| Merger::new(forest, group, spread)).collect();
        while self.work_until(work, &mut || {
            mergers.first_mut().map_or(Ok(false), |merger| merger.is_due(self.playouts.claimed(0)))
        })? {
            mergers.iter_mut().try_for_each(|merger| merger.exchange(self.playouts.claimed(0)))?;
        }
        let mut spent @ Spent { cpu, .. } = self.spent_here();
        for merger in mergers {
            (spent.merges, spent.cpu) = merger.finish(cpu, halt)?;
        }
        Ok(spent)
    }

    /// Searches split trees: periods of work, with a merge and a plan between them.
    pub fn run_split(
        &self,
        forests: &[(&dyn Forest, Seed)],
        most_top_nodes: usize,
        work: Work,
    ) -> Result<Spent> {
        let Resources { halt, group, spread, parallelism, .. } = self.resources;
        let (period, time) = match spread.period() {
            Some(Period::Playouts(playouts)) => (Some(playouts), None),
            Some(Period::Time(time)) => (None, Some(time)),
            None => (None, None),
        };
        let mut splitters = Vec::from_iter(forests.iter().map(|&(forest, seed)| {
            Splitter::new(forest, group, seed.named("top"), most_top_nodes, period.unwrap_or(1000))
        }));
        for round in 1_u32.. {
            let has_more = !halt.is_raised()
                && (0..parallelism.trees).any(|tree| self.playouts.has_more(tree));
            let (mut goes_on, cpu) = (false, self.spent_here().cpu);
            for (splitter, (forest, _)) in splitters.iter_mut().zip(forests) {
                let is_searching = splitter.merge(has_more, cpu, halt)?;
                if round == 1 {
                    self.playouts.start_from(forest.begin_search(TOP));
                }
                if is_searching {
                    splitter.send_workers();
                }
                goes_on |= is_searching;
            }
            if !goes_on {
                break;
            }
            self.first_worker.store(splitters[0].first_worker, Relaxed);
            let pause_at = period.map_or(u32::MAX, |period| period.saturating_mul(round));
            self.playouts.pause_at.store(pause_at, Relaxed);
            let started = Instant::now();
            self.work_until(work, &mut || Ok(time.is_some_and(|time| started.elapsed() >= time)))?;
        }
        Ok(Spent { merges: splitters[0].merges, cpu: splitters[0].cpu, ..self.spent_here() })
    }

    fn spent_here(&self) -> Spent {
        let helpers = *self.resources.meter.total();
        Spent { cpu: thread_cpu_time() - self.cpu_at_start + helpers.cpu, ..helpers }
    }

    /// Returns whether the threads stopped because a pause `is_due`, which only the calling thread asks.
    fn work_until(&self, work: Work, is_due: &mut dyn FnMut() -> Result<bool>) -> Result<bool> {
        self.on_threads(work, &mut || {
            if is_due()? {
                self.is_paused.store(true, Relaxed);
            }
            Ok(())
        })?;
        Ok(self.is_paused.swap(false, Relaxed))
    }

    fn on_threads(
        &self,
        work: Work,
        between_batches: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let Parallelism { trees, sharers, leaf_playouts, .. } = self.resources.parallelism;
        let Some((pool, _)) = self.resources.helpers else {
            let access = Access::Alone;
            return work(Shift { trees: 0..trees, workers: sharers, access, between_batches });
        };
        let access = if sharers > 1 { Access::Shared(sharers) } else { Access::Alone };
        // A thread that waits for its leaf's playouts takes other jobs meanwhile, and must not find a whole tree's.
        let all_begun = &Barrier::new(if leaf_playouts > 1 { trees } else { 1 });
        let work_on = &|tree: usize, between_batches: &mut dyn FnMut() -> Result<()>| {
            work(Shift { trees: tree..tree + 1, workers: 1, access, between_batches })
        };
        pool.in_place_scope(|scope| {
            for tree in (1..trees * sharers).map(|worker| worker % trees) {
                scope.spawn(move |_| {
                    all_begun.wait();
                    let work = || work_on(tree, &mut || Ok(())).expect("only merging can fail");
                    self.resources.meter.as_helper(work);
                });
            }
            all_begun.wait();
            work_on(0, between_batches)
        })
    }
}
