//! Agents, and games between them.

mod agent;

mod book;
mod champions;
mod clock;
mod contestant;

mod dead_stones;
mod external;
mod follower;
mod games;
mod live_game;
mod mixture;
mod opening;
pub mod outside;
mod player;
mod referee;
mod request;
mod results;
mod ruleset;
mod searcher;
mod searches;
mod self_play;
mod signature;
mod speed;
mod symmetry;
mod turn;

pub use agent::{Agent, check_patterns};
pub use book::{Book, BookFile, BookMove, BookPosition};
pub use champions::{built_in_agents, champion_for, champions_model};
pub use clock::{Clock, TimeControl};
pub use contestant::Contestant;
pub use follower::serve_searches;
pub use games::{GameRange, Games};
pub use mixture::Member;
pub use opening::Opening;
pub use player::Player;
pub use request::dismiss_searchers;
pub use results::{Effort, Forfeit, Played};
pub use ruleset::{ExternalGame, Ruleset};
pub use searcher::{Choice, MainLine};
pub use searches::{Question, Searched, Searches};
pub use signature::{BIAS_PART, MODEL_PART, SPLIT_PART, signature};
pub use speed::Speed;
pub use symmetry::Orientation;
