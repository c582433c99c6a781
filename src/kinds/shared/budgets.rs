//! The keys that end a search, and size its validation.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::common::config::values::{Time, Written, none};
use crate::common::config::{Reader, in_range};
use crate::common::{Result, Unit};
use crate::methods::stats::check_games;

#[derive(Clone, Debug, Default)]
pub struct Budgets {
    /// What `max_games` and `validation_games` count. Their keys are named for it.
    pub unit: Unit,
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
        Self::keys_in(Unit::GAME, iterations)
    }

    pub fn keys_in(unit: Unit, iterations: &str) -> [&str; 5] {
        let [most, validation] = match unit {
            Unit::GAME => ["max_games", "validation_games"],
            _ => ["max_evaluations", "validation_evaluations"],
        };
        [iterations, most, "max_time", validation, "confidence"]
    }

    pub fn read(
        job: &mut Reader,
        table: &str,
        iterations: &'static str,
        usual: UsualLimit,
    ) -> Result<Self> {
        Self::read_in(Unit::GAME, job, table, iterations, (usual, 2000))
    }

    /// Takes the usual size of a validation too.
    pub fn read_in(
        unit: Unit,
        job: &mut Reader,
        table: &str,
        iterations: &'static str,
        (usual, validation): (UsualLimit, u64),
    ) -> Result<Self> {
        let (key, [_, most_key, _, validation_key, _]) =
            (|name: &str| format!("{table}.{name}"), Self::keys_in(unit, ""));
        let (by_iterations, by_games) = (key(&format!("max_{iterations}")), key(most_key));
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
            unit,
            iterations,
            max_iterations: job.value(&by_iterations, Limit(None))?.0,
            max_games: job.value(&by_games, Limit(None))?.0,
            max_time: max_time.map(|time| time.0.0),
            validation_games: job.value(&key(validation_key), validation)?,
            validation_playouts: Vec::new(),
            confidence: job.value(&key("confidence"), 0.95)?,
        };
        let checked = match unit {
            Unit::GAME => check_games(validation_key, budgets.validation_games),
            _ => in_range(validation_key, budgets.validation_games, 2..=1_000_000),
        };
        job.check(table, checked.and(in_range("confidence", budgets.confidence, 0.5..=0.999_999)))
            .map(|()| budgets)
    }
}
