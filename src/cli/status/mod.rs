//! `gridrace status`.

mod words;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use words::{json_of, list_text, named_runs, text_of};

use super::stopping::STOPPED_FOR_GOOD;
use super::terminal::{complain, print, warn};
use crate::common::{Error, Result};
use crate::kinds::all_kinds;
use crate::runner::Status;
use crate::runner::store::{is_a_run, is_a_sweep, runs_in};

/// For a run that was started just now.
const TIME_TO_BEGIN: Duration = Duration::from_secs(5);
/// Each may take seconds, to watch its lock.
const READ_AT_ONCE: usize = 16;

#[derive(clap::Args)]
pub struct Arguments {
    /// Directories of runs or sweeps, or folders that hold some
    #[arg(value_name = "DIR", required = true)]
    directories: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// First wait until all are finished; exits with 98 if `gridrace stop` has ended the rest
    #[arg(long)]
    wait: bool,
}

pub fn run(Arguments { directories, json, wait }: &Arguments) -> Result<u8> {
    let code = if *wait { wait_for(directories)? } else { 0 };
    if let [directory] = &directories[..]
        && (is_a_run(directory) || is_a_sweep(directory))
    {
        let status = Status::of(directory, &all_kinds().entries)?;
        warn_of("", &status);
        return print(&if *json { format!("{:#}", json_of(&status)) } else { text_of(&status) })
            .map(|()| code);
    }
    let (mut statuses, mut code) = (Vec::new(), code);
    for (directory, status) in read_all(find_all(directories)?) {
        match status {
            Ok(status) => statuses.push((directory.display().to_string(), status)),
            Err(error) => code = complain(&error),
        }
    }
    statuses.iter().for_each(|(name, status)| warn_of(name, status));
    if *json {
        let named = |(name, status): &(String, Status)| {
            let mut fields = json_of(status);
            fields["name"] = name.as_str().into();
            fields
        };
        let finished = statuses.iter().all(|(_, status)| status.is_finished()) && code == 0;
        let alive = statuses.iter().any(|(_, status)| status.is_alive());
        let runs = Value::from_iter(statuses.iter().map(named));
        print(&format!("{:#}", json!({ "alive": alive, "finished": finished, "runs": runs })))?;
    } else {
        print(&list_text(&Vec::from_iter(
            statuses.iter().flat_map(|(name, status)| named_runs(name, status)),
        )))?;
    }
    Ok(code)
}

/// Returns the exit code. A run that was killed may be resubmitted, so it is waited for too.
fn wait_for(directories: &[PathBuf]) -> Result<u8> {
    let (started, mut finished) = (Instant::now(), Vec::new());
    loop {
        match find_all(directories) {
            Err(_) if started.elapsed() < TIME_TO_BEGIN => {}
            found => {
                let (mut runs, mut code) = (found?, Some(0));
                runs.retain(|run| !finished.contains(run));
                for (directory, status) in read_all(runs) {
                    let status = status?;
                    if status.is_alive()
                        || status.runs().iter().any(|run| !run.finished && !run.stop_requested)
                    {
                        code = None;
                    } else if status.is_finished() {
                        finished.push(directory);
                    } else {
                        code = code.and(Some(STOPPED_FOR_GOOD));
                    }
                }
                if let Some(code) = code {
                    return Ok(code);
                }
            }
        }
        std::thread::sleep(
            (started.elapsed() / 20).clamp(Duration::from_millis(200), Duration::from_secs(30)),
        );
    }
}

fn find_all(directories: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let find = |directory: &Path| match runs_in(directory)? {
        none if none.is_empty() => Err(Error::Input(format!(
            "{} is not a run directory, and holds none",
            directory.display()
        ))),
        runs => Ok(runs),
    };
    Ok(directories.iter().map(|directory| find(directory)).collect::<Result<Vec<_>>>()?.concat())
}

fn read_all(directories: Vec<PathBuf>) -> Vec<(PathBuf, Result<Status>)> {
    let kinds = &all_kinds().entries;
    let read = |some: &[PathBuf]| {
        std::thread::scope(|scope| {
            let readers = Vec::from_iter(
                some.iter().map(|run| scope.spawn(|| (run.clone(), Status::of(run, kinds)))),
            );
            Vec::from_iter(
                readers.into_iter().map(|reader| reader.join().expect("a panic ends the program")),
            )
        })
    };
    directories.chunks(READ_AT_ONCE).flat_map(read).collect()
}

fn warn_of(name: &str, status: &Status) {
    for (name, run) in named_runs(name, status) {
        let about = if name.is_empty() { name } else { name + ": " };
        run.warnings.iter().for_each(|warning| warn(&format!("{about}{warning}")));
    }
}
