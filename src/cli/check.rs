//! `gridrace check`.

use indicatif::HumanCount;
use serde_json::json;

use super::ranks::on_every_rank;
use super::terminal::{print, warn};
use super::text::{ranges, rough, table, time};
use crate::common::config::MAX_WIDTH;
use crate::common::{Result, Unit};
use crate::engine::lanes::Simd;
use crate::kinds::all_kinds;
use crate::runner::cluster::Rank;
use crate::runner::{Check, Prediction, Run};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    run: super::run::Arguments,
    /// Only validate, and print the directory of each run, a line each
    #[arg(long)]
    list: bool,
    /// Also predict the efficiency and the hours on this many cores, by simulating the run
    #[arg(long, value_name = "N", conflicts_with = "list")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MAX_WIDTH))]
    cores: Option<u64>,
    /// Print only that prediction, as JSON
    #[arg(long, requires = "cores")]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<u8> {
    let (gpu, run) = (arguments.run.gpu, Run::from(arguments.run));
    if arguments.list {
        let directories = run.directories(&all_kinds().entries)?;
        return directories
            .iter()
            .try_for_each(|path| print(&path.display().to_string()))
            .map(|()| 0);
    }
    on_every_rank(|transport| {
        gpu.open(transport)?;
        let cores = arguments.cores.map(|cores| cores as usize);
        let Some(check) = run.check_on(transport, cores, &all_kinds().entries)? else {
            return Ok(0);
        };
        if arguments.json {
            let prediction = check.prediction.as_ref();
            let fields = json!({
                "cores": cores,
                "efficiency": prediction.map(|prediction| prediction.efficiency),
                "hours": prediction.and_then(|prediction| prediction.hours),
                "width": prediction.and(cores),
            });
            return print(&format!("{fields:#}")).map(|()| 0);
        }
        check.layout.misfits().iter().for_each(|warning| warn(warning));
        print(&format!(
            "the {} job is valid\n\n{}\n{}{}",
            check.kind,
            allocation(&check),
            costs(&check),
            cores.map(|cores| prediction(&check, cores)).unwrap_or_default()
        ))
        .map(|()| 0)
    })
}

fn allocation(Check { layout, .. }: &Check) -> String {
    let rows = layout.hosts.iter().enumerate().map(|(rank, host)| {
        let (threads, tasks) = (layout.threads[rank], layout.roles[rank].slots(Rank(rank)));
        [
            rank.to_string(),
            host.name.clone(),
            threads.to_string(),
            tasks.to_string(),
            ranges(&host.cpus),
        ]
    });
    format!(
        "{layout}, kernels: {}\n{}",
        Simd::chosen().name(),
        table(["rank", "host", "threads", "tasks at once", "bound to CPUs"], rows)
    )
}

fn costs(check @ Check { layout, runs, unit, .. }: &Check) -> String {
    let cores: usize = layout.threads.iter().sum();
    let each = if *unit == Unit::GAME { "core-seconds a game" } else { "core-seconds each" };
    let unknown = || "?".to_owned();
    let rows = runs.iter().map(|run| {
        let left = run.games_left.map_or("no limit".into(), |games| HumanCount(games).to_string());
        [
            run.name.clone(),
            HumanCount(run.games_done).to_string(),
            if run.is_finished { "finished".into() } else { left },
            run.core_seconds_a_game.map_or_else(unknown, rough),
            run.core_hours(check.cores_of_a_run()).map_or_else(unknown, rough),
        ]
    });
    let total = match runs
        .iter()
        .map(|run| run.core_hours(check.cores_of_a_run()))
        .sum::<Option<f64>>()
    {
        Some(hours) => format!(
            "about {} core-hours if the whole budget is used: {} on these {cores} threads",
            rough(hours),
            time(hours * 3600.0 / cores as f64)
        ),
        None => format!(
            "no estimate of core-hours: a budget has no limit in {} or time, or a short trial was not enough",
            unit.many
        ),
    };
    format!(
        "{}\n{total}",
        table(
            [
                "run",
                &format!("{} done", unit.many),
                &format!("{} left", unit.many),
                each,
                "core-hours"
            ],
            rows
        )
    )
}

fn prediction(check: &Check, cores: usize) -> String {
    const GOOD_ENOUGH: f64 = 0.8;
    let many = check.unit.many;
    let Some(Prediction { efficiency, hours }) = check.prediction else {
        return format!(
            "\nno prediction for {cores} cores: it takes a run that has {many} left, and a short trial that can time one"
        );
    };
    let takes = hours.map(|hours| format!(" takes about {}, and", time(3600.0 * hours)));
    let advice = match (efficiency < GOOD_ENOUGH, check.width == Some(cores as u64)) {
        (false, _) => String::new(),
        (true, false) => format!("\n`width = {cores}` suits that many; set it at the top of the job, for a new run"),
        (true, true) => "\nits `width` suits them, so its budget or a batch size that it sets is too small for that many".into(),
    };
    format!(
        "\non {cores} cores it{} spends {:.0}% of their time on {many} that count{advice}",
        takes.unwrap_or_default(),
        100.0 * efficiency
    )
}
