//! The report of the solvers of a matrix game.

use std::collections::BTreeSet;

use serde_json::json;

use super::Solvers;
use super::summary::Summary;
use crate::kinds::shared::{Lifecycle, Report, Summarize};
use crate::methods::matrix_games::Problem;
use crate::reports::Timeline;
use crate::reports::pages::{Axis, Figure, Lines, Section, Spread, Table, counted, listed};

impl Report for Solvers {
    fn report(&self, summary: &Summary, _: &Timeline) -> Section {
        let lambdas = BTreeSet::from_iter(summary.solvers.iter().map(|row| row.lambda));
        let mut figures = Vec::from_iter(lambdas.into_iter().flat_map(|lambda| self.gaps(lambda)));
        let speed_ups = summary.solvers.iter().filter_map(|row| {
            Some((row.method.into(), row.lambda as f64, Spread::exact(row.speed_up?)))
        });
        let speed_ups =
            Lines::new(Axis::doubling("λ"), Axis::doubling("Speed-up in rounds"), speed_ups);
        let table = summary.solvers.iter().map(|row| {
            json!({ "Method": row.method, "λ": row.lambda, "Rounds": row.rounds, "Evaluations": row.evaluations, "Gap": row.gap })
        });
        let caption =
            "Rounds at the smallest λ over rounds at each. The grey line is a speed-up of λ.";
        figures.extend([
            Figure::new("speed-up", caption, speed_ups.with_diagonal()).under("Solvers"),
            Figure::new("solvers", "Where each solver ended.", Table::from_iter(table))
                .under("Solvers"),
        ]);

        let value = summary.value.map(|value| Spread::between(value, summary.low, summary.high));
        let value = value.filter(|value| value.has_interval());
        let what = if summary.problem == Problem::Game { "game's value" } else { "optimum" };
        let sentence = value
            .map(|value| format!("the {what} is between {:.6} and {:.6}", value.low, value.high));
        Section {
            sentence: sentence.unwrap_or_default(),
            headline: value.map(|value| ("Value".into(), value)),
            figures,
        }
    }

    fn method(&self) -> String {
        let Summary { problem, shape: [rows, columns], .. } = self.summary(&Lifecycle::default());
        let what = ["zero-sum game", "packing programme", "covering programme"][problem as usize];
        format!(
            "A {rows} x {columns} {what} was solved by fictitious play (Brown, 1951) or its kin: {}, with λ = {}. \
             A solver stopped at a duality gap of {}, or after {}.",
            listed(self.settings.method.iter().map(|method| format!("“{}”", method.name()))),
            listed(&self.settings.lambda),
            self.settings.gap,
            counted(self.settings.max_evaluations as f64, "evaluation")
        )
    }
}

impl Solvers {
    /// By rounds, and by evaluations.
    fn gaps(&self, lambda: usize) -> [Figure; 2] {
        [(0, "Rounds"), (1, "Evaluations")].map(|(index, unit)| {
            let solved = self.ended().filter(|(recipe, _)| recipe.lambda == lambda);
            let points = solved.flat_map(|(recipe, solution)| {
                solution.curve.iter().map(move |point| {
                    let gap = Spread::exact(self.source.problem.gap(point.bounds));
                    let spent = [point.rounds, point.evaluations][index] as f64;
                    (recipe.method.name().into(), spent, gap)
                })
            });
            let lines = Lines::new(Axis::log(unit), Axis::log("Duality gap"), points);
            let unit = unit.to_lowercase();
            let caption = format!("The gap by {unit}, at λ = {lambda}.");
            let figure =
                Figure::new(format!("gap-by-{unit}-{lambda}"), caption, lines).under("Convergence");
            if index == 0 {
                figure
            } else {
                figure.another_view_of(&format!("gap-by-rounds-{lambda}"), "By evaluations")
            }
        })
    }
}
