//! An axis laid along some pixels, with round numbers for ticks.

use crate::reports::pages::{Axis, Scale, figures};

pub struct Ruler {
    /// In the unit that its ticks count.
    pub label: String,
    unit: f64,
    is_log: bool,
    /// Their logarithms, on such an axis.
    ends: [f64; 2],
    pub pixels: [f64; 2],
    pub ticks: Vec<(f64, String)>,
}

impl Ruler {
    /// Covers `values` with about `wanted` ticks.
    pub fn new(axis: &Axis, values: impl Iterator<Item = f64>, wanted: f64) -> Self {
        let is_log = matches!(axis.scale, Scale::Log | Scale::Doubling);
        let values = Vec::from_iter(values.chain(axis.reaches.iter().copied()));
        let (unit, label) = axis.unit_for(values.iter().copied().fold(0.0, f64::max));
        let places =
            values.iter().map(|value| if is_log { (value / unit).log10() } else { value / unit });
        let [low, high] = places
            .filter(|place| place.abs() < 1e300)
            .fold([f64::MAX, f64::MIN], |[low, high], place| [low.min(place), high.max(place)]);
        let [low, high] = if low > high {
            [0.0, 1.0]
        } else if high - low <= 1e-9 * high.abs() {
            let reach = if is_log { 0.3 } else { 0.1 * low.abs() };
            if reach > 0.0 { [low - reach, low + reach] } else { [0.0, 1.0] }
        } else {
            [low, high]
        };

        let rough = (high - low) / wanted;
        let step = match axis.scale {
            Scale::Linear => round_step(rough),
            Scale::Count | Scale::Log => round_step(rough.max(1.0)),
            Scale::Doubling => 2_f64.log10() * (rough / 2_f64.log10()).ceil(),
        };
        // Ticks enclose the data, unless that would leave most of a step bare.
        let (first, last) = ((low / step + 1e-9).floor(), (high / step - 1e-9).ceil());
        let is_roomy = last - first <= 2.0;
        let ends = [
            if is_roomy || low / step - first < 0.7 { first * step } else { low - 0.1 * step },
            if is_roomy || last - high / step < 0.7 { last * step } else { high + 0.1 * step },
        ];
        let [least, most] = if is_log { [f64::MIN, f64::MAX] } else { axis.bounds() };
        let ends = [ends[0].max(least), ends[1].min(most)];
        let places = (0..=(last - first) as u32).map(|tick| (first + f64::from(tick)) * step);
        let values = places
            .filter(|place| (ends[0]..=ends[1]).contains(place))
            .map(|place| if is_log { 10_f64.powf(place) } else { place });
        let mut values: Vec<_> = values.collect();
        if let (Scale::Log, &[low, high]) = (axis.scale, &values[..])
            && high < 11.0 * low
        {
            values = vec![low, 2.0 * low, 5.0 * low, high];
        }
        let has_powers =
            axis.scale == Scale::Log && values.iter().any(|value| value.log10().abs() > 4.5);
        Self {
            label: label.into(),
            unit,
            is_log,
            ends,
            pixels: [0.0, 1.0],
            ticks: values
                .into_iter()
                .map(|value| (unit * value, tick_label(value, has_powers)))
                .collect(),
        }
    }

    /// A value past an end, such as 0 on a logarithmic axis, is drawn at that end.
    pub fn pixel(&self, value: f64) -> f64 {
        let value = value / self.unit;
        let place = if self.is_log { value.max(0.0).log10() } else { value };
        let share = ((place - self.ends[0]) / (self.ends[1] - self.ends[0])).clamp(0.0, 1.0);
        self.pixels[0] + share * (self.pixels[1] - self.pixels[0])
    }

    pub fn range(&self) -> [f64; 2] {
        self.ends.map(|place| self.unit * if self.is_log { 10_f64.powf(place) } else { place })
    }
}

/// The least of 1, 2 and 5 times a power of ten that is as large.
fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough * 0.999).unwrap_or(10.0)
        * power
}

fn tick_label(value: f64, has_powers: bool) -> String {
    let exponent = value.log10().round();
    if has_powers && exponent != 0.0 && (value.log10() - exponent).abs() < 1e-9 {
        let raised = |c: char| {
            c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻')
        };
        return "10".chars().chain(exponent.to_string().chars().map(raised)).collect();
    }
    if (1e6..1e12).contains(&value.abs()) {
        format!("{} M", figures(value / 1e6))
    } else if (1e-4..1e3).contains(&value.abs()) {
        ((1e9 * value).round() / 1e9).to_string().replace('-', "−")
    } else {
        figures(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_whatever_the_data() {
        let ticks = |scale, values: &[f64]| {
            let ruler = Ruler::new(&Axis::new("", scale), values.iter().copied(), 5.0);
            assert!(values.iter().all(|&value| value.is_nan() || ruler.pixel(value).is_finite()));
            Vec::from_iter(ruler.ticks.into_iter().map(|(_, label)| label)).join(" ")
        };
        assert_eq!(ticks(Scale::Linear, &[0.0, 0.29]), "0 0.1 0.2 0.3");
        assert_eq!(ticks(Scale::Count, &[1.0, 2.0]), "1 2");
        assert_eq!(ticks(Scale::Doubling, &[1.0, 8.0]), "1 2 4 8");
        assert_eq!(ticks(Scale::Log, &[0.0, 1e-20, 1.0]), "10⁻²⁰ 10⁻¹⁵ 10⁻¹⁰ 10⁻⁵ 1");
        assert_eq!(ticks(Scale::Linear, &[f64::NAN]), ticks(Scale::Linear, &[0.0]));
    }

    #[test]
    fn an_axis_of_shares_ends_within_its_bounds() {
        for values in [[100.0, 100.0], [-20.0, 130.0], [3.0, 99.9]] {
            let [low, high] =
                Ruler::new(&Axis::linear("Score (%)"), values.into_iter(), 3.0).range();
            assert!(0.0 <= low && low < high && high == 100.0, "{values:?}");
        }
    }

    #[test]
    fn time_is_counted_in_a_unit_that_fits() {
        let last_tick = |hours: f64| {
            let mut ruler = Ruler::new(&Axis::core_hours(), [hours].into_iter(), 5.0);
            assert!((ruler.pixel(hours) - 1.0).abs() < 1e-9);
            format!("{} {}", ruler.ticks.pop().unwrap().1, ruler.label)
        };
        let ticks = [40.0 / 3600.0, 0.5, 20.0].map(last_tick);
        assert_eq!(ticks, ["40 Core-seconds", "30 Core-minutes", "20 Core-hours"]);
    }
}
