//! Makes the trees of some games ready, and grows them a batch at a time.
//!
//! A batch takes `leaves` leaves from each of some trees. Sixteen games with one leaf each waste no
//! search, which suits many short games. One tree with sixteen leaves, kept apart by virtual loss,
//! suits one strong player. A tree grows the same whichever trees share its batches.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::budget::{Claim, PlayoutBudget};
use super::evaluator::Evaluator;
use super::parallel::driver::{Driver, Shift};
use super::parallel::forest::{Forest, ForestOf};
use super::parallel::split::room::{Room, agree_to_keep};
use super::parallel::spread::Period;
use super::resources::{Resources, Spent};
use super::settings::{Budget, MAX_VISITS, Policy};
use super::tree::edges::Formula;
use super::tree::view::{Access, Telling, View};
use super::tree::{Edge, NodeId, Tree};
use super::walker::{Root, Walker};
use crate::common::{Result, Seed};
use crate::engine::games::{Position, Slot};

/// The visits of a split tree follow its scores a merge or two late, so it plays its surest move, with this z.
const CAUTION_AT_A_TOP: f64 = 2.0;

/// A search of one position in each of some games.
pub struct Search<'a, G: Position> {
    policy: &'a Policy<G>,
    evaluator: &'a dyn Evaluator<G>,
    pub driver: Driver<'a>,
    /// The trees for each game.
    games: Vec<(ForestOf<'a, G>, Seed)>,
    /// That of each game's split tree, unless the ranks could not agree on what they keep.
    rooms: Vec<Result<Room>>,
}

impl<'a, G: Position> Search<'a, G> {
    pub fn new(
        policy: &'a Policy<G>,
        evaluator: &'a dyn Evaluator<G>,
        budget: Budget,
        resources: Resources<'a>,
    ) -> Self {
        let most_visits = MAX_VISITS / (evaluator.formula().win() / 2);
        let trees = resources.parallelism.trees;
        let playouts = PlayoutBudget::new(budget, trees, resources.ranks(), most_visits);
        let (games, rooms) = Default::default();
        Self { policy, evaluator, driver: Driver::new(resources, playouts), games, rooms }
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
        let (policy, evaluator) = (self.policy, self.evaluator);
        let Driver { resources, playouts, .. } = &self.driver;
        let Resources { simd, parallelism, spread, .. } = *resources;
        trees.resize_with(self.first_searched() + parallelism.trees, Tree::default);
        // A descent adds at most one node, and takes a thread about a microsecond or more.
        let most_nodes = match playouts.budget {
            Budget::Playouts(_) => playouts.most_playouts(0) as usize,
            Budget::Time(time) => time.as_micros() as usize * parallelism.sharers,
        };
        let spare_nodes = most_nodes / 2 + 1024;
        let for_merging = match (parallelism.is_split, resources.merges()) {
            (true, _) => spare_nodes + 1,
            (_, true) => spread.most_nodes(),
            _ => 1,
        };
        let may_keep = match resources.group.filter(|_| parallelism.is_split) {
            Some(group) => agree_to_keep(&trees[0], &position, group, resources.halt),
            None => Ok(true),
        };
        // A rank that serves several agents may have the trees of another scheme.
        let keeps = policy.settings.reuse_tree
            && matches!(may_keep, Ok(true))
            && trees[0].is_top == parallelism.is_split;
        let mut top_nodes = 0;
        for (place, tree) in trees.iter_mut().enumerate() {
            tree.set_biased(self.is_biased());
            weight_changes.clone_into(&mut tree.weight_changes);
            // What is avoided depends on the distance from the root.
            let has_same_moves = tree.avoid == policy.avoid
                && (tree.avoid.is_empty()
                    || (tree.len() > 0 && *tree.position(NodeId::ROOT) == position));
            if keeps && has_same_moves {
                tree.keep_only(&position)
            } else {
                tree.clear()
            }
            tree.avoid.clone_from(&policy.avoid);
            tree.formula = evaluator.formula();
            tree.is_top = place < self.first_searched();
            tree.caution = if tree.is_top { Some(CAUTION_AT_A_TOP) } else { evaluator.caution() };
            let visits = tree.begin_search();
            if resources.merges() {
                playouts.start_from(visits);
            }
            if tree.is_top {
                // With its notes, the top has about a quarter of the memory.
                top_nodes = tree.len() + Room::top_growth(resources, playouts);
                top_nodes = top_nodes.min(self.nodes_in_a_share(7));
                tree.reserve(top_nodes, top_nodes);
            } else {
                tree.reserve(most_nodes + for_merging, self.nodes_in_a_share(parallelism.trees));
            }
            if tree.len() == 0 {
                let walker = Walker::new(View::new(tree, Access::Alone), policy, simd, false);
                let unused = Edge { node: NodeId::ROOT, slot: Slot(0) };
                evaluator.new_node(&walker, position.clone(), unused);
            }
        }
        if parallelism.is_split {
            self.rooms.push(may_keep.map(|_| Room { top_nodes, spare_nodes }));
        }
        self.games.push((ForestOf { trees, policy, evaluator, simd }, seed));
    }

