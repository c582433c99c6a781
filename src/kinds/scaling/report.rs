//! Playout speed-up and strength speed-up, as Mirsoleimani and others plot them.

use serde_json::json;

use super::Scaling;
use super::summary::{Phases, Row, Strength, Summary};
use crate::kinds::shared::{Report, agent_text, game_text};
use crate::methods::stats::Crossing;
use crate::reports::Timeline;
use crate::reports::pages::{
    Axis, Figure, Heat, Lines, Section, Spread, Table, counted, listed, percent, plain, score,
};

impl Report for Scaling {
    fn report(
        &self,
        summary @ Summary { rows, workers_are, .. }: &Summary,
        _: &Timeline,
    ) -> Section {
        let x = format!("Workers ({})", plain(&json!(workers_are)));
        let by_workers = |y: Axis, value: &dyn Fn(&Row) -> Option<Spread>| {
            let points = rows
                .iter()
                .filter_map(|row| Some((row.setup.clone(), row.workers as f64, value(row)?)));
            Lines::new(Axis::doubling(&x), y, points)
        };
        let strength = |of: fn(&Row) -> &Option<Strength>| {
            let score = |row: &Row| Some(Spread::percent(&of(row).as_ref()?.estimate));
            by_workers(Axis::linear("Score (%)"), &score).with_level(50.0, "even")
        };
        let speed = by_workers(Axis::doubling("Playout speed-up"), &speed_up);
        let worth = by_workers(Axis::doubling("Worth, in workers"), &|row| {
            let Crossing { value, low, high } = row.worth?;
            let (low, high) = (low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY));
            let is_held = value == low || value == high;
            let value = if is_held && (low + high).is_infinite() { low + high } else { value };
            Some(Spread { value, low, high })
        });
        let matches = rows.iter().flat_map(|row| {
            [&row.against_fewer, &row.against_sequential].into_iter().flatten().map(|one| {
                json!({
                    "Setup": row.setup, "Workers": row.workers, "Opponent": one.opponent, "Score": score(&one.estimate),
                    "CPU seconds": one.cpu_seconds[0], "Opponent's": one.cpu_seconds[1],
                })
            })
        });
        let figures = vec![
            Figure::new(
                "worth",
                "The sequential search that the workers equal, as a multiple of one worker's budget. The grey line is perfect scaling. An arrow marks an interval that goes on past the searches that were played.",
                worth.with_diagonal(),
            ).under("Strength"),
            Figure::new(
                "playout-speed-up",
                "Playouts a second, over those of the fewest workers. The grey line is a perfect speed-up.",
                speed.with_diagonal(),
            ).under("Speed"),
            Figure::new(
                "against-fewer",
                "Strength speed-up: each number of workers against the one before it.",
                strength(|row| &row.against_fewer),
            ).under("Strength"),
            Figure::new(
                "against-sequential",
                "Against one search with the sum of the workers' budgets.",
                strength(|row| &row.against_sequential),
            ).under("Strength"),
            Figure::new("matches", "Each score, with the measured CPU time of both sides.", Table::from_iter(matches)).under("Strength"),
            Figure::new("phases", "Each phase's share of the time, in %.", phases(rows)).under("Speed"),
        ];
        Section { sentence: sentence(summary), headline: None, figures }
    }

    fn method(&self) -> String {
        let settings = &self.settings;
        let matches = (settings.games > 0).then(|| {
            format!(
                " Each match had {}, in pairs with the colours swapped. Scores have {} normal intervals over the pairs.",
                counted(settings.games as f64, "game"),
                percent(settings.confidence)
            )
        });
        let speeds = (settings.speed_runs > 0).then(|| {
            format!(
                " Each playout speed-up is the median of {}.",
                counted(settings.speed_runs as f64, "timed run")
            )
        });
        format!(
            "Parallel search of {} was measured with {} workers ({}). One worker was {}.{}{}",
            game_text(self.arena.rules),
            listed(&settings.workers),
            plain(&json!(settings.workers_are)),
            agent_text(&self.agent),
            matches.unwrap_or_default(),
            speeds.unwrap_or_default()
        )
    }
}

fn speed_up(row: &Row) -> Option<Spread> {
    Some(Spread::between(
        row.playout_speed_up?,
        row.playout_speed_up_low,
        row.playout_speed_up_high,
    ))
}

fn phases(rows: &[Row]) -> Heat {
    let timed = rows.iter().filter_map(|row| {
        let &Phases { selection, expansion, playout, backup } = row.phases.as_ref()?;
        let shares =
            [selection, expansion, playout, backup].map(|share| Spread::exact(100.0 * share));
        Some((format!("{} × {}", row.setup, row.workers), shares.to_vec()))
    });
    let (rows, cells) = timed.unzip();
    let columns = ["selection", "expansion", "playout", "backup"].map(String::from).into();
    Heat { titles: ["Setup", "Phase"], rows, columns, cells }
}

fn sentence(Summary { rows, emulated, .. }: &Summary) -> String {
    let most = rows.iter().map(|row| row.workers).max().unwrap_or(0);
    let widest = rows.iter().filter(|row| row.workers == most);
    let timed = widest.clone().filter_map(|row| Some((&row.setup, speed_up(row)?)));
    let fastest = timed.max_by(|(_, a), (_, b)| a.value.total_cmp(&b.value));
    let fastest = fastest.map(|(setup, speed_up)| {
        format!("{setup} has the highest playout speed-up, {}", speed_up.text(speed_up.precision()))
    });
    let measured = widest.clone().filter_map(|row| Some((row, row.worth?.value)));
    let worthiest = measured.max_by(|(_, a), (_, b)| a.total_cmp(b)).and_then(|(row, _)| {
        Some(format!("{} is worth most: {} workers", row.setup, row.worth_text()?))
    });
    let played = widest.filter_map(|row| Some((&row.setup, &row.against_fewer.as_ref()?.estimate)));
    let strongest = played.max_by(|(_, a), (_, b)| a.score.total_cmp(&b.score));
    let strongest = strongest.map(|(setup, estimate)| {
        format!("{setup} gains most, scoring {} against fewer", score(estimate))
    });
    let findings: Vec<_> = fastest.into_iter().chain(strongest).chain(worthiest).collect();
    let workers = counted(most as f64, if *emulated { "emulated worker" } else { "worker" });
    if findings.is_empty() {
        String::new()
    } else {
        format!("with {workers}, {}", findings.join(", and "))
    }
}
