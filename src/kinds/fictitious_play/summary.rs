//! What the solvers report.

use serde::Serialize;

use super::Solvers;
use crate::common::as_text;
use crate::kinds::shared::{Lifecycle, Summarize};
use crate::methods::matrix_games::{Matrix, Problem, Recipe, Solution};
use crate::runner::Progress;

#[derive(Serialize)]
pub struct Summary {
    pub problem: Problem,
    pub shape: [usize; 2],
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub solvers: Vec<Row>,
}

/// A solver's end.
#[derive(Serialize)]
pub struct Row {
    pub method: &'static str,
    pub lambda: usize,
    pub reached: bool,
    pub rounds: u64,
    pub evaluations: u64,
    pub low: f64,
    pub high: f64,
    pub gap: f64,
    pub support: [usize; 2],
    /// In rounds, over the method's smallest λ, where both reached the gap.
    pub speed_up: Option<f64>,
}

impl Solvers {
    pub(super) fn ended(&self) -> impl Iterator<Item = (Recipe, &Solution)> {
        self.recipes().filter_map(|recipe| Some((recipe, self.solution(&recipe)?)))
    }

    fn rows(&self) -> Vec<Row> {
        let row = |(recipe, solution): (Recipe, &Solution)| {
            let (last, reached) = (solution.last(), self.has_reached_gap(solution));
            let [low, high] = self.source.problem.bounds(last.bounds);
            let lambda = self.settings.lambda.iter().copied().fold(recipe.lambda, usize::min);
            let base = self.solution(&Recipe { lambda, ..recipe });
            let base = base.filter(|base| reached && self.has_reached_gap(base));
            Row {
                method: recipe.method.name(),
                lambda: recipe.lambda,
                reached,
                rounds: last.rounds,
                evaluations: last.evaluations,
                low,
                high,
                gap: self.source.problem.gap(last.bounds),
                support: solution.strategies.each_ref().map(Vec::len),
                speed_up: base.map(|base| base.last().rounds as f64 / last.rounds as f64),
            }
        };
        self.ended().map(row).collect()
    }

    /// Every solver's bounds are true, so the tightest of each kind are.
    fn tightest(&self) -> Option<[f64; 2]> {
        self.rows()
            .iter()
            .map(|row| [row.low, row.high])
            .reduce(|a, b| [a[0].max(b[0]), a[1].min(b[1])])
    }

    fn curves(&self) -> String {
        let rows = self.ended().flat_map(|(recipe, solution)| {
            solution.curve.iter().map(move |point| {
                let (Recipe { method, lambda, .. }, problem) = (recipe, self.source.problem);
                let ([low, high], gap) = (problem.bounds(point.bounds), problem.gap(point.bounds));
                (method.name(), lambda, point.rounds, point.evaluations, low, high, gap)
            })
        });
        table(&["method", "lambda", "rounds", "evaluations", "low", "high", "gap"], rows)
    }

    fn strategies(&self) -> String {
        let source = &self.source;
        let armies = if let Matrix::Blotto(blotto) = &*source.matrix {
            Some((blotto, blotto.armies()))
        } else {
            None
        };
        let name = |side: usize, strategy: usize| match &armies {
            Some((blotto, armies)) => {
                Vec::from_iter(blotto.army(&armies[side], strategy).iter().map(u16::to_string))
                    .join(" ")
            }
            None => source.names[side].get(strategy).map(|name| as_text(name)).unwrap_or_default(),
        };
        let side_name = |side: usize| match source.problem {
            Problem::Game => ["row", "column"][side],
            problem if side == problem.side_of_variables() => "variable",
            _ => "constraint",
        };
        let rows = self.ended().flat_map(|(recipe, solution)| {
            let played = [0, 1]
                .into_iter()
                .flat_map(|side| solution.strategies[side].iter().map(move |&one| (side, one)));
            played.map(move |(side, (strategy, probability))| {
                // Divided by what its side is sure of, a strategy is a feasible point: x, or the dual's y.
                let scale = source.scales[side].get(strategy).unwrap_or(&1.0)
                    * solution.last().bounds[side];
                let amount =
                    (source.problem != Problem::Game && scale > 0.0).then(|| probability / scale);
                (
                    recipe.method.name(),
                    recipe.lambda,
                    side_name(side),
                    strategy,
                    name(side, strategy),
                    probability,
                    amount,
                )
            })
        });
        table(&["method", "lambda", "side", "strategy", "name", "probability", "amount"], rows)
    }
}

fn table(header: &[&str], mut rows: impl Iterator<Item = impl Serialize>) -> String {
    let mut table = csv::Writer::from_writer(Vec::new());
    table
        .write_record(header)
        .and_then(|()| rows.try_for_each(|row| table.serialize(row)))
        .expect("memory takes any row");
    String::from_utf8_lossy(&table.into_inner().unwrap_or_default()).into_owned()
}

impl Summarize for Solvers {
    type Summary = Summary;

    fn stop_reason(&self) -> Option<&'static str> {
        self.recipes().all(|recipe| self.is_done(&recipe)).then(|| {
            if self.rows().iter().all(|row| row.reached) { "gap" } else { "max_evaluations" }
        })
    }

    fn progress(&self) -> Progress {
        let (all, left) =
            (self.recipes().count(), self.recipes().filter(|recipe| !self.is_done(recipe)).count());
        let done = self.ended().filter(|(recipe, _)| self.is_done(recipe));
        let games = done.map(|(_, solution)| solution.last().evaluations).sum();
        Progress {
            games,
            most_games: Some(games + left as u64 * self.settings.max_evaluations),
            most_time: None,
            state: format!("{} of {all} solvers done", all - left),
        }
    }

    fn summary(&self, _: &Lifecycle) -> Summary {
        let bounds = self.tightest();
        Summary {
            problem: self.source.problem,
            shape: self.source.matrix.shape(),
            value: bounds.map(|[low, high]| low.midpoint(high)),
            low: bounds.map(|[low, _]| low),
            high: bounds.map(|[_, high]| high),
            solvers: self.rows(),
        }
    }

    fn conclusion(&self, _: &Lifecycle) -> String {
        let what = if self.source.problem == Problem::Game { "value" } else { "optimum" };
        let mut lines = Vec::from_iter(
            self.tightest()
                .map(|[low, high]| format!("the {what} is between {low:.6} and {high:.6}\n")),
        );
        lines.push(
            "method                  lambda       rounds    evaluations       gap  speed-up".into(),
        );
        lines.extend(self.rows().into_iter().map(|Row { method, lambda, rounds, evaluations, gap, speed_up, .. }| {
            let speed_up = speed_up.map(|speed_up| format!("{speed_up:.1}")).unwrap_or_default();
            format!("{method:22}  {lambda:6}  {rounds:11}  {evaluations:13}  {gap:8.2e}  {speed_up:>8}")
        }));
        lines.join("\n")
    }

    fn files(&self) -> Vec<(String, String)> {
        vec![("curves.csv".into(), self.curves()), ("strategies.csv".into(), self.strategies())]
    }

    fn warnings(&self) -> Vec<String> {
        let short = self.rows().into_iter().filter(|row| !row.reached);
        short
            .map(|row| {
                format!(
                    "{} at λ = {} did not reach the gap; raise max_evaluations to go on",
                    row.method, row.lambda
                )
            })
            .collect()
    }
}
