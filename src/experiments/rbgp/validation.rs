//! The evolved agent against the first baseline, on games that no race has seen.
//!
//! Races pick winners, so their scores flatter. These games are fixed in number before the first is
//! played, and a run that is extended plays a new round.

use serde::{Deserialize, Serialize};

use crate::stats::{Estimate, Tally};

/// The end of a search, and the validation that follows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// From 1.
    pub round: u64,
    /// The budget that ended the search.
    pub reason: String,
    /// At each budget.
    pub games: u64,
    /// The playouts a move to validate at. `None` is the agent's own time a move.
    pub playouts: Vec<Option<u32>>,
}

/// The result at one budget.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    pub round: u64,
    pub playouts: Option<u32>,
    pub games: u64,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub counts: Tally,
}

/// A baseline against the first, on the way. It serves the report's curve, and decides nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Milestone {
    /// The acceptances that made this baseline.
    pub accepted: usize,
    pub games: u64,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub counts: Tally,
}

impl Round {
    pub fn series(&self, budget: usize) -> String {
        format!("v{}n{budget}", self.round)
    }
}

impl std::fmt::Display for Validation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let budget =
            self.playouts.map(|playouts| format!(" at {playouts} playouts")).unwrap_or_default();
        write!(
            f,
            "{} against the first baseline in {} fresh games{budget}",
            self.estimate, self.games
        )
    }
}
