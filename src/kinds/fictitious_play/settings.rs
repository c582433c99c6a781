//! The `[fictitious_play]` table.

use serde::{Deserialize, Serialize};

use crate::common::Result;
use crate::common::config::values::one_or_many;
use crate::common::config::{Fault, distinct, in_range, is_a_set, require};
use crate::methods::matrix_games::Method;

/// docs/reference.md describes each key.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "one_or_many")]
    pub method: Vec<Method>,
    #[serde(deserialize_with = "one_or_many")]
    pub lambda: Vec<usize>,
    pub gap: f64,
    pub max_evaluations: u64,
    pub truncation: f64,
    pub threads: usize,
    pub ranks: usize,
}

impl Settings {
    pub fn check(&self) -> Result<(), Fault> {
        let Self { method, lambda, .. } = self;
        require("method", is_a_set(method), "must list one method or more, each once")?;
        distinct("lambda", lambda, 64, "must list 1 to 64 values, each once")?;
        lambda.iter().try_for_each(|&lambda| in_range("lambda", lambda, 1..=65_536))?;
        in_range("gap", self.gap, 0.0..=1e100)?;
        in_range("max_evaluations", self.max_evaluations, 1..=1 << 55)?;
        in_range("truncation", self.truncation, 0.0..=0.99)?;
        in_range("threads", self.threads, 1..=1024)?;
        in_range("ranks", self.ranks, 1..=4096)
    }
}
