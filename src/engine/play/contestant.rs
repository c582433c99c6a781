//! A player of any kind.

use serde::{Deserialize, Serialize};

use super::agent::Agent;
use crate::engine::games::Size;
use crate::engine::play::outside::Program;
use crate::engine::search::minimax::Minimax;

/// A player of any kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Contestant {
    BuiltIn(Agent),
    Outside(Program),
    /// Only for Connect Four on 6x7.
    Minimax(Minimax),
}

impl Contestant {
    /// Whether a seed fixes its moves.
    pub fn is_reproducible(&self) -> bool {
        match self {
            Self::BuiltIn(agent) => agent.is_reproducible(),
            Self::Outside(_) => false,
            Self::Minimax(_) => true,
        }
    }

    /// Whether its moves are sure to differ from seed to seed, as those that playouts choose do. A model's hardly do,
    /// except in self-play.
    pub fn varies(&self) -> bool {
        matches!(self, Self::BuiltIn(agent) if agent.model.is_none() || agent.explores)
    }

    /// As [`Agent::stride`].
    pub fn stride(&self, size: Size) -> Option<usize> {
        if let Self::BuiltIn(agent) = self { agent.stride(size) } else { None }
    }

    pub fn agent(&self) -> Option<&Agent> {
        if let Self::BuiltIn(agent) = self { Some(agent) } else { None }
    }

    /// Whether it plays as in self-play.
    pub fn explores(&self) -> bool {
        self.agent().is_some_and(|agent| agent.explores)
    }

    pub fn is_on_trial(&self) -> bool {
        matches!(self, Self::Outside(program) if program.starting.is_some())
    }

    pub fn program(&self) -> Option<Program> {
        if let Self::Outside(program) = self { Some(program.clone()) } else { None }
    }
}
