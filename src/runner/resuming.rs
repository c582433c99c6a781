//! Holds a job against the run that it would resume. Only its budgets may differ.

use std::path::Path;

use toml::Value;

use super::experiment::KindEntry;
use super::job::Job;
use super::state::RunState;
use crate::common::config::values::Time;
use crate::common::config::{Difference, Document, Input, differences, hide_env};
use crate::common::{Error, Halt, Result};
use crate::runner::store::{given_keys, has_played, refuse_foreign, stored_job};

/// What becomes of a run's budget when a job has a smaller one.
#[derive(Clone, Copy, PartialEq)]
pub enum SmallerBudget {
    Holds,
    /// The job is one of many, and may have been queued before the budget was raised.
    IsIgnored,
}

impl Job {
    /// The job as it would run in `directory`. It only reads.
    pub fn open(
        document: Document,
        directory: &Path,
        kinds: &[KindEntry],
        smaller: SmallerBudget,
        halt: &Halt,
    ) -> Result<Self> {
        refuse_foreign(directory)?;
        let Some(earlier) = stored_job(directory)? else { return Self::read(document, kinds) };
        let (earlier, has_played) = (Self::read(earlier, kinds)?, has_played(directory)?);
        let read = |document: &Document, defaults: Document| {
            // The earlier keys may not fit at all, as those of another game do not.
            Self::read(document.resuming(defaults, has_played), kinds)
                .or_else(|fault| Self::read(document.clone(), kinds).or(Err(fault)))
        };
        let mut job = read(&document, earlier.document.clone())?;

        // A key that was deleted goes back to its default, and not to the run's value.
        let mut deleted = given_keys(directory)?;
        deleted.retain(|key| !job.document.given().contains(key) && !job.budgets.contains(key));
        let mut lowered = job.differences_from(&earlier);
        lowered.retain(|change| {
            smaller == SmallerBudget::IsIgnored
                && job.budgets.contains(&change.path)
                && is_lowered(change)
        });
        if !deleted.is_empty() || !lowered.is_empty() {
            let mut document = document;
            lowered.iter().try_for_each(|budget| document.fill_in(&budget.path, &budget.old))?;
            job = read(&document, earlier.document.without(&deleted))?;
        }

        job.refuse_changes(&earlier, directory)?;
        job.experiment.check_programs(halt).map(|()| job)
    }

    fn differences_from(&self, earlier: &Self) -> Vec<Difference> {
        differences("", Some(earlier.document.root()), Some(self.document.root()))
    }

    fn refuse_changes(&self, earlier: &Self, directory: &Path) -> Result<()> {
        let mut keys = self.differences_from(earlier);
        keys.retain(|Difference { path, .. }| {
            if self.kind == earlier.kind { !self.budgets.contains(path) } else { path == "kind" }
        });
        // An agent file's content is among the keys, so only its comments may differ unseen.
        let files = self.document.inputs().iter().filter(|(name, new)| {
            let differs =
                |(old_name, old): &(String, Input)| old_name == name && old.bytes != new.bytes;
            let is_an_agent = name.ends_with(".file.toml") || name.ends_with(".agent.toml");
            !is_an_agent
                && !self.document.is_a_record(name)
                && earlier.document.inputs().iter().any(differs)
        });
        let files = files.map(|(name, new)| {
            format!("{} has changed; the run's copy is {name}", new.path.display())
        });
        refuse(keys.iter().map(ToString::to_string).chain(files), directory)
    }
}

/// Holds a job against the log too, since job.toml can be edited, and older runs recorded their engines only there.
pub fn refuse_other_players(
    state: &RunState,
    job: &Document,
    budgets: &[String],
    directory: &Path,
) -> Result<()> {
    let (history, mut logged) = (&state.history, state.history.job.clone());
    if !history.has_results {
        return Ok(());
    }
    logged.iter_mut().for_each(hide_env);
    let mut keys = differences("", logged.as_ref(), Some(&job.public_root()));
    // A later release may have filled in more keys.
    keys.retain(|change| change.old.is_some() && !budgets.contains(&change.path));
    let engines = state.experiment.programs().into_iter().filter(|(name, hash)| {
        history.programs.get(name).is_some_and(|logged| !logged.contains(hash))
    });
    let engines = engines.map(|(name, _)| format!("the program of {name} has changed"));
    refuse(keys.iter().map(ToString::to_string).chain(engines), directory)
}

fn refuse(changes: impl Iterator<Item = String>, directory: &Path) -> Result<()> {
    let changes: String = changes.map(|change| format!("\n  {change}")).collect();
    if changes.is_empty() {
        return Ok(());
    }
    Err(Error::Input(format!(
        "{} holds another experiment:{changes}\nUndo the change to resume it, or choose another --out",
        directory.display()
    )))
}

fn is_lowered(Difference { old, new, .. }: &Difference) -> bool {
    let size = |budget: &Option<Value>| match budget.as_ref()? {
        Value::Integer(count) => Some(*count as f64),
        Value::Array(list) => Some(list.len() as f64),
        Value::String(word) if word == "none" => Some(f64::INFINITY),
        other => Some(other.as_str()?.parse::<Time>().ok()?.0.as_secs_f64()),
    };
    size(old).zip(size(new)).is_some_and(|(old, new)| new < old)
}
