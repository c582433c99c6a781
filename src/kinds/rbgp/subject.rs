//! What a campaign improves.

use super::variants::Variants;
use crate::engine::games::Rules;
use crate::engine::play::Agent;

pub enum Subject {
    /// The first baseline, which gains patterns.
    Agent(Agent, Rules),
    Engine(Variants),
}
