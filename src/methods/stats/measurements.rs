//! Summaries of a few measurements.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal, StudentsT};

/// Of the values that are not NaN, if there are any.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values = in_order(values);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

/// The sign test's interval for the median, which holds for any distribution. Its ends are two of the
/// values, so too few have none: 95% needs six.
pub fn median_interval(values: impl IntoIterator<Item = f64>, confidence: f64) -> Option<[f64; 2]> {
    let values = in_order(values);
    let below_median = Binomial::new(0.5, values.len() as u64).ok()?;
    let is_unlikely = |&count: &usize| below_median.cdf(count as u64) <= (1.0 - confidence) / 2.0;
    let outside = (0..values.len() / 2).take_while(is_unlikely).last()?;
    Some([values[outside], values[values.len() - 1 - outside]])
}

fn in_order(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.into_iter().filter(|value| !value.is_nan()).collect();
    values.sort_by(f64::total_cmp);
    values
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The square of the standard error of the mean.
pub fn variance_of_mean(values: &[f64]) -> f64 {
    let (mean, count) = (mean(values), values.len() as f64);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0) / count
}

/// Student's interval for the mean, given two values or more.
pub fn mean_interval(values: &[f64], confidence: f64) -> Option<[f64; 2]> {
    let (mean, count) = (mean(values), values.len() as f64);
    let quantile = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.5 + confidence / 2.0);
    let radius = quantile * variance_of_mean(values).sqrt();
    Some([mean - radius, mean + radius])
}

/// An interval for the mean of values that may have a long tail, where Student's alone would trust a lucky sample.
///
/// Each end is the wider of Student's and that of the Bayesian bootstrap (Rubin, 1981), in which the most extreme
/// value on that side counts twice. That is Gaffke's bound (2005), with the range that was seen. The bootstrap's
/// first three moments are exact, and its quantile is that of a gamma law with those (Wilson and Hilferty, 1931).
pub fn skewed_mean_interval(values: &[f64], confidence: f64) -> Option<[f64; 2]> {
    let [low, high] = mean_interval(values, confidence)?;
    let z = Normal::standard().inverse_cdf(0.5 + confidence / 2.0);
    let upper_end = |sign: f64| {
        let mut values = Vec::from_iter(values.iter().map(|value| sign * value));
        values.push(values.iter().copied().fold(f64::MIN, f64::max));
        let (centre, count) = (mean(&values), values.len() as f64);
        let moment =
            |power| values.iter().map(|own| (own - centre).powi(power)).sum::<f64>() / count;
        let spread = (moment(2) / (count + 1.0)).sqrt();
        let skew = 2.0 * moment(3) / (count + 1.0) / (count + 2.0) / spread.powi(3);
        let cube = (1.0 + skew * z / 6.0 - skew * skew / 36.0).powi(3);
        sign * (centre + spread * if skew.abs() > 1e-6 { 2.0 / skew * (cube - 1.0) } else { z })
    };
    Some([low.min(upper_end(-1.0)), high.max(upper_end(1.0))])
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::common::Seed;

    #[test]
    fn rare_large_losses_fool_students_interval_and_not_the_skewed_one() {
        let fooled = |interval: fn(&[f64], f64) -> Option<[f64; 2]>| {
            let is_fooled = |seed: &u64| {
                let mut rng = Seed::new(*seed).rng();
                let gains = [(); 100].map(|()| if rng.random_bool(0.05) { -40.0 } else { 1.0 });
                interval(&gains, 0.95).unwrap()[0] > -1.05
            };
            (0..2000).filter(is_fooled).count()
        };
        assert!(fooled(mean_interval) > 150 && fooled(skewed_mean_interval) < 50);
        assert_eq!(skewed_mean_interval(&[2.0; 5], 0.95), Some([2.0; 2]));
    }

    #[test]
    fn an_interval_has_the_tabled_quantile_and_needs_two_values() {
        let [low, high] = mean_interval(&[1.0, 2.0, 3.0], 0.95).unwrap();
        assert!(
            (high - 2.0 - 4.3027 / 3_f64.sqrt()).abs() < 1e-3 && (low + high - 4.0).abs() < 1e-9
        );
        assert_eq!(mean_interval(&[1.0], 0.95), None);
        assert_eq!(median([4.0, f64::NAN, 1.0]), Some(2.5));
    }

    #[test]
    fn a_medians_interval_has_the_tabled_ranks() {
        let ranks =
            |count: u32, confidence| median_interval((1..=count).rev().map(f64::from), confidence);
        assert_eq!([0, 1, 5].map(|count| ranks(count, 0.95)), [None; 3]);
        assert_eq!(
            [6, 9, 25, 100].map(|count| ranks(count, 0.95)),
            [[1.0, 6.0], [2.0, 8.0], [8.0, 18.0], [40.0, 61.0]].map(Some)
        );
        assert_eq!(ranks(25, 0.99), Some([6.0, 20.0]));
    }
}
