//! The kinds of job, a folder each. Here the engine, the methods and the runner meet.
//!
//! A kind's folder has its state machine and events in `mod.rs`, and its `settings`, `summary` and
//! `report` beside that. No kind imports another. `shared` has what several use, and `registry` lists them.

pub mod ablation;
pub mod added;
pub mod astar;
pub mod book;
pub mod coevolve;
pub mod fictitious_play;
pub mod matches;
pub mod minimax;
pub mod rbgp;
mod registry;
pub mod scaling;
pub mod shared;
pub mod train;
mod tune;

pub use registry::{add_job_kind, all_kinds};
pub use shared::{PATTERN_KEY, game_text, pattern_picture};
