//! The status of runs, as text and as JSON.

use std::path::Path;

use indicatif::HumanCount;
use serde_json::{Value, json};

use crate::cli::text::{rough, table, time};
use crate::common::Unit;
use crate::common::config::Point;
use crate::reports::pages::counted;
use crate::runner::{JobLists, JobStatus, RunStatus, Status};

const MOST_BOUNDS_SHOWN: usize = 12;
const MOST_PAST_JOBS_SHOWN: usize = 20;

pub fn json_of(status: &Status) -> Value {
    let fields = match status {
        Status::Run(run) => json!(run),
        Status::Sweep(runs, jobs) => sweep_json(runs, jobs),
    };
    in_unit(fields, unit_of(&status.runs()))
}

pub fn text_of(status: &Status) -> String {
    match status {
        Status::Run(run) => run_text(run),
        Status::Sweep(_, jobs) => {
            format!(
                "a sweep of {}{}",
                list_text(&named_runs("", status)),
                jobs_text(jobs, unit_of(&status.runs()))
            )
        }
    }
}

/// The names of a sweep's runs begin with its own `name`, unless that is empty.
pub fn named_runs<'a>(name: &str, status: &'a Status) -> Vec<(String, &'a RunStatus)> {
    match status {
        Status::Run(run) => vec![(name.into(), run)],
        Status::Sweep(runs, _) => runs
            .iter()
            .map(|(point, run)| (Path::new(name).join(&point.name).display().to_string(), run))
            .collect(),
    }
}

/// A run that has not begun does not know.
fn unit_of(runs: &[&RunStatus]) -> Unit {
    runs.iter().find(|run| run.kind.is_some()).map(|run| run.unit).unwrap_or_default()
}

/// Names each field that counts games for what the run counts. A sweep's `values` have the user's own keys.
fn in_unit(status: Value, unit: Unit) -> Value {
    let renamed = |(key, value): (String, Value)| match key.as_str() {
        "values" => (key, value),
        _ => (key.replace("games", unit.many).replace("played", unit.done), in_unit(value, unit)),
    };
    match status {
        Value::Object(fields) => fields.into_iter().map(renamed).collect(),
        Value::Array(items) => items.into_iter().map(|item| in_unit(item, unit)).collect(),
        plain => plain,
    }
}

fn sweep_json(runs: &[(Point, RunStatus)], jobs: &JobLists) -> Value {
    #[derive(serde::Serialize)]
    struct Row<'a> {
        #[serde(flatten)]
        point: &'a Point,
        #[serde(flatten)]
        run: &'a RunStatus,
    }
    json!({
        "kind": "sweep",
        "alive": runs.iter().any(|(_, run)| run.alive),
        "finished": runs.iter().all(|(_, run)| run.finished),
        "games": runs.iter().map(|(_, run)| run.games).sum::<u64>(),
        "core_hours": runs.iter().map(|(_, run)| run.core_hours).sum::<f64>(),
        "jobs": jobs.connected,
        "past_jobs": jobs.past,
        "runs": runs.iter().map(|(point, run)| Row { point, run }).collect::<Vec<_>>(),
    })
}

pub fn list_text(runs: &[(String, &RunStatus)]) -> String {
    let unit = unit_of(&Vec::from_iter(runs.iter().map(|(_, run)| *run)));
    let rows = runs.iter().map(|(name, run)| {
        [
            name.clone(),
            run.state.to_owned(),
            if run.unit == unit || run.kind.is_none() {
                games(run)
            } else {
                format!("{} {}", games(run), run.unit.many)
            },
            rough(run.games_per_second),
            run.restarts.to_string(),
            unused(run),
            run.seconds_left.filter(|_| !run.finished).map(time).unwrap_or_default(),
            run.progress.clone(),
        ]
    });
    let many = unit.many;
    let count = |state| runs.iter().filter(|(_, run)| run.state == state).count();
    format!(
        "{}: {} finished, {} running; {} core-hours\n\n{}",
        counted(runs.len() as f64, "run"),
        count("finished"),
        count("running"),
        rough(runs.iter().map(|(_, run)| run.core_hours).sum()),
        table(
            [
                "run",
                "state",
                many,
                &format!("{many}/s"),
                "restarts",
                "unused",
                "time left",
                "progress"
            ],
            rows
        )
    )
}

