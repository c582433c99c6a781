//! Fields of summaries and events, and numbers as a reader wants them.

use indicatif::HumanCount;
use serde_json::Value;

/// A field that is missing, as in a run that has only begun, reads as NaN or as empty.
pub trait Fields {
    fn number(&self, key: &str) -> f64;
    fn text(&self, key: &str) -> String;
    fn list(&self, key: &str) -> &[Value];
}

impl Fields for Value {
    fn number(&self, key: &str) -> f64 {
        self[key].as_f64().unwrap_or(f64::NAN)
    }

    fn text(&self, key: &str) -> String {
        plain(&self[key])
    }

    fn list(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }
}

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
        "–".into()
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

/// As in "3 games".
pub fn counted(count: f64, thing: &str) -> String {
    format!("{} {thing}{}", figures(count), if count == 1.0 { "" } else { "s" })
}

/// An estimate's score with its interval.
pub fn score(estimate: &Value) -> String {
    let [score, low, high, confidence] =
        ["score", "low", "high", "confidence"].map(|key| 100.0 * estimate.number(key));
    format!("{score:.1}% ({}% interval {low:.1} to {high:.1})", (1e4 * confidence).round() / 1e4)
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_keep_three_figures() {
        let texts = [0.0, 10.0, -0.012_345, 99.96, 1_234_567.0, 2e-9, f64::NAN].map(super::figures);
        assert_eq!(texts, ["0", "10", "−0.0123", "100", "1,234,567", "2e−9", "–"]);
    }
}
