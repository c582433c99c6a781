//! One tree whose subtrees have owners, after UCT-Treesplit (Graf, Lorenz, Platzner and Schaefers, 2011).
//!
//! A playout takes about a microsecond, which is too short for a message. So workers exchange only at merges.
//!
//! ```text
//! in each period:
//!     plan:    send one descent for each worker down the top, kept apart by virtual loss
//!     steer:   each worker borrows the top's counts along its descent's path, and below it
//!     search:  it follows that path, and searches freely from there, in a tree of its own
//!     report:  it gives its gains in the top's nodes, and in those of its own that are busy enough to join them
//!     search:  it goes on, while the reports of all ranks are summed
//!     take in: every rank adds the sum to its top
//! ```
//!
//! Every rank has the `top`, and makes the same `plan` from it, so a plan needs no message. The top lasts from
//! move to move, and so does the tree of each `worker`. Only their `gains` cross the network.
//! `room` says what is kept and how far it may grow, and `schedule` when each step comes.

mod gains;
mod plan;
pub mod room;
pub mod schedule;
#[cfg(test)]
mod tests;
mod top;
mod worker;

use std::time::Duration;

use rayon::ThreadPool;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::allreduce::{Allreduce, Summand};
use super::forest::Forest;
use crate::common::{Group, Halt, Result, Seed, Tag};
use crate::engine::search::mcts::resources::{Meter, Resources};
use crate::engine::search::mcts::tree::NodeId;
use gains::Gains;
use room::Room;
use top::{TOP, Top};
use worker::{Growth, Worker};

/// However short the periods, a node joins the top only with a hundredth of one worker's share of the visits.
const FINEST_PART: u32 = 100;

/// What a rank adds to a merge.
#[derive(Default, Serialize, Deserialize)]
struct Report {
    gains: Gains,
    playouts: u32,
    is_searching: bool,
    cpu: Duration,
    /// Of each rank.
    workers: Vec<u32>,
}

impl Summand for Report {
    fn add(&mut self, other: Self) {
        self.gains.add(other.gains);
        self.playouts += other.playouts;
        self.is_searching |= other.is_searching;
        self.cpu += other.cpu;
        self.workers.add(other.workers);
    }
}

pub struct Splitter<'a> {
    top: Top<'a>,
    workers: Vec<Worker<'a>>,
    group: Option<Group<'a>>,
    /// With what adds up the time of its threads.
    pool: Option<(&'a ThreadPool, &'a Meter)>,
    seed: Seed,
    /// The merge that is under way.
    sum: Option<Allreduce<'a, Report>>,
    /// Those of this search that the top has.
    playouts: u32,
    pub merges: u32,
    /// Of all ranks, by the latest merge.
    pub cpu: Duration,
}

impl<'a> Splitter<'a> {
    pub fn new(forest: &'a dyn Forest, resources: &'a Resources, seed: Seed, room: Room) -> Self {
        let worker = |tree| Worker::new(forest, tree, room.spare_nodes);
        let (top, workers) = (Top::new(forest, room.top_nodes), (1..forest.trees()).map(worker));
        let (group, pool) =
            (resources.group, resources.helpers.map(|(pool, _)| (pool, &resources.meter)));
        let (sum, playouts, merges, cpu) = Default::default();
        Self { top, workers: workers.collect(), group, pool, seed, sum, playouts, merges, cpu }
    }

    fn member(&self) -> usize {
        self.group.map_or(0, |group| group.member())
    }

    /// The number, among all ranks' workers, of this rank's first. Until a merge says, all ranks have as many.
    pub fn first_worker(&self) -> usize {
        let before = self.top.notes.workers.get(..self.member());
        before.map_or(self.member() * self.workers.len(), |all| all.iter().sum::<u32>() as usize)
    }

    /// Those that any node has already.
    pub fn most_visits(&self) -> u32 {
        self.top.most_visits()
    }

    /// Plans the next period, and sets this rank's workers on their paths.
    pub fn steer(&mut self) {
        let paths = plan::plan(&self.top, self.seed.child(self.merges.into()));
        let (first, top) = (self.first_worker(), &self.top);
        let steer = |(place, worker): (usize, &mut Worker)| {
            worker.number = first + place;
            worker.steer(top, paths.get(worker.number).map_or(&[], Vec::as_slice));
        };
        match self.pool {
            Some((pool, meter)) => pool.install(|| {
                let workers = self.workers.par_iter_mut().enumerate();
                workers.for_each(|worker| meter.as_helper(|| steer(worker)));
            }),
            None => self.workers.iter_mut().enumerate().for_each(steer),
        }
    }

    /// Begins a merge.
    pub fn report(&mut self, is_searching: bool, cpu: Duration) {
        let ranks = self.group.map_or(1, |group| group.size);
        let workers = match self.top.workers() {
            0 => ranks * self.workers.len(),
            all => all,
        };
        let growth = Growth {
            least_visits: self.top.visits(NodeId::ROOT) / workers as u32 / FINEST_PART,
            most_nodes: self.top.room() / workers,
        };
        let top = &self.top;
        let add = |mut report: Report, worker: &mut Worker| {
            report.playouts += worker.report(top, growth, &mut report.gains);
            report
        };
        let sum = |mut report: Report, other| {
            report.add(other);
            report
        };
        let report = match self.pool {
            Some((pool, meter)) => pool.install(|| {
                let add = |report, worker: &mut Worker| meter.as_helper(|| add(report, worker));
                self.workers.par_iter_mut().fold(Report::default, add).reduce(Report::default, sum)
            }),
            None => self.workers.iter_mut().fold(Report::default(), add),
        };
        let mut workers = vec![0; self.member()];
        workers.push(self.workers.len() as u32);
        self.sum =
            Some(Allreduce::start(self.group, Report { is_searching, cpu, workers, ..report }));
    }

    /// Advances the merge without waiting, and says whether its sum has come.
    pub fn poll(&mut self) -> Result<bool> {
        if let Some(sum) = self.sum.as_mut().filter(|sum| !sum.is_done()) {
            return sum.poll(Duration::ZERO);
        }
        // No total can come now. But this rank may be sending a long one, which moves only while it looks.
        self.group.and_then(|group| group.communicator.fetch(Tag::Total, Duration::ZERO));
        Ok(self.sum.is_some())
    }

    /// Ends the merge, and says whether the search goes on, which it cannot once the root has `most_visits`.
    /// It waits for the sum, if that has not come.
    pub fn take_in(&mut self, most_visits: u32, halt: &Halt) -> Result<bool> {
        let mut sum = self.sum.take().expect("a report comes first");
        while !sum.poll(Halt::PATIENCE)? {
            if halt.is_raised() {
                return Ok(false);
            }
        }
        let Report { gains, playouts, is_searching, cpu, workers } = sum.values;
        self.top.take_in(&mut Vec::new(), NodeId::ROOT, &gains);
        self.top.notes.workers = workers;
        (self.playouts, self.merges, self.cpu) = (self.playouts + playouts, self.merges + 1, cpu);
        let (forest, visits) = (self.top.forest, self.top.visits(NodeId::ROOT));
        forest.set_visits(TOP, visits, self.playouts);
        let goes_on = is_searching && !forest.is_solved(TOP) && visits < most_visits;
        if goes_on {
            self.top.notes.period = (playouts / self.top.workers() as u32).max(1);
        }
        Ok(goes_on)
    }
}
