//! The command line.

mod bench;
mod check;
mod example;
mod export;
mod gtp;
mod ranks;
mod report;
mod run;
mod script;
mod serve;
mod set;
mod solve;
mod status;
mod stop;
mod stopping;
mod terminal;
mod text;
mod work;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use ranks::on_every_rank;
use terminal::complain;

use crate::common::{Process, brief, printable};
use crate::runner::cluster::mpi_name;

/// Game-search experiments on a laptop or a cluster.
#[derive(Parser)]
#[command(
    version = version(),
    after_help = "To begin:\n  gridrace example quickstart > quickstart.toml\n  gridrace run quickstart.toml"
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a job, or resume it; alone, or under mpirun or srun
    Run(run::Arguments),
    /// Work for a run that was started with --elastic; needs no shared disk
    Work(work::Arguments),
    /// Validate a job, show its ranks and threads, and estimate its core-hours
    Check(check::Arguments),
    /// Show where runs or sweeps stand, or wait for them; safe while they run
    Status(status::Arguments),
    /// End every job of a run or a sweep, so that none comes back
    Stop(stop::Arguments),
    /// Change a budget of a run or a sweep, live or not
    Set(set::Arguments),
    /// Serve a web page on this machine, to watch runs, replay their games and play their agents
    Serve(serve::Arguments),
    /// List the submission scripts for OAR and Slurm, or print one
    Script(script::Arguments),
    /// List the built-in job files, or print one
    Example(example::Arguments),
    /// Write a page of figures about runs or sweeps; safe while they run
    Report(report::Arguments),
    /// Write a run's results and games as CSV tables and SGF files
    Export(export::Arguments),
    /// Play over the Go Text Protocol; under mpirun, all ranks search
    Gtp(gtp::Arguments),
    /// Solve Connect Four, small NoGo and Hex boards, or 15-puzzles exactly
    Solve(solve::Arguments),
    /// Measure the speed of one thread, and print the search signature
    Bench(bench::Arguments),
}

/// The submission scripts read the MPI's name here.
fn version() -> &'static str {
    format!("{} (build {}, {})", env!("CARGO_PKG_VERSION"), Process::build(), mpi_name()).leak()
}

/// The whole `gridrace` command line, with any games and job kinds that this program has added.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     gridrace::main()
/// }
/// ```
pub fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(fault) => return refuse(&fault),
    };
    Process::allow_open_files();
    let result = match arguments.command {
        Command::Run(arguments) => run::run(arguments),
        Command::Work(arguments) => work::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Status(arguments) => status::run(&arguments),
        Command::Stop(arguments) => stop::run(&arguments).map(|()| 0),
        Command::Set(arguments) => set::run(&arguments).map(|()| 0),
        Command::Serve(arguments) => serve::run(&arguments).map(|()| 0),
        Command::Script(arguments) => script::run(&arguments).map(|()| 0),
        Command::Gtp(arguments) => {
            on_every_rank(|transport| gtp::run(&arguments, transport).map(|()| 0))
        }
        Command::Solve(arguments) => {
            on_every_rank(|transport| solve::run(&arguments, transport).map(|()| 0))
        }
        Command::Report(arguments) => report::run(&arguments).map(|()| 0),
        Command::Export(arguments) => export::run(&arguments).map(|()| 0),
        Command::Example(arguments) => example::run(&arguments).map(|()| 0),
        Command::Bench(arguments) => bench::run(&arguments).map(|()| 0),
    };
    result.unwrap_or_else(|error| complain(&error)).into()
}

/// clap quotes a bad argument whole. Any other fault, and help, it prints in its own colours.
fn refuse(fault: &clap::Error) -> ExitCode {
    let is_odd = |argument: std::ffi::OsString| {
        let argument = argument.to_string_lossy();
        printable(&brief(&argument)) != argument
    };
    if !fault.use_stderr() || !std::env::args_os().any(is_odd) {
        fault.exit();
    }
    let _ = write!(std::io::stderr(), "{}", printable(&brief(&fault.to_string())));
    ExitCode::from(2)
}
