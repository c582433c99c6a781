//! The runner, on an experiment that has no game in it.

use std::path::Path;

use super::count_tests::COUNT;
use super::*;
use crate::common::{Halt, Result};
use crate::runner::cluster::{Local, Transport};

fn job(directory: &Path, trouble: &str) {
    std::fs::write(directory.join("job.toml"), format!("kind = 'count'\ntrouble = '{trouble}'"))
        .unwrap();
}

fn run_rank(directory: &Path, transport: &dyn Transport, signal: &Halt) -> Result<Option<Ending>> {
    Run::new(directory.join("job.toml")).out(directory.join("run")).threads(1).start_on(
        transport,
        &[COUNT],
        signal,
    )
}

/// Rank 0's result, once all three ranks have returned. The last rank has `signal`.
fn run_on_three_ranks(trouble: &str, signal: &Halt) -> Result<Ending> {
    let (directory, network) = (tempfile::tempdir().unwrap(), Local::network(3));
    job(directory.path(), trouble);
    std::thread::scope(|scope| {
        scope.spawn(|| run_rank(directory.path(), &network[1], &Halt::default()).unwrap());
        scope.spawn(|| run_rank(directory.path(), &network[2], signal).unwrap());
        let ending = run_rank(directory.path(), &network[0], &Halt::default())?.unwrap();
        let log = std::fs::read_to_string(directory.path().join("run/events/0001.jsonl"));
        assert!(!ending.finished || log.unwrap().matches("result").count() == 40);
        Ok(ending)
    })
}

#[test]
fn every_task_is_done_once() {
    let ending = run_on_three_ranks("none", &Halt::default()).unwrap();
    assert_eq!((ending.finished, ending.conclusion.as_str()), (true, "780"));
}

#[test]
fn trouble_on_one_rank_ends_the_job_while_the_others_are_busy() {
    for (trouble, message) in [("error", "deliberate trouble"), ("panic", "a thread panicked")] {
        let message = format!("rank 2 on {}: {message}", crate::common::host_name());
        assert_eq!(run_on_three_ranks(trouble, &Halt::default()).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_signal_on_any_rank_stops_the_job_in_the_middle_of_tasks() {
    let signal = Halt::default();
    signal.raise();
    assert!(!run_on_three_ranks("endless", &signal).unwrap().finished);
}

/// Starts itself under mpirun, since only this test's experiment can be made to panic.
#[cfg(feature = "mpi")]
#[test]
fn trouble_on_one_mpi_rank_ends_the_job() {
    const DIRECTORY: &str = "GRIDRACE_TEST_DIRECTORY";
    if let Some(directory) = std::env::var_os(DIRECTORY) {
        let transport = cluster::join_job().unwrap();
        if let Err(error) = run_rank(directory.as_ref(), &*transport, &Halt::default()) {
            eprintln!("{error}");
            transport.abort(error.exit_code());
        }
        return transport.close(0);
    }
    for trouble in ["error", "panic"] {
        let directory = tempfile::tempdir().unwrap();
        job(directory.path(), trouble);
        let output = std::process::Command::new("timeout")
            .args(["--kill-after=10", "60", "mpirun", "-n", "3"])
            .arg(std::env::current_exe().unwrap())
            .args(["--exact", "--nocapture", "runner::tests::trouble_on_one_mpi_rank_ends_the_job"])
            .env(DIRECTORY, directory.path())
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{stderr}");
        assert!(stderr.contains("deliberate trouble"), "{stderr}");
    }
}
