//! Runs any experiment on any number of ranks.
//!
//! Rank 0 coordinates: it hands out tasks, logs results as they arrive, and lets the experiment
//! decide. Every rank, rank 0 included, is also a worker or a member of one.

mod coordinator;
mod events;
mod experiment;
mod job;
mod layout;
mod progress;
#[cfg(test)]
mod tests;
mod worker;

pub use events::Start;
pub use experiment::{Experiment, Kind, Needs, Progress, Stretch, Task, TaskId};
pub use job::{Ending, Run, games_counted};
pub use layout::gather_hosts;
