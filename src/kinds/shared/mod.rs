//! What the job kinds share: the traits that each implements, and the one state machine that runs them all.

mod batched;
mod budgets;
mod evidence;
mod export;
mod game_numbers;
mod game_table;
mod job_figures;
mod kind;
mod kinds;
mod lifecycle;
mod managed;
mod parsed_log;
mod pictures;
mod players;
mod probes;

mod reporting;
mod series;
mod sources;
mod task;
mod tidy;
mod timeline;
mod watching;
mod width;
mod wording;

pub use batched::{BatchMethod, BatchStep, Batched, Results, SearchSummary};
pub use budgets::{Budgets, UsualLimit};
pub use export::export;
pub use game_numbers::GameNumbers;
pub use game_table::{read_rules, read_ruleset};
pub use kind::{Kind, Never, Report, Summarize};
pub use kinds::Kinds;
pub use lifecycle::{Lifecycle, Optimizer, Phase, Validation, validated_section};
#[cfg(test)]
pub use managed::Managed;
pub use pictures::{PATTERN_KEY, line_picture, pattern_picture, pattern_pictures};
pub use players::{
    Arena, NAMING_KEYS, STORED_GAMES, agents_rules, read_agent, read_agent_over, read_minimax,
    read_program, read_random_moves, record_files,
};

pub use reporting::Reporting;
pub use series::Series;
pub use sources::Source;
pub use task::{GameRange, Task, draw_results, needs_of};
pub use tidy::export_tables;
pub use timeline::{LoggedEvent, Moment, Timeline};
pub use width::Width;
pub use wording::{agent_text, game_text, player_text, ruleset_text};
