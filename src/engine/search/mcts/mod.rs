//! Monte Carlo tree search: UCT (Kocsis and Szepesvári, 2006), with RAVE (Gelly and Silver, 2007) and
//! priors from patterns.
//!
//! - `steps` is the algorithm: select a leaf, play it out, and back the result up. `selection` chooses each
//!   move on the way, and `proof` backs up proven wins and losses.
//! - `driver` repeats those steps until the `budget` is spent. It makes a `batch` of descents at a time, so
//!   that their playouts fill the vector lanes. `paths` holds them, and those that take the same moves go
//!   down as one `batched_descent`, whose results are added up in `amaf`.
//! - With a `model_policy`, `puct` takes the place of those steps. In self-play, `gumbel` chooses at the root.
//! - `parallelism` has the ways to use several workers, and `merge` joins the searches of several trees. In
//!   `split`, the workers divide one tree between them, and reach its parts through a `forest`.
//! - `tree`, `edges` and `blocks` are the storage. A thread reaches it through its `view`, and in a shared
//!   tree through its `node_cache`.

mod allreduce;
mod amaf;
mod avoid;
mod batch;
mod batched_descent;
mod blocks;
mod budget;
mod driver;
mod edges;
mod forest;
mod gumbel;
mod merge;
mod model_policy;
mod node_cache;
mod parallelism;
mod paths;
mod proof;
mod proof_cell;
mod puct;
mod ranking;
mod selection;
mod settings;
mod split;
mod spread;
mod steps;
#[cfg(test)]
mod tests;
mod tree;
mod view;

pub use avoid::Avoid;
#[cfg(test)]
pub use batch::{BackUp, Batch, Select};
pub use driver::{Resources, Search, Spent};
#[cfg(test)]
pub use edges::Column;
pub use model_policy::ModelPolicy;
pub use parallelism::{Parallelism, Scheme};
pub use ranking::Found;
pub use settings::{Budget, MAX_VISITS, Policy, Settings};
pub use spread::{Period, Spread};
#[cfg(test)]
pub use tests::{RAVE, UCT};
#[cfg(test)]
pub use tree::Edge;
pub use tree::Tree;
#[cfg(test)]
pub use view::{Access, View};
