//! Minimax, as Chen and Ji tabulate it.

use serde_json::json;

use super::Timings;
use super::summary::{SearchRow, Summary, TableRow};
use crate::kinds::shared::Report;
use crate::reports::Timeline;
use crate::reports::pages::{
    Axis, Figure, Lines, Section, Spread, Table, counted, figures, listed,
};

impl Report for Timings {
    const LOGS_MEASUREMENTS: bool = true;

    fn report(&self, Summary { searches, tables }: &Summary, _: &Timeline) -> Section {
        let deepest = searches.iter().map(|row| row.depth).max().unwrap_or(0);
        let at_depth = searches.iter().filter(|row| row.depth == deepest);
        let times = searches.iter().map(|row| {
            (
                on_threads(row.method(), row.threads),
                row.depth.into(),
                Spread::exact(1e3 * row.seconds),
            )
        });
        let by_threads = |y: Axis, value: fn(&SearchRow) -> f64| {
            let points = at_depth
                .clone()
                .map(|row| (row.method().into(), row.threads as f64, Spread::exact(value(row))));
            Lines::new(Axis::doubling("Threads"), y, points)
        };
        let speed_up =
            by_threads(Axis::doubling("Speed-up"), |row| row.speed_up.unwrap_or(f64::NAN));
        let repeated =
            by_threads(Axis { reaches: vec![0.0], ..Axis::count("Repeated states") }, |row| {
                row.repeated
            });
        let table = searches.iter().map(|row| {
            json!({
                "Order": row.order, "Scoring": row.scoring, "Depth": row.depth, "Threads": row.threads, "States": row.states,
                "Repeated": row.repeated, "Milliseconds": 1e3 * row.seconds,
            })
        });
        let plots = vec![
            Figure::new(
                "time",
                "The median time of a search.",
                Lines::new(Axis::count("Depth (plies)"), Axis::log("Time (ms)"), times),
            ),
            Figure::new(
                "speed-up",
                format!("At depth {deepest}. The grey line is a perfect speed-up."),
                speed_up.with_diagonal(),
            ),
            Figure::new(
                "repeated",
                format!("Work that was done twice, at depth {deepest}."),
                repeated,
            ),
            Figure::new("table", "The lock-free table beside a locked map.", inserts(tables))
                .under("Hash table"),
            Figure::new("searches", "Every search.", Table::from_iter(table)),
        ];
        let Some(quickest) = at_depth.min_by(|a, b| a.seconds.total_cmp(&b.seconds)) else {
            return Section { figures: plots, ..Section::default() };
        };
        let (states, time) = (counted(quickest.states as f64, "state"), 1e3 * quickest.seconds);
        Section {
            sentence: format!(
                "depth {deepest} has {states}, and takes {} ms at best: {} on {}",
                figures(time),
                quickest.method(),
                counted(quickest.threads as f64, "thread")
            ),
            headline: Some(("Best time of the deepest search (ms)".into(), Spread::exact(time))),
            figures: plots,
        }
    }

    fn method(&self) -> String {
        format!(
            "The empty Connect Four board was searched by minimax without pruning, as by Chen and Ji (2017), to depth {}, \
             on {} threads that share a lock-free hash table. Each time is the median of {}.",
            listed(&self.settings.depth),
            listed(&self.settings.threads),
            counted(self.settings.runs as f64, "run")
        )
    }
}

/// The label of a curve.
fn on_threads(name: &str, threads: usize) -> String {
    format!("{name}, {}", counted(threads as f64, "thread"))
}

fn inserts(tables: &[TableRow]) -> Lines {
    let points = tables.iter().flat_map(|row| {
        let keys = row.keys as f64;
        let point = |name, seconds: f64| {
            (on_threads(name, row.threads), keys, Spread::exact(keys / seconds / 1e6))
        };
        [point("lock-free", row.lock_free_seconds), point("locked map", row.locked_seconds)]
    });
    Lines::new(Axis::log("Keys"), Axis::from_zero("Million keys a second"), points)
}
