//! Rules and playout kernels, a folder a game.
//!
//! A game knows only `about.rs`, `position.rs` and what they are made of. `registry.rs` lists the games, and
//! [`Rules`] name one of them.

mod about;
pub mod added;
mod board;
mod cell;
mod conformance;
pub mod connect4;
pub mod go;
mod grid;
mod groups;
mod guide;
pub mod hex;
mod move_text;
pub mod nogo;
mod notation;
mod plane;
mod points;
mod position;
mod registry;
mod rules;
mod square;
mod symmetry;

pub use about::{About, Baseline, Costs, Key, MAX_KOMI, PatternScale, Variant};
pub use board::{Board, History};
pub use cell::{Cell, MAX_RADIUS, Offset, PlayoutPolicy};
pub use conformance::check_game;
pub use grid::Grid;
pub use guide::{Guide, PlayoutPattern};
pub use notation::{Color, Ko, Move, Outcome, Size};
pub use plane::{Links, Plane, two_of};
pub use points::{PointSet, Points, RING, Slot};
pub use position::{
    MOVES_A_POINT, Playout, Position, Start, Status, WithGame, light_playouts, moves_that_end_in,
    random_game,
};
pub use registry::{AddedGame, GameName};
pub use rules::Rules;
pub use square::Square;
pub use symmetry::Symmetry;
