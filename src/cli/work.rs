//! `gridrace work`.

use std::path::PathBuf;

use super::ranks::{GpuFlag, on_every_rank, thread_count};
use super::stopping::{STOPPED_EARLY, STOPPED_FOR_GOOD, catch_signals};
use super::terminal::print;
use crate::common::Result;
use crate::common::config::values::Time;
use crate::kinds::all_kinds;
use crate::runner::cluster::{Rank, time_to_run};
use crate::runner::{Address, WorkerJob};

#[derive(clap::Args)]
pub struct Arguments {
    /// The access.toml of a run that was started with --elastic, or a copy of it
    #[arg(value_name = "ACCESS_FILE")]
    access: PathBuf,
    /// Connect here, and not to the file's addresses, as for an ssh tunnel
    #[arg(long, value_name = "HOST:PORT")]
    connect: Option<Address>,
    /// Threads on each rank [default: the ranks of a node share its cores]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<usize>,
    /// Stop cleanly after this long, with exit code 99; Slurm's or OAR's own limit holds too
    #[arg(long, value_name = "TIME")]
    walltime: Option<Time>,
    #[command(flatten)]
    gpu: GpuFlag,
}

pub fn run(Arguments { access, connect, threads, walltime, gpu }: Arguments) -> Result<u8> {
    let signal = catch_signals()?;
    on_every_rank(|transport| {
        gpu.open(transport)?;
        let limit = (transport.rank() == Rank::FIRST).then(time_to_run).flatten();
        let walltime = walltime.map(|time| time.0).into_iter().chain(limit).min();
        let job = WorkerJob { access, connect, threads, walltime };
        match job.start_on(transport, &all_kinds().entries, &signal)? {
            None => Ok(0),
            Some(ending) if ending.finished => print("the run is finished").map(|()| 0),
            Some(ending) if ending.stopped => {
                print("the run is stopped").map(|()| STOPPED_FOR_GOOD)
            }
            Some(_) => {
                // After a hangup there is no terminal to write to.
                let _ = print("stopped early; the same command joins the run again");
                Ok(STOPPED_EARLY)
            }
        }
    })
}
