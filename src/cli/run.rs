//! `gridrace run`.

use std::path::PathBuf;

use super::ranks::{GpuFlag, on_every_rank, thread_count};
use super::stopping::{STOPPED_EARLY, STOPPED_FOR_GOOD, catch_signals};
use super::terminal::{print, warn};
use crate::common::Result;
use crate::common::config::values::Time;
use crate::kinds::all_kinds;
use crate::runner::cluster::{Rank, time_to_run};
use crate::runner::{Address, Run};

/// `check` takes the same, so that a command can be tried as it will be run.
#[derive(clap::Args)]
pub struct Arguments {
    /// The job file, or - for stdin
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
    /// Stop cleanly after this long, with exit code 99; Slurm's or OAR's own limit holds too
    #[arg(long, value_name = "TIME")]
    walltime: Option<Time>,
    /// Make only this run of a sweep, counting from 0
    #[arg(long, value_name = "N")]
    element: Option<usize>,
    /// Give a rank's tasks to others once it has been silent this long [default: 30s]
    #[arg(long, value_name = "TIME")]
    worker_timeout: Option<Time>,
    /// Let any number of jobs run this command: one coordinates, and the others work for it
    #[arg(long)]
    elastic: bool,
    /// Where this job listens while it coordinates; port 0 is any free port [default: 0.0.0.0:0]
    #[arg(long, value_name = "HOST:PORT", requires = "elastic")]
    listen: Option<Address>,
    #[command(flatten)]
    pub gpu: GpuFlag,
}

impl From<Arguments> for Run {
    fn from(arguments: Arguments) -> Self {
        let mut run = arguments.set.into_iter().fold(Self::new(arguments.job), Self::set);
        run = arguments.out.into_iter().fold(run, Self::out);
        run = arguments.threads.into_iter().fold(run, Self::threads);
        run = arguments.element.into_iter().fold(run, Self::element);
        if arguments.elastic {
            run = run.elastic(arguments.listen.unwrap_or_else(Address::any));
        }
        run = arguments.walltime.into_iter().fold(run, |run, time| run.walltime(time.0));
        arguments.worker_timeout.into_iter().fold(run, |run, time| run.worker_timeout(time.0))
    }
}

pub fn run(arguments: Arguments) -> Result<u8> {
    let signal = catch_signals()?;
    on_every_rank(|transport| {
        arguments.gpu.open(transport)?;
        let limit = (transport.rank() == Rank::FIRST).then(time_to_run).flatten();
        let run = limit.into_iter().fold(Run::from(arguments).show_progress(), Run::walltime);
        let Some(ending) = run.start_on(transport, &all_kinds().entries, &signal)? else {
            return Ok(0);
        };
        ending.warnings.iter().for_each(|warning| warn(warning));
        let directory = run.directory().display();
        if ending.finished {
            print(&format!("{}\nthe run is in {directory}", ending.conclusion)).map(|()| 0)
        } else if ending.stopped {
            print(&format!(
                "the run is stopped; `gridrace stop --undo {directory}` lets it be resumed"
            ))
            .map(|()| STOPPED_FOR_GOOD)
        } else {
            // After a hangup there is no terminal to write to.
            let _ = print(&format!("stopped early; the same command resumes {directory}"));
            Ok(STOPPED_EARLY)
        }
    })
}
