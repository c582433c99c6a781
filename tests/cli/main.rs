//! The program, run as its users run it.

mod coevolution;
mod engines;
mod gtp;
mod input;
mod jobs;
#[cfg(feature = "mpi")]
mod kills;
mod matches;
mod matrices;
#[cfg(feature = "mpi")]
mod mpi;
mod reports;
mod resume;
mod schemes;
mod screening;
mod solve;
mod status;
mod storage;
mod support;
mod sweeps;
