//! The rules of a race. docs/reference.md describes each key.

use serde::{Deserialize, Serialize};

use crate::common::config::values::{none, word};
use crate::common::config::{Fault, in_range, require};
use crate::methods::stats::{Bound, Sample, check_games};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Racing {
    pub lambda: usize,
    pub delta: f64,
    pub accept_above: f64,
    pub discard_below: f64,
    #[serde(deserialize_with = "word")]
    pub bound: Bound,
    #[serde(deserialize_with = "word")]
    pub sample: Sample,
    pub first_look: u64,
    #[serde(with = "none")]
    pub candidate_cap: Option<u64>,
    pub optimism: f64,
}

impl Default for Racing {
    fn default() -> Self {
        Self {
            lambda: 16,
            delta: 0.05,
            accept_above: 0.501,
            discard_below: 0.504,
            bound: Bound::Tighter,
            sample: Sample::Pair,
            first_look: 32,
            candidate_cap: Some(8192),
            optimism: 1.0,
        }
    }
}

impl Racing {
    /// That of the Grid'5000 report.
    pub fn report() -> Self {
        Self {
            bound: Bound::Hoeffding,
            sample: Sample::Game,
            candidate_cap: None,
            ..Self::default()
        }
    }

    /// For one candidate that is expected to win.
    pub fn of_one(self) -> Self {
        Self { lambda: 1, bound: Bound::Betting, candidate_cap: Some(1024), ..self }
    }

    pub fn check(&self) -> Result<(), Fault> {
        in_range("lambda", self.lambda, 1..=10_000)?;
        in_range("delta", self.delta, 1e-12..=0.999)?;
        in_range("accept_above", self.accept_above, 0.0..=0.999)?;
        in_range("discard_below", self.discard_below, 0.0..=1.0)?;
        let can_end = self.candidate_cap.is_some() || self.discard_below > self.accept_above;
        require(
            "discard_below",
            can_end,
            "must be above accept_above when there is no candidate_cap, or a race may never end",
        )?;
        check_games("first_look", self.first_look)?;
        in_range(
            "candidate_cap",
            self.candidate_cap.unwrap_or(self.first_look),
            self.first_look..=1 << 40,
        )?;
        in_range("optimism", self.optimism, 0.0..=100.0)
    }
}
