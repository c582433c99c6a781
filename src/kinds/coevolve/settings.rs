//! The `[coevolve]` table.

use serde::{Deserialize, Serialize};

use crate::common::Result;
use crate::common::config::{Fault, in_range};
use crate::engine::patterns::Mutation;
use crate::methods::stats::check_games;

/// docs/reference.md describes each key.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub lambda: usize,
    pub first_look: u64,
    pub matrix_games: u64,
    pub mutation: Mutation,
}

impl Settings {
    pub fn check(&self) -> Result<(), Fault> {
        in_range("lambda", self.lambda, 1..=10_000)?;
        check_games("first_look", self.first_look)?;
        check_games("matrix_games", self.matrix_games)?;
        self.mutation.check()
    }
}
