//! The report of tuning.

use serde_json::{Value, json};

use super::events::{Event, Generation};
use super::games::{Tuning, VALIDATED};
use super::program::ProgramTuning;
use super::settings::{Method, Objective};
use super::summary::{Summary, Tuned};
use super::tuner::Tuner;
use crate::kinds::shared::program::{CallResult, Scored};
use crate::kinds::shared::{Batched, Report, player_text, ruleset_text, validated_section};
use crate::methods::evolution::Rule;
use crate::methods::stats::{Comparison, Moments, Record, Tally, median};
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
    fn of<R: Record>(event: Event<R>, method: &Method) -> Option<Self> {
        let mean = |counts: &[R]| {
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

impl Tuner {
    /// `score` draws the curve of the candidates' scores, given that of their results.
    fn figures<R: Record, S>(
        &self,
        summary: &Summary<S>,
        timeline: &Timeline,
        effect: &str,
        score: impl FnOnce(Lines) -> Figure,
    ) -> Vec<Figure> {
        let steps = timeline.events.iter().filter(|event| event.name == "tune_generation");
        let steps = steps.rev().step_by((1 + summary.generations / MOST_POINTS) as usize);
        let stages = timeline.events.iter().filter(|event| event.name == "tune_stage");
        let steps = steps.chain(stages).filter_map(LoggedEvent::parse::<Event<R>>);
        let steps: Vec<_> = steps.filter_map(|event| Step::of(event, &self.method)).collect();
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
            score(curve(Axis::linear("Score against the opponent (%)"), &|step| step.score)),
            Figure::new(
                "step-size",
                "The step size. A fall while the result stands still is premature convergence.",
                curve(Axis::log("σ"), &|step| step.sigma),
            ),
        ];
        plots.iter_mut().for_each(|plot| plot.heading = "By generation");
        let Tuned::Player { parameters, importance, .. } = &summary.tuned else { return plots };
        let sizes = importance.iter().take(MOST_BARS);
        let rows =
            sizes.filter_map(|(key, size)| Some((key.clone(), Spread::exact(size.as_f64()?))));
        let bars = Bars::new(Axis::from_zero(format!("Main effect ({effect})")), 0.0, rows);
        let caption = "Which parameters mattered: how much the score varied with each, among the settings that were tried.";
        let values = parameters.as_object().into_iter().flatten();
        let table = Table::from_iter(
            values.clone().map(|(key, value)| json!({ "parameter": key, "value": value })),
        );
        let settings = Figure::new("settings", "The tuned settings.", table);
        plots.splice(0..0, [Figure::new("importance", caption, bars), settings]);
        for (place, name) in values.map(|(key, _)| key).take(MOST_PARAMETERS).enumerate() {
            let lines = curve(Axis::linear(name), &|step| step.parameters.as_ref()?[name].as_f64());
            let figure =
                Figure::new(format!("parameter-{place}"), format!("The mean of {name}."), lines);
            plots.push(figure.under("Each parameter"));
        }
        plots
    }

    /// As in "SPSA (Spall, 1992), with λ = 4".
    fn text(&self) -> String {
        let (method, lambda) = match &self.method {
            Method::Race(race) => ("iterated racing (López-Ibáñez and others, 2016)", race.lambda),
            Method::Spsa(spsa) => ("SPSA (Spall, 1992)", spsa.lambda),
            Method::Evolution(own) if own.rule == Rule::Emna => {
                ("EMNA (Larrañaga and Lozano, 2002)", own.lambda)
            }
            Method::Evolution(own) => {
                ("a self-adaptive evolution strategy (Beyer and Schwefel, 2002)", own.lambda)
            }
        };
        format!("{method}, with λ = {lambda}")
    }
}

impl Report for Batched<Tuning> {
    fn report(&self, summary: &Self::Summary, timeline: &Timeline) -> Section {
        let score =
            |lines| Figure::new("score", "The mean score of each generation's candidates.", lines);
        let plots =
            self.method.tuner.figures::<Tally, _>(summary, timeline, "points of score", score);
        let generations = counted(summary.generations as f64, "generation");
        let Tuned::Function { value, .. } = summary.tuned else {
            let search = format!("tuning ran for {generations}");
            return validated_section(summary.search.validation.as_ref(), search, VALIDATED, plots);
        };
        Section {
            sentence: format!("the value at the mean is {} after {generations}", figures(value)),
            headline: Some(("log₁₀ of the value at the mean".into(), Spread::exact(value.log10()))),
            figures: plots,
        }
    }

    fn method(&self) -> String {
        let Tuning { tuner, arena } = &self.method;
        match (&tuner.objective, arena) {
            (Objective::Function(function, noise), _) => format!(
                "The {function:?} function, with noise of standard deviation {noise}, was minimised by {}.",
                tuner.text()
            ),
            (_, Some((arena, opponent))) => format!(
                "A player of {} was tuned by {}. Its opponent was {}.",
                ruleset_text(&arena.rules),
                tuner.text(),
                match tuner.method {
                    Method::Spsa(_) => "the opposite perturbation of itself".into(),
                    _ => player_text(opponent),
                }
            ),
            (_, None) => unreachable!("a player has an arena"),
        }
    }
}

impl Report for Scored<ProgramTuning> {
    const LOGS_MEASUREMENTS: bool = true;

    fn report(&self, summary: &Self::Summary, timeline: &Timeline) -> Section {
        let caption = "The median score of each generation's evaluations. Each has trials of its own, which may be easier or harder.";
        let score = |_| Figure::new("score", caption, median_scores(timeline));
        let effect = if self.method.comparison == Comparison::Ranks {
            "points of percentile rank"
        } else {
            "scaled score"
        };
        let plots = self.method.tuner.figures::<Moments, _>(summary, timeline, effect, score);
        let (generations, evaluations) =
            (summary.generations as f64, summary.search.search_evaluations as f64);
        self.section_after(
            format!(
                "tuning ran for {} and {}",
                counted(generations, "generation"),
                counted(evaluations, "evaluation")
            ),
            plots,
        )
    }

    fn method(&self) -> String {
        format!(
            "The program “{}” was tuned towards {} scores by {}. Candidates were compared by their {}, on the same instances and seeds.{}",
            self.scorer.program.command.join(" "),
            self.scorer.goal.word(),
            self.method.tuner.text(),
            if self.method.comparison == Comparison::Ranks { "ranks" } else { "mean scores" },
            self.method_of_validation()
        )
    }
}

/// A generation ends with the decision that gives the best settings so far.
fn median_scores(timeline: &Timeline) -> Lines {
    let (mut scores, mut points) = (Vec::new(), Vec::new());
    for event in &timeline.events {
        if event.name == "result" {
            scores.extend(
                event
                    .parse::<CallResult>()
                    .filter(|own| !own.series.starts_with('v'))
                    .and_then(|own| own.score),
            );
        } else if let Some(
            Event::<Moments>::Generation(Generation { generation, .. })
            | Event::Stage { generation, parameters: Some(_), .. },
        ) = event.parse()
        {
            points.extend(
                median(scores.drain(..)).map(|score| (generation as f64, Spread::exact(score))),
            );
        }
    }
    Lines::single(Axis::count("Generation"), Axis::linear("Score"), points)
}
