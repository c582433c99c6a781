//! Several workers on one search.
//!
//! - `spread` has the keys, and `parallelism` says how many trees and workers they come to.
//! - `driver` runs the threads. Between their periods of work, `merge` joins whole trees, and `split` divides one
//!   tree between them. Both sum over ranks with an `allreduce`, and reach the trees through a `forest`,
//!   and all the counts of a node through a `tally`.

mod allreduce;
pub mod driver;
pub mod forest;
mod merge;
pub mod parallelism;
pub mod split;
pub mod spread;
mod tally;
