//! Runs descents in batches, so that their playouts fill the vector lanes.
//!
//! A batch takes `leaves` leaves from each of some trees. Sixteen games with one leaf each waste no
//! search, which suits many short games. One tree with sixteen leaves, kept apart by virtual loss,
//! suits one strong player. A tree grows the same whichever trees share its batches.
//!
//! With no helper threads, a [`Parallelism`] is emulated: one batch then holds the descents of all its workers.

mod splitting;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Barrier, Mutex};
use std::time::{Duration, Instant};

use rayon::ThreadPool;

use super::batch::{BackUp, Batch, Select};
use super::budget::{Claim, PlayoutBudget};
use super::edges::VALUE_UNIT;
use super::merge::Merger;
use super::parallelism::Parallelism;
use super::paths::Root;
use super::puct::Descents;
use super::settings::{Budget, MAX_VISITS, Policy};
use super::spread::{Period, Spread};
use super::steps::Walker;
use super::tree::{Edge, NodeId, Tree};
use super::view::{Access, View};
use crate::common::{Group, Halt, Result, Seed, thread_cpu_time};
use crate::engine::games::{Position, Slot};
use crate::engine::gpu::Gpu;
use crate::engine::lanes::Simd;

/// The threads and ranks that make a search.
pub struct Resources<'a> {
    pub simd: Simd,
    pub gpu: Option<&'a Gpu>,
    pub halt: &'a Halt,
    pub parallelism: Parallelism,
    /// A pool, and how many of its threads join the calling one.
    pub helpers: Option<(&'a ThreadPool, usize)>,
    /// The ranks that search the same position. Only for a search of one game.
    pub group: Option<Group<'a>>,
    pub spread: Spread,
    pub times_phases: bool,
}

/// What a search spent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub merges: u32,
    /// On all threads and ranks, for all games together.
    pub cpu: Duration,
    /// This rank's time in selection, expansion, playouts and backup, if they are timed.
    pub phases: [Duration; 4],
}

/// A search of one position in each of some games.
pub struct Search<'a, G: Position> {
    policy: &'a Policy<G>,
    pub playouts: PlayoutBudget,
    resources: Resources<'a>,
    /// The trees for each game.
    forests: Vec<(&'a [Tree<G>], Seed)>,
    /// Trees merge while no descent is in flight.
    is_paused: AtomicBool,
    /// In a split tree, the number among all ranks' workers of this rank's first. It sets their seeds.
    first_worker: AtomicUsize,
    cpu_at_start: Duration,
    /// The phases, and the CPU time of the helpers.
    times: Mutex<([Duration; 4], Duration)>,
}

impl<'a, G: Position> Search<'a, G> {
    pub fn new(policy: &'a Policy<G>, budget: Budget, resources: Resources<'a>) -> Self {
        Self {
            policy,
            playouts: PlayoutBudget::new(
                budget,
                resources.parallelism.trees,
                resources.group.map_or(1, |group| group.size),
            )
            .up_to(if policy.model.is_some() {
                MAX_VISITS / (VALUE_UNIT / 2)
            } else {
                MAX_VISITS
            }),
            resources,
            forests: Vec::new(),
            is_paused: false.into(),
            first_worker: 0.into(),
            cpu_at_start: thread_cpu_time(),
            times: Mutex::default(),
        }
    }

    /// Adds a game to the search, with `position` as the root of its trees, and `weight_changes` added to the
    /// weights of its patterns.
    pub fn add(
        &mut self,
        trees: &'a mut Vec<Tree<G>>,
        position: G,
        seed: Seed,
        weight_changes: &[i32],
    ) {
        let (settings, parallelism) = (&self.policy.settings, self.resources.parallelism);
        trees.resize_with(self.first_searched() + parallelism.trees, Tree::default);
        // A descent adds at most one node, and takes a thread about a microsecond or more.
        let most_nodes = match self.playouts.budget {
            Budget::Playouts(_) => self.playouts.most_playouts(0) as usize,
            Budget::Time(time) => time.as_micros() as usize * parallelism.sharers,
        };
        let for_merging = match (parallelism.is_split, self.merges()) {
            // For the paths that it is sent down.
            (true, _) => most_nodes / 2 + 64,
            (_, true) => self.resources.spread.most_nodes(),
            _ => 1,
        };
        let cap =
            ((settings.tree_mb as usize) << 20) / parallelism.trees / Tree::<G>::BYTES_PER_NODE;
        for (place, tree) in trees.iter_mut().enumerate() {
            let is_the_top = place < self.first_searched();
            weight_changes.clone_into(&mut tree.weight_changes);
            // What is avoided depends on the distance from the root.
            let has_same_moves = tree.avoid == self.policy.avoid
                && (tree.avoid.is_empty()
                    || (tree.len() > 0 && *tree.position(NodeId::ROOT) == position));
            if settings.reuse_tree && has_same_moves && !is_the_top {
                tree.keep_only(&position)
            } else {
                tree.clear()
            }
            tree.avoid.clone_from(&self.policy.avoid);
            tree.has_model = self.policy.model.is_some();
            tree.visits_before = tree.visits.load(Relaxed).into();
            if self.merges() {
                self.playouts.start_from(tree.visits.load(Relaxed));
            }
            if is_the_top {
                tree.reserve(self.most_top_nodes(), self.most_top_nodes());
            } else {
                tree.reserve(most_nodes + for_merging, cap.max(1));
            }
            if tree.len() == 0 {
                self.new_node(tree, position.clone(), Edge { node: NodeId::ROOT, slot: Slot(0) });
            }
        }
        self.forests.push((trees, seed));
    }

