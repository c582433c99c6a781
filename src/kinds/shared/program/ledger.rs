//! The evaluations that have come, and what they say of the program's health.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::call::CallResult;
use crate::reports::pages::{counted, listed};

/// An instance is named once it has failed this often, and never given a score.
const LEAST_FAILURES: u64 = 2;
const MOST_NAMED: usize = 10;

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    /// Those that a step may still need, by series and by trial.
    series: HashMap<String, BTreeMap<u64, Entry>>,
    /// The sum of the times that the program has printed, in the evaluations that steps have used.
    pub reported_time: f64,
    pub failures: u64,
    pub capped: u64,
    last_failure: String,
    pub start_has_scored: bool,
    /// The failures of each instance, or `None` once it has given a score.
    instances: BTreeMap<String, Option<u64>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Entry {
    /// `None` for a failure.
    pub score: Option<f64>,
    /// As it was printed, and by the wall.
    time: f64,
    pub seconds: f64,
    /// Whether a step has counted it.
    pub is_used: bool,
}

impl Ledger {
    /// An evaluation counts once, however often it is run.
    pub fn record(&mut self, result: CallResult, start_series: &str) {
        let CallResult {
            series, first, instance, score, time, seconds, capped_at, failure, ..
        } = result;
        if self.get(&series, first).is_some() {
            return;
        }
        self.start_has_scored |= score.is_some() && series == start_series;
        self.capped += u64::from(capped_at.is_some());
        if let Some(instance) = instance {
            let failures = self.instances.entry(instance).or_insert(Some(0));
            *failures = failures.filter(|_| score.is_none()).map(|count| count + 1);
        }
        if let Some(failure) = failure {
            (self.failures, self.last_failure) = (self.failures + 1, failure);
        }
        let entry = Entry { score, time: time.unwrap_or(0.0).max(0.0), seconds, is_used: false };
        self.series.entry(series).or_default().insert(first, entry);
    }

    pub fn get(&self, series: &str, trial: u64) -> Option<Entry> {
        self.series.get(series)?.get(&trial).copied()
    }

    /// A series' trials, each with its score.
    pub fn scores(&self, series: &str) -> impl Iterator<Item = (u64, Option<f64>)> + use<'_> {
        self.series.get(series).into_iter().flatten().map(|(&trial, entry)| (trial, entry.score))
    }

    pub fn mark_as_used(&mut self, series: &str, trial: u64) {
        let entry = self.series.get_mut(series).and_then(|own| own.get_mut(&trial));
        if let Some(entry) = entry.filter(|entry| !entry.is_used) {
            entry.is_used = true;
            self.reported_time += entry.time;
        }
    }

    /// Keeps only these series, each from a trial on.
    pub fn keep(&mut self, kept: &HashMap<String, u64>) {
        self.series.retain(|name, entries| {
            kept.get(name).map(|first| *entries = entries.split_off(first)).is_some()
        });
    }

    /// Those on which every evaluation has failed.
    pub fn failed_instances(&self) -> Vec<String> {
        let failed =
            self.instances.iter().filter(|(_, failures)| **failures >= Some(LEAST_FAILURES));
        failed.map(|(instance, _)| instance.clone()).collect()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let Self { failures, last_failure, .. } = self;
        let failed = self.failed_instances();
        let names = failed.iter().take(MOST_NAMED).map(|name| format!("`{name}`"));
        let names = listed(names.chain(
            (failed.len() > MOST_NAMED).then(|| format!("{} more", failed.len() - MOST_NAMED)),
        ));
        let warnings = [
            (*failures > 0).then(|| {
                format!(
                    "{} failed, and that counted against the candidate; the last {last_failure}",
                    counted(*failures as f64, "evaluation")
                )
            }),
            (!failed.is_empty()).then(|| {
                format!("every candidate failed on {names}, which therefore tells nothing")
            }),
        ];
        warnings.into_iter().flatten()
    }
}
