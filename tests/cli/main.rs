//! The program, run as its users run it.

mod campaigns;
mod coevolution;
mod engines;
mod evidence;
mod examples;
mod gpu;
mod grid;
mod grid_guards;
mod gtp;
mod identity;
mod input;
mod irace;
mod jobs;
#[cfg(feature = "mpi")]
mod kills;
mod layout;
mod matches;
mod matrices;
mod mining;
#[cfg(feature = "mpi")]
mod mpi;
#[cfg(feature = "mpi")]
mod network;
mod networks;
#[expect(dead_code, reason = "only its own tests run here, and not its `main`")]
#[path = "../../examples/othello.rs"]
mod othello;
mod own_engine;
mod papers;
mod parameters;
mod programs;
mod referee;
mod reports;
mod resume;
mod rules;
mod schemes;
mod screening;
mod serve;
mod solve;
mod split;
mod status;
mod steering;
mod stopping;
mod storage;
mod stored_runs;
mod support;
mod sweeps;
mod training;
mod tuning;
mod width;
