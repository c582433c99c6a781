//! Job kind `minimax`: Chen and Ji's tables. It times depth-limited searches of Connect Four from the
//! empty board, and inserts into the lock-free table beside a locked map.

mod report;
mod settings;
mod summary;
mod task;

use std::collections::{BTreeMap, HashSet};

use settings::{Scoring, Settings};
use task::{Search, Timed, Timing, Work};

use crate::common::Result;
use crate::common::config::{Reader, to_table};
use crate::engine::search::minimax::{Minimax, Order};
use crate::kinds::shared::{Kind, Never};
use crate::runner::{Needs, TaskId};

pub struct Timings {
    settings: Settings,
    /// By series, and then by run.
    timed: BTreeMap<String, BTreeMap<u64, Timed>>,
}

impl Timings {
    /// Those on a GPU are first, so that a job that has none fails at once.
    fn searches(&self) -> impl Iterator<Item = Search> {
        let Settings { depth, order, threads, scoring, .. } = &self.settings;
        let on_gpu = (*scoring == Scoring::Gpu).then_some((Order::BreadthFirst, true));
        let methods = on_gpu.into_iter().chain(order.iter().map(|&order| (order, false)));
        let kinds = methods.flat_map(move |method| depth.iter().map(move |&depth| (method, depth)));
        kinds.flat_map(move |((order, on_gpu), depth)| {
            let search =
                move |&threads| Search { minimax: Minimax { depth, order, threads }, on_gpu };
            threads.iter().map(search)
        })
    }

    /// Each number of keys with each number of threads.
    fn fillings(&self) -> impl Iterator<Item = (usize, usize)> {
        let Settings { keys, threads, .. } = &self.settings;
        keys.iter().flat_map(move |&keys| threads.iter().map(move |&threads| (keys, threads)))
    }

    fn works(&self) -> impl Iterator<Item = Work> {
        let fillings = self.fillings().flat_map(|(keys, threads)| {
            [Work::LockFree { keys, threads }, Work::Locked { keys, threads }]
        });
        self.searches().map(Work::Search).chain(fillings)
    }

    fn runs_of(&self, work: Work) -> impl Iterator<Item = &Timed> + Clone {
        let runs = self.timed.get(&work.series()).map(|runs| runs.range(..self.settings.runs));
        runs.into_iter().flatten().map(|(_, timed)| timed)
    }

    /// Each run goes through all the work, so that a drifting machine favours none.
    fn next(&self) -> Option<Timing> {
        let done = self.works().map(|work| (self.runs_of(work).count() as u64, work));
        let (run, work) = done.min_by_key(|(runs, _)| *runs)?;
        (run < self.settings.runs).then_some(Timing { work, run })
    }
}

impl Kind for Timings {
    type Task = Timing;
    type Event = Never;
    type State = BTreeMap<String, BTreeMap<u64, Timed>>;

    const NAME: &str = "minimax";
    const TABLES: &[&str] = &["minimax"];
    const BUDGETS: &[&str] = &["depth", "order", "threads", "keys", "runs", "scoring"];

    fn read(job: &mut Reader, _: u64) -> Result<Self> {
        let defaults = Settings {
            depth: vec![3, 5, 7, 9],
            order: vec![Order::BreadthFirst, Order::DepthFirst],
            threads: vec![1, 2],
            keys: vec![1000, 10_000, 100_000, 1_000_000],
            runs: 5,
            scoring: Scoring::Cpu,
        };
        let settings: Settings = job.section("minimax", to_table(&defaults), &[])?;
        job.check("minimax", settings.check()).map(|()| Self { settings, timed: BTreeMap::new() })
    }

    fn needs(&self) -> Needs {
        Needs {
            threads: self.settings.threads.iter().copied().fold(1, usize::max),
            timed: true,
            quiet: true,
            ..Needs::ONE_THREAD
        }
    }

    fn state(&mut self) -> &mut Self::State {
        &mut self.timed
    }

    /// One at a time, since other work would share its caches and clock speed.
    fn wanted(&mut self, _: usize, busy: &HashSet<TaskId>) -> Vec<Timing> {
        Vec::from_iter(self.next().filter(|_| busy.is_empty()))
    }

    fn record(&mut self, timed: Timed) -> Result<(), String> {
        self.timed.entry(timed.series.clone()).or_default().entry(timed.run).or_insert(timed);
        Ok(())
    }
}
