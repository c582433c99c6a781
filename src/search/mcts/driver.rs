//! Runs descents in batches, so that their playouts fill the vector lanes.
//!
//! A batch takes `leaves` leaves from each of some trees. Sixteen trees with one leaf each waste no
//! search, which suits many short games. One tree with sixteen leaves, kept apart by virtual loss,
//! suits one strong player. A tree grows the same whichever trees share its batches.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use rayon::ThreadPool;

use super::merge::{Merger, Merging, Outbox};
use super::steps::{Access, Walker};
use super::tree::{NodeId, Step, Tree};
use super::{Budget, MAX_VISITS, Policy};
use crate::cluster::{Halt, thread_cpu_time};
use crate::error::Result;
use crate::games::{Game, Playout, Slot, Start};
use crate::lanes::{Isa, Kernel, Simd};
use crate::seed::Seed;

/// The threads and ranks that make a search.
pub struct Crew<'a> {
    pub simd: Simd,
    pub halt: &'a Halt,
    /// A pool, and how many of its threads join the calling one.
    pub helpers: Option<(&'a ThreadPool, usize)>,
    /// Only for a search of one tree.
    pub merging: Option<Merging<'a>>,
}

/// What a search spent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    /// In each tree, on all ranks together.
    pub playouts: u64,
    pub merges: u32,
    /// On all threads and ranks, for all trees together.
    pub cpu: Duration,
}

/// A search of one or more trees.
pub struct Search<'a, G: Game> {
    policy: &'a Policy<G>,
    budget: Budget,
    /// Ends the search even if its budget is not spent.
    pub time_limit: Option<Duration>,
    crew: Crew<'a>,
    started: Instant,
    roots: Vec<(&'a Tree<G>, Seed)>,
    claimed: AtomicU32,
    cpu_at_start: Duration,
    helpers_nanoseconds: AtomicU64,
}

impl<'a, G: Game> Search<'a, G> {
    pub fn new(policy: &'a Policy<G>, budget: Budget, crew: Crew<'a>) -> Self {
        Self {
            policy,
            budget,
            time_limit: None,
            crew,
            started: Instant::now(),
            roots: Vec::new(),
            claimed: 0.into(),
            cpu_at_start: thread_cpu_time(),
            helpers_nanoseconds: 0.into(),
        }
    }

    /// Adds a tree to the search, with `position` as its root.
    pub fn add(&mut self, tree: &'a mut Tree<G>, position: G, seed: Seed) {
        let settings = &self.policy.settings;
        if settings.reuse_tree {
            tree.keep_only(&position)
        } else {
            tree.clear()
        }
        // A descent adds at most one node, and takes a thread more than a microsecond.
        let threads = 1 + self.crew.helpers.map_or(0, |(_, helpers)| helpers);
        let most_nodes = match self.budget {
            Budget::Playouts(playouts) => playouts as usize,
            Budget::Time(time) => time.as_micros() as usize * threads,
        };
        tree.reserve(
            most_nodes + 1,
            ((settings.tree_mb as usize) << 20) / Tree::<G>::BYTES_PER_NODE,
        );
        if tree.len() == 0 {
            let walker = Walker { tree, policy: self.policy, access: Access::Alone, outbox: None };
            self.crew.simd.run(Plant(walker, position));
        }
        self.roots.push((tree, seed));
    }

    /// Searches until the budget is spent or the crew is halted.
    pub fn run(self) -> Result<Spent> {
        if self.roots.is_empty() {
            return Ok(Spent::default());
        }
        let outbox = self.crew.merging.map(|_| Outbox::new::<G::Points>());
        let outbox = outbox.as_ref();
        let mut merger = self
            .crew
            .merging
            .zip(outbox)
            .map(|(merging, outbox)| Merger::new(merging, self.roots[0].0, outbox));
        let mut between_batches = || merger.as_mut().map_or(Ok(()), Merger::poll);
        match self.crew.helpers {
            None => self.work(Access::Alone, outbox, &mut between_batches)?,
            Some((pool, helpers)) => pool.in_place_scope(|scope| {
                for _ in 0..helpers {
                    scope.spawn(|_| self.help(outbox));
                }
                self.work(Access::Shared, outbox, &mut between_batches)
            })?,
        }
        let own = Spent {
            playouts: self.claimed.load(Relaxed).min(self.most_playouts()).into(),
            merges: 0,
            cpu: thread_cpu_time() - self.cpu_at_start
                + Duration::from_nanos(self.helpers_nanoseconds.load(Relaxed)),
        };
        merger.map_or(Ok(own), |merger| merger.finish(own.cpu, self.crew.halt))
    }

