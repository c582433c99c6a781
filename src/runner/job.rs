//! Reads a job.

use std::path::Path;

use super::experiment::{Experiment, KindEntry};
use crate::common::config::Document;
use crate::common::{Error, Result};
use crate::runner::store::{FORMAT, SweepIndex, stored_job};

/// The keys that a job file of any kind may have.
pub const COMMON_KEYS: [&str; 6] = ["format", "revision", "kind", "seed", "width", "sweep"];

pub struct Job {
    pub document: Document,
    /// An index in the registry.
    pub kind: usize,
    pub seed: u64,
    /// The keys that may change when its run resumes.
    pub budgets: Vec<String>,
    pub experiment: Box<dyn Experiment>,
}

impl Job {
    /// The job of the run in `directory`.
    pub fn stored(directory: &Path, kinds: &[KindEntry]) -> Result<Self> {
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
        Self::read(document, kinds)
    }

    pub(super) fn read(mut document: Document, kinds: &[KindEntry]) -> Result<Self> {
        document.note_given("");
        let names: Vec<_> = kinds.iter().map(|kind| kind.name).collect();
        let kind = document.choice("kind", &names)?;
        let tables = kinds
            .iter()
            .enumerate()
            .filter(|&(i, _)| kind.is_none_or(|kind| kind == i))
            .flat_map(|(_, kind)| kind.tables);
        document.allow_only(&COMMON_KEYS.iter().chain(tables).copied().collect::<Vec<_>>())?;
        let missing = || {
            document.error("", format!("missing key `kind`; the choices are {}", names.join(", ")))
        };
        let kind = kind.ok_or_else(missing)?;
        document.format(FORMAT)?;
        document.revision()?;
        let seed = document.value("seed", 1)?;
        if document.width()?.is_some() && kinds[kind].simulate.is_none() {
            let cause = format!("a job of kind {} has no batches of games to size", names[kind]);
            return Err(document.error("width", cause));
        }
        let experiment = (kinds[kind].read)(&mut document, seed)?;
        let table = kinds[kind].tables.last().unwrap_or(&"");
        let budgets = kinds[kind].budgets.iter().map(|key| format!("{table}.{key}")).collect();
        Ok(Self { document, kind, seed, budgets, experiment })
    }
}
