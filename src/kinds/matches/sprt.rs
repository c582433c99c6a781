//! Stops a match of two players as soon as it shows which of two Elo differences is the likelier.

use serde::{Deserialize, Serialize};

use crate::common::config::values::word;
use crate::common::config::{Fault, in_range, require};
use crate::kinds::shared::Series;
use crate::methods::stats::{EloModel, Sample, Tally, sprt_bounds};

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sprt {
    elo0: f64,
    elo1: f64,
    alpha: f64,
    beta: f64,
    #[serde(deserialize_with = "word")]
    model: EloModel,
}

impl Default for Sprt {
    fn default() -> Self {
        Self { elo0: 0.0, elo1: 10.0, alpha: 0.05, beta: 0.05, model: EloModel::Normalized }
    }
}

/// The test after some pairs.
#[derive(Clone, Serialize, Deserialize)]
pub struct SprtState {
    pub counts: Tally,
    pub llr: f64,
    pub lower: f64,
    pub upper: f64,
    /// `H0` or `H1`, once a bound is crossed.
    pub accepted: Option<String>,
}

impl SprtState {
    pub fn text(&self) -> String {
        format!("LLR {:.2} ({:.2}, {:.2})", self.llr, self.lower, self.upper)
    }
}

impl Sprt {
    /// For a paragraph of method.
    pub fn text(&self) -> String {
        let Self { elo0, elo1, alpha, beta, model } = self;
        let scale = serde_json::json!(model);
        format!(
            "a sequential probability ratio test (Wald, 1945) of {elo0} against {elo1} {} Elo, with α = {alpha} and β = {beta}",
            scale.as_str().unwrap_or_default()
        )
    }

    pub fn check(&self) -> Result<(), Fault> {
        in_range("sprt.elo0", self.elo0, -150.0..=150.0)?;
        in_range("sprt.elo1", self.elo1, -150.0..=150.0)?;
        require("sprt.elo1", self.elo1 > self.elo0, "must be above elo0")?;
        in_range("sprt.alpha", self.alpha, 1e-9..=0.4)?;
        in_range("sprt.beta", self.beta, 1e-9..=0.4)
    }

    pub fn status(&self, counts: Tally) -> SprtState {
        let (llr, (lower, upper)) =
            (self.model.llr(counts, self.elo0, self.elo1), sprt_bounds(self.alpha, self.beta));
        let accepted = (llr <= lower || llr >= upper)
            .then(|| if llr >= upper { "H1" } else { "H0" }.to_owned());
        SprtState { counts, llr, lower, upper, accepted }
    }

    /// Takes the pairs one at a time, in their own order, until a bound is crossed.
    pub fn advance(&self, status: &mut SprtState, series: &Series) {
        for next in (2 * status.counts.samples()..series.in_order() / 2 * 2).step_by(2) {
            if status.accepted.is_some() {
                return;
            }
            let mut counts = status.counts;
            counts += series.tally(next..next + 2, Sample::Pair);
            *status = self.status(counts);
        }
    }
}
