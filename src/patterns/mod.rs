//! Patterns: local shapes that make a search favour or avoid a move.

mod diagram;
mod matcher;
mod mutation;

pub use diagram::{Diagram, MAX_RADIUS};
pub use matcher::Matcher;
pub use mutation::{Breeder, Mutation};
use serde::{Deserialize, Serialize};

/// The largest weight of either sign.
pub const MAX_WEIGHT: i32 = 10_000;

/// A shape around a move, and what the search should make of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    /// Virtual RAVE games for a move that matches: wins if positive, losses if negative.
    pub weight: i32,
    /// Whether rotations and reflections match too.
    #[serde(default = "yes")]
    pub symmetric: bool,
    pub diagram: Diagram,
}

fn yes() -> bool {
    true
}

impl std::fmt::Display for Pattern {
    /// On one line, with `/` between rows.
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let rows = self.diagram.to_string().trim_end().replace(' ', "").replace('\n', "/");
        write!(f, "{rows} {:+}", self.weight)
    }
}
