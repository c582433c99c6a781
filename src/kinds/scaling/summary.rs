//! What a scaling study reports.

use serde::Serialize;

use super::Scaling;
use super::settings::{Rival, Setup, Workers};
use crate::common::Estimate;
use crate::engine::play::Speed;
use crate::engine::search::mcts::Parallelism;
use crate::kinds::shared::{GameRange, Lifecycle, Summarize};
use crate::methods::stats::{Crossing, median, median_interval};
use crate::runner::{Bounds, Progress};

#[derive(Serialize)]
pub struct Summary {
    pub workers_are: Workers,
    pub emulated: bool,
    pub rows: Vec<Row>,
}

/// One setup with one number of workers. docs/reference.md describes each field.
#[derive(Serialize)]
pub struct Row {
    pub setup: String,
    pub scheme: &'static str,
    pub merge_period: Option<String>,
    pub share_depth: u32,
    pub workers: usize,
    pub trees: usize,
    pub leaf_playouts: usize,
    pub playouts_per_second: Option<f64>,
    pub playout_speed_up: Option<f64>,
    pub playout_speed_up_low: Option<f64>,
    pub playout_speed_up_high: Option<f64>,
    pub phases: Option<Phases>,
    pub oversubscribed: bool,
    pub against_fewer: Option<Strength>,
    pub against_sequential: Option<Strength>,
    pub worth: Option<Crossing>,
}

impl Row {
    const SPEED_HEADER: &str = "playouts/s  speed-up                select expand play back up";

    pub fn worth_text(&self) -> Option<String> {
        let Crossing { value, low, high } = self.worth?;
        let interval = match (low, high) {
            (Some(low), Some(high)) => format!("{low:.1} to {high:.1}"),
            (Some(low), None) => format!("at least {low:.1}"),
            (None, Some(high)) => format!("at most {high:.1}"),
            (None, None) => "too few games".into(),
        };
        // Beyond the budgets that were tried, the value is only that bound again.
        let is_held = low.xor(high) == Some(value);
        Some(if is_held { interval } else { format!("{value:.1} ({interval})") })
    }

    fn speed_columns(&self) -> Option<String> {
        let (rate, mut speed_up) =
            (self.playouts_per_second?, format!("{:.2}", self.playout_speed_up?));
        // The fewest workers are held against themselves.
        if let Some((low, high)) = self.playout_speed_up_low.zip(self.playout_speed_up_high)
            && low < high
        {
            speed_up += &format!(" ({low:.2} to {high:.2})");
        }
        let Phases { selection, expansion, playout, backup } = self.phases.as_ref()?;
        let [a, b, c, d] = [selection, expansion, playout, backup].map(|share| 100.0 * share);
        Some(format!("{rate:10.0}  {speed_up:22}  {a:5.0}% {b:5.0}% {c:3.0}% {d:6.0}%"))
    }
}

#[derive(Serialize)]
pub struct Phases {
    pub selection: f64,
    pub expansion: f64,
    pub playout: f64,
    pub backup: f64,
}

#[derive(Serialize)]
pub struct Strength {
    pub opponent: String,
    pub games: u64,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub playouts_per_move: [f64; 2],
    /// Printed and reported, but not in summary.json, which the seed fixes for emulated workers.
    #[serde(skip)]
    pub cpu_seconds: [f64; 2],
}

impl Scaling {
    pub(super) fn counted(&self, range: &GameRange) -> u64 {
        self.results_of(range).in_order().min(self.settings.games)
    }

    fn strength(&self, range: GameRange) -> Option<Strength> {
        let (series, effort) = self.state.matches.get(&range.games.series)?;
        Some(Strength {
            games: self.counted(&range),
            estimate: Estimate::of_pairs(
                series.pairs(self.settings.games),
                self.settings.confidence,
            ),
            playouts_per_move: effort
                .map(|effort| effort.playouts as f64 / effort.searches.max(1) as f64),
            cpu_seconds: effort.map(|effort| effort.cpu_microseconds as f64 / 1e6),
            opponent: range.names[1].clone(),
        })
    }

    fn speeds(&self, rung: (Setup, usize)) -> impl Iterator<Item = (&u64, &Speed)> + Clone {
        self.state.speeds.get(&Self::speed_series(rung)).into_iter().flatten()
    }

