//! What a fit is given.

use serde::{Deserialize, Serialize};

use crate::common::Seed;
use crate::engine::games::{PlayoutPolicy, Rules};
use crate::engine::model::{AnyModel, StudiedGame};
use crate::engine::patterns::Mutation;

#[derive(Serialize, Deserialize)]
pub struct Mining {
    pub rules: Rules,
    pub games: Vec<StudiedGame>,
    /// What the agent has for priors: the scale of the game's own, or a model.
    pub knowledge: f64,
    pub model: Option<AnyModel>,
    /// That of its playouts, if it makes any.
    pub policy: Option<PlayoutPolicy>,
    /// It says which patterns there may be.
    pub mutation: Mutation,
    pub max_patterns: usize,
    pub seed: Seed,
}
