//! Holds a job against the run that it would resume. Only its budgets may differ.

use std::path::Path;

use toml::Value;

use super::Job;
use crate::common::config::values::Time;
use crate::common::config::{Difference, Document, Reader, differences, hide_env, remove};
use crate::common::{Error, Halt, Result};
use crate::migration::{REVISION, migrated, revision_of};
use crate::runner::experiment::KindEntry;
use crate::runner::state::RunState;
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
        let Some(mut earlier) = stored_job(directory)? else {
            return Self::read(Reader::new(document), kinds);
        };
        // The run says which methods it has.
        let (mut root, has_played) = (document.root().clone(), has_played(directory)?);
        remove(&mut root, REVISION);
        let read = |root: &Value, defaults: Document| {
            // The earlier keys may not fit at all, as those of another game do not.
            Self::read(
                Reader::resuming(document.with_root(root.clone()), defaults, has_played),
                kinds,
            )
            .or_else(|fault| {
                Self::read(Reader::new(document.with_root(root.clone())), kinds).or(Err(fault))
            })
        };
        let mut job = read(&root, earlier.clone())?;
        if job.changes_from(&earlier).next().is_some() {
            // A stored job may lack keys that are newer than it is.
            earlier = earlier
                .with_root(Self::read(Reader::of_stored(earlier.clone()), kinds)?.filled.root);
        }

        // A key that was deleted goes back to its default, and not to the run's value.
        let mut deleted = given_keys(directory)?;
        deleted.retain(|key| {
            !job.filled.given.contains(key) && !job.budgets.contains(key) && earlier.has(key)
        });
        let mut lowered = differences("", Some(earlier.root()), Some(&job.filled.root));
        lowered.retain(|change| {
            smaller == SmallerBudget::IsIgnored
                && job.budgets.contains(&change.path)
                && is_lowered(change)
        });
        if !deleted.is_empty() || !lowered.is_empty() {
            let mut defaults = earlier.root().clone();
            deleted.iter().for_each(|key| remove(&mut defaults, key));
            lowered.iter().for_each(|budget| remove(&mut root, &budget.path));
            job = read(&root, earlier.with_root(defaults))?;
        }

        job.refuse_changes(&earlier, directory)?;
        job.experiment.check_programs(halt).map(|()| job)
    }

    /// Those that are not allowed.
    fn changes_from(&self, earlier: &Document) -> impl Iterator<Item = Difference> {
        let all = differences("", Some(earlier.root()), Some(&self.filled.root));
        let is_another_kind = all.iter().any(|change| change.path == "kind");
        all.into_iter().filter(move |Difference { path, .. }| {
            if is_another_kind { path == "kind" } else { !self.budgets.contains(path) }
        })
    }

    fn refuse_changes(&self, earlier: &Document, directory: &Path) -> Result<()> {
        // An agent file's content is among the keys, so only its comments may differ unseen.
        let files = self.filled.inputs.iter().filter(|(name, new)| {
            let is_an_agent = name.ends_with(".file.toml") || name.ends_with(".agent.toml");
            let differs = || std::fs::read(directory.join(name)).is_ok_and(|old| old != new.bytes);
            !is_an_agent && !self.filled.is_a_record(name) && differs()
        });
        let files = files.map(|(name, new)| {
            format!("{} has changed; the run's copy is {name}", new.path.display())
        });
        refuse(self.changes_from(earlier).map(|change| change.to_string()).chain(files), directory)
    }
}

/// Holds a job against the log too, since job.toml can be edited, and older runs recorded their engines only there.
pub fn refuse_other_players(state: &RunState, directory: &Path) -> Result<()> {
    let (history, mut logged) = (&state.history, state.history.job.as_ref().map(migrated));
    if !history.has_results {
        return Ok(());
    }
    logged.iter_mut().for_each(hide_env);
    let mut keys = differences("", logged.as_ref(), Some(&state.job.public_root()));
    let is_old = history.job.as_ref().and_then(revision_of).is_some();
    let is_a_newer_key =
        |key: &Difference| is_old && key.old.is_none() && !key.path.ends_with(char::is_numeric);
    keys.retain(|change| !is_a_newer_key(change) && !state.budgets.contains(&change.path));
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
