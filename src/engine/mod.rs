//! The engine: games, searches and players. It knows nothing of jobs, run directories or MPI.
//!
//! Each module uses only those before it: `lanes`, `games`, `patterns`, `model` and `sgf`, `search`, `play`, `gtp`.

pub mod games;
pub mod gpu;
pub mod gtp;
pub mod lanes;
mod memory;
pub mod mining;
pub mod model;
pub mod patterns;
pub mod play;
pub mod search;
pub mod sgf;
mod stopwatch;
