//! Says what a job would take, from a short trial of its first tasks. It leaves nothing behind.

pub mod prediction;
pub mod simulation;
pub mod trial;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::experiment::KindEntry;
use super::state::RunState;
use crate::common::{Halt, Result, Unit};
use crate::runner::cluster::Rank;
use crate::runner::coordinator::MOST_OPEN_RUNS;
use crate::runner::job::plan::Plan;
use crate::runner::worker::layout::Layout;
use prediction::Prediction;
use trial::{Cost, Trial};

/// For all trials together, unless that leaves one less than the shortest.
const TRIAL_TIME: Duration = Duration::from_secs(4);
const SHORTEST_TRIAL: Duration = Duration::from_millis(500);

pub struct Check {
    pub kind: &'static str,
    pub unit: Unit,
    pub layout: Layout,
    pub runs: Vec<Cost>,
    /// That of its first run.
    pub width: Option<u64>,
    /// Only if a number of cores was asked about, and the job can be simulated.
    pub prediction: Option<Prediction>,
}

impl Check {
    /// The cores that a run has while it is open. Those of a sweep share them.
    pub fn cores_of_a_run(&self) -> f64 {
        let slots =
            self.layout.roles.iter().enumerate().map(|(rank, role)| role.slots(Rank(rank))).sum();
        let open =
            self.runs.iter().filter(|run| !run.is_finished).count().min(MOST_OPEN_RUNS).min(slots);
        self.layout.threads.iter().sum::<usize>() as f64 / open.max(1) as f64
    }

    pub(in crate::runner) fn new(
        plan: &Plan,
        layout: Layout,
        cores: Option<usize>,
        kinds: &[KindEntry],
    ) -> Result<Self> {
        // Runs that differ only in their seeds cost the same.
        let setting = |index| {
            let values = plan.point(index).into_iter().flat_map(|point| &point.values);
            format!("{:?}", values.filter(|(key, _)| *key != "seed").collect::<Vec<_>>())
        };
        let settings = (0..plan.len()).map(setting).collect::<HashSet<_>>().len();
        let trial = Trial { perform: kinds[plan.kind].perform, threads: layout.threads[0] };
        let time = (TRIAL_TIME / settings as u32).max(SHORTEST_TRIAL);
        let (mut trials, mut runs) = (HashMap::new(), Vec::new());
        for index in 0..plan.len() {
            let state = RunState::load(&plan.directory(index), plan.job(index)?, &Halt::default())?;
            let (progress, is_finished) =
                (state.experiment.progress(), state.finish_reason().is_some());
            let elapsed = state.history.elapsed();
            if !is_finished && !trials.contains_key(&setting(index)) {
                trials.insert(
                    setting(index),
                    trial.core_seconds_a_game(state.experiment, elapsed, time)?,
                );
            }
            let (core_seconds_a_game, typical_seconds) =
                trials.get(&setting(index)).cloned().flatten().unzip();
            runs.push(Cost {
                name: plan.directory(index).display().to_string(),
                is_finished,
                games_done: progress.games,
                games_left: progress.most_games.map(|most| most.saturating_sub(progress.games)),
                time_left: progress.most_time.map(|most| most.saturating_sub(elapsed)),
                core_seconds_a_game,
                typical_seconds: typical_seconds.unwrap_or_default(),
            });
        }
        let predict = |cores| Prediction::new(plan, &runs, cores, trial, kinds);
        let prediction = cores.map(predict).transpose()?.flatten();
        let width = plan.job(0)?.width;
        Ok(Self { kind: kinds[plan.kind].name, unit: plan.unit, layout, runs, width, prediction })
    }
}
