//! The runner: it runs any experiment on any number of ranks, and keeps its log. It knows nothing of boards.
//!
//! Rank 0 coordinates: it hands out tasks, logs results as they arrive, and lets the experiment
//! decide. Every rank, rank 0 included, is also a worker or a member of one. In an elastic run, the
//! rank 0 of one job coordinates, and that of every job passes its ranks' messages over the link.
//!
//! | Folder | Its part |
//! |---|---|
//! | `job` | Reads a job, and holds it against the run that it would resume |
//! | `store`, `state` | The run directory, and what its log adds up to |
//! | `coordinator`, `worker` | Who hands out tasks, and who does them |
//! | `cluster`, `link` | Messages between the ranks of a job, and between jobs |
//! | `check` | What a job would cost |

mod check;
pub mod cluster;
pub mod coordinator;
#[cfg(test)]
mod count_tests;
mod ending;
mod experiment;
mod job;
pub mod link;
mod run;
mod state;
mod stopper;
pub mod store;
#[cfg(test)]
mod tests;
mod worker;

pub use check::Check;
pub use check::prediction::Prediction;
pub use ending::Ending;
pub use experiment::{
    Bounds, Counted, EncodedTask, Experiment, KindEntry, Needs, Probe, Progress, Simulate,
    Simulated, TaskId, plays_alike,
};
pub use job::COMMON_KEYS;
pub use job::setting::set_budgets;
pub use link::standby::Address;
pub use link::worker_job::WorkerJob;
pub use run::Run;
pub use state::RunState;
pub use state::events::{Join, RUNNER_EVENTS, Start, Stop};
pub use state::members::JobStatus;
pub use state::status::{JobLists, RunStatus, Status};
pub use worker::layout::own_threads;
#[cfg(test)]
pub use {
    check::simulation::{Losses, Simulation},
    job::plan::Plan,
    worker::messages::Work,
};
