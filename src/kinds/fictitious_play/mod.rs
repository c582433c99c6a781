//! Job kind `fictitious-play`: solves one matrix game with each method, at each batch size.
//!
//! Each solver is a task. A large matrix is also divided among the threads and ranks of its worker.

mod parallel;
mod records;
mod report;
mod settings;
mod sheet;
mod source;
mod summary;
mod task;

use std::collections::{BTreeMap, HashSet};

use settings::Settings;
use source::Source;
use task::{Solve, Solved, series};

use crate::common::config::{Reader, to_table};
use crate::common::{Result, Seed};
use crate::kinds::shared::{Kind, Never};
use crate::methods::matrix_games::{Goal, Method, Recipe, Solution};
use crate::runner::{Needs, TaskId};

pub struct Solvers {
    settings: Settings,
    source: Source,
    seed: Seed,
    /// By series.
    solutions: BTreeMap<String, Solution>,
}

impl Solvers {
    fn recipes(&self) -> impl Iterator<Item = Recipe> {
        let Settings { method, lambda, truncation, .. } = &self.settings;
        method.iter().flat_map(move |&method| {
            lambda.iter().map(move |&lambda| Recipe {
                method,
                lambda,
                noise: self.source.noise,
                truncation: *truncation,
                seed: self.seed,
            })
        })
    }

    fn solution(&self, recipe: &Recipe) -> Option<&Solution> {
        self.solutions.get(&series(recipe, self.settings.gap))
    }

    fn has_reached_gap(&self, solution: &Solution) -> bool {
        self.source.problem.gap(solution.last().bounds) <= self.settings.gap
    }

    /// One that ended under a smaller budget is made again, and goes the same way further.
    fn is_done(&self, recipe: &Recipe) -> bool {
        self.solution(recipe).is_some_and(|solution| {
            self.has_reached_gap(solution)
                || solution.last().evaluations >= self.settings.max_evaluations
        })
    }
}

impl Kind for Solvers {
    type Task = Solve;
    type Event = Never;
    type State = BTreeMap<String, Solution>;

    const NAME: &str = "fictitious-play";
    const TABLES: &[&str] = &["matrix", "fictitious_play"];
    const BUDGETS: &[&str] = &["method", "lambda", "gap", "max_evaluations", "threads", "ranks"];

    fn read(job: &mut Reader, seed: u64) -> Result<Self> {
        let source = Source::read(job, Seed::new(seed).named("matrix"))?;
        let defaults = Settings {
            method: vec![Method::Kummer],
            lambda: vec![1],
            gap: 0.01,
            max_evaluations: 10_000_000_000,
            truncation: 0.7,
            threads: 1,
            ranks: 1,
        };
        let settings: Settings = job.section("fictitious_play", to_table(&defaults), &[])?;
        job.check("fictitious_play", settings.check())?;
        Ok(Self {
            settings,
            source,
            seed: Seed::new(seed).named("solver"),
            solutions: BTreeMap::new(),
        })
    }

    fn needs(&self) -> Needs {
        let Settings { threads, ranks, .. } = self.settings;
        Needs { threads, ranks, all_threads: ranks > 1, ..Needs::ONE_THREAD }
    }

    fn state(&mut self) -> &mut Self::State {
        &mut self.solutions
    }

    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Solve> {
        let goal = Goal {
            problem: self.source.problem,
            gap: self.settings.gap,
            max_evaluations: self.settings.max_evaluations,
        };
        let left = self.recipes().filter(|recipe| {
            !self.is_done(recipe) && !busy.contains(&TaskId(series(recipe, self.settings.gap), 0))
        });
        left.take(count)
            .map(|recipe| Solve { matrix: self.source.matrix.clone(), recipe, goal })
            .collect()
    }

    fn record(&mut self, Solved { series, solution }: Solved) -> Result<(), String> {
        let shape = self.source.matrix.shape();
        if [0, 1].iter().any(|&side| {
            solution.strategies[side].iter().any(|&(strategy, _)| strategy >= shape[side])
        }) {
            return Err("the matrix has no such strategy".into());
        }
        let kept = self.solutions.entry(series).or_default();
        if solution.last().rounds > kept.last().rounds {
            *kept = solution;
        }
        Ok(())
    }
}
