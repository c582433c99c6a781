//! What tuning reports. docs/reference.md describes each field.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::games::{Tuning, VALIDATED};
use super::player::TunedPlayer;
use super::program::ProgramTuning;
use super::settings::{Method, Objective};
use super::space::values_of;
use super::tuner::{State, Tuner};
use crate::common::Unit;
use crate::kinds::shared::program::{ProgramSummary, Scored};
use crate::kinds::shared::{Batched, Lifecycle, SearchSummary, Summarize};
use crate::methods::evolution::Gaussian;
use crate::methods::iterated_racing::Configuration;
use crate::methods::stats::{MainEffect, Record};
use crate::reports::pages::counted;
use crate::runner::Progress;

#[derive(Serialize)]
pub struct Summary<S> {
    #[serde(flatten)]
    pub search: S,
    pub generations: u64,
    sigma: f64,
    #[serde(flatten)]
    pub tuned: Tuned,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Tuned {
    Function {
        evaluations: u64,
        value: f64,
        mean: Vec<f64>,
    },
    Player {
        /// By the user's keys.
        parameters: Value,
        /// The same, of the player that it is validated against.
        start: Box<Value>,
        command: Option<Vec<String>>,
        /// By the same keys, in points of score. The largest is first.
        importance: Map<String, Value>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        elites: Vec<Value>,
    },
}

impl Tuner {
    fn summary<R: Record, S>(&self, state: &State<R>, unit: Unit, search: S) -> Summary<S> {
        let &State { gaussian: Gaussian { ref mean, sigma }, generations, .. } = state;
        let tuned = match &self.objective {
            Objective::Function(function, _) => Tuned::Function {
                evaluations: match &self.method {
                    Method::Evolution(strategy) => generations * strategy.lambda as u64,
                    _ => 0,
                },
                value: function.at(mean),
                mean: mean.clone(),
            },
            Objective::Settings(space) => {
                let elite = |Configuration { point, counts, .. }: &Configuration<R>| match unit {
                    Unit::GAME => {
                        json!({ "parameters": space.values(point), "games": 2 * counts.samples(), "score": counts.mean() })
                    }
                    _ => json!({ "parameters": space.values(point) }),
                };
                Tuned::Player {
                    parameters: values_of(self.tuned(state)),
                    start: values_of(space.starting_settings()).into(),
                    command: space
                        .player(&self.tuned(state))
                        .contestant()
                        .program()
                        .map(|own| own.command),
                    importance: self.importance(state),
                    elites: state.race.iter().flat_map(|race| &race.elites).map(elite).collect(),
                }
            }
        };
        Summary { search, generations, sigma, tuned }
    }

    fn importance<R>(&self, state: &State<R>) -> Map<String, Value> {
        let size = |effect: &MainEffect| (1e4 * effect.size()).round() / 100.0;
        let mut sizes: Vec<_> =
            self.space().parameters.iter().zip(state.effects.iter().map(size)).collect();
        sizes.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        sizes.into_iter().map(|(parameter, size)| (parameter.key.clone(), size.into())).collect()
    }
}

impl<S> Summary<S> {
    fn outcome(&self) -> String {
        let outcome = match &self.tuned {
            Tuned::Player { parameters, .. } => format!("the settings are {parameters}"),
            Tuned::Function { value, .. } => format!("the value at the mean is {value:.3e}"),
        };
        format!("after {} {outcome}", counted(self.generations as f64, "generation"))
    }
}

fn collapse<R>(state: &State<R>, Unit { many, .. }: Unit) -> Option<String> {
    state.collapsed_at.map(|generation| format!(
        "σ collapsed in generation {generation}: the candidates are now all alike, so more generations will not move the result, and it may be no optimum. Start again with a larger tune.lambda or, where results are noisy, more tune.{many}"
    ))
}

impl Summarize for Batched<Tuning> {
    type Summary = Summary<SearchSummary>;

    fn progress(&self) -> Progress {
        self.search_progress()
    }

    fn summary(&self, lifecycle: &Lifecycle) -> Self::Summary {
        self.method.tuner.summary(self.own_state(), Unit::GAME, self.search_summary(lifecycle))
    }

    fn conclusion(&self, lifecycle: &Lifecycle) -> String {
        let summary = self.summary(lifecycle);
        format!(
            "{}, and σ is {:.3e}{}",
            summary.outcome(),
            summary.sigma,
            lifecycle.conclusion(VALIDATED)
        )
    }

    fn warnings(&self) -> Vec<String> {
        self.game_warnings().into_iter().chain(collapse(self.own_state(), Unit::GAME)).collect()
    }

    fn files(&self) -> Vec<(String, String)> {
        let tuner = &self.method.tuner;
        let player = tuner.any_space().map(|space| space.player(&tuner.tuned(self.own_state())));
        let Some(TunedPlayer::BuiltIn(agent, game)) = player else { return Vec::new() };
        vec![("agent.toml".into(), agent.text(game))]
    }
}

impl Summarize for Scored<ProgramTuning> {
    type Summary = Summary<ProgramSummary>;

    fn stop_reason(&self) -> Option<&'static str> {
        self.spent_time().or(self.is_exhausted().then_some("no_candidates"))
    }

    fn progress(&self) -> Progress {
        self.search_progress(format!("generations: {}", self.own_state().tuning.generations))
    }

    fn summary(&self, _: &Lifecycle) -> Self::Summary {
        self.method.tuner.summary(
            &self.own_state().tuning,
            Unit::EVALUATION,
            self.program_summary(),
        )
    }

    fn conclusion(&self, lifecycle: &Lifecycle) -> String {
        self.conclusion_after(self.summary(lifecycle).outcome())
    }

    fn warnings(&self) -> Vec<String> {
        self.program_warnings()
            .into_iter()
            .chain(collapse(&self.own_state().tuning, Unit::EVALUATION))
            .collect()
    }
}
