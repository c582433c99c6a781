//! What a figure shows, apart from how it is drawn.

use serde_json::{Value, json};

use super::boards::BoardPicture;
use super::numbers::figures;
use super::order::grouped;
use super::spread::Spread;
use super::table::Table;

pub struct Figure {
    /// Of its files.
    pub name: String,
    pub caption: String,
    pub plot: Plot,
    /// That of the part of the page that it is in.
    pub heading: &'static str,
    /// If it is another view of a figure: that one's name, and the words of a link. A page then has only the link.
    pub view_of: Option<(String, &'static str)>,
}

pub enum Plot {
    Lines(Lines),
    Bars(Bars),
    Heat(Heat),
    Boards(Vec<BoardPicture>),
    Table(Table),
    /// In the unified format.
    Diff(String),
}

#[derive(Clone)]
pub struct Axis {
    /// With its unit.
    pub label: String,
    pub scale: Scale,
    /// Values that it reaches, whatever the data.
    pub reaches: Vec<f64>,
    /// Others that it may be drawn in, the smallest first. Each has its size in the data's unit, and its label.
    pub units: &'static [(f64, &'static str)],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    Linear,
    /// Linear, with ticks at whole numbers only.
    Count,
    Log,
    /// Logarithmic, with ticks at powers of two.
    Doubling,
}

#[derive(Clone)]
pub struct Lines {
    pub x: Axis,
    pub y: Axis,
    pub shape: Shape,
    pub curves: Vec<Curve>,
    /// Labelled heights.
    pub levels: Vec<(f64, String)>,
    /// Whether the line y = x is drawn.
    pub has_diagonal: bool,
    /// Whether it is one run's own detail: it is drawn small, and not averaged with others.
    pub is_detail: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Line,
    /// A value holds until the next.
    Steps,
    Dots,
}

#[derive(Clone)]
pub struct Curve {
    pub label: String,
    /// By x.
    pub points: Vec<(f64, Spread)>,
    /// Whether it is a thin grey line behind the others.
    pub is_faint: bool,
}

/// Labelled values: bars from `origin`, or dots where they have intervals.
#[derive(Clone)]
pub struct Bars {
    pub axis: Axis,
    pub origin: f64,
    pub rows: Vec<(String, Spread)>,
}

/// Percentages in a grid.
#[derive(Clone)]
pub struct Heat {
    /// What the rows and the columns are.
    pub titles: [&'static str; 2],
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    pub cells: Vec<Vec<Spread>>,
}

impl Figure {
    pub fn new(name: impl Into<String>, caption: impl Into<String>, plot: impl Into<Plot>) -> Self {
        let (name, caption, plot) = (name.into(), caption.into(), plot.into());
        Self { name, caption, plot, heading: "Results", view_of: None }
    }

    pub fn json(&self) -> Value {
        let plot = match self.plot {
            Plot::Lines(_) => "lines",
            Plot::Bars(_) => "bars",
            Plot::Heat(_) => "heat",
            Plot::Boards(_) => "boards",
            Plot::Table(_) => "table",
            Plot::Diff(_) => "diff",
        };
        let (columns, rows) = self.plot.data().into_parts();
        json!({ "name": self.name, "caption": self.caption, "plot": plot, "columns": columns, "rows": rows })
    }

    pub fn under(self, heading: &'static str) -> Self {
        Self { heading, ..self }
    }

    pub fn another_view_of(self, name: &str, link: &'static str) -> Self {
        Self { view_of: Some((name.into(), link)), ..self }
    }
}

macro_rules! plots {
    ($($variant:ident $type:ty),*) => {$(
        impl From<$type> for Plot {
            fn from(plot: $type) -> Self {
                Self::$variant(plot)
            }
        }
    )*};
}

plots!(Lines Lines, Bars Bars, Heat Heat, Boards Vec<BoardPicture>, Table Table);

impl Plot {
    pub fn is_empty(&self) -> bool {
        if let Self::Lines(lines) = self { lines.curves.is_empty() } else { self.data().is_empty() }
    }