    /// Searches until the budget is spent, the roots are proven, or the worker is halted.
    /// The first tree of each game then has the answer.
    pub fn run(self) -> Result<Spent> {
        if self.forests.is_empty() {
            return Ok(Spent::default());
        }
        let expand = |tree: &Tree<G>, step: Edge| {
            let child = self.new_node(tree, tree.position(step.node).after(step.slot), step)?;
            let child = tree.link(step, child);
            tree.back_up_proof(child);
            Some(child)
        };
        if self.resources.parallelism.is_split {
            return self.run_split(&expand);
        }
        let merger = |&(trees, _): &(&'a [Tree<G>], Seed)| {
            Merger::new(trees, self.resources.group, self.resources.spread, &expand)
        };
        let mut mergers: Vec<_> =
            self.forests.iter().filter(|_| self.merges()).map(merger).collect();
        loop {
            self.work_until_paused(&mut || {
                if let Some(merger) = mergers.first_mut()
                    && merger.is_due(self.playouts.claimed(0))?
                {
                    self.is_paused.store(true, Relaxed);
                }
                Ok(())
            })?;
            if !self.is_paused.swap(false, Relaxed) {
                break;
            }
            mergers.iter_mut().try_for_each(|merger| merger.exchange(self.playouts.claimed(0)))?;
        }

        let mut spent @ Spent { cpu, .. } = self.spent_here();
        for merger in mergers {
            (spent.merges, spent.cpu) = merger.finish(cpu, self.resources.halt)?;
        }
        Ok(spent)
    }

    fn spent_here(&self) -> Spent {
        let (phases, helpers_cpu) = *self.times.lock().expect("no panic under this lock");
        Spent { merges: 0, cpu: thread_cpu_time() - self.cpu_at_start + helpers_cpu, phases }
    }

    /// The place of the first tree that has playouts of its own. Before it comes the top of a split tree.
    fn first_searched(&self) -> usize {
        self.resources.parallelism.is_split.into()
    }

    fn merges(&self) -> bool {
        self.resources.parallelism.trees > 1 || self.resources.group.is_some()
    }

    fn new_node(&self, tree: &Tree<G>, position: G, parent: Edge) -> Option<NodeId> {
        let (policy, simd) = (self.policy, self.resources.simd);
        let walker = Walker::new(View::new(tree, Access::Alone), policy, simd, false);
        let Some(model) = &policy.model else { return walker.new_node(position, parent) };
        let mut descents = Descents::new(policy, model, simd);
        let (node, _) = descents.new_node(&walker, position, parent);
        descents.end();
        node
    }

    /// Only the calling thread calls `between_batches`.
    fn work_until_paused(&self, between_batches: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let (Parallelism { trees, sharers, leaf_playouts, .. }, leaves) =
            (self.resources.parallelism, self.policy.settings.leaves.unwrap_or(1));
        let Some((pool, _)) = self.resources.helpers else {
            return self.work(0..trees, leaves * sharers as u32, Access::Alone, between_batches);
        };
        let access = if sharers > 1 { Access::Shared(sharers) } else { Access::Alone };
        // A thread that waits for its leaf's playouts takes other jobs meanwhile, and must not find a whole tree's.
        let all_begun = &Barrier::new(if leaf_playouts > 1 { trees } else { 1 });
        pool.in_place_scope(|scope| {
            for tree in (1..trees * sharers).map(|worker| worker % trees) {
                let work = move || {
                    self.work(tree..tree + 1, leaves, access, &mut || Ok(()))
                        .expect("only merging can fail")
                };
                scope.spawn(move |_| {
                    all_begun.wait();
                    self.as_helper(work);
                });
            }
            all_begun.wait();
            self.work(0..1, leaves, access, between_batches)
        })
    }

    fn as_helper(&self, work: impl FnOnce()) {
        let started = thread_cpu_time();
        work();
        self.times.lock().expect("no panic under this lock").1 += thread_cpu_time() - started;
    }

    /// The numbers of a tree's next `count` playouts, or none if its threads should stop.
    fn claim(&self, tree: usize, count: u32) -> Range<u32> {
        let is_full = self.forests[0].0[self.first_searched() + tree].visits.load(Relaxed)
            >= self.playouts.most_visits;
        if self.resources.halt.is_raised() || self.is_paused.load(Relaxed) || is_full {
            return 0..0;
        }
        self.playouts.claim(tree, count)
    }

