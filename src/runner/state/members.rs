//! What a run's log says of the jobs that joined it: who worked, how fast, and who left.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::events::Join;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Jobs {
    /// By name.
    all: BTreeMap<String, Record>,
    /// The names of the latest start's jobs, by first rank.
    ranks: BTreeMap<usize, String>,
    /// When the latest start's log began, in seconds of Unix time.
    began: f64,
    /// The time of that log's last line. This machine's clock may differ from the coordinator's.
    pub t: f64,
    /// Of those that are connected.
    pub cores: usize,
}

#[derive(Clone, Serialize, Deserialize)]
struct Record {
    host: String,
    cores: usize,
    games: u64,
    /// When it first joined, and when it was last known to be there, in seconds of Unix time.
    joined: f64,
    seen: f64,
    left: Option<String>,
}

/// docs/reference.md describes each field.
#[derive(Clone, Serialize)]
pub struct JobStatus {
    pub name: String,
    pub host: String,
    pub cores: usize,
    pub games: u64,
    pub games_per_second: f64,
    pub joined: String,
    pub seconds: f64,
    /// Why it left, if it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

impl Jobs {
    /// `t` is the line's time in its file.
    pub fn join(&mut self, Join { job, time, rank, ranks }: &Join, t: f64) {
        let now = humantime::parse_rfc3339(time).map_or(0.0, unix_seconds);
        let (host, cores) = (
            ranks.first().map(|rank| rank.host.clone()),
            ranks.iter().map(|rank| rank.threads).sum(),
        );
        let new = Record {
            host: host.unwrap_or_default(),
            cores,
            games: 0,
            joined: now,
            seen: now,
            left: None,
        };
        let record = self.all.entry(job.clone()).or_insert(new);
        (record.seen, record.left) = (now, None);
        self.ranks.insert(*rank, job.clone());
        (self.began, self.cores) = (now - t, self.cores + cores);
    }

    pub fn count(&mut self, rank: usize, games: u64) {
        if let Some(record) =
            self.ranks.range(..=rank).next_back().and_then(|(_, name)| self.all.get_mut(name))
        {
            record.games += games;
        }
    }

    /// Returns the ranks that the job had.
    pub fn leave(&mut self, job: &str, cause: &str, t: f64) -> std::ops::Range<usize> {
        let Some((&first, _)) = self.ranks.iter().find(|(_, name)| *name == job) else {
            return 0..0;
        };
        self.ranks.remove(&first);
        if let Some(record) = self.all.get_mut(job) {
            (record.seen, record.left) = (self.began + t, Some(cause.into()));
            self.cores = self.cores.saturating_sub(record.cores);
        }
        first..self.ranks.range(first..).next().map_or(usize::MAX, |(&next, _)| next)
    }

    /// The latest start ended at `t`. Some of its jobs may join the next.
    pub fn end(&mut self, cause: &str, t: f64) {
        while let Some(job) = self.ranks.values().next().cloned() {
            self.leave(&job, cause, t);
        }
    }

    /// Adds those of another run of a sweep.
    pub fn merge(&mut self, other: &Self) {
        for (name, new) in &other.all {
            let old = self.all.entry(name.clone()).or_insert(Record { games: 0, ..new.clone() });
            if old.left.is_some() && (new.left.is_none() || new.seen > old.seen) {
                old.left = new.left.clone();
            }
            (old.games, old.joined, old.seen) = (
                old.games + new.games,
                old.joined.min(new.joined),
                old.seen.max(other.last_seen(new)),
            );
        }
    }

    fn last_seen(&self, record: &Record) -> f64 {
        if record.left.is_some() { record.seen } else { record.seen.max(self.began + self.t) }
    }

    /// In the order in which they joined.
    pub fn statuses(&self) -> Vec<JobStatus> {
        let status = |(name, record @ Record { host, cores, games, joined, left, .. }): (
            &String,
            &Record,
        )| {
            let (seconds, since) = (
                (self.last_seen(record) - joined).max(0.0),
                std::time::Duration::from_secs_f64(*joined),
            );
            JobStatus {
                name: name.clone(),
                host: host.clone(),
                cores: *cores,
                games: *games,
                games_per_second: if seconds > 0.0 { *games as f64 / seconds } else { 0.0 },
                joined: humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + since)
                    .to_string(),
                seconds,
                cause: left.clone(),
            }
        };
        let mut jobs: Vec<_> = self.all.iter().map(status).collect();
        jobs.sort_unstable_by(|a, b| (&a.joined, &a.name).cmp(&(&b.joined, &b.name)));
        jobs
    }
}

fn unix_seconds(time: SystemTime) -> f64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
