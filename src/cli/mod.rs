//! The command line.

mod bench;
mod example;
mod export;
mod gtp;
mod run;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::cluster::{self, Rank, Transport};
use crate::error::{Error, Result};

/// Game-search experiments on a laptop or a cluster.
#[derive(Parser)]
#[command(
    version,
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
    /// List the built-in job files, or print one
    Example(example::Arguments),
    /// Write a run's games as a CSV table and as SGF files
    Export(export::Arguments),
    /// Play over the Go Text Protocol; under mpirun, all ranks search
    Gtp(gtp::Arguments),
    /// Measure the speed of one thread, and print the search signature
    Bench(bench::Arguments),
}

/// The `gridrace` program.
pub fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Run(arguments) => on_every_rank(|transport| run::run(arguments, transport)),
        Command::Gtp(arguments) => {
            on_every_rank(|transport| gtp::run(&arguments, transport).map(|()| 0))
        }
        Command::Export(arguments) => export::run(&arguments).map(|()| 0),
        Command::Example(arguments) => example::run(&arguments).map(|()| 0),
        Command::Bench(arguments) => bench::run(&arguments).map(|()| 0),
    };
    result.unwrap_or_else(|error| complain(&error)).into()
}

/// Runs a command on this rank, then leaves the job: in step if all went well or the input was bad,
/// which rank 0 tells the others, and by force after a failure, when they may be anywhere.
fn on_every_rank(command: impl FnOnce(&dyn Transport) -> Result<u8>) -> Result<u8> {
    let transport = cluster::join()?;
    let result = command(&*transport);
    let exit_code = result.as_ref().map_or_else(complain, |&code| code);
    match result {
        Ok(_) => transport.close(),
        Err(Error::Input(_)) if transport.rank() == Rank::FIRST => transport.close(),
        Err(_) => transport.abort(exit_code),
    }
    Ok(exit_code)
}

fn complain(error: &Error) -> u8 {
    let _ = writeln!(std::io::stderr(), "error: {error}");
    error.exit_code()
}

fn warn(warning: &str) {
    let _ = writeln!(std::io::stderr(), "warning: {warning}");
}

/// Writes a result to stdout. A reader that has had enough, such as `head`, is no error.
fn print(text: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{}", text.trim_end()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write the result: {cause}")))
        }
        _ => Ok(()),
    }
}

fn thread_count() -> impl clap::builder::TypedValueParser<Value = usize> {
    clap::builder::RangedU64ValueParser::new().range(1..=1024)
}
