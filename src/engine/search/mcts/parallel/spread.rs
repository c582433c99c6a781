//! How a search is spread over threads and ranks. That belongs to a job, so an agent's own file leaves it out.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::parallelism::{Parallelism, Scheme};
use crate::common::config::keys;
use crate::common::config::values::{Time, Written, auto, none, word};

keys! {
    /// docs/reference.md describes each key.
    pub struct Spread() {
        /// The workers of a rank. With none, there is one; or in a search that spans ranks, one for each thread.
        #[serde(with = "auto")]
        threads: Option<usize> = None, in 1..=1024;
        ranks: usize = 1, in 1..=4096;
        /// With none, trees merge only at the end.
        #[serde(with = "none")]
        merge_period: Option<Written<Period>> = Some(Written(Period::Time(Duration::from_millis(20))));
        /// The deepest nodes that merge. The root has depth 0.
        share_depth: u32 = 0, in 0..=16;
        /// The least share of the root's visits that a node below it needs.
        share_visits: f64 = 0.05, in 0.001..=1.0;
        #[serde(deserialize_with = "word")]
        scheme: Scheme = Scheme::Tree;
        #[serde(with = "auto")]
        leaf_playouts: Option<usize> = None, in 1..=1024;
        /// Whether one thread stands in for all the workers.
        emulate: bool = false;
    }
}

impl Spread {
    /// Those of a rank. `None` is all the threads that it has.
    pub fn workers(&self) -> Option<usize> {
        self.threads.or((self.ranks == 1).then_some(1))
    }

    pub fn real_threads(&self) -> Option<usize> {
        if self.emulate { Some(1) } else { self.workers() }
    }

    /// On a rank that has `threads` to give.
    pub fn parallelism(&self, threads: usize) -> Parallelism {
        Parallelism::new(self.scheme, self.workers().unwrap_or(threads).max(1), self.leaf_playouts)
    }

    pub fn period(&self) -> Option<Period> {
        self.merge_period.map(|period| period.0)
    }

    /// Nodes that had their share of the visits early on stay shared, so there is room for a few times as many as have it at once.
    pub fn most_nodes(&self) -> usize {
        ((4.0 * f64::from(self.share_depth) / self.share_visits) as usize).clamp(64, 8192)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Period {
    Time(Duration),
    /// Of each tree.
    Playouts(u32),
}

impl Period {
    /// For workers of a split tree that have no clock, and this many playouts each.
    pub fn usual_for(playouts: u32) -> Self {
        const MERGES: u32 = 25;
        Self::Playouts(playouts.div_ceil(MERGES).max(1))
    }
}

impl Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Time(time) => Time(time).fmt(f),
            Self::Playouts(playouts) => playouts.fmt(f),
        }
    }
}

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(playouts @ 1..) => Ok(Self::Playouts(playouts)),
            _ => text
                .parse()
                .map(|Time(time)| Self::Time(time))
                .map_err(|cause| format!("{cause}, or a number of playouts")),
        }
    }
}
