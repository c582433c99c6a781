//! Holds a job against the run that it would resume. Only its budgets may differ, and a match may have more players.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use toml::Value;

use super::{Job, adds_a_player, is_a_player, player_at};
use crate::common::config::values::Time;
use crate::common::config::{Difference, Document, Reader, differences, get, hide_env, remove};
use crate::common::{Error, Halt, Result};
use crate::migration::{REVISION, migrated, revision_of};
use crate::runner::experiment::KindEntry;
use crate::runner::state::RunState;
use crate::runner::store::steering::set_keys;
use crate::runner::store::{given_keys, has_played, logged_jobs, refuse_foreign, stored_job};

/// Who brings a job to a run, which decides whose budgets hold. No job changes one that has been set.
#[derive(Clone, Copy, PartialEq)]
pub enum Sender {
    /// `gridrace set`.
    Set,
    /// It may lower a budget, but not to what an earlier start had, since it may be that job resubmitted.
    LoneJob,
    /// It is one of many, and may have been queued before a budget was raised. So it lowers none.
    ElasticJob,
}

impl Job {
    /// The job as it would run in `directory`. It only reads. An earlier release began the `old_runs` of its sweep.
    pub fn open(
        document: Document,
        directory: &Path,
        old_runs: &[PathBuf],
        kinds: &[KindEntry],
        sender: Sender,
        halt: &Halt,
    ) -> Result<Self> {
        refuse_foreign(directory)?;
        let set = set_keys(directory)?;
        let Some(mut earlier) = stored_job(directory)? else {
            return Self::read(Reader::beside_runs(document.with_keys(set)?, old_runs), kinds);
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
        let logged = LazyCell::new(|| Vec::from_iter(logged_jobs(directory)));
        let was_added = |path: &str| logged.first().is_some_and(|first| get(first, path).is_none());
        let mut job = read(&root, earlier.clone())?;
        // The last player that was added may be replaced until it has a result, and is then read as a new one.
        if let Some(last) = last_player(earlier.root())
            && let path = format!("players.{last}")
            && get(&root, &path).is_some()
            && was_added(&path)
            && (sender == Sender::Set || !set.contains_key(&path))
            && (sender != Sender::Set || document.is_set_by_flag(&path))
            && Self::is_untried(last, directory, kinds, halt)?
        {
            let mut without = earlier.root().clone();
            without.get_mut("players").and_then(Value::as_array_mut).map(Vec::pop);
            earlier = earlier.with_root(without);
            job = read(&root, earlier.clone())?;
        }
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
        let mut overruled = differences("", Some(earlier.root()), Some(&job.filled.root));
        overruled.retain(|change @ Difference { path, new, .. }| {
            let is_an_old_value = || logged.iter().any(|job| get(job, path) == new.as_ref());
            match (sender, is_lowered(change)) {
                _ if is_a_player(path) => new.is_none() && was_added(path),
                _ if sender == Sender::Set || !job.budgets.contains(path) => false,
                _ if set.contains_key(path) => true,
                (_, Some(false)) => false,
                (Sender::ElasticJob, Some(true)) => true,
                _ => is_an_old_value(),
            }
        });
        if !deleted.is_empty() || !overruled.is_empty() {
            let mut defaults = earlier.root().clone();
            deleted.iter().for_each(|key| remove(&mut defaults, key));
            for Difference { path, old, .. } in &overruled {
                match root.get_mut("players").and_then(Value::as_array_mut) {
                    Some(players) if is_a_player(path) => players.extend(old.clone()),
                    _ => remove(&mut root, path),
                }
            }
            job = read(&root, earlier.with_root(defaults))?;
        }
        job.notes.extend(overruled.iter().filter(|change| !is_a_player(&change.path)).filter_map(|change| {
            let Difference { path, old: Some(old), new: Some(new) } = change else { return None };
            Some(format!("the run keeps its {path} of {old}, and not this job's {new}; `gridrace set` changes it"))
        }));

        job.refuse_changes(&earlier, directory)?;
        job.experiment.check_programs(halt).map(|()| job)
    }

    fn is_untried(
        player: usize,
        directory: &Path,
        kinds: &[KindEntry],
        halt: &Halt,
    ) -> Result<bool> {
        let state = RunState::load(directory, Self::stored(directory, kinds)?, halt)?;
        Ok(state.experiment.untried_players().iter().any(|&(place, _)| place == player))
    }

    /// Those that are not allowed.
    fn changes_from(&self, earlier: &Document) -> impl Iterator<Item = Difference> {
        let all = differences("", Some(earlier.root()), Some(&self.filled.root));
        let is_another_kind = all.iter().any(|change| change.path == "kind");
        all.into_iter().filter(move |change @ Difference { path, .. }| {
            if is_another_kind {
                path == "kind"
            } else {
                !self.budgets.contains(path) && !adds_a_player(change)
            }
        })
    }

    fn refuse_changes(&self, earlier: &Document, directory: &Path) -> Result<()> {
        // An agent file's content is among the keys, so only its comments may differ unseen.
        let files = self.filled.inputs.iter().filter(|(name, new)| {
            let is_an_agent = name.ends_with(".file.toml") || name.ends_with(".agent.toml");
            let differs = || std::fs::read(directory.join(name)).is_ok_and(|old| old != new.bytes);
            let player = player_at(name.trim_start_matches("inputs/"));
            let is_new = player.is_some_and(|place| !earlier.has(&format!("players.{place}")));
            !is_an_agent && !is_new && !self.filled.is_a_record(name) && differs()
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
    let untried = state.experiment.untried_players();
    keys.retain(|change| {
        let is_untried = untried.iter().any(|&(place, _)| player_at(&change.path) == Some(place));
        !is_a_newer_key(change) && !is_untried && !state.budgets.contains(&change.path)
    });
    let engines = state.experiment.programs().into_iter().filter(|(name, hash)| {
        history.programs.get(name).is_some_and(|logged| !logged.contains(hash))
            && untried.iter().all(|(_, own)| own != name)
    });
    let engines = engines.map(|(name, _)| format!("the program of {name} has changed"));
    refuse(keys.iter().map(ToString::to_string).chain(engines), directory)
}

/// Whether a player that was added to a run has been replaced since its last start.
pub fn has_mended_a_player(state: &RunState, directory: &Path) -> bool {
    let mut changes = differences("", state.history.job.as_ref(), Some(&state.job.public_root()));
    changes.retain(|change| !adds_a_player(change));
    let last_of_the_first_job = || last_player(&logged_jobs(directory).next()?);
    let latest = changes.iter().filter_map(|change| player_at(&change.path)).max();
    latest.is_some() && latest > last_of_the_first_job()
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

fn last_player(job: &Value) -> Option<usize> {
    job.get("players")?.as_array()?.len().checked_sub(1)
}

/// `None` where that cannot be told, as for a tolerance, or for another list of the same length.
fn is_lowered(Difference { old, new, .. }: &Difference) -> Option<bool> {
    let size = |budget: &Option<Value>| match budget.as_ref()? {
        Value::Integer(count) => Some(*count as f64),
        Value::Array(list) => Some(list.len() as f64),
        Value::String(word) if word == "none" => Some(f64::INFINITY),
        other => Some(other.as_str()?.parse::<Time>().ok()?.0.as_secs_f64()),
    };
    match (size(old), size(new)) {
        (Some(old), Some(new)) if new != old => Some(new < old),
        // A name, such as the anchor's, changes no result.
        _ => new.as_ref().is_none_or(Value::is_str).then_some(false),
    }
}
