//! The keys that end a search, and size its validation.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::common::Result;
use crate::common::config::values::{Time, Written, none};
use crate::common::config::{Reader, in_range};
use crate::methods::stats::check_games;

#[derive(Clone, Debug, Default)]
pub struct Budgets {
    /// What `max_iterations` counts, in the plural.
    pub iterations: &'static str,
    pub max_iterations: Option<u64>,
    pub max_games: Option<u64>,
    pub max_time: Option<Duration>,
    pub validation_games: u64,
    /// The playouts a move to validate at, if the kind offers a choice. `None` is the agent's own time.
    pub validation_playouts: Vec<Option<u32>>,
    pub confidence: f64,
}

/// The limit of a job that names none.
#[derive(Clone, Copy)]
pub enum UsualLimit {
    Iterations(u64),
    Games(u64),
}

#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "T: Serialize + serde::de::DeserializeOwned")]
struct Limit<T>(#[serde(with = "none")] Option<T>);

impl Budgets {
    /// Those that are read here from the kind's table, given the one for its iterations.
    pub fn keys(iterations: &str) -> [&str; 5] {
        [iterations, "max_games", "max_time", "validation_games", "confidence"]
    }

    pub fn read(
        job: &mut Reader,
        table: &str,
        iterations: &'static str,
        usual: UsualLimit,
    ) -> Result<Self> {
        let key = |name: &str| format!("{table}.{name}");
        let (by_iterations, by_games) = (key(&format!("max_{iterations}")), key("max_games"));
        let (usual_key, usual_limit, other_key) = match usual {
            UsualLimit::Iterations(limit) => (&by_iterations, limit, &by_games),
            UsualLimit::Games(limit) => (&by_games, limit, &by_iterations),
        };
        let Limit(max_time) = job.value(&key("max_time"), Limit(None::<Written<Time>>))?;
        let Limit(other) = job.value(other_key, Limit(None::<u64>))?;
        // Whoever asks for a week does not mean "but ten generations at most".
        job.value(
            usual_key,
            Limit((max_time.is_none() && other.is_none()).then_some(usual_limit)),
        )?;
        let budgets = Self {
            iterations,
            max_iterations: job.value(&by_iterations, Limit(None))?.0,
            max_games: job.value(&by_games, Limit(None))?.0,
            max_time: max_time.map(|time| time.0.0),
            validation_games: job.value(&key("validation_games"), 2000)?,
            validation_playouts: Vec::new(),
            confidence: job.value(&key("confidence"), 0.95)?,
        };
        let checked = check_games("validation_games", budgets.validation_games);
        job.check(table, checked.and(in_range("confidence", budgets.confidence, 0.5..=0.999_999)))
            .map(|()| budgets)
    }
}
