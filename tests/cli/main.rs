//! The program, run as its users run it.

mod gtp;
mod input;
mod jobs;
#[cfg(feature = "mpi")]
mod mpi;
mod resume;
mod support;
