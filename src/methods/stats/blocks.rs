//! Compares candidates whose costs have no known range, on the trials that they share.
//!
//! A *trial* is an instance and a seed. Each is a block of its own, as in Friedman's test, so the luck of a trial
//! is the same for all, and cancels.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::record::Record;

/// A failure's sample is this far below the worst, so that a few of them outweigh many wins.
const COST_OF_A_FAILURE: f64 = 3.0;

/// What is compared on each trial.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Comparison {
    /// The share of its rivals that a candidate beats. Instances of different scales then weigh the same.
    Ranks,
    /// Its distance from their mean, in a unit that is the same for all trials.
    Means,
}

/// A candidate's samples, against the rivals that it has now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    pub samples: u64,
    pub sum: f64,
    pub squares: f64,
    pub failures: u64,
}

impl Moments {
    pub fn add(&mut self, sample: f64) {
        self.samples += 1;
        self.sum += sample;
        self.squares += sample * sample;
    }
}

impl Record for Moments {
    const PRIOR_SAMPLES: f64 = 2.0;

    fn samples(&self) -> u64 {
        self.samples
    }

    fn mean(&self) -> f64 {
        if self.samples == 0 { 0.5 } else { self.sum / self.samples as f64 }
    }

    fn cautious(&self) -> (f64, f64) {
        let count = self.samples as f64 + 2.0;
        let mean = (self.sum + 1.0) / count;
        (mean, (((self.squares + 1.0) / count - mean * mean).max(0.0) / count).sqrt())
    }

    /// There are none, since the rivals change.
    fn bounds(&self, _: f64) -> (f64, f64) {
        (f64::NEG_INFINITY, f64::INFINITY)
    }

    /// Each stage compares those that are left again, on all their trials.
    fn after(self, stage: Self) -> Self {
        stage
    }

    fn has_failed(&self) -> bool {
        self.failures > 0
    }
}

impl Comparison {
    /// Takes each candidate's trials with its costs, which are `None` where it failed. Lower is better.
    pub fn compare(self, candidates: &[Vec<(u64, Option<f64>)>]) -> Vec<Moments> {
        let mut blocks = BTreeMap::<u64, Vec<(usize, Option<f64>)>>::new();
        for (candidate, costs) in candidates.iter().enumerate() {
            for &(trial, cost) in costs {
                blocks.entry(trial).or_default().push((candidate, cost));
            }
        }
        // A trial on which all fail tells nothing.
        blocks.retain(|_, block| block.len() > 1 && block.iter().any(|(_, cost)| cost.is_some()));
        let samples = match self {
            Self::Ranks => blocks.values().flat_map(|block| ranks(block)).collect(),
            Self::Means => scaled(blocks.values().flat_map(|block| leads(block)).collect()),
        };
        let worst = samples.iter().filter_map(|(_, sample)| *sample).fold(0.0, f64::min);
        let mut records = vec![Moments::default(); candidates.len()];
        for (candidate, sample) in samples {
            records[candidate].failures += u64::from(sample.is_none());
            records[candidate].add(sample.unwrap_or(worst - COST_OF_A_FAILURE));
        }
        records
    }
}

/// Each with its candidate, and `None` for a failure.
type Samples = Vec<(usize, Option<f64>)>;

fn ranks(block: &[(usize, Option<f64>)]) -> Samples {
    let mut costs = Vec::from_iter(block.iter().filter_map(|(_, cost)| *cost));
    costs.sort_by(f64::total_cmp);
    let share = |cost: f64| {
        let better = costs.partition_point(|&other| other < cost);
        let ties = costs.partition_point(|&other| other <= cost) - better - 1;
        1.0 - (better as f64 + ties as f64 / 2.0) / (block.len() - 1) as f64
    };
    block.iter().map(|&(candidate, cost)| (candidate, cost.map(share))).collect()
}

fn leads(block: &[(usize, Option<f64>)]) -> Samples {
    let costs = block.iter().filter_map(|(_, cost)| *cost);
    let mean = costs.clone().sum::<f64>() / costs.count() as f64;
    block.iter().map(|&(candidate, cost)| (candidate, cost.map(|cost| mean - cost))).collect()
}

/// Around one half, and about as far from it as ranks are.
fn scaled(leads: Samples) -> Samples {
    let squares = leads.iter().filter_map(|(_, lead)| Some(lead.as_ref()? * lead.as_ref()?));
    let unit = 3.0 * (squares.clone().sum::<f64>() / squares.count() as f64).sqrt();
    let sample = |lead: f64| if unit > 0.0 { 0.5 + lead / unit } else { 0.5 };
    leads.iter().map(|&(candidate, lead)| (candidate, lead.map(sample))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn means(by: Comparison, candidates: &[&[f64]]) -> Vec<f64> {
        let costs = |own: &&[f64]| {
            (0..).zip(own.iter().map(|&cost| Some(cost).filter(|cost| !cost.is_nan()))).collect()
        };
        by.compare(&Vec::from_iter(candidates.iter().map(costs))).iter().map(Record::mean).collect()
    }

    #[test]
    fn ranks_ignore_the_scale_of_a_trial_and_means_do_not() {
        let candidates: [&[f64]; 3] = [&[1.0, 1.0, 900.0], &[2.0, 2.0, 100.0], &[2.0, 3.0, 900.0]];
        assert_eq!(means(Comparison::Ranks, &candidates), [0.75, 1.75 / 3.0, 0.5 / 3.0]);
        let by_means = means(Comparison::Means, &candidates);
        assert!(by_means[1] > 0.5 && by_means[1] > by_means[0] && by_means[0] > by_means[2]);
    }

    #[test]
    fn a_failure_outweighs_several_wins_unless_all_share_it() {
        for by in [Comparison::Ranks, Comparison::Means] {
            let fragile = means(by, &[&[1.0, 1.0, 1.0, f64::NAN], &[2.0; 4]]);
            assert!(fragile[0] < fragile[1], "{fragile:?}");
            assert_eq!(means(by, &[&[1.0, f64::NAN], &[1.0, f64::NAN]]), [0.5; 2]);
        }
    }
}
