//! The decisions of a tuning job, as the log has them. docs/reference.md describes each.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::methods::evolution::Gaussian;
use crate::methods::iterated_racing::{Draw, Stage};
use crate::methods::stats::Record;

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", bound = "R: Record")]
pub enum Event<R> {
    /// Of an evolution strategy, or of SPSA.
    #[serde(rename = "tune_generation")]
    Generation(Generation<R>),
    #[serde(rename = "tune_draw")]
    Draw {
        generation: u64,
        #[serde(flatten)]
        draw: Draw<R>,
    },
    #[serde(rename = "tune_stage")]
    Stage {
        generation: u64,
        /// From 1.
        stage: u32,
        #[serde(flatten)]
        outcome: Stage<R>,
        /// After the last stage of a generation: the best settings so far.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parameters: Option<Value>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "R: Record")]
pub struct Generation<R> {
    pub generation: u64,
    /// The results of each candidate, unless it is a point of a test function.
    pub counts: Vec<R>,
    /// In SPSA, σ is the next perturbation.
    #[serde(flatten)]
    pub next: Gaussian,
    /// At the new mean: a match's settings, or a function's value without noise.
    pub parameters: Option<Value>,
    pub value: Option<f64>,
}
