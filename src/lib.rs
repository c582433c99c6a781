//! Game-search experiments on a laptop or a cluster.
//!
//! Most people want the `gridrace` program. With this library, a program of your own can:
//!
//! - add a [`Game`] or a [`JobKind`], and get the whole command line with it from [`main`];
//! - play on a [`Board`], and search with a [`Player`];
//! - start a [`Run`] of a job file.
//!
//! `examples/othello.rs` adds a game, and `examples/hill_climb.rs` a job kind.

// The engine, the methods and the runner know nothing of each other, and meet only in the kinds.
// docs/architecture.md describes each part, and tests/cli/layout.rs keeps them apart.
mod cli;
mod common;
mod engine;
mod kinds;
mod methods;
mod migration;
mod reports;
mod runner;
mod serve;
#[cfg(test)]
mod testing;

pub use cli::main;
pub use common::{Error, Estimate};
pub use engine::games::added::{Game, PlayoutEnd, PlayoutStart, add_game};
pub use engine::games::{
    AddedGame, Board, Color, GameName, Ko, Move, Outcome, Rules, Size, check_game,
};
pub use engine::play::{Agent, Choice, Player};
pub use engine::search::mcts::Budget;
pub use kinds::add_job_kind;
pub use kinds::added::{AgentSettings, JobKind, Matchup};
pub use runner::{Ending, Run};

/// Two whole programs that extend gridrace. Each is a file in `examples/`.
#[cfg(all(doc, not(doctest)))]
pub mod examples {
    /// A program that adds a game.
    #[doc = concat!("````no_run\n", include_str!("../examples/othello.rs"), "````")]
    pub mod othello {}

    /// A program that adds a kind of job.
    #[doc = concat!("````no_run\n", include_str!("../examples/hill_climb.rs"), "````")]
    pub mod hill_climb {}
}
