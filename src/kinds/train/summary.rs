//! What training reports. docs/reference.md describes each field.

use serde::Serialize;

use super::events::LessonRecord;
use super::state::{Accepted, Made};
use super::validation::VALIDATED;
use super::{MODEL_FILE, Training};
use crate::common::Estimate;
use crate::kinds::shared::RecordCounts;
use crate::kinds::shared::{Lifecycle, Summarize, Validation};
use crate::methods::stats::{elo, normal_quantile};
use crate::runner::Progress;

#[derive(Serialize)]
pub struct Summary {
    pub search_games: u64,
    generations: u64,
    pub accepted: usize,
    model_generation: Option<u64>,
    pub validation: Option<Validation>,
    pub models: Vec<ModelRow>,
    last_lesson: Option<LessonRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    records: Option<RecordCounts>,
}

/// An accepted model, and its race.
#[derive(Serialize)]
pub struct ModelRow {
    generation: u64,
    pub search_games: u64,
    games: u64,
    #[serde(flatten)]
    race: Estimate,
    /// Over the starting agent: the sum of the gains that the milestones so far show.
    pub elo: f64,
    pub elo_low: f64,
    pub elo_high: f64,
}

impl Training {
    fn model_rows(&self) -> Vec<ModelRow> {
        let (mut rating, mut variance) = (0.0, 0.0);
        let row = |Accepted { made_in, search_games, look, milestone }: &Accepted| {
            let (score, error) = (milestone.padded().mean(), milestone.padded().standard_error());
            let slope = 400.0 / std::f64::consts::LN_10 / (score * (1.0 - score));
            (rating, variance) = (rating + elo(score), variance + slope * error * slope * error);
            let radius = normal_quantile(self.settings.budgets.confidence) * variance.sqrt();
            ModelRow {
                generation: *made_in,
                search_games: *search_games,
                games: look.games,
                race: Estimate {
                    score: look.counts.mean(),
                    low: look.low,
                    high: look.high,
                    confidence: 1.0 - self.settings.delta,
                    method: "betting".into(),
                },
                elo: rating,
                elo_low: rating - radius,
                elo_high: rating + radius,
            }
        };
        self.state.accepted.iter().map(row).collect()
    }
}

impl Summarize for Training {
    type Summary = Summary;

    fn progress(&self) -> Progress {
        let (state, most) = (&self.state, self.settings.budgets.max_iterations);
        Progress {
            games: state.search_games,
            most_games: most.map(|most| most.saturating_mul(self.settings.games)),
            most_time: None,
            state: format!("generation {}, {} accepted", state.generations, state.accepted.len()),
        }
    }

    fn summary(&self, lifecycle: &Lifecycle) -> Summary {
        Summary {
            search_games: self.state.search_games,
            generations: self.state.generations,
            accepted: self.state.accepted.len(),
            model_generation: self.result().map(|made| made.generation),
            validation: lifecycle.validations.first().cloned(),
            models: self.model_rows(),
            last_lesson: self.state.last_lesson.clone(),
            records: self.state.records.clone(),
        }
    }

    fn conclusion(&self, lifecycle: &Lifecycle) -> String {
        let (count, games) = (self.state.accepted.len(), self.state.search_games);
        let plural = if count == 1 { "" } else { "s" };
        format!(
            "accepted {count} model{plural} in {games} games{}",
            lifecycle.conclusion(VALIDATED)
        )
    }

    fn warnings(&self) -> Vec<String> {
        let RecordCounts { games, no_result, other_komi, skipped, first_fault } =
            self.state.records.clone().unwrap_or_default();
        let skips = first_fault.map(|fault| {
            format!("{skipped} of {} records were skipped; the first was {fault}", games + skipped)
        });
        let causes = [
            (no_result, "RE names no result on the board, such as B+R or W+2.5".into()),
            (other_komi, format!("KM is not the job's komi of {}", self.arena.rules.komi)),
        ];
        let priors_only =
            causes.into_iter().filter(|(count, _)| *count > 0).map(|(count, cause)| {
                format!("{count} of {games} records taught only the priors, since their {cause}")
            });
        skips.into_iter().chain(priors_only).collect()
    }

    fn files(&self) -> Vec<(String, String)> {
        let moved = self.first.own_model().filter(|_| self.has_moved);
        let model = self.result().map(|made| &made.model).or(moved);
        let agent = model.map_or(self.first.clone(), |model| {
            self.first.clone().with_model(MODEL_FILE, model.clone())
        });
        let model = model.map(|model| (MODEL_FILE.into(), model.text()));
        model
            .into_iter()
            .chain([("agent.toml".into(), agent.text(self.arena.rules.game))])
            .collect()
    }

    fn new_files(&mut self) -> Vec<(String, String)> {
        let file =
            |Made { model, generation }| (format!("models/{generation:04}.json"), model.text());
        self.state.unwritten.drain(..).map(file).collect()
    }
}
