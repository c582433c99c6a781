//! What a request may ask, after its `?`.

use serde::Deserialize;

/// A field that is left out is empty.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Query {
    /// A name from the list of runs. It is never taken for a path.
    pub run: String,
    /// The version of the run's report that the page has.
    pub version: String,
    /// One of that report's files.
    pub file: String,

    // A search for games, from the run's game `from` on.
    pub player: String,
    pub result: String,
    pub from: u64,

    // One game. Its number in the run may change while a match goes on.
    pub era: u64,
    pub series: String,
    pub number: u64,

    // A position. With no run, the rules are the usual ones of `game`.
    pub game: String,
    pub moves: String,
    pub agent: String,
    /// In place of the agent's own budget.
    pub seconds: Option<f64>,
    pub seed: u64,
}
