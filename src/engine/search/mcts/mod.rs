//! Monte Carlo tree search, in batches, as in OpenSpiel, Lc0 and MiniZero.
//!
//! ```text
//! until the budget is spent:
//!     collect:   go down from each root to some leaves
//!     evaluate:  score those leaves
//!     back up:   add each score to the moves that led to it
//! ```
//!
//! - `search` is that loop, and `budget` ends it. `settings` has its constants, and `resources` its threads.
//! - An `evaluator` takes the three steps. There are two: `playouts`, and a `network`. The search never asks
//!   which it has, and calls it a batch at a time, so each has inner loops of its own.
//! - Both go down with a `walker`, and `selection` has the formulas that choose each move.
//! - `tree` is the storage, with the proofs, and the ranking of the moves at the end.
//! - `parallel` has the ways in which several threads and ranks make one search.

mod budget;
mod evaluator;
mod network;
mod parallel;
mod playouts;
mod resources;
mod search;
mod selection;
mod settings;
#[cfg(test)]
mod tests;
mod tree;
mod walker;

pub use evaluator::Evaluator;
pub use network::{NetworkEvaluator, POLICY_TEMPERATURE, improved_policy};
pub use parallel::parallelism::{Parallelism, Scheme};
pub use parallel::spread::{Period, Spread};
pub use playouts::PlayoutEvaluator;
pub use resources::{Meter, Resources, Spent};
pub use search::Search;
pub use settings::{Budget, MAX_VISITS, Policy, Settings};
pub use tree::Tree;
pub use tree::avoid::Avoid;
pub use tree::ranking::Found;