fn run_text(run: &RunStatus) -> String {
    let detail = run.holder.as_ref().or(run.stop_reason.as_ref());
    let detail = detail.map(|detail| format!(" ({detail})")).unwrap_or_default();
    let left = run.seconds_left.filter(|_| !run.finished);
    let left = left.map(|left| format!("; at most about {} left", time(left))).unwrap_or_default();
    let Unit { many, done, .. } = run.unit;
    let mut text = format!(
        "{} run, {}{detail}\n\
         progress  {} {many}; {}\n\
         time      {} and {} core-hours so far{left}\n\
         restarts  {}, and {} starts were killed\n\
         waste     {} of {} {many} {done} are unused ({}); {} tasks were taken from lost workers\n",
        run.kind.unwrap_or_default(),
        run.state,
        games(run),
        run.progress,
        time(run.seconds),
        rough(run.core_hours),
        run.restarts,
        run.kills,
        HumanCount(run.games_unused),
        HumanCount(run.games_played),
        unused(run),
        run.lost_tasks,
    );
    if run.stop_requested && !run.finished {
        text += "stopped   no job may work on it until `gridrace stop --undo`\n";
    }
    if !run.bounds.is_empty() {
        let rows = run.bounds.iter().take(MOST_BOUNDS_SHOWN);
        let rows = rows.map(|row| {
            [row.name.clone(), HumanCount(row.games).to_string(), row.estimate.to_string()]
        });
        let heads = if run.unit == Unit::GAME {
            ["bounds", many, "score"]
        } else {
            ["bounds", "trials", "share won"]
        };
        text += &format!("\n{}", table(heads, rows));
    }
    text += &more(run.bounds.len().saturating_sub(MOST_BOUNDS_SHOWN));
    if !(run.jobs.connected.is_empty() && run.jobs.past.is_empty()) {
        return text + &jobs_text(&run.jobs, run.unit);
    }
    let rows = run.ranks.iter().map(|rank| {
        [
            rank.rank.to_string(),
            rank.host.clone(),
            rank.threads.to_string(),
            rough(rank.games_per_second),
        ]
    });
    format!(
        "{text}\n{}",
        table(["rank", "host", "threads", &format!("{many}/s in the latest start")], rows)
    )
}

fn jobs_text(JobLists { connected, past }: &JobLists, Unit { many, .. }: Unit) -> String {
    if connected.is_empty() && past.is_empty() {
        return String::new();
    }
    let row = |job: &JobStatus| {
        [
            job.name.clone(),
            job.cores.to_string(),
            time(job.seconds),
            HumanCount(job.games).to_string(),
            rough(job.games_per_second),
            job.cause.as_ref().map_or("working".into(), |cause| format!("left: {cause}")),
        ]
    };
    let (earlier, latest) = past.split_at(past.len().saturating_sub(MOST_PAST_JOBS_SHOWN));
    format!(
        "\njobs      {} connected, with {} cores; {} have left\n\n{}{}",
        connected.len(),
        connected.iter().map(|job| job.cores).sum::<usize>(),
        past.len(),
        table(
            ["job", "cores", "time", many, &format!("{many}/s"), "state"],
            connected.iter().chain(latest).map(row)
        ),
        more(earlier.len())
    )
}

/// For the rows that a table leaves out.
fn more(count: usize) -> String {
    if count == 0 { String::new() } else { format!("and {count} more, which --json lists\n") }
}

fn games(run: &RunStatus) -> String {
    let of =
        run.most_games.filter(|_| !run.finished).map(|most| format!(" of {}", HumanCount(most)));
    format!("{}{}", HumanCount(run.games), of.unwrap_or_default())
}

fn unused(run: &RunStatus) -> String {
    format!("{:.1}%", 100.0 * run.games_unused as f64 / run.games_played.max(1) as f64)
}