    /// Searches until the budget is spent, the roots are proven, or the worker is halted.
    /// The first tree of each game then has the answer.
    pub fn run(mut self) -> Result<Spent> {
        let rooms: Vec<_> = std::mem::take(&mut self.rooms).into_iter().collect::<Result<_>>()?;
        let forests: Vec<_> =
            self.games.iter().map(|(forest, seed)| (forest as &dyn Forest, *seed)).collect();
        let work = |shift: Shift| self.work(shift);
        let spent = if forests.is_empty() {
            Ok(Spent::default())
        } else if self.driver.resources.parallelism.is_split {
            self.driver.run_split(&forests, &rooms, &work)
        } else {
            self.driver.run(
                &forests,
                self.batch_size(self.driver.resources.parallelism.sharers),
                &work,
            )
        };
        self.evaluator.check().and(spent)
    }

    fn work(&self, Shift { trees, workers, access, between_batches }: Shift) -> Result<()> {
        let Driver { resources, playouts, .. } = &self.driver;
        let mut roots = Vec::new();
        for tree in trees.clone() {
            roots.extend(self.games.iter().map(|game| self.root(game, tree, access)));
        }
        let mut batch = self.evaluator.batch(&roots, resources, playouts.most_playouts(0));
        let batch_size = self.batch_size(workers);
        let claim = match resources.spread.period() {
            Some(Period::Playouts(_)) if resources.merges() => Claim::by_batch(batch_size),
            _ => Claim::in_bulk(batch_size),
        };
        // When another thread proves the first tree is a matter of timing. A top changes only at a merge.
        let ends_with_first =
            trees.start == 0 || resources.parallelism.is_split || !self.driver.is_fixed;
        let mut claims = Vec::from_iter(trees.map(|tree| (tree, claim.clone())));
        let (mut phases, mut last_lap) =
            ([Duration::ZERO; 4], resources.times_phases.then(Instant::now));
        let mut lap = |phase: usize| {
            if let Some(last) = &mut last_lap {
                let now = Instant::now();
                phases[phase] += now - std::mem::replace(last, now);
            }
        };

        while self.hand_out(&mut claims, &mut roots, ends_with_first) {
            let mut has_more = true;
            while has_more {
                has_more = batch.collect(&mut roots);
                lap(0);
                batch.evaluate(&roots, resources);
                lap(2);
            }
            batch.back_up(&mut roots);
            between_batches()?;
            lap(3);
        }

        batch.end();
        for Root { walker, .. } in &mut roots {
            while !walker.view.is_settled() {
                std::thread::yield_now();
                walker.view.after_batch(resources.simd, Telling::Now);
            }
        }
        phases[1] = roots.iter().map(|root| root.walker.time_expanding()).sum();
        phases[0] = phases[0].saturating_sub(phases[1]);
        let totals = &mut resources.meter.total().phases;
        totals.iter_mut().zip(phases).for_each(|(total, time)| *total += time);
        Ok(())
    }

    fn root(&self, game: &(ForestOf<'a, G>, Seed), tree: usize, access: Access) -> Root<'a, G> {
        let (&(ForestOf { trees, policy, simd, .. }, seed), driver) = (game, &self.driver);
        let view = View::new(&trees[self.first_searched() + tree], access);
        Root {
            walker: Walker::new(view, policy, simd, driver.resources.times_phases),
            seed: match driver.first_worker.load(Relaxed) + tree {
                0 => seed,
                worker => seed.named("tree").child(worker as u64),
            },
            numbers: 0..0,
        }
    }

    /// Gives each root its playouts for the next batch, and says whether any has some. A tree gets none once it
    /// is proven, or if it `ends_with_first`, once its game's first tree is.
    #[inline(always)]
    fn hand_out(
        &self,
        claims: &mut [(usize, Claim)],
        roots: &mut [Root<G>],
        ends_with_first: bool,
    ) -> bool {
        for ((tree, claim), roots) in claims.iter_mut().zip(roots.chunks_mut(self.games.len())) {
            let own = self.first_searched() + *tree;
            let visits = || self.games[0].0.trees[own].visits.load(Relaxed);
            let numbers = claim.next_batch(|count| self.driver.claim(*tree, visits(), count));
            for (root, (ForestOf { trees, .. }, _)) in roots.iter_mut().zip(&self.games) {
                let is_solved = (ends_with_first && trees[0].is_solved())
                    || (own > 0 && trees[own].is_solved());
                root.numbers = if is_solved { 0..0 } else { numbers.clone() };
            }
        }
        roots.iter().any(|root| !root.numbers.is_empty())
    }

    /// The playouts that so many `workers` make in one tree in a batch.
    fn batch_size(&self, workers: usize) -> u32 {
        let playouts = workers * self.driver.resources.parallelism.leaf_playouts;
        self.policy.settings.leaves.unwrap_or(1) * playouts as u32
    }

    /// The place of the first tree that has playouts of its own. Before it comes the top of a split tree.
    fn first_searched(&self) -> usize {
        self.driver.resources.parallelism.is_split.into()
    }

    /// The nodes that fit one of so many equal `shares` of the memory.
    fn nodes_in_a_share(&self, shares: usize) -> usize {
        let bytes = (self.policy.settings.tree_mb as usize) << 20;
        (bytes / shares / Tree::<G>::bytes_per_node(self.is_biased())).max(1)
    }

    fn is_biased(&self) -> bool {
        self.policy.settings.bias > 0.0 && self.evaluator.formula() == Formula::Uct
    }
}
