//! What the timings report. docs/reference.md describes each field.

use serde::Serialize;

use super::Timings;
use super::task::{Search, Work};
use crate::engine::search::minimax::Minimax;
use crate::kinds::shared::{Lifecycle, Summarize};
use crate::methods::stats::median;
use crate::runner::Progress;

#[derive(Serialize)]
pub struct Summary {
    pub searches: Vec<SearchRow>,
    pub tables: Vec<TableRow>,
}

#[derive(Serialize)]
pub struct SearchRow {
    pub order: &'static str,
    pub scoring: &'static str,
    pub depth: u32,
    pub threads: usize,
    pub states: u64,
    pub repeated: f64,
    pub seconds: f64,
    pub speed_up: Option<f64>,
    pub oversubscribed: bool,
}

impl SearchRow {
    /// Its order, or else its scoring, since only one order can use a GPU.
    pub fn method(&self) -> &'static str {
        if self.scoring == "cpu" { self.order } else { self.scoring }
    }
}

#[derive(Serialize)]
pub struct TableRow {
    pub keys: usize,
    pub threads: usize,
    pub lock_free_seconds: f64,
    pub locked_seconds: f64,
    pub ratio: f64,
}

impl Timings {
    fn seconds(&self, work: Work) -> Option<f64> {
        median(self.runs_of(work).map(|timed| timed.seconds))
    }

    fn search_rows(&self) -> Vec<SearchRow> {
        let fewest = self.settings.threads.iter().copied().fold(usize::MAX, usize::min);
        let row = |search @ Search { minimax, .. }| {
            let Minimax { depth, order, threads } = minimax;
            let base = Search { minimax: Minimax { threads: fewest, ..minimax }, on_gpu: false };
            let (runs, seconds) =
                (self.runs_of(Work::Search(search)), self.seconds(Work::Search(search))?);
            Some(SearchRow {
                order: order.name(),
                scoring: search.scoring(),
                depth,
                threads,
                states: runs.clone().next()?.states,
                repeated: median(runs.clone().map(|timed| timed.repeated as f64))?,
                seconds,
                speed_up: self.seconds(Work::Search(base)).map(|base| base / seconds),
                oversubscribed: runs.clone().any(|timed| timed.cores < threads),
            })
        };
        self.searches().filter_map(row).collect()
    }

    fn table_rows(&self) -> Vec<TableRow> {
        let row = |(keys, threads)| {
            let lock_free_seconds = self.seconds(Work::LockFree { keys, threads })?;
            let locked_seconds = self.seconds(Work::Locked { keys, threads })?;
            Some(TableRow {
                keys,
                threads,
                lock_free_seconds,
                locked_seconds,
                ratio: locked_seconds / lock_free_seconds,
            })
        };
        self.fillings().filter_map(row).collect()
    }
}

impl Summarize for Timings {
    type Summary = Summary;

    fn stop_reason(&self) -> Option<&'static str> {
        self.next().is_none().then_some("runs")
    }

    fn progress(&self) -> Progress {
        let games = self.works().map(|work| self.runs_of(work).count() as u64).sum();
        let all = self.works().count() as u64 * self.settings.runs;
        Progress {
            games,
            most_games: Some(all),
            most_time: None,
            state: format!("{} timings left", all - games),
        }
    }

    fn summary(&self, _: &Lifecycle) -> Summary {
        Summary { searches: self.search_rows(), tables: self.table_rows() }
    }

    fn conclusion(&self, _: &Lifecycle) -> String {
        let mut lines = vec![
            "order          depth  threads      states  repeated  milliseconds  speed-up"
                .to_owned(),
        ];
        lines.extend(self.search_rows().into_iter().map(|row| {
            let SearchRow { depth, threads, states, repeated, .. } = &row;
            let (order, time) = (row.method(), 1e3 * row.seconds);
            format!("{order:13}  {depth:5}  {threads:7}  {states:10}  {repeated:8.0}  {time:12.2}  {:8.2}", row.speed_up.unwrap_or(1.0))
        }));
        let tables = self.table_rows();
        lines.extend(
            tables
                .first()
                .map(|_| "\n      keys  threads  lock-free, ms  locked map, ms  ratio".to_owned()),
        );
        lines.extend(tables.into_iter().map(|row| {
            let (lock_free, locked) = (1e3 * row.lock_free_seconds, 1e3 * row.locked_seconds);
            format!(
                "{:10}  {:7}  {lock_free:13.2}  {locked:14.2}  {:5.1}",
                row.keys, row.threads, row.ratio
            )
        }));
        lines.join("\n")
    }

    fn warnings(&self) -> Vec<String> {
        let fewest =
            self.search_rows().iter().filter(|row| row.oversubscribed).map(|row| row.threads).min();
        Vec::from_iter(fewest.map(|threads| format!("from {threads} threads up there were more threads than cores, so those times say little of a machine that has them")))
    }
}