    fn row(&self, rung @ (setup, workers): (Setup, usize)) -> Row {
        let (speeds, rate) =
            (self.speeds(rung), |speed: &Speed| speed.playouts as f64 / speed.seconds);
        // Each run is held against the one made just before it with the fewest workers.
        let fewest = self.state.speeds.get(&Self::speed_series((setup, self.settings.workers[0])));
        let ratios =
            speeds.clone().filter_map(|(run, speed)| Some(rate(speed) / rate(fewest?.get(run)?)));
        let interval = median_interval(ratios.clone(), self.settings.confidence);
        let times = [0, 1, 2, 3]
            .map(|phase| speeds.clone().map(|(_, speed)| speed.phase_seconds[phase]).sum::<f64>());
        let total: f64 = times.iter().sum();
        let [selection, expansion, playout, backup] = times.map(|time| time / total);
        let against = |rival| {
            let asked = |rival| self.settings.against.contains(&rival);
            let is_played = asked(rival) || (rival == Rival::Sequential && asked(Rival::Worth));
            let matches = self.games(rung, rival).into_iter().filter(move |_| is_played);
            matches.filter_map(|(size, range)| Some((size, self.strength(range)?)))
        };
        let only = |rival| against(rival).next().map(|(_, strength)| strength);
        let ladder =
            against(Rival::Worth).rev().map(|(size, strength)| (size as f64, strength.estimate));
        let agent = self.agent_with(setup, workers);
        let (threads, Parallelism { trees, leaf_playouts, .. }) =
            (agent.spread.threads.unwrap_or(1), agent.spread.parallelism(1));
        Row {
            setup: setup.to_string(),
            scheme: setup.scheme.name(),
            merge_period: setup.period.map(|period| period.to_string()),
            share_depth: setup.share_depth,
            workers,
            trees,
            leaf_playouts,
            playouts_per_second: median(speeds.clone().map(|(_, speed)| rate(speed))),
            playout_speed_up: median(ratios),
            playout_speed_up_low: interval.map(|[low, _]| low),
            playout_speed_up_high: interval.map(|[_, high]| high),
            phases: (total > 0.0).then_some(Phases { selection, expansion, playout, backup }),
            oversubscribed: speeds.clone().any(|(_, speed)| speed.cores < threads),
            against_fewer: only(Rival::Fewer),
            against_sequential: only(Rival::Sequential),
            worth: Crossing::of(&Vec::from_iter(ladder)),
        }
    }

    fn rows(&self) -> Vec<Row> {
        self.rungs().into_iter().map(|rung| self.row(rung)).collect()
    }
}

impl Summarize for Scaling {
    type Summary = Summary;

    fn stop_reason(&self) -> Option<&'static str> {
        let is_over = self.timings().next().is_none()
            && self.matches().iter().all(|range| self.counted(range) == self.settings.games);
        is_over.then_some("games")
    }

    fn progress(&self) -> Progress {
        let counted: Vec<_> = self.matches().iter().map(|range| self.counted(range)).collect();
        let done = counted.iter().filter(|&&games| games == self.settings.games).count();
        Progress {
            games: counted.iter().sum(),
            most_games: Some(counted.len() as u64 * self.settings.games),
            most_time: None,
            state: format!(
                "{} timings left, {done} of {} matches done",
                self.timings().count(),
                counted.len()
            ),
        }
    }

    fn summary(&self, _: &Lifecycle) -> Summary {
        let workers_are = self.settings.workers_are;
        Summary { workers_are, emulated: workers_are == Workers::Emulated, rows: self.rows() }
    }

    fn conclusion(&self, _: &Lifecycle) -> String {
        let (rows, is_emulated) = (self.rows(), self.settings.workers_are == Workers::Emulated);
        let width = rows.iter().map(|row| row.setup.len()).fold(5, usize::max);
        let strength = |strength: &Option<Strength>| {
            let percent = |Estimate { score, low, high, .. }: &Estimate| {
                format!("{:.1}% ({:.1} to {:.1})", 100.0 * score, 100.0 * low, 100.0 * high)
            };
            let text = |Strength { estimate, cpu_seconds: [own, other], .. }: &Strength| {
                format!("{}, CPU x{:.2}", percent(estimate), own / other)
            };
            strength.as_ref().map(text).unwrap_or_default()
        };
        let worth_width =
            rows.iter().filter_map(|row| Some(row.worth_text()?.len() + 2)).max().unwrap_or(0);
        let speed_header = if is_emulated { "" } else { Row::SPEED_HEADER };
        let title = if is_emulated { "these workers are emulated on one core\n" } else { "" };
        let mut lines = vec![format!(
            "{title}{:width$}  workers  {:34}  {:34}  {:worth_width$}{speed_header}",
            "setup",
            "against fewer",
            "against sequential",
            if worth_width > 0 { "worth" } else { "" }
        )];
        lines.extend(rows.iter().map(|row| {
            let (fewer, sequential) =
                (strength(&row.against_fewer), strength(&row.against_sequential));
            format!(
                "{:width$}  {:7}  {fewer:34}  {sequential:34}  {:worth_width$}{}",
                row.setup,
                row.workers,
                row.worth_text().unwrap_or_default(),
                row.speed_columns().unwrap_or_default()
            )
        }));
        lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
    }

    fn bounds(&self, _: &Lifecycle) -> Vec<Bounds> {
        let bounds = |range: GameRange| {
            let name = range.names.join(" against ");
            self.strength(range).map(|Strength { games, estimate, .. }| Bounds {
                name,
                games,
                estimate,
            })
        };
        self.matches().into_iter().filter_map(bounds).collect()
    }

    fn warnings(&self) -> Vec<String> {
        let fewest =
            self.rows().iter().filter(|row| row.oversubscribed).map(|row| row.workers).min();
        Vec::from_iter(fewest.map(|workers| {
            format!("from {workers} workers up there were more threads than cores, so those rows say little of a machine that has them; try workers_are = \"emulated\"")
        }))
    }
}
