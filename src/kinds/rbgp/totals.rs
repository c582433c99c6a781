//! What a campaign has accepted, and the games that it has used.

use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use super::events::Milestone;
use crate::engine::patterns::Pattern;
use crate::methods::racing::{Look, Verdict};

/// Running totals of the decisions.
#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    pub search_games: u64,
    pub accepted: Vec<(Candidate, Acceptance)>,
    /// Each by its number of patterns.
    pub bundles: Vec<(usize, Acceptance)>,
    /// The patterns of the last of those.
    pub bundle: Vec<Pattern>,
    /// With those, the agent's bias, if they were mined.
    pub bias: Option<f64>,
    pub milestones: Vec<Milestone>,
    pub screen_games: u64,
    pub discarded: u64,
    pub undecided: u64,
    /// Those of the discarded that forfeited a game.
    pub crashed: u64,
    pub mutator_failures: u64,
    pub last_mutator_failure: String,
}

/// The look that accepted a candidate.
#[derive(Clone, Serialize, Deserialize)]
pub struct Acceptance {
    generation: u64,
    games: u64,
    score: f64,
    low: f64,
    high: f64,
    /// The search's games at the time.
    search_games: u64,
}

impl Totals {
    /// How often the baseline has changed.
    pub fn steps(&self) -> usize {
        self.accepted.len() + self.bundles.len()
    }

    pub fn count_look(&mut self, look: &Look, new_games: u64) {
        self.search_games += new_games;
        self.discarded += u64::from(look.verdict == Verdict::Discarded);
        self.undecided += u64::from(look.verdict == Verdict::Undecided);
    }

    /// That of a look that has just been counted, if it accepts.
    pub fn acceptance(&self, look: &Look) -> Option<Acceptance> {
        let &Look { generation, games, low, high, verdict, .. } = look;
        let (score, search_games) = (look.counts.mean(), self.search_games);
        let acceptance = Acceptance { generation, games, score, low, high, search_games };
        (verdict == Verdict::Accepted).then_some(acceptance)
    }
}
