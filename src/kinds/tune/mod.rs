//! Job kind `tune`: finds good settings for a player or a program, by an evolution strategy, iterated racing or SPSA.
//!
//! The `tuner` names the points to try in a `space`, and takes a step from their results. Those come from `games`, or
//! from the scores that a `program` prints. `irace/` reads that tool's files.

mod candidate;
mod condition;
mod events;
mod evolution;
mod games;
mod irace;
mod parameter;
mod player;
mod program;
mod racing;
mod report;
mod settings;
mod space;
mod spsa;
mod summary;
mod tuner;

pub use games::Tuning;
pub use program::ProgramTuning;
