//! The runner: it runs any experiment on any number of ranks, and keeps its log. It knows nothing of boards.
//!
//! Rank 0 coordinates: it hands out tasks, logs results as they arrive, and lets the experiment
//! decide. Every rank, rank 0 included, is also a worker or a member of one. In an elastic run, the
//! rank 0 of one job coordinates, and that of every job passes its ranks' messages over the link.

mod check;
mod checkpoints;
pub mod cluster;
pub mod coordinator;
#[cfg(test)]
mod count_tests;
mod elastic;
mod ending;
mod events;
mod experiment;
mod history;
mod job;
mod jobs;
mod layout;
pub mod link;
mod messages;
mod open_run;
mod plan;
mod prediction;
mod progress;
mod resuming;
mod roles;
mod run;
mod simulation;
mod state;
mod status;
mod stopper;
pub mod store;
#[cfg(test)]
mod tests;
mod trial;
mod work;
mod worker;
mod workers;

pub use check::Check;
pub use elastic::Address;
pub use ending::Ending;
pub use events::{Join, RUNNER_EVENTS, Start, Stop};
pub use experiment::{
    Bounds, Counted, EncodedTask, Experiment, KindEntry, Needs, Probe, Progress, Simulate,
    Simulated, TaskId, plays_alike,
};
pub use job::COMMON_KEYS;
pub use jobs::JobStatus;
pub use layout::own_threads;
pub use prediction::Prediction;
pub use run::Run;
pub use state::RunState;
pub use status::{JobLists, RunStatus, Status};
pub use work::WorkerJob;
#[cfg(test)]
pub use {
    messages::Work,
    plan::Plan,
    simulation::{Losses, Simulation},
};
