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

/// How all the numbers of a column are written: with so many decimals, or else with powers of ten.
#[derive(Clone, Copy)]
pub struct Precision(Option<usize>);

impl Precision {
    /// It gives the largest three significant figures, and the smallest two.
    pub fn of_values(numbers: impl Iterator<Item = f64> + Clone) -> Self {
        let sizes = numbers.map(f64::abs).filter(|size| size.is_finite());
        let most = sizes.clone().fold(0.0, f64::max);
        // What is smaller is a zero, with the errors of rounding.
        let sizes = sizes.filter(|size| *size > 1e-12 * most);
        if most >= 1e15 {
            Self(None)
        } else if sizes.clone().all(|size| size.fract() == 0.0) {
            Self(Some(0))
        } else {
            Self::showing(sizes.fold(most / 10.0, f64::min))
        }
    }

    /// It gives `size` two significant figures.
    pub fn showing(size: f64) -> Self {
        const MOST_DECIMALS: usize = 6;
        Self(Some((1.0 - size.log10().floor()) as usize).filter(|&count| count <= MOST_DECIMALS))
    }

    pub fn text(self, number: f64) -> String {
        let digits = match self.0 {
            _ if !number.is_finite() => return figures(number),
            None if number == 0.0 => return "0".into(),
            None => return format!("{number:.2e}").replace('-', "−"),
            Some(decimals) => format!("{:.decimals$}", number.abs()),
        };
        let (whole, rest) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
        let whole = whole.parse().map_or(whole.into(), |whole| HumanCount(whole).to_string());
        let is_negative = number < 0.0 && digits.contains(|digit| ('1'..='9').contains(&digit));
        format!("{}{whole}{rest}", if is_negative { "−" } else { "" })
    }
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
    fn a_column_has_one_precision_in_which_no_number_vanishes() {
        let column = |numbers: &[f64]| {
            let precision = super::Precision::of_values(numbers.iter().copied());
            Vec::from_iter(numbers.iter().map(|&number| precision.text(number))).join(" ")
        };
        assert_eq!(column(&[266.2, -8.27, -1.93e-14]), "266.2 −8.3 0.0");
        assert_eq!(column(&[0.46, 0.416]), "0.460 0.416");
        assert_eq!(column(&[0.5, 1e-9, 0.0]), "5.00e−1 1.00e−9 0");
        assert_eq!(column(&[3.0, 4000.0]), "3 4,000");
    }
}
