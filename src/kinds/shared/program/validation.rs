//! The result of a search against its start, on fresh trials, in the program's own units.

use serde::{Deserialize, Serialize};

use super::scorer::Goal;
use crate::methods::stats::{mean, skewed_mean_interval};
use crate::reports::pages::{counted, percent};

/// docs/reference.md describes each field.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename = "program_validation")]
pub struct Logged {
    pub round: u64,
    pub evaluations: u64,
    #[serde(flatten)]
    pub validation: Validation,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Validation {
    /// Those on which either gave a score.
    pub trials: u64,
    pub held_out: bool,
    pub deterministic: bool,
    pub mean: Option<f64>,
    pub start_mean: Option<f64>,
    /// Above 0 if the result is better, whatever the goal.
    pub gain: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub confidence: f64,
    pub wins: u64,
    pub losses: u64,
    pub failures: u64,
    pub start_failures: u64,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Better,
    Worse,
    Undecided,
    FailsMore,
    /// The result is the start.
    Unchanged,
}

impl Validation {
    /// Each pair has the result's score and the start's. A failure never helps the result: its own counts as the
    /// worst score of all, and one of the start's as a tie.
    pub fn of(pairs: &[[Option<f64>; 2]], goal: Goal, confidence: f64) -> Self {
        let worst = pairs
            .iter()
            .flatten()
            .flatten()
            .copied()
            .max_by(|a, b| goal.cost(*a).total_cmp(&goal.cost(*b)));
        let filled = pairs
            .iter()
            .filter_map(|&[own, start]| Some((own.or(start.and(worst))?, start.or(own)?)));
        let (own, start): (Vec<_>, Vec<_>) = filled.unzip();
        let gains =
            Vec::from_iter(own.iter().zip(&start).map(|(own, start)| goal.cost(start - own) + 0.0));
        let [own_mean, start_mean, gain] =
            [&own, &start, &gains].map(|all| (!all.is_empty()).then(|| mean(all)));
        let (low, high) =
            skewed_mean_interval(&gains, confidence).map(|[low, high]| (low, high)).unzip();
        let [failures, start_failures] =
            [0, 1].map(|side| pairs.iter().filter(|pair| pair[side].is_none()).count() as u64);
        let [wins, losses] =
            [1.0, -1.0].map(|sign| gains.iter().filter(|&gain| sign * gain > 0.0).count() as u64);
        let (trials, held_out, mean) = (gains.len() as u64, false, own_mean);
        let verdict = Verdict::Undecided;
        Self {
            trials,
            held_out,
            deterministic: false,
            mean,
            start_mean,
            gain,
            low,
            high,
            confidence,
            wins,
            losses,
            failures,
            start_failures,
            verdict,
        }
        .judged(((1.0 - confidence) / 2.0).log(0.5))
    }

    /// Where nothing is left to chance.
    pub fn exact(self) -> Self {
        Self { low: self.gain, high: self.gain, ..self }.judged(0.0)
    }

    /// A few equal gains give an interval of no width, so a verdict also needs more wins than a coin could give.
    fn judged(self, fewest_wins: f64) -> Self {
        let are_enough = |wins| wins as f64 >= fewest_wins;
        let verdict = match self {
            Self { high: Some(high), .. } if high < 0.0 && are_enough(self.losses) => {
                Verdict::Worse
            }
            _ if self.failures > self.start_failures => Verdict::FailsMore,
            Self { low: Some(low), .. } if low > 0.0 && are_enough(self.wins) => Verdict::Better,
            _ => Verdict::Undecided,
        };
        Self { verdict, ..self }
    }

    /// With the decimals that its interval can tell.
    pub fn number(&self, number: f64) -> String {
        let width =
            self.high.zip(self.low).map(|(high, low)| high - low).filter(|width| *width > 0.0);
        let step = width.unwrap_or(self.start_mean.unwrap_or(1.0).abs() / 1e4).log10().floor();
        if number.abs() >= 1e15 || (step.is_finite() && step < -9.0) {
            format!("{number:.3e}")
        } else {
            format!(
                "{number:.*}",
                if step.is_finite() { (1.0 - step).max(0.0) as usize } else { 4 }
            )
        }
    }

    pub fn trials_text(&self) -> String {
        let count = |thing| counted(self.trials as f64, thing);
        match (self.deterministic, self.held_out) {
            (false, false) => count("fresh trial"),
            (false, true) => count("fresh trial") + " of held-out instances",
            (true, true) => count("held-out instance"),
            (true, false) => count("instance") + " that the search could also use",
        }
    }

    /// With no capital or full stop. `who` is the result.
    pub fn sentence(&self, who: &str, goal: Goal) -> String {
        let (Some(own), Some(start), Some(gain)) = (self.mean, self.start_mean, self.gain) else {
            return "every evaluation of the validation failed".into();
        };
        let trials = self.trials_text();
        let [own, start, gain] = [own, start, gain].map(|number| self.number(number));
        let verdict = match self.verdict {
            Verdict::Unchanged => {
                return format!(
                    "the start is still the best, with a mean score of {own} in {trials}"
                );
            }
            Verdict::Better => "so it is better on average".into(),
            Verdict::Worse => "so it is worse on average".into(),
            Verdict::Undecided => "which does not show that its mean is better".into(),
            Verdict::FailsMore => format!(
                "but it failed {} times and the start {}, so no gain is claimed",
                self.failures, self.start_failures
            ),
        };
        let interval = |(low, high)| {
            format!(
                " ({} interval {} to {})",
                percent(self.confidence),
                self.number(low),
                self.number(high)
            )
        };
        format!(
            "in {trials}, the mean score of {who} is {own} against the start's {start}, where {} is better: a gain of {gain}{}, {verdict}",
            goal.word(),
            self.low.zip(self.high).map(interval).unwrap_or_default()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gain_is_above_zero_for_either_goal() {
        let pairs =
            Vec::from_iter((0..40).map(|n| [Some(f64::from(n)), Some(f64::from(n + 2 + n % 3))]));
        let [lower, higher] =
            [Goal::Minimize, Goal::Maximize].map(|goal| Validation::of(&pairs, goal, 0.95));
        assert_eq!((lower.verdict, lower.wins, lower.gain), (Verdict::Better, 40, Some(2.975)));
        assert_eq!(
            (higher.verdict, higher.losses, higher.gain),
            (Verdict::Worse, 40, Some(-2.975))
        );
        assert_eq!((lower.mean, lower.start_mean), (Some(19.5), Some(22.475)));
    }

    #[test]
    fn a_few_equal_gains_show_nothing_unless_the_program_is_deterministic() {
        let of =
            |trials| Validation::of(&vec![[Some(1.0), Some(2.0)]; trials], Goal::Minimize, 0.95);
        assert_eq!(
            [of(5), of(6), of(5).exact()].map(|validation| validation.verdict),
            [Verdict::Undecided, Verdict::Better, Verdict::Better]
        );
    }

    #[test]
    fn a_failure_never_helps_the_result() {
        let mut pairs = vec![[Some(1.0), Some(2.0)]; 100];
        pairs.extend([[None, Some(5.0)], [None, Some(2.0)], [Some(0.0), None], [None, None]]);
        let validation = Validation::of(&pairs, Goal::Minimize, 0.95);
        assert_eq!((validation.trials, validation.gain), (103, Some(97.0 / 103.0)));
        assert_eq!(validation.verdict, Verdict::FailsMore);
    }
}
