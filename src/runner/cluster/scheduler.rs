//! Reads from Slurm or OAR this job's number, and how long it has left.

use std::env::{var, var_os};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

pub fn job_number() -> Option<String> {
    var("SLURM_JOB_ID").or_else(|_| var("OAR_JOB_ID")).ok()
}

/// How long a run may go on, leaving time to stop before the scheduler kills it.
pub fn time_to_run() -> Option<Duration> {
    const MARGIN: Duration = Duration::from_secs(60);
    let left = ask_slurm().or_else(slurm_end_time).or_else(ask_oar).or_else(oar_walltime)?;
    Some(left - MARGIN.min(left / 4))
}

/// What a scheduler's command prints. A busy controller times out now and then, so it gets three tries.
fn ask(program: &str, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null());
    let answer =
        (0..3).map_while(|_| command.output().ok()).find(|answer| answer.status.success())?;
    Some(String::from_utf8_lossy(&answer.stdout).into_owned())
}

fn time_until(unix_seconds: u64) -> Option<Duration> {
    Duration::from_secs(unix_seconds).checked_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?)
}

fn ask_slurm() -> Option<Duration> {
    // The last element of an array has the id of the whole array.
    let job = match (var("SLURM_ARRAY_JOB_ID"), var("SLURM_ARRAY_TASK_ID")) {
        (Ok(array), Ok(element)) => format!("{array}_{element}"),
        _ => var("SLURM_JOB_ID").ok()?,
    };
    parse_slurm_time(
        ask("squeue", &["--noheader", "--format=%L", &format!("--jobs={job}")])?.trim(),
    )
}

/// `[days-][hours:]minutes:seconds`. `UNLIMITED` and the like are `None`.
fn parse_slurm_time(text: &str) -> Option<Duration> {
    let fields = text.rsplit(['-', ':']).zip([1, 60, 3600, 86_400]);
    let seconds = fields.map(|(field, unit)| field.parse::<u64>().ok()?.checked_mul(unit));
    seconds.sum::<Option<u64>>().map(Duration::from_secs)
}

/// Set since Slurm 23.02.
fn slurm_end_time() -> Option<Duration> {
    time_until(var("SLURM_JOB_END_TIME").ok()?.parse().ok()?)
}

/// OAR's clock starts before the site's prologue, and only its server knows when that was.
fn ask_oar() -> Option<Duration> {
    let job = var("OAR_JOB_ID").ok()?;
    let json = ask("oarstat", &["--full", "--json", "--job", &job])?;
    time_until(parse_oar_end(&json, &job, oar_walltime_asked())?)
}

/// The start plus the walltime. Versions of OAR differ in the start's name, and in quoting numbers.
/// OAR 3 gives no walltime, so there it is the one that was `asked` for.
fn parse_oar_end(json: &str, job: &str, asked: Option<u64>) -> Option<u64> {
    let jobs: serde_json::Value = json.parse().ok()?;
    let seconds = |name: &str| {
        let value = &jobs[job][name];
        value.as_u64().or_else(|| value.as_str()?.parse().ok())
    };
    seconds("startTime")
        .or_else(|| seconds("start_time"))?
        .checked_add(seconds("walltime").or(asked)?)
}

fn oar_walltime_asked() -> Option<u64> {
    var("OAR_JOB_WALLTIME_SECONDS").ok()?.parse().ok()
}

/// For a node with no `oarstat`. OAR writes the node file just before it starts the script.
fn oar_walltime() -> Option<Duration> {
    let walltime = Duration::from_secs(oar_walltime_asked()?);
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

    #[test]
    fn oars_end_is_read_in_each_of_its_forms() {
        let answers = [
            r#"{"7": {"startTime": 1000, "walltime": 60}}"#,
            r#"{"7": {"startTime": "1000", "walltime": "60"}}"#,
            r#"{"7": {"start_time": 1000, "walltime": 60}}"#,
            r#"{"7": {"start_time": 1000, "stop_time": 0}}"#,
            r#"{"8": {"startTime": 1000, "walltime": 60}}"#,
            "No Perl JSON module",
        ];
        assert_eq!(
            answers.map(|json| parse_oar_end(json, "7", Some(30))),
            [Some(1060), Some(1060), Some(1060), Some(1030), None, None]
        );
    }
}
