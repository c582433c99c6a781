//! What the job kinds share: the traits that each implements, and the one state machine that runs them all.

mod batched;
mod budgets;
mod evidence;
mod game_table;
mod games_or;
mod kind;
mod lifecycle;
mod managed;
mod pictures;
mod players;
mod probes;
pub mod program;
mod records;
mod series;
mod signature;
mod task;
mod width;
mod wording;

pub use batched::{BatchMethod, BatchStep, Batched, Results, SearchSummary};
pub use budgets::{Budgets, UsualLimit};
pub use game_table::{read_rules, read_ruleset};
pub use games_or::{GamesOr, OtherTask, PlayedOr};
pub use kind::{Kind, Never, Report, Summarize};
pub use lifecycle::{Lifecycle, Optimizer, Phase, Validation, validated_section};
pub use managed::Managed;
pub use pictures::{PATTERN_KEY, mined_picture, pattern_picture, pattern_pictures};
pub use players::{
    Arena, NAMING_KEYS, STORED_GAMES, agents_rules, quick_agent, read_agent, read_minimax,
    read_program, read_random_moves, record_files,
};
pub use records::{RecordCounts, Records};
pub use series::Series;
pub use task::{Task, draw_results, needs_of};
pub use width::Width;
pub use wording::{agent_text, game_text, player_text, ruleset_text};

pub use crate::engine::play::GameRange;
