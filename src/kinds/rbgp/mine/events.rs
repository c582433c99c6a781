//! The decisions of mining, as the log has them. docs/reference.md describes each.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::common::Estimate;
use crate::engine::mining::MinedPattern;
use crate::engine::patterns::Pattern;
use crate::kinds::shared::RecordCounts;
use crate::methods::stats::Tally;

/// The teacher has played, and the fit may begin.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub generation: u64,
    pub games: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub records: Option<RecordCounts>,
}

/// How a set is made from a fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The place of its patterns for the tree, among the fit's sets.
    pub halvings: usize,
    /// The agent's bias; or with a model, what the weights are multiplied by.
    pub scale: f64,
    pub guides: Vec<MinedPattern>,
}

/// A set, as it takes the place of an agent's patterns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    pub bias: f64,
    pub patterns: Vec<MinedPattern>,
    pub recipe: Recipe,
}

impl Bundle {
    pub fn plain_patterns(&self) -> Vec<Pattern> {
        self.patterns.iter().map(|mined| mined.pattern.clone()).collect()
    }
}

impl Display for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a bundle of {} patterns", self.patterns.len())?;
        if self.bias > 0.0 { write!(f, " with bias {}", self.bias) } else { Ok(()) }
    }
}

/// A fit has ended, and these are sifted.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Sets {
    pub generation: u64,
    pub positions: usize,
    pub loss: [f64; 2],
    pub sets: Vec<Recipe>,
}

/// A stage of a sift.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Sifted {
    pub generation: u64,
    /// From 1.
    pub stage: u32,
    pub games: u64,
    /// Each set that played, with its counts in all stages.
    pub counts: Vec<(usize, Tally)>,
    /// Those that go on, best first.
    pub left: Vec<usize>,
}

/// The playouts that the evolved agent made in the first baseline's time, in a round's validation at equal playouts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub round: u64,
    pub playouts: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EqualTime {
    #[serde(flatten)]
    pub terms: Terms,
    pub games: u64,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub counts: Tally,
    /// Of the two players.
    pub cpu_seconds: [f64; 2],
}
