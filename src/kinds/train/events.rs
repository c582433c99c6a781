//! The decisions of a training job, as the log has them. docs/reference.md describes their fields.

use serde::{Deserialize, Serialize};

use crate::kinds::shared::RecordCounts;
use crate::methods::racing::Look;
use crate::methods::stats::Tally;

/// The letters that begin the names of a generation's series. Its number follows.
pub const RACE: char = 'g';
pub const MILESTONE: char = 'm';
pub const SERIES: [char; 3] = [RACE, MILESTONE, 's'];

#[derive(Serialize, Deserialize)]
#[serde(tag = "event")]
pub enum Event {
    #[serde(rename = "train_terms")]
    Terms(Terms),
    #[serde(rename = "train_records")]
    Records(RecordCounts),
    #[serde(rename = "train_generation")]
    Generation(Generation),
}

/// Those of a validation. They are logged, so that another fit of the costs cannot change its games.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Terms {
    /// Those of a starting agent that has no model.
    pub playouts: Option<u32>,
    /// Those that open each pair.
    pub random_moves: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Generation {
    /// From 1.
    pub generation: u64,
    pub games: u64,
    /// Those of them that the newest model played against itself.
    #[serde(default)]
    pub self_play: u64,
    /// At the candidate, if one is due.
    pub look: Option<Look>,
    /// The pairs that the candidate played besides those of its race.
    pub milestone: Tally,
    pub lesson: Option<LessonRecord>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LessonRecord {
    pub positions: u64,
    pub policy_loss: f64,
    pub value_loss: f64,
    /// Of the model with the lesson's weights.
    pub sha256: String,
    /// What those count for in the running mean. With none, the run keeps no mean, and its result is its best model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub share: Option<f64>,
}
