//! The `[scaling]` table. docs/reference.md describes each key.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::common::Result;
use crate::common::config::values::{Time, Written, none, one_or_many, word};
use crate::common::config::{Fault, Reader, distinct, in_range, is_a_set, require, to_table};
use crate::engine::play::Agent;
use crate::engine::search::mcts::{Budget, MAX_VISITS, Period, Scheme};
use crate::methods::stats::check_games;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Workers {
    Threads,
    Ranks,
    Emulated,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rival {
    /// The same setup with the next smaller number of workers.
    #[serde(alias = "half")]
    Fewer,
    /// One worker with the budget of all.
    Sequential,
    /// That one, and those with a quarter of its budget, a sixteenth, and so on.
    Worth,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
struct MergePeriod(#[serde(with = "none")] Option<Written<Period>>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "word")]
    pub workers_are: Workers,
    #[serde(deserialize_with = "one_or_many")]
    pub workers: Vec<usize>,
    #[serde(deserialize_with = "one_or_many")]
    scheme: Vec<Scheme>,
    #[serde(deserialize_with = "one_or_many")]
    merge_period: Vec<MergePeriod>,
    #[serde(deserialize_with = "one_or_many")]
    share_depth: Vec<u32>,
    #[serde(deserialize_with = "one_or_many")]
    pub against: Vec<Rival>,
    pub games: u64,
    pub confidence: f64,
    pub speed_runs: u64,
    pub speed_time: Written<Time>,
}

/// A way to search, apart from the number of workers.
#[derive(Clone, Copy, PartialEq)]
pub struct Setup {
    pub scheme: Scheme,
    pub merges: bool,
    pub period: Option<Period>,
    pub share_depth: u32,
}

impl Display for Setup {
    /// As in `root/20ms/depth3`.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.scheme.name())?;
        match (self.merges, self.period, self.share_depth) {
            (false, ..) => Ok(()),
            (_, None, _) => f.write_str("/end"),
            (_, Some(period), 0) => write!(f, "/{period}"),
            (_, Some(period), depth) => write!(f, "/{period}/depth{depth}"),
        }
    }
}

impl Settings {
    pub fn read(job: &mut Reader, agent: &Agent) -> Result<Self> {
        job.value("scaling.workers_are", "threads".to_owned())?;
        let workers_are = job.choice("scaling.workers_are", &["threads", "ranks", "emulated"])?;
        let workers_are =
            [Workers::Threads, Workers::Ranks, Workers::Emulated][workers_are.unwrap_or(0)];
        let period = agent.spread.period().filter(|period| {
            workers_are != Workers::Emulated || matches!(period, Period::Playouts(_))
        });
        let has_period = job.get::<toml::Value>("scaling.merge_period")?.is_some();

        let defaults = Self {
            workers_are,
            workers: vec![1, 2],
            scheme: if workers_are == Workers::Ranks {
                vec![agent.spread.scheme]
            } else {
                vec![Scheme::Tree, Scheme::Root, Scheme::Leaf]
            },
            merge_period: vec![MergePeriod(period.map(Written))],
            share_depth: vec![agent.spread.share_depth],
            against: vec![Rival::Fewer, Rival::Sequential, Rival::Worth],
            games: 200,
            confidence: 0.95,
            speed_runs: 9,
            speed_time: Written(Time(Duration::from_millis(500))),
        };
        let mut settings: Self = job.section("scaling", to_table(&defaults), &["random_moves"])?;
        if let Budget::Playouts(playouts) = agent.budget
            && !has_period
            && period.is_none()
            && settings.scheme.contains(&Scheme::Split)
        {
            settings.merge_period = vec![MergePeriod(Some(Written(Period::usual_for(playouts))))];
            job.fill_in("scaling.merge_period", &settings.merge_period)?;
        }
        job.check("scaling", settings.check(agent))?;
        let is_one_worker = agent.spread.ranks == 1
            && !agent.spread.emulate
            && (agent.spread.threads == Some(1) || workers_are == Workers::Ranks);
        job.require(
            "agent",
            is_one_worker,
            "is one worker; give the threads or ranks as scaling.workers",
        )?;
        Ok(settings)
    }

    fn check(&self, agent: &Agent) -> Result<(), Fault> {
        let Self { workers, merge_period, share_depth, .. } = self;
        require(
            "workers",
            (1..=64).contains(&workers.len()) && workers.is_sorted_by(|a, b| a < b),
            "must list 1 to 64 numbers, each above the last",
        )?;
        let most = if self.workers_are == Workers::Ranks { 4096 } else { 1024 };
        workers.iter().try_for_each(|&count| in_range("workers", count, 1..=most))?;
        require("scheme", is_a_set(&self.scheme), "must list one or more, each once")?;
        require("against", is_a_set(&self.against), "must list one or more, each once")?;
        distinct("merge_period", merge_period, 16, "must list 1 to 16, each once")?;
        distinct("share_depth", share_depth, 16, "must list 1 to 16, each once")?;
        if self.games > 0 {
            check_games("games", self.games)?;
        }
        in_range("confidence", self.confidence, 0.5..=0.999_999)?;
        in_range("speed_runs", self.speed_runs, 0..=1000)?;
        let is_emulated = self.workers_are == Workers::Emulated;
        let has_clock = |&MergePeriod(period)| matches!(period, Some(Written(Period::Time(_))));
        require(
            "merge_period",
            !is_emulated || !merge_period.iter().any(has_clock),
            "emulated workers have no clock: give playouts, or \"none\"",
        )?;
        match agent.budget {
            Budget::Time(_) => require(
                "workers_are",
                !is_emulated,
                "emulated workers have no clock: give agent.playouts",
            ),
            Budget::Playouts(playouts) => {
                let most = u64::from(playouts) * workers[workers.len() - 1] as u64;
                require(
                    "workers",
                    most <= MAX_VISITS.into(),
                    format!("times agent.playouts may be {MAX_VISITS} at most"),
                )
            }
        }
    }

    /// Merge settings count only where trees merge, and the depth only where they do so before the end.
    pub fn setups(&self) -> Vec<Setup> {
        let mut setups = Vec::new();
        for &scheme in &self.scheme {
            let merges = scheme.has_private_trees() || self.workers_are == Workers::Ranks;
            for period in self
                .merge_period
                .iter()
                .map(|period| period.0.map(|period| period.0).filter(|_| merges))
            {
                for &depth in &self.share_depth {
                    let has_depth = period.is_some() && scheme != Scheme::Split;
                    let setup = Setup {
                        scheme,
                        merges,
                        period,
                        share_depth: if has_depth { depth } else { 0 },
                    };
                    if !setups.contains(&setup) {
                        setups.push(setup);
                    }
                }
            }
        }
        setups
    }

    pub fn fewer_than(&self, workers: usize) -> Option<usize> {
        self.workers.iter().copied().rfind(|&fewer| fewer < workers)
    }
}
