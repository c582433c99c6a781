//! The report of tuning.

use serde_json::{Value, json};

use super::objective::Objective;
use super::settings::Method;
use super::summary::{Summary, Tuned};
use super::{Event, Generation, Tuning, VALIDATED};
use crate::kinds::shared::{
    BatchStep, Batched, Report, player_text, ruleset_text, validated_section,
};
use crate::methods::evolution::Rule;
use crate::methods::stats::Tally;
use crate::reports::pages::{Axis, Bars, Figure, Lines, Section, Spread, Table, counted, figures};
use crate::reports::{LoggedEvent, Timeline};

const MOST_PARAMETERS: usize = 12;
const MOST_BARS: usize = 30;
/// A test function may have a million generations.
const MOST_POINTS: u64 = 2000;

/// What one decision adds to the curves.
struct Step {
    generation: u64,
    score: Option<f64>,
    sigma: Option<f64>,
    parameters: Option<Value>,
    value: Option<f64>,
}

impl Step {
    fn of(event: Event, method: &Method) -> Option<Self> {
        let mean = |counts: &[Tally]| {
            counts.iter().map(|counts| 100.0 * counts.mean()).sum::<f64>() / counts.len() as f64
        };
        match event {
            Event::Generation(Generation { generation, counts, next, parameters, value }) => {
                let is_evolution = matches!(method, Method::Evolution(_));
                let (score, sigma) = is_evolution.then(|| (mean(&counts), next.sigma)).unzip();
                Some(Self { generation, score, sigma, parameters, value })
            }
            Event::Stage { generation, stage, outcome, parameters } => {
                let score = (stage == 1).then(|| mean(&outcome.counts));
                Some(Self { generation, score, sigma: None, parameters, value: None })
            }
            Event::Draw { .. } => None,
        }
    }
}

impl Report for Batched<Tuning> {
    fn report(&self, summary: &Summary, timeline: &Timeline) -> Section {
        let steps = timeline.events.iter().filter(|event| event.name == "tune_generation");
        let steps = steps.rev().step_by((1 + summary.generations / MOST_POINTS) as usize);
        let stages = timeline.events.iter().filter(|event| event.name == "tune_stage");
        let steps = steps.chain(stages).filter_map(LoggedEvent::parse::<BatchStep<Event>>);
        let steps: Vec<_> =
            steps.filter_map(|logged| Step::of(logged.step, &self.method.method)).collect();
        let curve = |y: Axis, value: &dyn Fn(&Step) -> Option<f64>| {
            let point = |step: &Step| Some((step.generation as f64, Spread::exact(value(step)?)));
            Lines::single(Axis::count("Generation"), y, steps.iter().filter_map(point))
        };
        let mut plots = vec![
            Figure::new(
                "value",
                "The function at the mean, without noise.",
                curve(Axis::log("Value"), &|step| step.value),
            ),
            Figure::new(
                "score",
                "The mean score of each generation's candidates.",
                curve(Axis::linear("Score against the opponent (%)"), &|step| step.score),
            ),
            Figure::new(
                "step-size",
                "The step size. A fall while the result stands still is premature convergence.",
                curve(Axis::log("σ"), &|step| step.sigma),
            ),
        ];
        plots.iter_mut().for_each(|plot| plot.heading = "By generation");
        let generations = counted(summary.generations as f64, "generation");
        match &summary.tuned {
            Tuned::Function { value, .. } => Section {
                sentence: format!(
                    "the value at the mean is {} after {generations}",
                    figures(*value)
                ),
                headline: Some((
                    "log₁₀ of the value at the mean".into(),
                    Spread::exact(value.log10()),
                )),
                figures: plots,
            },
            Tuned::Player { parameters, importance, .. } => {
                let sizes = importance.iter().take(MOST_BARS);
                let rows = sizes
                    .filter_map(|(key, size)| Some((key.clone(), Spread::exact(size.as_f64()?))));
                let bars = Bars::new(Axis::from_zero("Main effect (points of score)"), 0.0, rows);
                let caption = "Which parameters mattered: how much the score varied with each, among the settings that were tried.";
                let values = parameters.as_object().into_iter().flatten();
                let table = Table::from_iter(
                    values.clone().map(|(key, value)| json!({ "parameter": key, "value": value })),
                );
                let settings = Figure::new("settings", "The tuned settings.", table);
                plots.splice(0..0, [Figure::new("importance", caption, bars), settings]);
                let names = values.map(|(key, _)| key);
                for (place, name) in names.take(MOST_PARAMETERS).enumerate() {
                    let lines =
                        curve(Axis::linear(name), &|step| step.parameters.as_ref()?[name].as_f64());
                    let caption = format!("The mean of {name}.");
                    let figure = Figure::new(format!("parameter-{place}"), caption, lines);
                    plots.push(figure.under("Each parameter"));
                }
                let search = format!("tuning ran for {generations}");
                validated_section(summary.search.validation.as_ref(), search, VALIDATED, plots)
            }
        }
    }

    fn method(&self) -> String {
        let (method, lambda) = match &self.method.method {
            Method::Race(race) => ("iterated racing (López-Ibáñez and others, 2016)", race.lambda),
            Method::Spsa(spsa) => ("SPSA (Spall, 1992)", spsa.lambda),
            Method::Evolution(own) if own.rule == Rule::Emna => {
                ("EMNA (Larrañaga and Lozano, 2002)", own.lambda)
            }
            Method::Evolution(own) => {
                ("a self-adaptive evolution strategy (Beyer and Schwefel, 2002)", own.lambda)
            }
        };
        match &self.method.objective {
            Objective::Function(function, noise) => format!(
                "The {function:?} function, with noise of standard deviation {noise}, was minimised by {method}, with λ = {lambda}."
            ),
            Objective::Match(objective) => format!(
                "A player of {} was tuned by {method}, with λ = {lambda}. Its opponent was {}.",
                ruleset_text(&objective.arena.rules),
                match self.method.method {
                    Method::Spsa(_) => "the opposite perturbation of itself".into(),
                    _ => player_text(&objective.opponent),
                }
            ),
        }
    }
}
