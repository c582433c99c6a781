//! Where a score falls through one half, as the opponent's budget grows.

use serde::Serialize;

use crate::common::Estimate;

/// The budget of an even opponent. An end of the interval is `None` if it lies beyond the budgets that were tried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Crossing {
    /// Held to the range that was tried.
    pub value: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Crossing {
    /// `scores` are against opponents of rising budgets. Between two of those, the log-odds of the score are taken
    /// to be linear in the logarithm of the budget. The interval runs from the first crossing of the scores' lower
    /// bounds to the last crossing of their upper bounds.
    pub fn of(scores: &[(f64, Estimate)]) -> Option<Self> {
        let ((least, first), (most, last)) = (scores.first()?, scores.last()?);
        let crossings = |part: fn(&Estimate) -> f64| {
            let log_odds = move |estimate| libm::log(part(estimate) / (1.0 - part(estimate)));
            scores.windows(2).filter_map(move |pair| {
                let (above, below) = (log_odds(&pair[0].1), log_odds(&pair[1].1));
                let share = (above > 0.0 && below <= 0.0).then(|| 1.0 / (1.0 - below / above))?;
                Some(pair[0].0 * libm::pow(pair[1].0 / pair[0].0, share))
            })
        };
        let outside = if last.score > 0.5 { *most } else { *least };
        Some(Self {
            value: crossings(|estimate| estimate.score.clamp(0.001, 0.999))
                .next()
                .unwrap_or(outside),
            low: (first.low > 0.5)
                .then(|| crossings(|estimate| estimate.low).next().unwrap_or(*most)),
            high: (last.high <= 0.5)
                .then(|| crossings(|estimate| estimate.high).next_back().unwrap_or(*least)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Against budgets of 1, 4, 16 and 64, where the odds are the ratio of the budgets and are known to within a factor of 1.5.
    fn crossing(truth: f64) -> [Option<f64>; 3] {
        let scores = [1.0, 4.0, 16.0, 64.0].map(|budget| {
            let [score, low, high] =
                [truth, truth / 1.5, truth * 1.5].map(|own| own / (own + budget));
            (budget, Estimate { score, low, high, confidence: 0.95, method: String::new() })
        });
        let Crossing { value, low, high } = Crossing::of(&scores).unwrap();
        [Some(value), low, high].map(|budget| Some((100.0 * budget?).round() / 100.0))
    }

    #[test]
    fn between_two_shut_outs_the_even_budget_may_be_anywhere() {
        let won = crate::methods::stats::Tally([0, 0, 0, 0, 50]);
        let scores = [(1.0, won), (4.0, won.reversed())];
        let scores = scores.map(|(budget, pairs)| (budget, Estimate::of_pairs(pairs, 0.95)));
        let Crossing { low, high, .. } = Crossing::of(&scores).unwrap();
        assert_eq!((low, high), (Some(1.0), Some(4.0)));
    }

    #[test]
    fn it_finds_the_even_budget_and_claims_nothing_beyond_those_tried() {
        assert_eq!(crossing(12.0), [Some(12.0), Some(8.0), Some(18.0)]);
        assert_eq!(crossing(60.0), [Some(60.0), Some(40.0), None]);
        assert_eq!(crossing(200.0), [Some(64.0), Some(64.0), None]);
        assert_eq!(crossing(1.2), [Some(1.2), None, Some(1.8)]);
        assert_eq!(crossing(0.1), [Some(1.0), None, Some(1.0)]);
    }
}
