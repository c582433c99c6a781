//! What is made of a run's log: `gridrace report` and `gridrace export`. It writes to no run.

mod analysable;
mod counted_games;
mod export;
mod game_numbers;
mod game_picture;
mod game_record;
mod gathering;
mod job_figures;
pub mod pages;
mod parsed_log;
mod replay;
mod reporting;
mod sample_games;
mod samples;
mod sources;
mod tidy;
mod timeline;
mod watching;

pub use analysable::{Analysable, Kinds};
pub use counted_games::{CountedGame, CountedGames};
pub use export::{export, export_model};
pub use game_numbers::GameNumbers;
pub use game_picture::{game_picture, numbered_picture, point_of};
pub use game_record::GameRecord;
pub use gathering::gather;
pub use replay::{play_again, starts_like_this_build};
pub use reporting::Reporting;
pub use sources::Source;
pub use tidy::export_tables;
pub use timeline::{LoggedEvent, Moment, Timeline};
