//! The keys that end a batched search, and size its validation.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::series::check_games;
use crate::config::values::{Time, Written, none};
use crate::config::{Document, in_range};
use crate::error::Result;

#[derive(Clone, Copy)]
pub struct Budgets {
    pub max_iterations: Option<u64>,
    pub max_games: Option<u64>,
    pub max_time: Option<Duration>,
    pub validation_games: u64,
    pub confidence: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "T: Serialize + DeserializeOwned")]
struct Limit<T>(#[serde(with = "none")] Option<T>);

impl Budgets {
    /// Those that are read here from the kind's table, besides the one for its iterations.
    pub fn keys(iterations: &str) -> [&str; 5] {
        [iterations, "max_games", "max_time", "validation_games", "confidence"]
    }

    pub fn read(
        job: &mut Document,
        table: &str,
        (iterations, default): (&str, u64),
    ) -> Result<Self> {
        let key = |name: &str| format!("{table}.{name}");
        let Limit(max_games) = job.value(&key("max_games"), Limit(None))?;
        let Limit(max_time) = job.value(&key("max_time"), Limit(None::<Written<Time>>))?;
        // Whoever asks for a week does not mean "but ten generations at most".
        let default = (max_games.is_none() && max_time.is_none()).then_some(default);
        let budgets = Self {
            max_iterations: job.value(&key(&format!("max_{iterations}")), Limit(default))?.0,
            max_games,
            max_time: max_time.map(|time| time.0.0),
            validation_games: job.value(&key("validation_games"), 2000)?,
            confidence: job.value(&key("confidence"), 0.95)?,
        };
        let checked = check_games("validation_games", budgets.validation_games);
        job.check(table, checked.and(in_range("confidence", budgets.confidence, 0.5..=0.999_999)))
            .map(|()| budgets)
    }
}
