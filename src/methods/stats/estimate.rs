//! Intervals around a score, and Elo.

use statrs::distribution::{ContinuousCDF, Normal};

use super::bounds::Bound;
use super::tally::Tally;
use crate::common::Estimate;

impl Estimate {
    /// The normal interval over pairs of games, after adding one lost and one won pair. Without
    /// those, a few equal pairs would give an interval of no width.
    pub fn of_pairs(pairs: Tally, confidence: f64) -> Self {
        let (low, high) = normal_interval(pairs.padded(), confidence);
        let (score, method) = (pairs.mean(), "adjusted-wald-pairs".to_owned());
        Self { score, low, high, confidence, method }.widened_for_shut_outs(pairs.samples() as f64)
    }

    /// The score against a mixture, from independent pairs against each of its members and their weights.
    pub fn of_mixture(members: impl Iterator<Item = (f64, Tally)>, confidence: f64) -> Self {
        let (mut score, mut variance, mut fewest) = (0.0, 0.0, f64::INFINITY);
        for (weight, pairs) in members {
            let error = weight * pairs.padded().standard_error();
            (score, variance) = (score + weight * pairs.mean(), variance + error * error);
            // By Jensen's inequality, a shut-out by all is no likelier than one in this many pairs.
            fewest = fewest.min(pairs.samples() as f64 / weight);
        }
        let (radius, method) =
            (normal_quantile(confidence) * f64::sqrt(variance), "weighted-wald-pairs".to_owned());
        Self { score, low: score - radius, high: score + radius, confidence, method }
            .widened_for_shut_outs(fewest)
    }

    /// Near 0 and 1 a normal interval is too short. A side whose true score is μ loses all of n pairs with
    /// a chance of at most (1 - μ)^n, which gives the exact one-sided bound (Clopper and Pearson, 1934).
    fn widened_for_shut_outs(self, pairs: f64) -> Self {
        let least = libm::pow(1.0 - self.confidence, 1.0 / pairs);
        let (low, high) = (self.low.min(self.score), self.high.max(self.score));
        Self { low: low.clamp(0.0, least), high: high.clamp(1.0 - least, 1.0), ..self }
    }

    /// A confidence sequence by betting (Waudby-Smith and Ramdas, 2024). It holds at every number of
    /// pairs at once, and so wherever a sequential test stops.
    pub fn at_any_stop(pairs: Tally, confidence: f64) -> Self {
        let (low, high) = Bound::Betting.interval(pairs, 1.0 - confidence);
        Self { score: pairs.mean(), low, high, confidence, method: "betting-sequence".to_owned() }
    }
}

/// The standard errors on each side of a normal interval: 1.96 for 0.95.
pub fn normal_quantile(confidence: f64) -> f64 {
    Normal::standard().inverse_cdf(0.5 + confidence / 2.0)
}

fn normal_interval(tally: Tally, confidence: f64) -> (f64, f64) {
    let radius = normal_quantile(confidence) * tally.standard_error();
    (tally.mean() - radius, tally.mean() + radius)
}

/// The rating difference that a score implies. It is infinite at 0 and 1.
pub fn elo(score: f64) -> f64 {
    400.0 * libm::log10(score / (1.0 - score))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::common::Seed;

    /// Wins, losses, and the bracket printed beside them in the Grid'5000 report, in 0.01%.
    const REPORT: [(u64, u64, [f64; 3]); 8] = [
        (33528, 32064, [5073.0, 5111.0, 5149.0]),
        (66707, 64498, [5057.0, 5084.0, 5111.0]),
        (33600, 32027, [5081.0, 5119.0, 5158.0]),
        (52018, 48186, [5160.0, 5191.0, 5222.0]),
        (33432, 32253, [5051.0, 5089.0, 5127.0]),
        (52634, 47400, [5230.0, 5261.0, 5292.0]),
        (66396, 64749, [5035.0, 5062.0, 5089.0]),
        (53569, 46622, [5315.0, 5346.0, 5377.0]),
    ];

    #[test]
    fn the_reports_intervals_are_reproduced_from_its_counts() {
        for (wins, losses, printed) in REPORT {
            let games = Tally([losses, 0, 0, 0, wins]);
            let (low, high) = normal_interval(games, 0.95);
            assert_eq!([low, games.mean(), high].map(|x| (1e4 * x).floor()), printed);
        }
    }

    #[test]
    fn intervals_cover_the_true_score_even_in_short_or_lopsided_matches() {
        let mut rng = Seed::new(1).rng();
        for (pairs, truth) in [(5, 0.5), (10, 0.9), (20, 0.7), (50, 0.98), (200, 0.5), (200, 0.85)]
        {
            let covered = (0..4000).filter(|_| {
                let mut tally = Tally::default();
                for _ in 0..pairs {
                    tally.count(
                        2 * (u8::from(rng.random_bool(truth)) + u8::from(rng.random_bool(truth))),
                    );
                }
                let estimate = Estimate::of_pairs(tally, 0.95);
                (estimate.low..=estimate.high).contains(&truth)
            });
            let coverage = covered.count() as f64 / 4000.0;
            assert!(coverage > 0.94, "{pairs} pairs at {truth}: {coverage}");
        }
    }

    #[test]
    fn a_score_past_the_bound_of_a_shut_out_seldom_gives_one() {
        for (pairs, confidence) in [(1, 0.95), (10, 0.95), (50, 0.999), (5000, 0.95)] {
            let lost = Tally([pairs, 0, 0, 0, 0]);
            let whole = Estimate::of_pairs(lost, confidence);
            let chance = (1.0 - whole.high).powf(pairs as f64);
            assert!(whole.low == 0.0 && (chance - (1.0 - confidence)).abs() < 1e-9, "{whole}");
            let won = Estimate::of_pairs(lost.reversed(), confidence);
            assert!(won.high == 1.0 && (won.low + whole.high - 1.0).abs() < 1e-9);
            let mixed = Estimate::of_mixture([(1.0, lost)].into_iter(), confidence);
            assert!(mixed.high >= whole.high);
        }
    }

    #[test]
    fn only_the_sequence_survives_being_watched_after_every_pair() {
        let ever_misses = |interval: fn(Tally, f64) -> Estimate, seed| {
            let (mut rng, mut tally) = (Seed::new(seed).rng(), Tally::default());
            (0..1000).any(|_| {
                tally.count(4 * u8::from(rng.random_bool(0.5)));
                // This near the truth every interval holds, and the bets are slow to work out.
                if (tally.mean() - 0.5).abs() < 1.5 * tally.padded().standard_error() {
                    return false;
                }
                let estimate = interval(tally, 0.95);
                !(estimate.low..=estimate.high).contains(&0.5)
            })
        };
        assert!((0..400).filter(|&seed| ever_misses(Estimate::at_any_stop, seed)).count() <= 20);
        assert!((0..400).filter(|&seed| ever_misses(Estimate::of_pairs, seed)).count() > 100);
    }

    #[test]
    fn a_few_pairs_won_without_a_loss_say_something_at_any_stop() {
        let Estimate { low, high, .. } = Estimate::at_any_stop(Tally([0, 0, 0, 0, 12]), 0.95);
        assert!(0.55 < low && high == 1.0, "{low} to {high}");
    }

    #[test]
    fn elo_is_400_points_for_ten_to_one() {
        assert!((elo(10.0 / 11.0) - 400.0).abs() < 1e-9);
        assert_eq!((elo(0.5), elo(1.0)), (0.0, f64::INFINITY));
    }
}
