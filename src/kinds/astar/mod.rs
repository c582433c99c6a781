//! Job kind `astar`: Halme's experiment. Random 15-puzzles, in groups of one optimal length, are solved
//! by A*, and several times by A? and A! with each number of agents. It counts the nodes that the
//! winning agent opens.

mod report;
mod settings;
mod summary;
mod task;

use std::collections::{BTreeMap, HashSet};

use settings::Settings;
use task::{Instance, Measured, series};

use crate::common::config::{Reader, to_table};
use crate::common::{Result, Seed};
use crate::engine::search::astar::{Method, Variant};
use crate::kinds::shared::{Kind, Never};
use crate::runner::{Needs, TaskId};

pub struct Comparison {
    settings: Settings,
    seed: Seed,
    /// By length, and then by number.
    measured: BTreeMap<u8, BTreeMap<u64, Measured>>,
}

impl Comparison {
    /// The instances of a length that count.
    fn group(&self, length: u8) -> impl Iterator<Item = &Measured> {
        let group = self.measured.get(&length).map(|group| group.range(..self.settings.instances));
        group.into_iter().flatten().map(|(_, measured)| measured)
    }
}

impl Kind for Comparison {
    type Task = Instance;
    type Event = Never;
    type State = BTreeMap<u8, BTreeMap<u64, Measured>>;

    const NAME: &str = "astar";
    const TABLES: &[&str] = &["astar"];
    const BUDGETS: &[&str] = &["lengths", "instances"];

    fn read(job: &mut Reader, seed: u64) -> Result<Self> {
        let Variant { peek, reopen, reflection, queue, ties } = Variant::USUAL;
        let defaults = Settings {
            lengths: (40..=45).collect(),
            instances: 10,
            agents: vec![1, 2, 4, 6, 8],
            repeats: 5,
            peek,
            reopen,
            reflection,
            queue,
            ties,
            threads: 1,
            memory_mb: 2048,
            confidence: 0.95,
        };
        let settings: Settings = job.section("astar", to_table(&defaults), &[])?;
        job.check("astar", settings.check())?;
        Ok(Self { settings, seed: Seed::new(seed).named("astar"), measured: BTreeMap::new() })
    }

    fn needs(&self) -> Needs {
        Needs {
            threads: self.settings.threads,
            timed: self.settings.threads > 1,
            ..Needs::ONE_THREAD
        }
    }

    fn state(&mut self) -> &mut Self::State {
        &mut self.measured
    }

    /// Lowest numbers first, so that all groups grow together.
    fn wanted(&mut self, count: usize, busy: &HashSet<TaskId>) -> Vec<Instance> {
        let settings = &self.settings;
        let all = (0..settings.instances)
            .flat_map(|number| settings.lengths.iter().map(move |&length| (length, number)));
        let left = all.filter(|&(length, number)| {
            self.measured.get(&length).is_none_or(|group| !group.contains_key(&number))
                && !busy.contains(&TaskId(series(length), number))
        });
        let instance = |(length, number): (u8, u64)| Instance {
            length,
            number,
            seed: self.seed.child(length.into()).child(number),
            plain: settings.portfolio(Method::Plain, 1),
            portfolios: settings.portfolios().collect(),
            repeats: settings.repeats,
        };
        left.take(count).map(instance).collect()
    }

    fn record(&mut self, measured: Measured) -> Result<(), String> {
        self.measured.entry(measured.length).or_default().entry(measured.first).or_insert(measured);
        Ok(())
    }
}
