//! Matrix games, and tuning.

use serde_json::{Value, json};

use super::{Telling, samples_and_score};
use crate::report::account::Account;
use crate::report::figure::{Axis, Figure, Lines, Scale, Spread};
use crate::report::json::{Fields, counted, figures};
use crate::report::table::Table;

const MOST_PARAMETERS: usize = 12;

pub fn solvers(run: &Account) -> Telling {
    let (summary, solvers) = (&run.summary, run.summary.list("solvers"));
    let mut rows = csv::Reader::from_reader(run.file("curves.csv").as_bytes());
    let rows: Vec<(String, u64, f64, f64, f64, f64, f64)> = rows.deserialize().flatten().collect();
    let mut lambdas: Vec<_> = rows.iter().map(|row| row.1).collect();
    lambdas.sort_unstable();
    lambdas.dedup();
    let mut figures = Vec::new();
    for (lambda, unit) in
        lambdas.into_iter().flat_map(|lambda| [(lambda, "Rounds"), (lambda, "Evaluations")])
    {
        let points = rows.iter().filter(|row| row.1 == lambda);
        let points = points.map(|(method, _, rounds, evaluations, .., gap)| {
            (
                method.clone(),
                *if unit == "Rounds" { rounds } else { evaluations },
                Spread::exact(*gap),
            )
        });
        let (lines, unit) = (
            Lines::new(Axis::new(unit, Scale::Log), Axis::new("Duality gap", Scale::Log), points),
            unit.to_lowercase(),
        );
        figures.push(Figure::new(
            format!("gap-by-{unit}-{lambda}"),
            format!("The gap by {unit}, at λ = {lambda}."),
            lines,
        ));
    }
    let speed_ups = solvers.iter().map(|row| {
        (row.text("method"), row.number("lambda"), Spread::exact(row.number("speed_up")))
    });
    let speed_ups = Lines::new(
        Axis::new("λ", Scale::Doubling),
        Axis::new("Speed-up in rounds", Scale::Doubling),
        speed_ups,
    );
    figures.push(Figure::new(
        "speed-up",
        "Rounds at the smallest λ over rounds at each. The grey line is a speed-up of λ.",
        Lines { has_diagonal: true, ..speed_ups },
    ));
    let table = solvers.iter().map(|row| {
        json!({ "Method": row["method"], "λ": row["lambda"], "Rounds": row["rounds"], "Evaluations": row["evaluations"], "Gap": row["gap"] })
    });
    figures.push(Figure::new("solvers", "Where each solver ended.", Table::from_iter(table)));
    let (what, value) = (
        if summary["problem"] == "game" { "game's value" } else { "optimum" },
        Spread::of(summary, "value"),
    );
    let sentence = value
        .has_interval()
        .then(|| format!("the {what} is between {:.6} and {:.6}", value.low, value.high));
    Telling {
        headline: sentence.is_some().then(|| ("Value".into(), value)),
        sentence: sentence.unwrap_or_default(),
        figures,
    }
}

pub fn tuning(run: &Account) -> Telling {
    let summary = &run.summary;
    // A test function may have a million generations.
    let stride = 1 + summary.number("generations") as usize / 2000;
    let steps: Vec<_> = run
        .events
        .iter()
        .filter(|event| event.name == "tune_generation")
        .rev()
        .step_by(stride)
        .map(|event| event.fields())
        .collect();
    let curve = |y: Axis, value: &dyn Fn(&Value) -> f64| {
        let points = steps
            .iter()
            .map(|step| (String::new(), step.number("generation"), Spread::exact(value(step))));
        Lines::new(Axis::new("Generation", Scale::Count), y, points)
    };
    let mean_score = |step: &Value| {
        step.list("counts").iter().map(|counts| samples_and_score(counts).1).sum::<f64>()
            / step.list("counts").len() as f64
    };
    let mut plots = vec![
        Figure::new(
            "value",
            "The function at the mean, without noise.",
            curve(Axis::new("Value", Scale::Log), &|step| step.number("value")),
        ),
        Figure::new(
            "score",
            "The mean score of each generation's candidates.",
            curve(Axis::new("Score against the opponent (%)", Scale::Linear), &mean_score),
        ),
        Figure::new(
            "step-size",
            "The step size. A fall while the result stands still is premature convergence.",
            curve(Axis::new("σ", Scale::Log), &|step| step.number("sigma")),
        ),
    ];
    for (place, name) in summary["parameters"]
        .as_object()
        .into_iter()
        .flat_map(|values| values.keys())
        .take(MOST_PARAMETERS)
        .enumerate()
    {
        let lines = curve(Axis::new(name, Scale::Linear), &|step| step["parameters"].number(name));
        plots.push(Figure::new(
            format!("parameter-{place}"),
            format!("The mean of {name}."),
            lines,
        ));
    }
    let generations = counted(summary.number("generations"), "generation");
    let Some(value) = summary["value"].as_f64() else {
        return Telling::validated(
            run,
            format!("tuning ran for {generations}"),
            ["the tuned player", "its starting settings"],
            plots,
        );
    };
    let headline = Some(("log₁₀ of the value at the mean".into(), Spread::exact(value.log10())));
    Telling {
        sentence: format!("the value at the mean is {} after {generations}", figures(value)),
        headline,
        figures: plots,
    }
}
