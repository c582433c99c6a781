//! Numbers as a reader wants them.

use indicatif::HumanCount;
use serde_json::Value;

use crate::common::Estimate;

/// With no quotes around a string.
pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// To three significant figures, or more where they come before the point.
pub fn figures(number: f64) -> String {
    let (size, sign) = (number.abs(), if number < 0.0 { "−" } else { "" });
    let digits = if !size.is_finite() {
        if size.is_nan() { "–" } else { "∞" }.into()
    } else if size != 0.0 && !(1e-4..1e15).contains(&size) {
        format!("{size:.2e}").replace(".00e", "e").replace('-', "−")
    } else if size >= 100.0 || size == 0.0 {
        HumanCount(size.round() as u64).to_string()
    } else {
        let decimals = (2.0 - size.log10().floor()) as usize;
        format!("{size:.decimals$}").trim_end_matches('0').trim_end_matches('.').into()
    };
    format!("{sign}{digits}")
}

/// The decimals that line up a column of fractions, unless they differ too much in size.
pub fn common_decimals(numbers: impl Iterator<Item = f64> + Clone) -> Option<usize> {
    let sizes = numbers.map(f64::abs).filter(|size| *size > 0.0);
    let (least, most) = (sizes.clone().reduce(f64::min)?, sizes.clone().reduce(f64::max)?);
    let suits = (1e-3..100.0).contains(&most)
        && most < 100.0 * least
        && sizes.clone().any(|size| size.fract() != 0.0);
    suits.then(|| (2.0 - most.log10().floor()) as usize)
}

/// As in "3 games".
pub fn counted(count: f64, thing: &str) -> String {
    format!("{} {thing}{}", figures(count), if count == 1.0 { "" } else { "s" })
}

/// In the largest unit of which it is two or more. `prefix` goes before the unit, as in "3 core-hours".
pub fn duration(seconds: f64, prefix: &str) -> String {
    let units = [(3600.0, "hour"), (60.0, "minute")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| seconds >= 2.0 * size).unwrap_or((1.0, "second"));
    counted(seconds / size, &format!("{prefix}{unit}"))
}

/// As in "a, b and c". Past a dozen, the rest are only counted.
pub fn listed(items: impl IntoIterator<Item: ToString>) -> String {
    const MOST: usize = 12;
    let items = Vec::from_iter(items.into_iter().map(|item| item.to_string()));
    match &items[..] {
        _ if items.len() > MOST => {
            format!("{} and {} more", items[..MOST - 2].join(", "), items.len() + 2 - MOST)
        }
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// A share, as in "95%".
pub fn percent(share: f64) -> String {
    format!("{}%", (1e6 * share).round() / 1e4)
}

/// An estimate's score with its interval.
pub fn score(estimate: &Estimate) -> String {
    let [score, low, high] =
        [estimate.score, estimate.low, estimate.high].map(|share| 100.0 * share);
    format!("{score:.1}% ({} interval {low:.1} to {high:.1})", percent(estimate.confidence))
}

#[cfg(test)]
mod tests {

    #[test]
    fn numbers_keep_three_figures() {
        let texts = [0.0, 10.0, -0.012_345, 99.96, 1_234_567.0, 2e-9, f64::NAN].map(super::figures);
        assert_eq!(texts, ["0", "10", "−0.0123", "100", "1,234,567", "2e−9", "–"]);
    }

    #[test]
    fn a_column_shares_its_decimals_unless_a_number_would_vanish() {
        let columns: [&[f64]; 4] = [&[21.6, -5.47, 0.0], &[0.46, 0.416], &[0.5, 1e-5], &[3.0, 4.0]];
        let decimals = columns.map(|column| super::common_decimals(column.iter().copied()));
        assert_eq!(decimals, [Some(1), Some(3), None, None]);
    }
}
