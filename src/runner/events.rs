//! The lines that the runner itself logs, whatever the experiment.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename = "start")]
pub struct Start {
    pub format: u32,
    /// RFC 3339, in UTC.
    pub time: String,
    pub version: String,
    pub signature: String,
    pub simd: String,
    /// Text, since JSON readers round 64-bit numbers.
    pub seed: String,
    pub ranks: Vec<RankInfo>,
    /// The job as it stood at this start: its budgets may differ from job.toml's.
    pub job: toml::Value,
}

#[derive(Serialize, Deserialize)]
pub struct RankInfo {
    pub host: String,
    pub threads: usize,
}

#[derive(Serialize)]
#[serde(tag = "event", rename = "result")]
pub struct Finished<'a, O> {
    #[serde(flatten)]
    pub output: &'a O,
    pub rank: usize,
}

#[derive(Serialize)]
#[serde(tag = "event", rename = "stop")]
pub struct Stop<'a> {
    pub reason: &'a str,
    pub finished: bool,
}
