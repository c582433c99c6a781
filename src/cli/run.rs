//! `gridrace run`.

use std::path::PathBuf;

use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1, SIGUSR2};

use super::{print, thread_count, warn};
use crate::cluster::{Halt, Transport};
use crate::config::values::Time;
use crate::error::{Error, Result};
use crate::experiments::KINDS;
use crate::runner::Run;

/// Schedulers resubmit a job that exits with this code.
const STOPPED_EARLY: u8 = 99;

#[derive(clap::Args)]
pub struct Arguments {
    /// The job file
    job: PathBuf,
    /// The run directory [default: runs/ and the job file's stem]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Threads on each rank [default: the ranks of a node share its cores]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<usize>,
    /// Change a key of the job, as in --set rbgp.lambda=128
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Stop cleanly after this long, with exit code 99
    #[arg(long, value_name = "TIME")]
    walltime: Option<Time>,
}

pub fn run(arguments: Arguments, transport: &dyn Transport) -> Result<u8> {
    let mut run = arguments.set.into_iter().fold(Run::new(arguments.job).show_progress(), Run::set);
    run = arguments.out.into_iter().fold(run, Run::out);
    run = arguments.threads.into_iter().fold(run, Run::threads);
    run = arguments.walltime.into_iter().fold(run, |run, time| run.walltime(time.0));

    let signal = Halt::default();
    for number in [SIGTERM, SIGINT, SIGUSR1, SIGUSR2] {
        signal_hook::flag::register(number, signal.flag())
            .map_err(|cause| Error::Failed(format!("cannot catch signals: {cause}")))?;
    }
    let Some(ending) = run.start_on(transport, KINDS, &signal)? else { return Ok(0) };
    ending.warnings.iter().for_each(|warning| warn(warning));
    let directory = run.directory().display();
    if ending.finished {
        print(&format!("{}\nthe run is in {directory}", ending.conclusion)).map(|()| 0)
    } else {
        print(&format!("stopped early; the same command resumes {directory}"))
            .map(|()| STOPPED_EARLY)
    }
}
