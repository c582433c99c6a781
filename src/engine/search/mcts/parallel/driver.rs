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
use super::split::Splitter;
use super::split::room::Room;
use super::split::schedule::Schedule;
use super::spread::Period;
use crate::common::{Result, Seed, thread_cpu_time};
use crate::engine::search::mcts::budget::PlayoutBudget;
use crate::engine::search::mcts::resources::{Resources, Spent};
use crate::engine::search::mcts::settings::Budget;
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
    /// Whether the seed fixes the search. No thread may then act on how far another has got.
    pub is_fixed: bool,
    /// Trees merge while no descent is in flight.
    is_paused: AtomicBool,
    cpu_at_start: Duration,
}

impl<'a> Driver<'a> {
    pub fn new(resources: Resources<'a>, playouts: PlayoutBudget) -> Self {
        let (first_worker, is_paused) = Default::default();
        let cpu_at_start = thread_cpu_time();
        let has_clock = matches!(playouts.budget, Budget::Time(_))
            || (resources.merges() && matches!(resources.spread.period(), Some(Period::Time(_))));
        let shares_a_tree = resources.helpers.is_some() && resources.parallelism.sharers > 1;
        let is_fixed = !has_clock && !shares_a_tree;
        Self { resources, playouts, first_worker, is_fixed, is_paused, cpu_at_start }
    }

    /// The numbers of a tree's next `count` playouts, or none if its threads should stop. Its root has `visits`.
    pub fn claim(&self, tree: usize, visits: u32, count: u32) -> Range<u32> {
        let is_full = visits >= self.playouts.most_visits;
        // In a fixed search each tree goes on to the count at which all pause.
        let is_paused = !self.is_fixed && self.is_paused.load(Relaxed);
        if self.resources.halt.is_raised() || is_paused || is_full {
            return 0..0;
        }
        self.playouts.claim(tree, count)
    }

    /// Searches whole trees, which merge now and then if a game has several.
    pub fn run(
        &self,
        forests: &[(&dyn Forest, Seed)],
        batch_size: u32,
        work: Work,
    ) -> Result<Spent> {
        let Resources { halt, group, spread, .. } = self.resources;
        let merged = forests.iter().filter(|_| self.resources.merges());
        let mut mergers: Vec<_> =
            merged.map(|&(forest, _)| Merger::new(forest, group, spread, self.is_fixed)).collect();
        let claimed = || self.playouts.claimed(0);
        loop {
            let due_at = mergers.first().and_then(Merger::due_at);
            let pause_at = due_at.and_then(|count| count.checked_next_multiple_of(batch_size));
            self.playouts.pause_at.store(pause_at.unwrap_or(u32::MAX), Relaxed);
            let mut is_due = || mergers.first_mut().map_or(Ok(false), |it| it.is_due(claimed()));
            if !self.work_until(work, &mut is_due)? {
                break;
            }
            mergers.iter_mut().try_for_each(|merger| merger.exchange(claimed(), halt))?;
        }
        let mut spent @ Spent { cpu, .. } = self.spent_here();
        for merger in mergers {
            (spent.merges, spent.cpu) = merger.finish(cpu, halt)?;
        }
        Ok(spent)
    }

    /// Searches split trees. Each merge begins with a report, and the search goes on until its sum is taken in.
    pub fn run_split(
        &self,
        forests: &[(&dyn Forest, Seed)],
        rooms: &[Room],
        work: Work,
    ) -> Result<Spent> {
        let Resources { halt, group, spread, .. } = self.resources;
        let mut schedule = Schedule::new(spread.period());
        let mut splitters =
            Vec::from_iter(forests.iter().zip(rooms).map(|(&(forest, seed), &room)| {
                Splitter::new(forest, &self.resources, seed.named("top"), room)
            }));
        splitters.iter().for_each(|splitter| self.playouts.start_from(splitter.most_visits()));
        let mut open = Vec::from_iter(&mut splitters);
        while !open.is_empty() {
            open.iter_mut().for_each(|splitter| splitter.steer());
            self.first_worker.store(open[0].first_worker(), Relaxed);
            let round = schedule.next_round(self.playouts.most_playouts(0));

            self.playouts.pause_at.store(round.report_at, Relaxed);
            self.work_until(work, &mut || {
                if group.is_some() && schedule.is_time_to_poll() {
                    open[0].poll()?;
                }
                Ok(round.report_time.is_some_and(|time| Instant::now() >= time))
            })?;
            let has_more = !halt.is_raised() && self.playouts.any_has_more();
            let cpu = self.spent_here().cpu;
            open.iter_mut().for_each(|splitter| splitter.report(has_more, cpu));

            let (has_come, is_timed) = (open[0].poll()?, round.report_time.is_some());
            if !(has_come && is_timed) {
                self.playouts.pause_at.store(round.take_in_at, Relaxed);
                self.work_until(work, &mut || {
                    Ok(group.is_some() && schedule.is_time_to_poll() && open[0].poll()? && is_timed)
                })?;
            }
            for splitter in std::mem::take(&mut open) {
                if splitter.take_in(self.playouts.most_visits, halt)? {
                    open.push(splitter);
                }
            }
        }
        let last =
            splitters.iter().max_by_key(|splitter| splitter.merges).expect("there is a game");
        Ok(Spent { merges: last.merges, cpu: last.cpu, ..self.spent_here() })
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