    /// The numbers behind it.
    pub fn data(&self) -> Table {
        match self {
            Self::Lines(Lines { x, y, curves, .. }) => {
                let points = curves.iter().flat_map(|curve| curve.points.iter().map(move |point| (&curve.label, point)));
                points.map(|(label, (at, spread))| json!({ "series": label, &x.label: at, &y.label: spread.value, "low": spread.low, "high": spread.high })).collect()
            }
            Self::Bars(Bars { axis, rows, .. }) => {
                rows.iter().map(|(label, spread)| json!({ "name": label, &axis.label: spread.value, "low": spread.low, "high": spread.high })).collect()
            }
            Self::Heat(Heat { titles: [down, across], rows, columns, cells }) => {
                let cells = rows.iter().zip(cells).flat_map(|(row, cells)| columns.iter().zip(cells).map(move |cell| (row, cell)));
                let known = cells.filter(|(_, (_, cell))| cell.value.is_finite());
                known.map(|(row, (column, cell))| json!({ *down: row, *across: column, "%": cell.value, "low": cell.low, "high": cell.high })).collect()
            }
            Self::Boards(boards) => boards.iter().map(BoardPicture::data).collect(),
            Self::Table(table) => table.clone(),
            Self::Diff(diff) => diff.lines().map(|line| json!({ "line": line })).collect(),
        }
    }

    /// The same with `spell` applied to its labels, if those may hold a user's names.
    pub fn respelt(&self, spell: impl Fn(&str) -> String) -> Option<Self> {
        let respell = |label: &mut String| *label = spell(label);
        match self {
            Self::Lines(lines) => {
                let mut lines = lines.clone();
                let curves = lines.curves.iter_mut().map(|curve| &mut curve.label);
                curves.chain([&mut lines.x.label, &mut lines.y.label]).for_each(respell);
                Some(lines.into())
            }
            Self::Bars(bars) => {
                let mut bars = bars.clone();
                let rows = bars.rows.iter_mut().map(|(label, _)| label);
                rows.chain([&mut bars.axis.label]).for_each(respell);
                Some(bars.into())
            }
            Self::Heat(heat) => {
                let mut heat = heat.clone();
                heat.rows.iter_mut().chain(&mut heat.columns).for_each(respell);
                Some(heat.into())
            }
            Self::Boards(_) | Self::Table(_) | Self::Diff(_) => None,
        }
    }

    /// As a paper would print it, if it reads well as a table.
    pub fn as_table(&self) -> Option<Table> {
        match self {
            Self::Table(table) => Some(table.clone()),
            Self::Bars(Bars { axis, rows, .. }) => {
                let has_intervals = rows.iter().any(|(_, spread)| spread.has_interval());
                let precision = Spread::precision_of(rows.iter().map(|(_, spread)| *spread));
                let row = |(label, spread): &(String, Spread)| {
                    let mut row = json!({ "Name": label, &axis.label: spread.value });
                    if spread.value.is_infinite() {
                        row[&axis.label] = figures(spread.value).into();
                    }
                    if has_intervals {
                        row["Interval"] = json!(spread.interval(precision));
                    }
                    row
                };
                Some(
                    Table::from_iter(rows.iter().map(row))
                        .with_precision(&[&axis.label], precision),
                )
            }
            Self::Heat(Heat { titles: [down, _], rows, columns, cells }) => {
                let row = |(label, cells): (&String, &Vec<Spread>)| {
                    [json!(label)]
                        .into_iter()
                        .chain(cells.iter().map(|cell| json!(cell.value)))
                        .collect()
                };
                let columns = [down.to_string()].into_iter().chain(columns.iter().cloned());
                Some(Table::new(columns.collect(), rows.iter().zip(cells).map(row).collect()))
            }
            Self::Lines(_) | Self::Boards(_) | Self::Diff(_) => None,
        }
    }
}

impl Axis {
    pub fn new(label: impl Into<String>, scale: Scale) -> Self {
        Self { label: label.into(), scale, reaches: Vec::new(), units: &[] }
    }

