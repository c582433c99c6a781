//! The decisions of a campaign, as the log has them. docs/reference.md describes each.

use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use super::mine::{Bundle, EqualTime, Lesson, Sets, Sifted, Terms};
use super::screen::Pool;
use crate::common::Estimate;
use crate::engine::patterns::Pattern;
use crate::methods::Screened;
use crate::methods::racing::{HallOfFameTest, Look};
use crate::methods::stats::Tally;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Generation {
        generation: u64,
        candidates: Vec<Candidate>,
        /// That of its random candidates.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        bar: Option<f64>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        mutator_failures: Vec<String>,
    },
    /// A later generation, should nothing be accepted before it. Only the look-ahead depends on these,
    /// and they are made only when there are workers to spare.
    Reserve {
        generation: u64,
        candidates: Vec<Candidate>,
    },
    Pool(Pool),
    Screen(Screened),
    Bundle {
        generation: u64,
        patterns: Vec<Pattern>,
    },
    Lesson(Lesson),
    Sets(Sets),
    Sift(Sifted),
    /// The mined sets that race.
    Finalists {
        generation: u64,
        bundles: Vec<Bundle>,
    },
    EqualTimeTerms(Terms),
    EqualTime(EqualTime),
    /// Comes just before the look that would accept the candidate.
    HallOfFame(HallOfFameTest),
    Look(Look),
    Milestone(Milestone),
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
