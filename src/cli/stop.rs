//! `gridrace stop`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::terminal::print;
use crate::common::{Error, Result};
use crate::runner::store::steering::{is_stopped, mark_stopped, unmark_stopped};
use crate::runner::store::{SweepIndex, holders, is_a_run};

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Arguments {
    /// The directory of a run or a sweep
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Let jobs work on it again
    #[arg(long)]
    undo: bool,
}

pub fn run(Arguments { directory, undo }: &Arguments) -> Result<()> {
    let (sweep, name) = (SweepIndex::read(directory)?, directory.display());
    if sweep.is_none() && !is_a_run(directory) {
        return Err(Error::Input(format!(
            "{name} is not the directory of a run or a sweep; if no job has begun it yet, cancel them with the scheduler"
        )));
    }
    let runs = sweep.iter().flat_map(|index| &index.runs).map(|run| directory.join(&run.name));
    let homes = Vec::from_iter(runs.chain([directory.clone()]));
    if *undo {
        homes.iter().try_for_each(|home| unmark_stopped(home))?;
        if is_stopped(directory) {
            return Err(Error::Input(format!("the whole sweep of {name} is stopped; undo that")));
        }
        return print(&format!("jobs may work on {name} again; start or submit them"));
    }
    mark_stopped(directory)?;
    let started = Instant::now();
    while let Some(holder) = holders(&homes).into_iter().flatten().next() {
        if started.elapsed() > PATIENCE {
            return print(&format!(
                "{holder} has not stopped yet, and will once it has seen the order"
            ));
        }
    }
    print(&format!("{name} is stopped, until `gridrace stop --undo {name}`"))
}
