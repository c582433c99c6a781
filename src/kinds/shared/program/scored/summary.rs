//! What every method's status, summary and report say of its evaluations and its validation.

use serde::Serialize;

use super::{Scored, State};
use crate::kinds::shared::program::method::ProgramMethod;
use crate::kinds::shared::program::scorer::Goal;
use crate::kinds::shared::program::validation::{Validation, Verdict};
use crate::reports::pages::{Axis, Bars, Figure, Section, Spread, percent};
use crate::runner::Progress;

/// The fields with which the summary of every such kind begins.
#[derive(Serialize)]
pub struct ProgramSummary {
    goal: Goal,
    pub search_evaluations: u64,
    failures: u64,
    capped: u64,
    failed_instances: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reported_time: Option<f64>,
    validation: Option<Validation>,
}

impl<M: ProgramMethod> Scored<M> {
    /// With the method's own `state`, in words.
    pub fn search_progress(&self, state: String) -> Progress {
        Progress { games: self.state.search_evaluations, state, ..Progress::default() }
    }

    pub fn program_summary(&self) -> ProgramSummary {
        let State { ledger, search_evaluations, validation, .. } = &self.state;
        ProgramSummary {
            goal: self.scorer.goal,
            search_evaluations: *search_evaluations,
            failures: ledger.failures,
            capped: ledger.capped,
            failed_instances: ledger.failed_instances(),
            reported_time: self.max_reported_time.map(|_| ledger.reported_time),
            validation: validation.clone(),
        }
    }

    pub fn program_warnings(&self) -> Vec<String> {
        self.state.ledger.warnings().collect()
    }

    /// `search` says what that did, and the validation follows it on a line of its own.
    pub fn conclusion_after(&self, search: String) -> String {
        let validation =
            self.state.validation.iter().map(|own| own.sentence(M::RESULT, self.scorer.goal));
        validation.fold(search, |search, validation| format!("{search}\n{validation}"))
    }

    /// The same for a report, with the validation's figure before the method's.
    pub fn section_after(&self, search: String, mut figures: Vec<Figure>) -> Section {
        let Some(validation) = &self.state.validation else {
            return Section {
                sentence: search + ", and nothing is validated yet",
                headline: None,
                figures,
            };
        };
        let Validation { trials, wins, losses, gain, low, high, .. } = *validation;
        let rows = [("better", wins), ("the same", trials - wins - losses), ("worse", losses)];
        let bars = Bars::new(
            Axis::from_zero("Trials of the validation"),
            0.0,
            rows.map(|(name, count)| (name.into(), Spread::exact(count as f64))),
        );
        let caption = format!("How {} did against the start, trial by trial.", M::RESULT);
        figures.splice(
            0..0,
            (validation.verdict != Verdict::Unchanged)
                .then(|| Figure::new("validation", caption, bars)),
        );
        Section {
            sentence: format!("{search}; {}", validation.sentence(M::RESULT, self.scorer.goal)),
            headline: gain.map(|gain| {
                ("Validated gain in the mean score".into(), Spread::between(gain, low, high))
            }),
            figures,
        }
    }

    /// The sentences that a paragraph of method ends with, after a space.
    pub fn method_of_validation(&self) -> String {
        let text = |validation @ Validation { confidence, .. }: &Validation| {
            format!(
                " The result and the start were then evaluated on the same {}. The mean gain has a {} interval, \
             whose ends are the wider of Student's and of the Bayesian bootstrap's (Rubin, 1981) with the most extreme difference counted twice.",
                validation.trials_text(),
                percent(*confidence)
            )
        };
        self.state
            .validation
            .iter()
            .filter(|own| own.verdict != Verdict::Unchanged)
            .map(text)
            .collect()
    }
}
