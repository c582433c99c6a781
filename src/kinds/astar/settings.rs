//! The `[astar]` table.

use serde::{Deserialize, Serialize};

use crate::common::Result;
use crate::common::config::values::{one_or_many, word};
use crate::common::config::{Fault, distinct, in_range};
use crate::engine::search::astar::{Method, Portfolio, Queue, Ties, Variant};

/// docs/reference.md describes each key.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "one_or_many")]
    pub lengths: Vec<u8>,
    pub instances: u64,
    #[serde(deserialize_with = "one_or_many")]
    pub agents: Vec<usize>,
    pub repeats: u64,
    pub peek: usize,
    pub reopen: bool,
    pub reflection: bool,
    #[serde(deserialize_with = "word")]
    pub queue: Queue,
    #[serde(deserialize_with = "word")]
    pub ties: Ties,
    pub threads: usize,
    pub memory_mb: usize,
    pub confidence: f64,
}

impl Settings {
    pub fn check(&self) -> Result<(), Fault> {
        distinct("lengths", &self.lengths, 64, "must list one or more, each once")?;
        // Random puzzles of other lengths are too rare to find.
        self.lengths.iter().try_for_each(|&length| in_range("lengths", length, 25..=66))?;
        in_range("instances", self.instances, 1..=10_000)?;
        distinct("agents", &self.agents, 64, "must list 1 to 64, each once")?;
        self.agents.iter().try_for_each(|&agents| in_range("agents", agents, 1..=1024))?;
        in_range("repeats", self.repeats, 1..=101)?;
        in_range("peek", self.peek, 1..=65_536)?;
        in_range("threads", self.threads, 1..=1024)?;
        in_range("memory_mb", self.memory_mb, 1..=1 << 24)?;
        in_range("confidence", self.confidence, 0.5..=0.999_999)
    }

    /// Those that are held against A*.
    pub fn portfolios(&self) -> impl Iterator<Item = Portfolio> {
        let methods = [Method::Random, Method::Cooperative].into_iter();
        methods.flat_map(move |method| {
            self.agents.iter().map(move |&agents| self.portfolio(method, agents))
        })
    }

    pub fn portfolio(&self, method: Method, agents: usize) -> Portfolio {
        let Self { peek, reopen, reflection, queue, ties, threads, memory_mb, .. } = *self;
        Portfolio {
            method,
            agents,
            threads,
            variant: Variant { peek, reopen, reflection, queue, ties },
            memory_mb,
        }
    }
}
