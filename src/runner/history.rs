//! What a run's log says of its starts, and of where its work went.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::events::{RankInfo, Start};

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    pub starts: u64,
    pub clean_stops: u64,
    pub signatures: BTreeSet<String>,
    /// In every result, whether or not it came to count.
    pub games_played: u64,
    pub core_seconds: f64,
    pub lost_tasks: u64,
    seconds_before: f64,
    pub latest: LatestStart,
}

#[derive(Default, Serialize, Deserialize)]
pub struct LatestStart {
    pub time: String,
    /// Each with the games that it has played.
    pub ranks: Vec<(RankInfo, u64)>,
    /// Up to its last line.
    pub seconds: f64,
    /// The games that counted when it began.
    pub games_before: u64,
    pub stop_reason: Option<String>,
}

impl History {
    pub fn start(&mut self, start: Start, games_before: u64) {
        self.starts += 1;
        self.seconds_before += self.latest.seconds;
        self.signatures.insert(start.signature);
        let ranks = start.ranks.into_iter().map(|rank| (rank, 0)).collect();
        self.latest =
            LatestStart { time: start.time, ranks, games_before, ..LatestStart::default() };
    }

    pub fn result(&mut self, rank: Option<usize>, games: u64, core_seconds: f64) {
        self.games_played += games;
        self.core_seconds += core_seconds;
        if let Some((_, played)) = rank.and_then(|rank| self.latest.ranks.get_mut(rank)) {
            *played += games;
        }
    }

    pub fn stop(&mut self, reason: String) {
        self.clean_stops += 1;
        self.latest.stop_reason = Some(reason);
    }

    /// Over all starts.
    pub fn elapsed(&self) -> Duration {
        Duration::from_secs_f64(self.seconds_before + self.latest.seconds)
    }

    /// Whether builds that play differently have had a part in it.
    pub fn has_mixed_builds(&self) -> bool {
        self.signatures.len() > 1
    }
}