    pub fn linear(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Linear)
    }

    pub fn count(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Count)
    }

    pub fn log(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Log)
    }

    pub fn doubling(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Doubling)
    }

    pub fn from_zero(label: impl Into<String>) -> Self {
        Self { reaches: vec![0.0], ..Self::linear(label) }
    }

    pub fn core_hours() -> Self {
        const UNITS: [(f64, &str); 3] =
            [(1.0 / 3600.0, "Core-seconds"), (1.0 / 60.0, "Core-minutes"), (1.0, "Core-hours")];
        Self { units: &UNITS, ..Self::from_zero("Core-hours") }
    }

    pub fn cpu_hours() -> Self {
        const UNITS: [(f64, &str); 3] =
            [(1.0 / 3600.0, "CPU seconds"), (1.0 / 60.0, "CPU minutes"), (1.0, "CPU hours")];
        Self { units: &UNITS, ..Self::from_zero("CPU hours") }
    }

    pub fn wall_minutes() -> Self {
        const UNITS: [(f64, &str); 4] = [
            (1.0 / 60.0, "Wall time (seconds)"),
            (1.0, "Wall time (minutes)"),
            (60.0, "Wall time (hours)"),
            (1440.0, "Wall time (days)"),
        ];
        Self { units: &UNITS, ..Self::from_zero("Wall time (minutes)") }
    }

    /// What its values cannot pass. A label that ends with `(%)` is that of a share.
    pub fn bounds(&self) -> [f64; 2] {
        if self.label.ends_with("(%)") { [0.0, 100.0] } else { [f64::NEG_INFINITY, f64::INFINITY] }
    }

    /// The size and the label of the unit that suits values up to `most`.
    pub fn unit_for(&self, most: f64) -> (f64, &str) {
        let suitable = self.units.iter().rfind(|(size, _)| 2.0 * size <= most);
        suitable.or(self.units.first()).copied().unwrap_or((1.0, &self.label))
    }
}

impl Bars {
    pub fn new(axis: Axis, origin: f64, rows: impl IntoIterator<Item = (String, Spread)>) -> Self {
        let rows = rows.into_iter().map(|(label, spread)| (label, spread.within(axis.bounds())));
        Self { rows: rows.collect(), axis, origin }
    }
}

impl Lines {
    /// One curve, which needs no label.
    pub fn single(x: Axis, y: Axis, points: impl IntoIterator<Item = (f64, Spread)>) -> Self {
        Self::new(x, y, points.into_iter().map(|(at, spread)| (String::new(), at, spread)))
    }

    /// A curve for each label, in the order in which they come.
    pub fn new(x: Axis, y: Axis, points: impl IntoIterator<Item = (String, f64, Spread)>) -> Self {
        Self::through(x, y, &mut points.into_iter())
    }

    fn through(x: Axis, y: Axis, points: &mut dyn Iterator<Item = (String, f64, Spread)>) -> Self {
        let drawn =
            points.filter(|(_, at, y)| at.is_finite() && (y.value.is_finite() || y.has_interval()));
        let curve = |(label, mut points): (String, Vec<(f64, Spread)>)| {
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            Curve { label, points, is_faint: false }
        };
        let curves = grouped(drawn.map(|(label, at, y)| (label, (at, y))));
        Self {
            x,
            y,
            shape: Shape::Line,
            curves: curves.into_iter().map(curve).collect(),
            levels: Vec::new(),
            has_diagonal: false,
            is_detail: false,
        }
    }

    pub fn with_diagonal(self) -> Self {
        Self { has_diagonal: true, ..self }
    }

    pub fn with_level(mut self, height: f64, label: &str) -> Self {
        self.levels.push((height, label.into()));
        self
    }
}
