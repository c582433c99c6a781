//! Finds out whether a launcher started this process, and joins the other ranks if so.

use std::io::IsTerminal;
use std::sync::Arc;

use rustix::process::{getpgrp, getsid};

use super::local::Local;
use super::transport::Transport;
use crate::common::{Error, Result};

/// The variables in which launchers give the number of processes: Open MPI, MPICH, then `srun`.
const SIZE_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

/// Starts MPI only for a job of several processes: alone, it is slow to start and needs `ssh`.
pub fn join_job() -> Result<Arc<dyn Transport>> {
    if is_typed_in_sruns_shell() {
        return Ok(Arc::new(Local::alone()));
    }
    let launched =
        SIZE_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse::<usize>().ok());
    match launched {
        Some(2..) => join_others(launched),
        None if cfg!(feature = "mpi") && std::env::var_os("PMIX_RANK").is_some() => {
            join_others(None)
        }
        _ => Ok(Arc::new(Local::alone())),
    }
}

/// A command in the shell of `srun --pty` inherits every variable of task 0, but is not that task.
///
/// The task itself, or a script that wraps it, leads the terminal's session, whereas a shell gives
/// each command a process group of its own. The ranks of an `srun` or an `mpiexec` that is typed
/// there have no terminal, and Open MPI's have a variable that says what they are.
fn is_typed_in_sruns_shell() -> bool {
    let is_set = |name| std::env::var_os(name).is_some();
    if !is_set("SLURM_PTY_PORT") || is_set("OMPI_COMM_WORLD_SIZE") {
        return false;
    }
    match std::fs::File::open("/dev/tty") {
        Ok(_) => getsid(None) != Ok(getpgrp()),
        // `setsid` takes the terminal away, but leaves it as the input.
        Err(_) => std::io::stdin().is_terminal(),
    }
}

/// The MPI that this program runs on, as in `Open MPI v4.1.4`.
pub fn mpi_name() -> String {
    #[cfg(feature = "mpi")]
    if let Ok(version) = mpi::environment::library_version() {
        let title = version.split([',', '\n']).next().unwrap_or_default();
        return title.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    "no MPI".into()
}

#[cfg(feature = "mpi")]
fn join_others(launched: Option<usize>) -> Result<Arc<dyn Transport>> {
    let transport: Arc<dyn Transport> = Arc::new(super::mpi::Mpi::start()?);
    if let Some(launched) = launched.filter(|_| transport.size() == 1) {
        transport.close(2);
        return Err(Error::Input(format!(
            "{launched} processes were started, but each is rank 0 of 1: the launcher does not match the MPI that \
             gridrace was built with. Use that MPI's mpirun, or `srun --mpi=pmix` (`--mpi=pmi2` for MPICH)"
        )));
    }
    // A panic on any thread ends the whole job, whatever the other ranks are waiting for.
    let (report, aborter) = (std::panic::take_hook(), transport.clone());
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        aborter.abort(1);
    }));
    Ok(transport)
}

#[cfg(not(feature = "mpi"))]
fn join_others(launched: Option<usize>) -> Result<Arc<dyn Transport>> {
    // pyproject.toml sets the variable.
    let build = match option_env!("GRIDRACE_WHEEL") {
        Some(_) => {
            "pip install --force-reinstall --no-deps --config-settings=build-args=--features=mpi,onnx ."
        }
        None => "cargo install --locked --path .",
    };
    Err(Error::Input(format!(
        "{} processes were started, but this gridrace has no MPI. Start one process, or separate jobs with --elastic. \
         To build it against this site's MPI, load that, and type in gridrace's source folder:\n  {build}",
        launched.unwrap_or_default()
    )))
}
