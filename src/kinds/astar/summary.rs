//! What the comparison reports. docs/reference.md describes each field.

use serde::Serialize;

use super::Comparison;
use super::task::Measured;
use crate::engine::search::astar::{Method, Portfolio};
use crate::kinds::shared::{Lifecycle, Summarize};
use crate::methods::stats::{mean, mean_interval, median};
use crate::runner::Progress;

#[derive(Serialize)]
pub struct Summary {
    pub stepped_in_turn: bool,
    pub out_of_memory: usize,
    pub longer_solutions: u64,
    pub ratios: Vec<Row>,
    pub groups: Vec<GroupRow>,
}

#[derive(Serialize)]
pub struct Row {
    pub algorithm: Method,
    pub agents: usize,
    pub instances: usize,
    pub ratio: f64,
    pub slope: f64,
    pub typical_ratio: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub confidence: f64,
    pub method: &'static str,
}

#[derive(Serialize)]
pub struct GroupRow {
    pub algorithm: Method,
    pub agents: usize,
    pub length: u8,
    pub instances: usize,
    pub opened: f64,
    pub astar_opened: f64,
    pub ratio: f64,
}

impl Comparison {
    /// For each instance of a length: the portfolio's median count, and A*'s.
    fn counts(&self, portfolio: Portfolio, length: u8) -> impl Iterator<Item = (f64, f64)> {
        self.group(length).filter_map(move |Measured { searches, .. }| {
            let own = searches.iter().find(|searches| {
                (searches.method, searches.agents) == (portfolio.method, portfolio.agents)
            })?;
            median(own.opened.iter().map(|&nodes| nodes as f64))
                .zip(searches[0].opened.first().map(|&nodes| nodes as f64))
        })
    }

    fn group_rows(&self, portfolio: Portfolio) -> impl Iterator<Item = GroupRow> {
        self.settings.lengths.iter().filter_map(move |&length| {
            let (own, plain): (Vec<_>, Vec<_>) = self.counts(portfolio, length).unzip();
            let (opened, astar_opened, instances) = (mean(&own), mean(&plain), own.len());
            (instances > 0).then_some(GroupRow {
                algorithm: portfolio.method,
                agents: portfolio.agents,
                length,
                instances,
                opened,
                astar_opened,
                ratio: opened / astar_opened,
            })
        })
    }

    fn rows(&self) -> Vec<Row> {
        let row = |portfolio: Portfolio| {
            let counts =
                || self.settings.lengths.iter().flat_map(|&length| self.counts(portfolio, length));
            let products = counts().map(|(own, plain)| (own * plain, plain * plain));
            let (cross, square): (Vec<_>, Vec<_>) = products.unzip();
            let logs: Vec<_> = counts().map(|(own, plain)| libm::log(own / plain)).collect();
            let (ratios, confidence) = (
                Vec::from_iter(self.group_rows(portfolio).map(|group| group.ratio)),
                self.settings.confidence,
            );
            let [low, high] =
                [0, 1].map(|end| mean_interval(&logs, confidence).map(|ends| libm::exp(ends[end])));
            (!logs.is_empty()).then(|| Row {
                algorithm: portfolio.method,
                agents: portfolio.agents,
                instances: logs.len(),
                ratio: mean(&ratios),
                slope: mean(&cross) / mean(&square),
                typical_ratio: libm::exp(mean(&logs)),
                low,
                high,
                confidence,
                method: "student-log-ratios",
            })
        };
        self.settings.portfolios().filter_map(row).collect()
    }

    pub(super) fn instances(&self) -> impl Iterator<Item = &Measured> {
        self.settings.lengths.iter().flat_map(|&length| self.group(length))
    }

    fn out_of_memory(&self) -> usize {
        self.instances().filter(|measured| measured.searches.is_empty()).count()
    }
}

impl Summarize for Comparison {
    type Summary = Summary;

    fn stop_reason(&self) -> Option<&'static str> {
        let Progress { games, most_games, .. } = self.progress();
        (Some(games) == most_games).then_some("instances")
    }

    fn progress(&self) -> Progress {
        let (games, all) = (
            self.instances().count() as u64,
            self.settings.lengths.len() as u64 * self.settings.instances,
        );
        Progress {
            games,
            most_games: Some(all),
            most_time: None,
            state: format!("{} puzzles left", all - games),
        }
    }

    fn summary(&self, _: &Lifecycle) -> Summary {
        Summary {
            stepped_in_turn: self
                .settings
                .agents
                .iter()
                .any(|&agents| agents > self.settings.threads),
            out_of_memory: self.out_of_memory(),
            longer_solutions: self.instances().map(|measured| measured.longer).sum(),
            ratios: self.rows(),
            groups: self
                .settings
                .portfolios()
                .flat_map(|portfolio| self.group_rows(portfolio))
                .collect(),
        }
    }

    fn conclusion(&self, _: &Lifecycle) -> String {
        let mut lines = vec![
            "the nodes that the winning agent opens, as a share of A*'s".to_owned(),
            "method  agents  mean of groups  slope  typical puzzle".to_owned(),
        ];
        lines.extend(self.rows().into_iter().map(
            |Row { algorithm, agents, ratio, slope, typical_ratio, low, high, .. }| {
                let interval = low
                    .zip(high)
                    .map(|(low, high)| format!(" ({low:.2} to {high:.2})"))
                    .unwrap_or_default();
                format!("{algorithm}      {agents:6}  {ratio:14.2}  {slope:5.2}  {typical_ratio:.2}{interval}")
            },
        ));
        lines.join("\n")
    }

    fn warnings(&self) -> Vec<String> {
        let count = Some(self.out_of_memory()).filter(|&count| count > 0);
        Vec::from_iter(count.map(|count| format!("{count} puzzles needed more than astar.memory_mb and are left out, so the ratios are of the easier ones")))
    }
}