    /// Grows the trees numbered `trees` of every game, by `descents` in each batch.
    fn work(
        &self,
        trees: Range<usize>,
        descents: u32,
        access: Access,
        between_batches: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let root = |tree: usize, &(forest, seed): &(&'a [Tree<G>], Seed)| Root {
            walker: Walker::new(
                View::new(&forest[self.first_searched() + tree], access),
                self.policy,
                self.resources.simd,
                self.resources.times_phases,
            ),
            seed: match self.first_worker.load(Relaxed) + tree {
                0 => seed,
                worker => seed.named("tree").child(worker as u64),
            },
            numbers: 0..0,
        };
        let roots = trees
            .clone()
            .flat_map(|tree| self.forests.iter().map(move |forest| root(tree, forest)));
        let (mut batch, mut phases) = (
            Batch::new(roots.collect(), self.resources.parallelism.leaf_playouts),
            [Duration::ZERO; 4],
        );
        let mut last_lap = self.resources.times_phases.then(Instant::now);
        let mut lap = |phase: usize| {
            if let Some(last) = &mut last_lap {
                let now = Instant::now();
                phases[phase] += now - std::mem::replace(last, now);
            }
        };
        let batch_size = descents * self.resources.parallelism.leaf_playouts as u32;
        let claim = match self.resources.spread.period() {
            Some(Period::Playouts(_)) if self.merges() => Claim::by_batch(batch_size),
            _ => Claim::in_bulk(batch_size),
        };
        let mut claims = vec![claim; trees.len()];
        let mut with_model = self.policy.model.as_ref().map(|model| {
            let (descents, budget) = (
                Descents::new(self.policy, model, self.resources.simd),
                self.playouts.most_playouts(0),
            );
            let explorer =
                |root: &Root<G>| descents.explorer(&root.walker, budget, root.seed.named("gumbel"));
            (Vec::from_iter(batch.roots.iter().map(explorer)), descents)
        });
        loop {
            let by_tree = trees.clone().zip(batch.roots.chunks_mut(self.forests.len()));
            for ((tree, roots), claim) in by_tree.zip(&mut claims) {
                let numbers = claim.next_batch(|count| self.claim(tree, count));
                for (root, (forest, _)) in roots.iter_mut().zip(&self.forests) {
                    let own = self.first_searched() + tree;
                    let is_solved = forest[0].is_solved() || (own > 0 && forest[own].is_solved());
                    root.numbers = if is_solved { 0..0 } else { numbers.clone() };
                }
            }
            if batch.roots.iter().all(|root| root.numbers.is_empty()) {
                break;
            }
            if let Some((explorers, descents)) = &mut with_model {
                for (place, Root { walker, seed, numbers }) in batch.roots.iter().enumerate() {
                    for number in numbers.clone() {
                        descents.descend(
                            place,
                            walker,
                            explorers[place].as_mut(),
                            seed.child(number.into()),
                        );
                    }
                }
                descents.back_up(&|place| &batch.roots[place].walker);
            } else {
                self.resources.simd.run(Select(&mut batch));
                lap(0);
                self.play_out(&mut batch);
            }
            lap(2);
            self.resources.simd.run(BackUp(&mut batch));
            between_batches()?;
            lap(3);
        }
        with_model.into_iter().for_each(|(_, descents)| descents.end());
        while !batch.roots[0].walker.view.is_settled() {
            std::thread::yield_now();
            self.resources.simd.run(BackUp(&mut batch));
        }
        phases[1] = batch.roots.iter().map(|root| root.walker.time_expanding()).sum();
        phases[0] = phases[0].saturating_sub(phases[1]);
        let totals = &mut self.times.lock().expect("no panic under this lock").0;
        totals.iter_mut().zip(phases).for_each(|(total, time)| *total += time);
        Ok(())
    }

    /// The threads that descend no tree share in the playouts of those that do.
    fn play_out(&self, batch: &mut Batch<G>) {
        let (starts, playouts) = (&batch.paths.starts, &mut batch.playouts);
        let (simd, policy, parallelism) =
            (self.resources.simd, self.policy, self.resources.parallelism);
        if let Some(played) = self.resources.gpu.and_then(|gpu| policy.play_out_on(gpu, starts)) {
            return playouts.extend(played);
        }
        let fan = self.resources.helpers.map(|(pool, helpers)| {
            (pool, (1 + helpers) / (parallelism.trees * parallelism.sharers))
        });
        let Some((pool, threads @ 2..)) = fan else {
            return policy.play_out(simd, starts, playouts);
        };
        let mut shares = starts.chunks(starts.len().div_ceil(threads));
        let own = shares.next().unwrap_or_default();
        let mut others = vec![Vec::new(); shares.len()];
        pool.in_place_scope(|scope| {
            for (share, results) in shares.zip(&mut others) {
                scope.spawn(move |_| self.as_helper(|| policy.play_out(simd, share, results)));
            }
            policy.play_out(simd, own, playouts);
        });
        playouts.extend(others.into_iter().flatten());
    }
}
