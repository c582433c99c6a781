//! Playout speed-up and strength speed-up, as Mirsoleimani and others plot them.

use serde_json::Value;

use super::{Telling, highest};
use crate::report::account::Account;
use crate::report::figure::{Axis, Figure, Heat, Lines, Scale, Spread};
use crate::report::json::{Fields, counted, score};

const PHASES: [&str; 4] = ["selection", "expansion", "playout", "backup"];

pub fn tell(run: &Account) -> Telling {
    let (rows, workers) = (
        run.summary.list("rows"),
        if run.summary["emulated"] == true { "emulated worker" } else { "worker" },
    );
    let x = if run.summary["emulated"] == true {
        "Workers (emulated)".into()
    } else {
        format!("Workers ({})", run.summary.text("workers_are"))
    };
    let by_workers = |y: Axis, value: &dyn Fn(&Value) -> Spread| {
        Lines::new(
            Axis::new(&x, Scale::Doubling),
            y,
            rows.iter().map(|row| (row.text("setup"), row.number("workers"), value(row))),
        )
    };
    let strength = |key: &str| {
        by_workers(Axis::new("Score (%)", Scale::Linear), &|row| Spread::percent(&row[key]))
            .with_level(50.0, "even")
    };
    let speed = by_workers(Axis::new("Playout speed-up", Scale::Doubling), &speed_up);
    let timed = rows.iter().filter(|row| row["phases"].is_object());
    let phases = Heat {
        titles: ["Setup", "Phase"],
        rows: timed
            .clone()
            .map(|row| format!("{} × {}", row.text("setup"), row["workers"]))
            .collect(),
        columns: PHASES.map(String::from).into(),
        cells: timed
            .map(|row| {
                PHASES.map(|phase| Spread::exact(100.0 * row["phases"].number(phase))).into()
            })
            .collect(),
    };
    let plots = vec![
        Figure::new(
            "playout-speed-up",
            "Playouts a second, over those of the fewest workers. The grey line is a perfect speed-up.",
            Lines { has_diagonal: true, ..speed },
        ),
        Figure::new(
            "against-fewer",
            "Strength speed-up: each number of workers against the one before it.",
            strength("against_fewer"),
        ),
        Figure::new(
            "against-sequential",
            "Against one search with the same total playouts.",
            strength("against_sequential"),
        ),
        Figure::new("phases", "Each phase's share of the time, in %.", phases),
    ];

    let most = highest(rows, "workers").map_or(0.0, |row| row.number("workers"));
    let widest = rows.iter().filter(|row| row.number("workers") == most);
    let fastest = highest(widest.clone(), "playout_speed_up").map(|row| {
        format!("{} has the highest playout speed-up, {}", row.text("setup"), speed_up(row).text())
    });
    let best = highest(widest.clone().map(|row| &row["against_fewer"]), "score");
    let strongest = widest.into_iter().find(|row| Some(&row["against_fewer"]) == best);
    let strongest = strongest.map(|row| {
        format!(
            "{} gains most, scoring {} against fewer",
            row.text("setup"),
            score(&row["against_fewer"])
        )
    });
    let findings: Vec<_> = fastest.into_iter().chain(strongest).collect();
    let sentence = if findings.is_empty() {
        String::new()
    } else {
        format!("with {}, {}", counted(most, workers), findings.join(", and "))
    };
    Telling { sentence, headline: None, figures: plots }
}

fn speed_up(row: &Value) -> Spread {
    let [value, low, high] = ["playout_speed_up", "playout_speed_up_low", "playout_speed_up_high"]
        .map(|key| row.number(key));
    Spread { value, low, high }
}
