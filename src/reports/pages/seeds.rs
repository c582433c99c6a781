//! Settings that were each tried with several seeds: their means, and whether they differ.

use serde_json::json;

use super::figure::{Axis, Bars, Figure};
use super::spread::Spread;
use super::table::Table;
use crate::methods::stats::{Difference, holm, mean, mean_interval};

/// The name of the figure of the means.
pub const MEANS: &str = "means";

const CONFIDENCE: f64 = 0.95;
/// The pairs of more settings are too many to read.
const MOST_COMPARED: usize = 100;

/// One setting's results.
pub struct Repeated {
    pub name: String,
    /// One for each seed.
    pub results: Vec<Spread>,
    /// The half width of the interval of an error that all of them share, and so cannot show.
    pub shared_error: f64,
}

impl Repeated {
    pub fn values(&self) -> Vec<f64> {
        self.results.iter().map(|result| result.value).collect()
    }

    /// With Student's interval, given two seeds. After shut-outs the values are infinite or all the same,
    /// and say nothing of their error. Each end is then that of the seeds' own ends.
    pub fn mean(&self) -> Spread {
        let values = self.values();
        let (value, is_flat) = (mean(&values), values.iter().all(|&one| one == values[0]));
        let end = |side: f64, own: fn(&Spread) -> f64| {
            let ends = Vec::from_iter(self.results.iter().map(own));
            let (samples, shared_error) = match value.is_finite() && !is_flat {
                true => (&values, self.shared_error),
                false => (&ends, 0.0),
            };
            let centre = mean(samples);
            match mean_interval(samples, CONFIDENCE) {
                Some([_, high]) if centre.is_finite() => {
                    centre + side * (high - centre).hypot(shared_error)
                }
                _ if value.is_finite() => f64::NAN,
                _ => centre,
            }
        };
        Spread { value, low: end(-1.0, |own| own.low), high: end(1.0, |own| own.high) }
    }
}

/// There are none unless some setting has two seeds. Bars start at `origin`.
pub fn figures(settings: &[Repeated], axis: &str, origin: f64) -> Vec<Figure> {
    if settings.iter().all(|setting| setting.results.len() < 2) {
        return Vec::new();
    }
    let rows = settings.iter().map(|setting| (setting.name.clone(), setting.mean()));
    let means = Figure::new(
        MEANS,
        "The mean over each setting's seeds, with its 95% interval by Student's t.",
        Bars::new(Axis::linear(axis), origin, rows),
    );
    let caption = "The first mean less the second, by Welch's t-test over the seeds. Each interval holds alone. \
        Holm's method adjusts p for the number of pairs, and a difference is clear if that is under 0.05.";
    let [least, most] = Axis::linear(axis).bounds();
    let differences =
        Some(differences(settings, [least - most, most - least])).filter(|table| !table.is_empty());
    [means]
        .into_iter()
        .chain(differences.map(|table| Figure::new("differences", caption, table)))
        .collect()
}

/// `bounds` are those of a difference.
fn differences(settings: &[Repeated], bounds: [f64; 2]) -> Table {
    let mut pairs = Vec::new();
    for (place, first) in settings.iter().enumerate().filter(|_| settings.len() <= MOST_COMPARED) {
        for second in &settings[place + 1..] {
            let difference = Difference::between(&first.values(), &second.values(), CONFIDENCE);
            pairs.extend(difference.map(|difference| (&first.name, &second.name, difference)));
        }
    }
    let adjusted = holm(&Vec::from_iter(pairs.iter().map(|(.., difference)| difference.p)));
    let spread = |&Difference { value, low, high, .. }: &Difference| Spread { value, low, high };
    let precision = Spread::precision_of(pairs.iter().map(|(.., difference)| spread(difference)));
    let row = |((first, second, Difference { value, low, high, p }), adjusted): (
        (&String, &String, Difference),
        f64,
    )| {
        json!({
            "First": first, "Second": second, "Difference": value, "95% interval": Spread { value, low, high }.within(bounds).interval(precision),
            "p": p, "Adjusted p": adjusted, "Clear": if adjusted < 1.0 - CONFIDENCE { "yes" } else { "no" },
        })
    };
    Table::from_iter(pairs.into_iter().zip(adjusted).map(row))
        .with_precision(&["Difference"], precision)
}
