//! What an added kind reports.

use serde::Serialize;
use serde_json::{Value, json};

use super::job_kind::JobKind;
use super::{AddedKind, State, VALIDATED};
use crate::kinds::shared::{Batched, Lifecycle, SearchSummary, Summarize};
use crate::reports::pages::{counted, figures};
use crate::runner::Progress;

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub search: SearchSummary,
    pub steps: u64,
    state: Value,
}

impl<J: JobKind> Summarize for Batched<AddedKind<J>> {
    type Summary = Summary;

    fn progress(&self) -> Progress {
        self.search_progress()
    }

    fn stop_reason(&self) -> Option<&'static str> {
        self.batch().is_empty().then_some("no_matches")
    }

    fn summary(&self, lifecycle: &Lifecycle) -> Summary {
        let State { steps, own } = self.own_state();
        Summary { search: self.search_summary(lifecycle), steps: *steps, state: json!(own) }
    }

    fn conclusion(&self, lifecycle: &Lifecycle) -> String {
        let State { steps, own } = self.own_state();
        let measures = self.method.own.measures(own).into_iter();
        let measures: String =
            measures.map(|(name, value)| format!("; {name} is {}", figures(value))).collect();
        format!(
            "the search took {}{measures}{}",
            counted(*steps as f64, "step"),
            lifecycle.conclusion(VALIDATED)
        )
    }

    fn files(&self) -> Vec<(String, String)> {
        let best = self.method.own.best(&self.own_state().own);
        vec![("agent.toml".into(), best.file.text(best.game))]
    }
}
