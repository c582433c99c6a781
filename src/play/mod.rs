//! Agents, and games between them.

mod agent;
mod agent_file;
mod games;
mod player;
mod signature;
mod station;

pub use agent::Agent;
pub use agent_file::{AgentFile, check_patterns, read_rules};
pub use games::{Effort, Games, Played};
pub use player::{Choice, Player};
pub use signature::signature;
pub use station::{Station, thread_pool};