    fn help(&self, outbox: Option<&Outbox>) {
        let started = thread_cpu_time();
        self.work(Access::Shared, outbox, &mut || Ok(())).expect("only merging can fail");
        self.helpers_nanoseconds
            .fetch_add((thread_cpu_time() - started).as_nanos() as u64, Relaxed);
    }

    fn most_playouts(&self) -> u32 {
        match self.budget {
            Budget::Playouts(playouts) => playouts.min(MAX_VISITS),
            Budget::Time(_) => MAX_VISITS,
        }
    }

    /// The numbers of the next batch's playouts. A search makes one batch however short its time.
    fn claim(&self) -> Option<Range<u32>> {
        let is_past = |time| self.started.elapsed() >= time;
        let out_of_time = matches!(self.budget, Budget::Time(time) if is_past(time))
            || self.time_limit.is_some_and(is_past);
        let is_full = self.roots[0].0.visits.load(Relaxed) >= MAX_VISITS;
        if self.crew.halt.is_raised() || is_full || (out_of_time && self.claimed.load(Relaxed) > 0)
        {
            return None;
        }
        let leaves = self.policy.settings.leaves;
        let first = self.claimed.fetch_add(leaves, Relaxed);
        Some(first..self.most_playouts().min(first + leaves)).filter(|numbers| !numbers.is_empty())
    }

    fn work(
        &self,
        access: Access,
        outbox: Option<&Outbox>,
        between_batches: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let walker = |&(tree, seed)| (Walker { tree, policy: self.policy, access, outbox }, seed);
        let mut batch = Batch {
            walkers: self.roots.iter().map(walker).collect(),
            steps: Vec::new(),
            paths: Vec::new(),
            starts: Vec::new(),
            playouts: Vec::new(),
        };
        while let Some(numbers) = self.claim() {
            self.crew.simd.run(Select(&mut batch, numbers));
            G::play_out(
                self.crew.simd,
                self.policy.settings.policy,
                &batch.starts,
                &mut batch.playouts,
            );
            self.crew.simd.run(BackUp(&mut batch));
            between_batches()?;
        }
        Ok(())
    }
}

/// One thread's descents in flight.
struct Batch<'a, G: Game> {
    walkers: Vec<(Walker<'a, G>, Seed)>,
    steps: Vec<Step>,
    /// For each descent, its walker and its part of `steps`.
    paths: Vec<(usize, Range<usize>)>,
    starts: Vec<Start<G>>,
    playouts: Vec<Playout<G::Points>>,
}

struct Plant<'a, G: Game>(Walker<'a, G>, G);

impl<G: Game> Kernel for Plant<'_, G> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self) {
        self.0.add_node::<I::Wide>(self.1, Step { node: NodeId::ROOT, slot: Slot(0) });
    }
}

struct Select<'a, 'b, G: Game>(&'a mut Batch<'b, G>, Range<u32>);

impl<G: Game> Kernel for Select<'_, '_, G> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let Self(batch, numbers) = self;
        for (index, (walker, seed)) in batch.walkers.iter().enumerate() {
            for number in numbers.clone() {
                let first_step = batch.steps.len();
                batch
                    .starts
                    .push(walker.select::<I::Wide>(seed.child(number.into()), &mut batch.steps));
                batch.paths.push((index, first_step..batch.steps.len()));
            }
        }
    }
}

struct BackUp<'a, 'b, G: Game>(&'a mut Batch<'b, G>);

impl<G: Game> Kernel for BackUp<'_, '_, G> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self) {
        let batch = self.0;
        for ((walker, steps), playout) in batch.paths.drain(..).zip(&batch.playouts) {
            batch.walkers[walker].0.back_up::<I::Wide>(&batch.steps[steps], playout);
        }
        batch.steps.clear();
        batch.starts.clear();
        batch.playouts.clear();
    }
}
