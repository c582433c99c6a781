//! The part of a report about the jobs that joined a run.

use serde_json::json;

use super::pages::{Axis, Figure, Lines, Scale, Shape, Spread, Table};
use crate::common::Unit;
use crate::runner::JobStatus;

/// `cores` are those connected from each second on. A job that has not left has an empty cause.
pub fn job_figures(jobs: &[JobStatus], cores: &[(f64, usize)], counted: Unit) -> Vec<Figure> {
    if jobs.is_empty() {
        return Vec::new();
    }
    let (unit, seconds) = match cores.last().map_or(0.0, |&(end, _)| end) {
        ..300.0 => ("Seconds", 1.0),
        ..18_000.0 => ("Minutes", 60.0),
        _ => ("Hours", 3600.0),
    };
    let points = cores.iter().map(|&(at, cores)| (at / seconds, Spread::exact(cores as f64)));
    let whole = Axis { scale: Scale::Count, ..Axis::from_zero("Cores") };
    let lines = Lines::single(Axis::from_zero(format!("{unit} with a coordinator")), whole, points);
    let rows = jobs.iter().map(|job| {
        json!({
            "Job": job.name, "Cores": job.cores, "Joined (UTC)": job.joined.split('.').next().map(|time| time.replace('T', " ")),
            unit: job.seconds / seconds, counted.title(): job.games, counted.title() + " a second": job.games_per_second, "Left because": job.cause,
        })
    });
    vec![
        Figure::new(
            "cores",
            "The cores of the jobs that were connected.",
            Lines { shape: Shape::Steps, is_detail: true, ..lines },
        )
        .under("Jobs"),
        Figure::new("jobs", "The jobs that worked for this run.", Table::from_iter(rows))
            .under("Jobs"),
    ]
}
