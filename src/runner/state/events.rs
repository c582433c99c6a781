//! The lines that the runner itself logs, whatever the experiment.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// Any other event is an experiment's decision.
pub const RUNNER_EVENTS: [&str; 8] =
    ["start", "join", "leave", "refused", "result", "lost", "alive", "stop"];

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename = "start")]
pub struct Start {
    pub format: u32,
    /// RFC 3339, in UTC.
    pub time: String,
    pub version: String,
    #[serde(default)]
    pub build: String,
    pub signature: String,
    /// By player, the SHA-256 of each outside engine's program, where rank 0 can read it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub programs: BTreeMap<String, String>,
    /// Whether its players play otherwise than in the start before. The games that no decision rests on yet then start again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_new_players: bool,
    pub simd: String,
    /// Text, since JSON readers round 64-bit numbers.
    pub seed: String,
    pub ranks: Vec<RankInfo>,
    /// The job as it stood at this start: its budgets may differ from job.toml's.
    pub job: toml::Value,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RankInfo {
    pub host: String,
    pub threads: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename = "join")]
pub struct Join {
    pub job: String,
    /// RFC 3339, in UTC.
    pub time: String,
    /// The number that this start gives to the first of its ranks.
    pub rank: usize,
    pub ranks: Vec<RankInfo>,
}

impl Join {
    pub fn now(job: &str, rank: usize, ranks: Vec<RankInfo>) -> Self {
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        Self { job: job.into(), time, rank, ranks }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename = "leave")]
pub struct Leave {
    pub job: String,
    pub cause: String,
}

/// A job was not let in.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename = "refused")]
pub struct Refused {
    pub job: String,
    pub cause: String,
}

#[derive(Serialize)]
#[serde(tag = "event", rename = "result")]
pub struct Finished {
    #[serde(flatten)]
    pub output: serde_json::Value,
    pub rank: usize,
    /// The time that the task took, times the threads that it held.
    pub core_seconds: f64,
}

/// A task was taken from its worker, to go to another.
#[derive(Serialize)]
#[serde(tag = "event", rename = "lost")]
pub struct Lost<'a> {
    pub series: &'a str,
    pub first: u64,
    pub rank: usize,
    pub cause: &'a str,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename = "stop")]
pub struct Stop {
    pub reason: String,
    pub finished: bool,
}
