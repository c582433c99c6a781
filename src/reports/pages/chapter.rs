//! What a report says of one run.

use super::figure::Figure;
use super::ratings::Ratings;
use super::spread::Spread;
use super::table::Table;
use crate::common::Seed;

/// What a job kind says of a run.
#[derive(Default)]
pub struct Section {
    /// The result, with no capital or full stop. Empty while there is none.
    pub sentence: String,
    /// The one number by which runs of this kind are compared, and what it is.
    pub headline: Option<(String, Spread)>,
    pub figures: Vec<Figure>,
}

/// What a report keeps of a run. It is far smaller than the run's log.
pub struct Chapter {
    pub name: String,
    pub kind: String,
    pub is_in_a_sweep: bool,
    /// Its sweep's keys but the seed, with its values for them.
    pub settings: Vec<(String, String)>,
    /// The job without its seed, and a hash of its inputs and of the programs that played.
    pub experiment: (toml::Table, Seed),
    pub seed: Option<toml::Value>,
    pub games: u64,
    pub is_finished: bool,
    pub section: Section,
    pub ratings: Option<Ratings>,
    /// What its kind says of how it was made, in whole sentences.
    pub method: String,
    /// Each version of gridrace that worked on it, with its build.
    pub builds: Vec<String>,
    pub warnings: Vec<String>,
    pub job: String,
    pub starts: Table,
    pub restarts: usize,
    /// Its row among all the runs.
    pub provenance: serde_json::Value,
    pub core_hours: f64,
}

impl Chapter {
    /// Its value for a key of its sweep.
    pub fn setting(&self, key: &str) -> Option<&String> {
        self.settings.iter().find(|(other, _)| other == key).map(|(_, value)| value)
    }

    /// The name of its sweep, or its own.
    pub fn source(&self) -> &str {
        if self.is_in_a_sweep {
            self.name.rsplit_once('/').map_or("", |(sweep, _)| sweep)
        } else {
            &self.name
        }
    }
}
