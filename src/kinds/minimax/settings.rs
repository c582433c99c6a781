//! The `[minimax]` table.

use serde::{Deserialize, Serialize};

use crate::common::Result;
use crate::common::config::values::{one_or_many, word};
use crate::common::config::{Fault, distinct, in_range, is_a_set, require};
use crate::engine::search::minimax::{MAX_DEPTH, Order};

/// docs/reference.md describes each key.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "one_or_many")]
    pub depth: Vec<u32>,
    #[serde(deserialize_with = "one_or_many")]
    pub order: Vec<Order>,
    #[serde(deserialize_with = "one_or_many")]
    pub threads: Vec<usize>,
    #[serde(deserialize_with = "one_or_many")]
    pub keys: Vec<usize>,
    pub runs: u64,
    #[serde(deserialize_with = "word")]
    pub scoring: Scoring,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scoring {
    Cpu,
    /// On a GPU as well.
    Gpu,
}

impl Settings {
    pub fn check(&self) -> Result<(), Fault> {
        let Self { depth, order, threads, keys, runs, .. } = self;
        distinct("depth", depth, 64, "must list one or more, each once")?;
        require("order", is_a_set(order), "must list one or more, each once")?;
        require(
            "order",
            self.scoring == Scoring::Cpu || order.contains(&Order::BreadthFirst),
            "must have \"breadth-first\", the only order that can score on a GPU",
        )?;
        distinct("threads", threads, 64, "must list 1 to 64, each once")?;
        require(
            "keys",
            keys.is_empty() || (keys.len() <= 64 && is_a_set(keys)),
            "must list up to 64, each once",
        )?;
        depth.iter().try_for_each(|&depth| in_range("depth", depth, 1..=MAX_DEPTH))?;
        threads.iter().try_for_each(|&threads| in_range("threads", threads, 1..=1024))?;
        keys.iter().try_for_each(|&keys| in_range("keys", keys, 1..=100_000_000))?;
        in_range("runs", *runs, 1..=1000)
    }
}
