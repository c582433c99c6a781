//! Summaries of a few measurements.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// Of the values that are finite, if any are.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().filter(|value| value.is_finite()).collect();
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Student's interval for the mean, given two values or more.
pub fn mean_interval(values: &[f64], confidence: f64) -> Option<[f64; 2]> {
    let (mean, count) = (mean(values), values.len() as f64);
    let quantile = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.5 + confidence / 2.0);
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    let radius = quantile * (variance / count).sqrt();
    Some([mean - radius, mean + radius])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_has_the_tabled_quantile_and_needs_two_values() {
        let [low, high] = mean_interval(&[1.0, 2.0, 3.0], 0.95).unwrap();
        assert!(
            (high - 2.0 - 4.3027 / 3_f64.sqrt()).abs() < 1e-3 && (low + high - 4.0).abs() < 1e-9
        );
        assert_eq!(mean_interval(&[1.0], 0.95), None);
        assert_eq!(median([4.0, f64::NAN, 1.0]), Some(2.5));
    }
}
