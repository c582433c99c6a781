//! `gridrace set`: changes the budgets of a run or a sweep, whether or not jobs are working on it.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::resuming::Sender;
use super::{Job, is_a_player, player_at};
use crate::common::config::{Difference, Input, differences, get};
use crate::common::{Error, Halt, Result};
use crate::runner::experiment::{KindEntry, Needs};
use crate::runner::state::open_run::write_anew;
use crate::runner::store::steering::add_set;
use crate::runner::store::{SweepIndex, add_input, holder, is_a_run, stored_job};

/// What one run is to be given.
struct Setting {
    directory: PathBuf,
    keys: Table,
    /// The files of its new players.
    inputs: Vec<(String, Input)>,
    changes: Vec<Difference>,
}

/// Each of `assignments` is `KEY=VALUE`. Unless every run can take them, none does. Returns the changes in words.
pub fn set_budgets(
    directory: &Path,
    assignments: &[String],
    kinds: &[KindEntry],
) -> Result<Vec<String>> {
    let sweep = SweepIndex::read(directory)?.map(|index| index.runs);
    let begun =
        sweep.iter().flatten().map(|run| directory.join(&run.name)).filter(|run| is_a_run(run));
    let runs = if sweep.is_some() { Vec::from_iter(begun) } else { vec![directory.to_owned()] };
    let settings = runs.into_iter().map(|run| Setting::new(run, assignments, kinds));
    let settings = settings.collect::<Result<Vec<_>>>().map_err(|error| match error {
        Error::Input(cause) => Error::Input(cause.trim_start_matches("--set ").into()),
        failure => failure,
    })?;
    let none = || Error::Input(format!("no run of the sweep in {} has begun", directory.display()));
    let first = settings.first().ok_or_else(none)?;
    for (point, key) in
        sweep.iter().flatten().flat_map(|run| first.keys.keys().map(move |key| (run, key)))
    {
        if point.values.contains_key(key) {
            return Err(Error::Input(format!(
                "{key} is swept, and its runs would no longer be what their names say"
            )));
        } else if is_a_player(key) {
            return Err(Error::Input(
                "a sweep takes a new player from its job file; add it there, and run that again"
                    .into(),
            ));
        }
    }

    for Setting { directory, keys, inputs, .. } in &settings {
        inputs.iter().try_for_each(|(name, input)| add_input(directory, name, &input.bytes))?;
        add_set(directory, keys.clone())?;
    }
    // For the runs that have not begun.
    sweep.map_or(Ok(()), |_| add_set(directory, first.keys.clone()))?;
    for Setting { directory, .. } in &settings {
        let _a_job_that_starts_meanwhile_does_the_same =
            write_anew(directory, Job::stored(directory, kinds)?);
    }
    let words = |change: &Difference| match change.new.as_ref().and_then(|new| new.get("name")) {
        Some(name) => format!("{}: added {name}", change.path),
        None => change.to_string(),
    };
    Ok(first.changes.iter().map(words).collect())
}

impl Setting {
    fn new(directory: PathBuf, assignments: &[String], kinds: &[KindEntry]) -> Result<Self> {
        let old = Job::stored(&directory, kinds)?;
        let stored = stored_job(&directory)?.expect("it was read just now");
        let mut document = stored.clone().moved_here();
        assignments.iter().try_for_each(|assignment| document.set(assignment))?;
        let paths = Vec::from_iter(document.flagged().cloned());
        let is_idle = LazyCell::new(|| holder(&directory).is_none());
        let is_a_whole_player = |path: &str| is_a_player(path) && (!stored.has(path) || *is_idle);
        if let Some(path) =
            paths.iter().find(|path| !old.budgets.contains(path) && !is_a_whole_player(path))
        {
            return Err(Error::Input(format!(
                "{path} is not a budget, and a change of anything else would mix two experiments in one run. Start another \
                 run for that. The budgets of this one are {}",
                old.budgets.join(", ")
            )));
        }

        let new = Job::open(document, &directory, &[], kinds, Sender::Set, &Halt::default())?;
        let cores = |Needs { ranks, threads, all_threads, .. }| (ranks, threads, all_threads);
        if cores(new.experiment.needs()) != cores(old.experiment.needs()) && !*is_idle {
            return Err(Error::Input("that takes other ranks or threads for each task than the run's jobs have laid out; stop the run first".into()));
        }
        let mut changes = differences("", Some(&old.filled.root), Some(&new.filled.root));
        changes.retain(|change| !is_a_player(&change.path) && paths.contains(&change.path));
        let first_new = paths.iter().filter_map(|path| player_at(path)).min();
        for path in
            first_new.into_iter().flat_map(|first| first..).map(|place| format!("players.{place}"))
        {
            let Some(player) = get(&new.filled.root, &path) else { break };
            player
                .get("name")
                .and_then(Value::as_str)
                .map_or(Ok(()), |name| new.experiment.try_player(name))?;
            changes.push(Difference { path, old: None, new: Some(player.clone()) });
        }
        let paths = paths.iter().chain(changes.iter().map(|change| &change.path));
        let keys = paths
            .filter_map(|path| Some((path.clone(), get(&new.filled.root, path)?.clone())))
            .collect();
        let mut inputs = new.filled.inputs;
        let is_a_new_players =
            |name: &str, change: &Difference| name.starts_with(&format!("inputs/{}.", change.path));
        inputs.retain(|(name, _)| changes.iter().any(|change| is_a_new_players(name, change)));
        Ok(Self { directory: directory.clone(), keys, inputs, changes })
    }
}
