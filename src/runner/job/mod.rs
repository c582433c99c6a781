//! Reads a job.

pub mod plan;
pub mod resuming;
pub mod setting;

use std::path::Path;

use super::experiment::{Experiment, KindEntry};
use crate::common::config::{Difference, Filled, Reader};
use crate::common::{Error, Result};
use crate::migration::{JOB_FORMAT, NO_REVISION, REVISION};
use crate::runner::store::{SweepIndex, stored_job};

/// The keys that a job file of any kind may have.
pub const COMMON_KEYS: [&str; 5] = ["format", "kind", "seed", "width", "sweep"];

pub struct Job<E: ?Sized = dyn Experiment> {
    pub filled: Filled,
    pub width: Option<u64>,
    /// An index in the registry.
    pub kind: usize,
    pub seed: u64,
    /// The keys that may change when its run resumes.
    pub budgets: Vec<String>,
    pub experiment: Box<E>,
    /// For the user: where the run's own budgets have overruled it.
    pub notes: Vec<String>,
}

/// Whether a change of a job adds a player to those that it had. That spoils none of their games.
pub fn adds_a_player(change: &Difference) -> bool {
    change.old.is_none() && is_a_player(&change.path)
}

/// Whether a path is that of a whole player.
fn is_a_player(path: &str) -> bool {
    player_at(path).is_some_and(|place| path == format!("players.{place}"))
}

/// The place of the player that a path leads to, or into.
fn player_at(path: &str) -> Option<usize> {
    path.strip_prefix("players.")?.split('.').next()?.parse().ok()
}

impl<E: ?Sized> Job<E> {
    /// The job of the run in `directory`.
    pub fn stored(directory: &Path, kinds: &[KindEntry<E>]) -> Result<Self> {
        let Some(document) = stored_job(directory)? else {
            let is_a_sweep = SweepIndex::read(directory)?.is_some();
            let why = if is_a_sweep {
                "it holds a sweep, so name one of its runs"
            } else {
                "it has no job.toml"
            };
            return Err(Error::Input(format!(
                "{} is not a run directory: {why}",
                directory.display()
            )));
        };
        Self::read(Reader::of_stored(document), kinds)
    }

    pub(in crate::runner) fn read(mut job: Reader, kinds: &[KindEntry<E>]) -> Result<Self> {
        if job.has(REVISION) {
            return Err(job.error(REVISION, NO_REVISION));
        }
        let is_open = |kind: &&KindEntry<E>| kind.chosen_by.is_empty();
        let names: Vec<_> = kinds.iter().filter(is_open).map(|kind| kind.name).collect();
        let name = job.choice("kind", &names)?.map(|place| names[place]);
        let kind = kinds.iter().position(|kind| {
            Some(kind.name) == name
                && (is_open(&kind) || kind.chosen_by.iter().any(|key| job.has(key)))
        });
        let tables = kinds
            .iter()
            .enumerate()
            .filter(|&(i, _)| kind.is_none_or(|kind| kind == i))
            .flat_map(|(_, kind)| kind.tables);
        job.allow_only(&COMMON_KEYS.iter().chain(tables).copied().collect::<Vec<_>>())?;
        let missing =
            || job.error("", format!("missing key `kind`; the choices are {}", names.join(", ")));
        let kind = kind.ok_or_else(missing)?;
        job.format(JOB_FORMAT)?;
        job.fill_in("format", &JOB_FORMAT)?;
        let seed = job.value("seed", 1)?;
        let width = job.width()?;
        if width.is_some() && kinds[kind].simulate.is_none() {
            let cause = format!("a job of kind {} has no batches of games to size", names[kind]);
            return Err(job.error("width", cause));
        }
        let experiment = (kinds[kind].read)(&mut job, seed)?;
        // A file that the job names may have given it one.
        let seed = job.value("seed", seed)?;
        let table = kinds[kind].tables.last().unwrap_or(&"");
        let budgets = kinds[kind].budgets.iter().map(|key| format!("{table}.{key}")).collect();
        Ok(Self { filled: job.finish(), width, kind, seed, budgets, experiment, notes: Vec::new() })
    }
}
