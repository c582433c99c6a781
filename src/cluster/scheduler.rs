//! Reads from Slurm or OAR how long this job has left.

use std::env::{var, var_os};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

/// How long a run may go on, leaving time to stop before the scheduler kills it.
pub fn time_to_run() -> Option<Duration> {
    const MARGIN: Duration = Duration::from_secs(60);
    let left = ask_slurm().or_else(slurm_end_time).or_else(oar_walltime)?;
    Some(left - MARGIN.min(left / 4))
}

fn ask_slurm() -> Option<Duration> {
    // The last element of an array has the id of the whole array.
    let job = match (var("SLURM_ARRAY_JOB_ID"), var("SLURM_ARRAY_TASK_ID")) {
        (Ok(array), Ok(element)) => format!("{array}_{element}"),
        _ => var("SLURM_JOB_ID").ok()?,
    };
    let mut squeue = Command::new("squeue");
    squeue.args(["--noheader", "--format=%L", &format!("--jobs={job}")]).stdin(Stdio::null());
    // A busy controller times out now and then.
    let answer =
        (0..3).map_while(|_| squeue.output().ok()).find(|answer| answer.status.success())?;
    parse_slurm_time(String::from_utf8_lossy(&answer.stdout).trim())
}

/// `[days-][hours:]minutes:seconds`. `UNLIMITED` and the like are `None`.
fn parse_slurm_time(text: &str) -> Option<Duration> {
    let fields = text.rsplit(['-', ':']).zip([1, 60, 3600, 86_400]);
    let seconds = fields.map(|(field, unit)| field.parse::<u64>().ok()?.checked_mul(unit));
    seconds.sum::<Option<u64>>().map(Duration::from_secs)
}

/// Set since Slurm 23.02.
fn slurm_end_time() -> Option<Duration> {
    let end = Duration::from_secs(var("SLURM_JOB_END_TIME").ok()?.parse().ok()?);
    end.checked_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?)
}

/// OAR gives no start time, but it writes the node file as the job starts.
fn oar_walltime() -> Option<Duration> {
    let walltime = Duration::from_secs(var("OAR_JOB_WALLTIME_SECONDS").ok()?.parse().ok()?);
    let started = std::fs::metadata(var_os("OAR_NODEFILE")?).ok()?.modified().ok()?;
    // A job past its walltime has been extended, by an unknown amount.
    walltime.checked_sub(started.elapsed().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slurms_times_are_read_in_each_of_their_forms() {
        let seconds = |text| parse_slurm_time(text).map(|time| time.as_secs());
        assert_eq!(
            ["0:59", "1:02:03", "2-00:00:01", "UNLIMITED", ""].map(seconds),
            [Some(59), Some(3723), Some(172_801), None, None]
        );
    }
}
