//! What ends a job early: a signal, or its time.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};

use crate::common::{Error, Halt, Process, Result};

/// Schedulers resubmit a job that exits with this code.
pub const STOPPED_EARLY: u8 = 99;
/// After `gridrace stop`. No script resubmits such a job, and nothing takes it for a finished one.
pub const STOPPED_FOR_GOOD: u8 = 98;

/// Returns the flag that they raise. Call it before MPI starts, which takes a while.
pub fn catch_signals() -> Result<Halt> {
    // A file at its size limit then fails as a full disk does.
    let (signal, ignored) = (Halt::default(), Halt::default());
    let hangup = (!ignores_hangups()).then_some(SIGHUP);
    let stops = [SIGTERM, SIGINT, SIGUSR1, SIGUSR2, SIGXCPU].into_iter().chain(hangup);
    for (number, halt) in stops.map(|number| (number, &signal)).chain([(SIGXFSZ, &ignored)]) {
        signal_hook::flag::register(number, halt.flag())
            .map_err(|cause| Error::Failed(format!("cannot catch signals: {cause}")))?;
    }
    stop_with_the_caller(&signal);
    Ok(signal)
}

/// A program that gives its process id in `GRIDRACE_CALLER` leaves no job behind, even if it is killed.
fn stop_with_the_caller(signal: &Halt) {
    let caller = std::env::var("GRIDRACE_CALLER").ok().and_then(|pid| pid.parse().ok());
    let Some(caller) = caller else { return };
    let (caller, signal) = (Process::here(caller), signal.clone());
    std::thread::spawn(move || {
        while !caller.has_ended() {
            std::thread::sleep(5 * Halt::PATIENCE);
        }
        signal.raise();
    });
}

/// As a program does that was started by `nohup`.
fn ignores_hangups() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask & 1 << (SIGHUP - 1) != 0)
}
