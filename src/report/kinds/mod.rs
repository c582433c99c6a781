//! What a report says of each kind of job.

mod coevolution;
mod exact;
mod matches;
mod optimization;
mod rbgp;
mod scaling;

use serde_json::Value;

use super::account::Account;
use super::figure::{Figure, Plot, Spread};
use super::json::{Fields, counted, score};

#[derive(Default)]
pub struct Telling {
    /// The result, with no capital or full stop. Empty while there is none.
    pub sentence: String,
    /// The one number by which runs of this kind are compared, and what it is.
    pub headline: Option<(String, Spread)>,
    pub figures: Vec<Figure>,
}

pub fn tell(run: &Account) -> Telling {
    let mut telling = match run.kind() {
        "rbgp" => rbgp::campaign(run),
        "ablation" => rbgp::ablation(run),
        "match" => matches::tell(run),
        "coevolve" => coevolution::population(run),
        "book" => coevolution::book(run),
        "fictitious-play" => optimization::solvers(run),
        "tune" => optimization::tuning(run),
        "scaling" => scaling::tell(run),
        "minimax" => exact::minimax(run),
        "astar" => exact::astar(run),
        _ => Telling::default(),
    };
    telling.figures.retain(|figure| match &figure.plot {
        Plot::Lines(lines) => !lines.curves.is_empty(),
        other => !other.data().is_empty(),
    });
    telling
}

impl Telling {
    /// Of a search that ends by playing `outcome` against `start`. `search` says what it did.
    fn validated(
        run: &Account,
        search: String,
        [outcome, start]: [&str; 2],
        figures: Vec<Figure>,
    ) -> Self {
        let validation =
            Some(&run.summary["validation"]).filter(|validation| !validation.is_null());
        let result = validation.map_or(", and nothing is validated yet".into(), |validation| {
            format!(
                ", and {outcome} scores {} against {start} in {}",
                score(validation),
                counted(validation.number("games"), "fresh game")
            )
        });
        let headline = validation
            .map(|validation| ("Validated score (%)".into(), Spread::percent(validation)));
        Self { sentence: search + &result, headline, figures }
    }
}

/// The number of samples in an event's counts, and their mean score in %.
fn samples_and_score(counts: &Value) -> (f64, f64) {
    let counts: crate::stats::Tally = serde_json::from_value(counts.clone()).unwrap_or_default();
    (counts.samples() as f64, 100.0 * counts.mean())
}

/// The row with the highest `key`.
fn highest<'a>(rows: impl IntoIterator<Item = &'a Value>, key: &str) -> Option<&'a Value> {
    rows.into_iter()
        .filter(|row| row[key].is_number())
        .max_by(|a, b| a.number(key).total_cmp(&b.number(key)))
}
