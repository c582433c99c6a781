//! The program, run as its users run it.

mod engines;
mod gtp;
mod input;
mod jobs;
mod matches;
#[cfg(feature = "mpi")]
mod mpi;
mod resume;
mod support;
