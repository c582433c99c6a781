//! What tuning reports. docs/reference.md describes each field.

use serde::Serialize;
use serde_json::{Map, Value};

use super::objective::Objective;
use super::player::TunedPlayer;
use super::settings::Method;
use super::space::{Space, values_of};
use super::{State, Tuning, VALIDATED};
use crate::kinds::shared::{Batched, Lifecycle, SearchSummary, Summarize};
use crate::methods::evolution::Gaussian;
use crate::methods::iterated_racing::Configuration;
use crate::methods::stats::MainEffect;
use crate::runner::Progress;

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub search: SearchSummary,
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
        elites: Vec<Elite>,
    },
}

#[derive(Serialize)]
pub struct Elite {
    parameters: Value,
    games: u64,
    score: f64,
}

impl State {
    fn importance(&self, space: &Space) -> Map<String, Value> {
        let size = |effect: &MainEffect| (1e4 * effect.size()).round() / 100.0;
        let mut sizes: Vec<_> =
            space.parameters.iter().zip(self.effects.iter().map(size)).collect();
        sizes.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        sizes.into_iter().map(|(parameter, size)| (parameter.key.clone(), size.into())).collect()
    }

    fn elites(&self, space: &Space) -> Vec<Elite> {
        let elite = |Configuration { point, counts, .. }: &Configuration| Elite {
            parameters: space.values(point),
            games: 2 * counts.samples(),
            score: counts.mean(),
        };
        self.race.iter().flat_map(|race| &race.elites).map(elite).collect()
    }
}

impl Batched<Tuning> {
    /// With the best settings so far.
    fn player(&self) -> Option<TunedPlayer> {
        Some(self.method.in_match()?.space.player(&self.method.tuned(self.own_state())))
    }
}

impl Summarize for Batched<Tuning> {
    type Summary = Summary;

    fn progress(&self) -> Progress {
        self.search_progress()
    }

    fn summary(&self, lifecycle: &Lifecycle) -> Summary {
        let &State { gaussian: Gaussian { ref mean, sigma }, generations, .. } = self.own_state();
        let tuned = match &self.method.objective {
            Objective::Function(function, _) => Tuned::Function {
                evaluations: match &self.method.method {
                    Method::Evolution(strategy) => generations * strategy.lambda as u64,
                    _ => 0,
                },
                value: function.at(mean),
                mean: mean.clone(),
            },
            Objective::Match(objective) => Tuned::Player {
                parameters: values_of(self.method.tuned(self.own_state())),
                start: values_of(objective.space.starting_settings()).into(),
                command: self
                    .player()
                    .and_then(|own| own.contestant().program())
                    .map(|own| own.command),
                importance: self.own_state().importance(&objective.space),
                elites: self.own_state().elites(&objective.space),
            },
        };
        Summary { search: self.search_summary(lifecycle), generations, sigma, tuned }
    }

    fn conclusion(&self, lifecycle: &Lifecycle) -> String {
        let Summary { generations, sigma, tuned, .. } = self.summary(lifecycle);
        let outcome = match tuned {
            Tuned::Player { parameters, .. } => format!("the settings are {parameters}"),
            Tuned::Function { value, .. } => format!("the value at the mean is {value:.3e}"),
        };
        format!(
            "after {generations} generations {outcome}, and σ is {sigma:.3e}{}",
            lifecycle.conclusion(VALIDATED)
        )
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = self.game_warnings();
        warnings.extend(self.own_state().collapsed_at.map(|generation| format!(
            "σ collapsed in generation {generation}: the candidates are now all alike, so more generations will not move the result, and it may be no optimum. Start again with a larger tune.lambda or, in a match, more tune.games"
        )));
        warnings
    }

    fn files(&self) -> Vec<(String, String)> {
        let Some(TunedPlayer::BuiltIn(agent, game)) = self.player() else { return Vec::new() };
        vec![("agent.toml".into(), agent.text(game))]
    }
}
