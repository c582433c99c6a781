//! What a job would take on a number of cores. Its real state machine runs on a simulated cluster, and the
//! results of its games are drawn at random.
//!
//! Agents get slower as they gain patterns. So now and then a task is really played, and the latest of those
//! set the time of the others.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::simulation::Simulation;
use super::trial::{Cost, Trial};
use crate::common::{Error, Result, Unit};
use crate::runner::experiment::{KindEntry, Needs, Simulate, Simulated};
use crate::runner::job::plan::Plan;
use crate::runner::worker::messages::Work;

/// For the tasks that are really played.
const SAMPLING_TIME: Duration = Duration::from_secs(8);
/// A simulation that takes longer is cut short, and the rest of the run is taken to go as its start did.
const SIMULATION_TIME: Duration = Duration::from_secs(30);
const LATEST_SAMPLES: usize = 4;
const MOST_CORES_A_NODE: usize = 32;

pub struct Prediction {
    /// The share of the cores' time that goes to games that count.
    pub efficiency: f64,
    /// For what is left of the job. `None` if no budget limits it.
    pub hours: Option<f64>,
}

impl Prediction {
    /// `None` if the job's tasks are not games, or their time is not known.
    pub(in crate::runner) fn new(
        plan: &Plan,
        runs: &[Cost],
        cores: usize,
        trial: Trial,
        kinds: &[KindEntry],
    ) -> Result<Option<Self>> {
        let known = runs.iter().find(|run| run.core_seconds_a_game.is_some());
        let Some((simulate, known)) = kinds[plan.kind].simulate.zip(known) else { return Ok(None) };
        let timed =
            runs.iter().map(|run| if run.core_seconds_a_game.is_some() { run } else { known });
        let costs =
            HashMap::from_iter(timed.enumerate().map(|(index, run)| (plan.name(index), run)));
        let games_left: Option<u64> = runs.iter().map(|run| run.games_left).sum();
        let all_games =
            games_left.map(|left| left + runs.iter().map(|run| run.games_done).sum::<u64>());
        let mut timer = Timer::new(simulate, trial, plan.needs, costs, all_games);

        let out = tempfile::tempdir()
            .map_err(|cause| Error::file("write in", &std::env::temp_dir(), cause))?;
        let (nodes, cores_a_node) = nodes_of(cores, plan.needs, trial);
        let simulation = Simulation {
            nodes,
            cores_a_node,
            charges_cpu: true,
            losses: None,
            time_limit: Some(SIMULATION_TIME),
        };
        let plan = plan.afresh_in(out.path());
        let (ending, core_seconds) = simulation.run(&plan, &mut |work, _| timer.perform(work))?;

        let games = counted_games(&ending.summary.parse().unwrap_or_default(), plan.unit) as f64;
        let seconds = core_seconds / (nodes * cores_a_node) as f64;
        let useful = games * timer.core_seconds / timer.games.max(1) as f64;
        let simulated = if ending.finished { all_games.map(|all| all as f64) } else { Some(games) };
        let by_games = match games_left.zip(simulated) {
            Some((left, simulated)) => (simulated > 0.0).then(|| seconds * left as f64 / simulated),
            None => ending.finished.then_some(seconds),
        };
        let by_time: Option<Duration> = runs.iter().map(|run| run.time_left).sum();
        let limits = by_games.into_iter().chain(by_time.map(|time| time.as_secs_f64()));
        Ok(Some(Self {
            efficiency: (useful / (seconds * cores as f64)).min(1.0),
            hours: limits.reduce(f64::min).map(|seconds| seconds / 3600.0),
        }))
    }
}

/// The nodes, and the cores of each. A player that spans ranks has a node for each.
fn nodes_of(cores: usize, needs: Needs, trial: Trial) -> (usize, usize) {
    let threads = trial.threads_of_a_task(needs).min(cores);
    let most = if needs.ranks > 1 { 1 } else { MOST_CORES_A_NODE / threads };
    let tasks =
        (2..=most).rev().find(|&tasks| (cores / threads).is_multiple_of(tasks)).unwrap_or(1);
    (cores / threads / tasks, tasks * threads)
}

/// From the summary of a run or of a sweep.
fn counted_games(summary: &Value, unit: Unit) -> u64 {
    let runs = summary["runs"].as_array().into_iter().flatten();
    summary[unit.many]
        .as_u64()
        .unwrap_or_else(|| runs.map(|run| counted_games(&run["summary"], unit)).sum())
}

/// Gives each simulated task its time.
struct Timer<'a> {
    simulate: Simulate,
    trial: Trial,
    needs: Needs,
    /// By the name of a run, what its first tasks cost.
    costs: HashMap<&'a str, &'a Cost>,
    /// The latest tasks that were really played, as multiples of those costs. A small task leaves vector
    /// lanes empty, so they are kept by the logarithm of their games.
    samples: BTreeMap<u32, VecDeque<f64>>,
    sampling_time: Duration,
    started: Instant,
    all_games: Option<u64>,
    tasks: usize,
    games: u64,
    core_seconds: f64,
}

impl<'a> Timer<'a> {
    fn new(
        simulate: Simulate,
        trial: Trial,
        needs: Needs,
        costs: HashMap<&'a str, &'a Cost>,
        all_games: Option<u64>,
    ) -> Self {
        let (samples, sampling_time, tasks, games, core_seconds) = Default::default();
        let started = Instant::now();
        Self {
            simulate,
            trial,
            needs,
            costs,
            samples,
            sampling_time,
            started,
            all_games,
            tasks,
            games,
            core_seconds,
        }
    }

    fn perform(&mut self, work: &Work) -> Result<(String, Duration)> {
        let (Simulated { games, cost, like, seconds: besides, output }, cores) =
            ((self.simulate)(&work.task)?, self.trial.cores_of_a_task(self.needs) as f64);
        let Cost { core_seconds_a_game, typical_seconds, .. } = self.costs[work.label.run.as_str()];
        let usual = core_seconds_a_game.unwrap_or_default() * cost.unwrap_or(games as f64) / cores;
        let besides = besides + like.map_or(0.0, |(place, times)| typical_seconds[place] * times);
        let size = games.max(1).ilog2();
        let is_due = self.sampling_time <= SAMPLING_TIME.mul_f64(self.progress());
        let has_time = usual < SAMPLING_TIME.saturating_sub(self.sampling_time).as_secs_f64();
        if cost.is_none() && has_time && (is_due || !self.samples.contains_key(&size)) {
            let (share_done, time) = self.trial.time(&work.task, self.needs, SAMPLING_TIME)?;
            self.sampling_time += time;
            let samples = self.samples.entry(size).or_default();
            samples.push_front(time.as_secs_f64() / share_done.max(0.1) / usual);
            samples.truncate(LATEST_SAMPLES);
        }
        let seconds = besides
            + usual
                * self
                    .samples
                    .get(&size)
                    .map_or(1.0, |samples| samples[self.tasks % samples.len()]);
        self.tasks += 1;
        self.games += games;
        self.core_seconds += seconds * cores;
        Ok((output, Duration::from_secs_f64(seconds)))
    }

    /// The share of the simulation that has passed.
    fn progress(&self) -> f64 {
        let by_games = self.all_games.map_or(0.0, |all| self.games as f64 / all.max(1) as f64);
        by_games.max(self.started.elapsed().div_duration_f64(SIMULATION_TIME))
    }
}
